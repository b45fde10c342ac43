//! The certificate with which a coordinator or a worker serves its ports.

use std::error::Error;
use std::sync::Arc;

use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

/// A certificate chain and its private key.
#[derive(Clone)]
pub struct Identity(ServerConfig);

/// Why they cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the TLS certificate and key: {0}")]
pub struct BadIdentity(Box<dyn Error + Send + Sync>);

#[allow(deprecated, reason = "ring is the provider that tonic's clients use, and builds without CMake")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

/// A connector that trusts the holder of one certificate, in PEM, and nobody else.
pub fn trusting(certificate: &str) -> Result<TlsConnector, Box<dyn Error + Send + Sync>> {
    let mut trusted = RootCertStore::empty();
    trusted.add(CertificateDer::from_pem_slice(certificate.as_bytes())?)?;
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_root_certificates(trusted).with_no_client_auth()).into())
}

impl Identity {
    /// Reads both from PEM, and checks that they belong together.
    pub fn from_pem(chain: &[u8], key: &[u8]) -> Result<Identity, BadIdentity> {
        let read = || {
            let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>()?;
            let key = PrivateKeyDer::from_pem_slice(key)?;
            let builder = ServerConfig::builder_with_provider(provider());
            Ok(Identity(
                builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?,
            ))
        };
        read().map_err(BadIdentity)
    }

    /// For a port that speaks one protocol, by its name in ALPN.
    pub fn acceptor(&self, protocol: &str) -> TlsAcceptor {
        let mut config = self.0.clone();
        config.alpn_protocols = vec![protocol.into()];
        TlsAcceptor::from(Arc::new(config))
    }
}
