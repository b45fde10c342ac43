//! What a client or a worker shows a coordinator, and what it trusts.

use std::str::FromStr;

use subtle::ConstantTimeEq;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::{Request, Status};

/// A bearer token. It prints as a placeholder, so that it cannot reach a log by accident.
#[derive(Clone, derive_more::Debug, PartialEq, Eq)]
#[debug("Token(..)")]
pub struct Token(String);

impl Token {
    /// The value of an `authorization` header that shows it.
    pub fn as_bearer(&self) -> String {
        format!("Bearer {}", self.0)
    }

    /// Whether this is the bearer token in the value of an `authorization` header. It takes constant time.
    pub fn is_shown_in(&self, authorization: Option<&[u8]>) -> bool {
        let (scheme, given) = authorization.and_then(|value| value.split_at_checked(7)).unwrap_or_default();
        scheme.eq_ignore_ascii_case(b"bearer ") && self.0.as_bytes().ct_eq(given).into()
    }
}

/// A text is no token.
#[derive(Debug, thiserror::Error)]
#[error("a token is 1 to 1024 printable ASCII characters, with no spaces")]
pub struct BadToken;

impl FromStr for Token {
    type Err = BadToken;

    fn from_str(text: &str) -> Result<Token, BadToken> {
        let text = text.trim();
        let is_valid = (1..=1024).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic());
        is_valid.then(|| Token(text.into())).ok_or(BadToken)
    }
}

/// The default is no token and no TLS.
#[derive(Clone, Debug, Default)]
pub struct Credentials {
    /// Sent with every call.
    pub token: Option<Token>,
    /// The PEM certificates to trust for an `https` address.
    pub authority: Option<Vec<u8>>,
}

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let bearer = |token: &Token| token.as_bearer().parse::<AsciiMetadataValue>().ok();
        if let Some(mut header) = self.token.as_ref().and_then(bearer) {
            header.set_sensitive(true);
            request.metadata_mut().insert("authorization", header);
        }
        Ok(request)
    }
}
