//! Why a connection failed, and what a user can do about it. No advice holds a time, so a lasting fault keeps one text.

use std::error::Error;
use std::io;

use tokio_rustls::rustls::{self, CertificateError, InvalidMessage};
use tonic::Status;

/// The innermost cause of a failed call, which is the one that a user can act on, in words that say how.
pub fn root_cause(status: &Status) -> String {
    let causes = || std::iter::successors(status.source(), |&cause| inner(cause));
    let innermost = || causes().last().map_or_else(|| status.message().into(), ToString::to_string);
    causes().find_map(advice).unwrap_or_else(innermost)
}

/// The source of an [`io::Error`] would skip the error that it wraps.
fn inner<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

fn advice(error: &(dyn Error + 'static)) -> Option<String> {
    let advice = match error.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(fault)) => return on_certificate(fault),
        Some(rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType)) => {
            "it does not speak TLS; use http://, or give the coordinator --tls-cert"
        }
        _ if error.downcast_ref().and_then(h2::Error::reason) == Some(h2::Reason::FRAME_SIZE_ERROR) => {
            "it does not speak plain gRPC; check the port, or use https:// and --tls-ca"
        }
        _ if error.downcast_ref().is_some_and(hyper::Error::is_timeout) => {
            "it took the connection, but is silent; it is frozen, or no coordinator"
        }
        // tonic keeps the type of this one private.
        _ if error.to_string().starts_with("TLS handshake timeout") => {
            "it took the connection, but left the TLS handshake unanswered; check the port"
        }
        _ => return None,
    };
    Some(advice.into())
}

fn on_certificate(fault: &CertificateError) -> Option<String> {
    let advice = match fault {
        CertificateError::NotValidForNameContext { .. } => {
            return Some(format!(
                "{fault}; dial a name that it has, or make it again with this one in its subjectAltName"
            ));
        }
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            "is not signed by that in --tls-ca; name the certificate itself or its authority's"
        }
        CertificateError::ExpiredContext { .. } => "has expired; renew it, or correct this machine's clock",
        CertificateError::NotValidYetContext { .. } => "is not valid yet; correct the machines' clocks",
        CertificateError::InvalidPurposeContext { .. } => {
            "is not for a server; make it again with extendedKeyUsage=serverAuth"
        }
        CertificateError::Other(other) => match other.0.downcast_ref()? {
            webpki::Error::CaUsedAsEndEntity => {
                "is an authority's, as a plain `openssl req -x509` makes it; \
                 make it again with -addext basicConstraints=critical,CA:FALSE"
            }
            webpki::Error::UnsupportedCertVersion => "is of X.509 version 1; make it again with a subjectAltName",
            _ => return None,
        },
        _ => return None,
    };
    Some(format!("the coordinator's certificate {advice}"))
}
