//! Who may call, and how often.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tonic::service::Interceptor;
use tonic::{Request, Status};

use crate::{Token, busy};

/// Requests a second that one service accepts, and the most that may come at once.
const REQUEST_RATE: u32 = 5000;

/// Checks a service's bearer token and its request rate.
#[derive(Clone)]
pub struct Gate {
    token: Option<Token>,
    role: &'static str,
    /// When the requests so far would have been served, at the full rate.
    served_until: Arc<Mutex<Instant>>,
}

impl Gate {
    /// `role` names the token in a refusal. With no token it admits anyone.
    pub fn new(token: Option<Token>, role: &'static str) -> Gate {
        Gate { token, role, served_until: Arc::new(Mutex::new(Instant::now())) }
    }

    /// `authorization` is the header's value.
    pub fn admits(&self, authorization: Option<&[u8]>) -> bool {
        self.token.as_ref().is_none_or(|token| token.is_shown_in(authorization))
    }

    /// Lets through whoever either gate would. A refusal is this one's.
    pub fn or(mut self, mut other: Gate) -> impl Interceptor + Clone {
        move |request: Request<()>| {
            if other.admits(authorization(&request)) { other.call(request) } else { self.call(request) }
        }
    }

    /// Admits and counts one request.
    pub fn check(&self, authorization: Option<&[u8]>) -> Result<(), Status> {
        // The token comes first, so that strangers cannot use up the rate.
        if !self.admits(authorization) {
            return Err(Status::unauthenticated(format!("the {} token is missing or wrong", self.role)));
        }
        if !self.has_room(Instant::now()) {
            return Err(busy(format!("more than {REQUEST_RATE} requests a second")));
        }
        Ok(())
    }

    fn has_room(&self, now: Instant) -> bool {
        let mut served_until = self.served_until.lock();
        let next = now.max(*served_until) + Duration::from_secs(1) / REQUEST_RATE;
        let has_room = next <= now + Duration::from_secs(1);
        if has_room {
            *served_until = next;
        }
        has_room
    }
}

/// The value of a call's `authorization` header.
pub fn authorization<T>(request: &Request<T>) -> Option<&[u8]> {
    request.metadata().get("authorization").map(|value| value.as_bytes())
}

impl Interceptor for Gate {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        self.check(authorization(&request)).map(|()| request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_cut_off_at_the_rate_and_recovers() {
        let gate = Gate::new(None, "client");
        let now = Instant::now();
        assert_eq!((0..2 * REQUEST_RATE).filter(|_| gate.has_room(now)).count() as u32, REQUEST_RATE);
        assert!(gate.has_room(now + Duration::from_millis(1)));
    }
}
