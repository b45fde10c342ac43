//! Who may call the API, and what a browser may do with an answer.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use plygrid_coordinator::Console;
use tokio::sync::Semaphore;

use crate::reply::{Refusal, Reply};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(crate) async fn admit(State(console): State<Console>, request: Request, next: Next) -> Reply {
    let headers = request.headers();
    let forbid = |cause| Err(Refusal::new(StatusCode::FORBIDDEN, cause));
    if !console.has_token() && !text(headers, "host").is_some_and(cannot_be_rebound) {
        return forbid("with no token, the API answers only at localhost or an IP address");
    }
    if request.method() != Method::GET && is_cross_origin(headers) {
        return forbid("another site's page may not write here");
    }
    console.admit(headers.get(header::AUTHORIZATION).map(HeaderValue::as_bytes))?;
    Ok(next.run(request).await)
}

/// Bodies that are in memory at once, and at most this part of the memory for jobs, since each is copied several times.
const BODY_BYTES: std::ops::RangeInclusive<usize> = 1 << 20..=64 << 20;
const BODY_PART: usize = 64;
/// A body of this size never waits.
const SMALL_BODY_BYTES: u64 = 16 << 10;

/// Has large requests wait, unread, until there is memory for them.
#[derive(Clone)]
pub(crate) struct Turnstile {
    bytes: Arc<Semaphore>,
    most: usize,
}

impl Turnstile {
    pub(crate) fn new() -> Turnstile {
        let most = (plygrid_memory::room() / BODY_PART).clamp(*BODY_BYTES.start(), *BODY_BYTES.end());
        Turnstile { bytes: Arc::new(Semaphore::new(most)), most }
    }

    pub(crate) async fn pass(State(turnstile): State<Turnstile>, request: Request, next: Next) -> Response {
        let bytes = request.body().size_hint().upper().unwrap_or(u64::MAX).min(turnstile.most as u64);
        let _permit =
            if bytes > SMALL_BODY_BYTES { turnstile.bytes.acquire_many(bytes as u32).await.ok() } else { None };
        next.run(request).await
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Any other name could be a stranger's, pointed at this machine so that their page counts as the same origin.
fn cannot_be_rebound(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    })
}

/// A browser sends at least one of these headers with every write, and other clients send neither.
fn is_cross_origin(headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, host)| Some(host) != text(headers, "host")),
        (None, None) => false,
    }
}

pub(crate) async fn confine(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
