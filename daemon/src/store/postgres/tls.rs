//! The certificates that a connection to PostgreSQL trusts and shows. They are read anew for each connection.

use std::path::{Path, PathBuf};

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone, Default)]
pub struct Certificates {
    /// Those that may vouch for the server, in place of the system's.
    pub roots: Option<PathBuf>,
    /// The daemon's own, and its key.
    pub client: Option<(PathBuf, PathBuf)>,
}

impl Certificates {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots.iter().chain(self.client.iter().flat_map(|(cert, key)| [cert, key]))
    }

    /// The server's certificate and name are always verified.
    pub fn connector(&self, mode: SslMode) -> Result<MakeRustlsConnect, TlsError> {
        let mut roots = RootCertStore::empty();
        if let Some(path) = &self.roots {
            if roots.add_parsable_certificates(chain_in(path)?).0 == 0 {
                return Err(TlsError::NoValidRoot(path.clone()));
            }
        } else if mode != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
        let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().map_err(TlsError::Unsupported)?;
        let builder = builder.with_root_certificates(roots);
        Ok(MakeRustlsConnect::new(match &self.client {
            None => builder.with_no_client_auth(),
            Some((cert, key)) => builder
                .with_client_auth_cert(chain_in(cert)?, key_in(key)?)
                .map_err(|cause| TlsError::BadPair { cert: cert.clone(), key: key.clone(), cause })?,
        }))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("cannot read {path}: {cause}", path = .0.display(), cause = .1)]
    Unreadable(PathBuf, std::io::Error),
    #[error("cannot read {path}: {cause}", path = .0.display(), cause = .1)]
    BadPem(PathBuf, pem::Error),
    #[error("cannot read {}: it holds no certificate in PEM form", .0.display())]
    NoCertificate(PathBuf),
    #[error("cannot read {}: none of its certificates is valid X.509", .0.display())]
    NoValidRoot(PathBuf),
    #[error("cannot read {}: it holds no private key in PEM form without a passphrase", .0.display())]
    NoKey(PathBuf),
    #[error("cannot use {} with {}: {}", cert.display(), key.display(), explain(cause))]
    BadPair { cert: PathBuf, key: PathBuf, cause: rustls::Error },
    #[error(transparent)]
    Unsupported(rustls::Error),
}

fn chain_in(path: &Path) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let chain = chain.map_err(|cause| TlsError::BadPem(path.into(), cause))?;
    if chain.is_empty() { Err(TlsError::NoCertificate(path.into())) } else { Ok(chain) }
}

fn key_in(path: &Path) -> Result<PrivateKeyDer<'static>, TlsError> {
    PrivateKeyDer::from_pem_file(path).map_err(|error| match error {
        pem::Error::Io(cause) => TlsError::Unreadable(path.into(), cause),
        // The library's other errors can quote a line.
        _ => TlsError::NoKey(path.into()),
    })
}

fn explain(error: &rustls::Error) -> String {
    match error {
        rustls::Error::InconsistentKeys(_) => "the key is not that of the certificate".into(),
        rustls::Error::InvalidCertificate(_) => "the certificate is not valid X.509 version 3".into(),
        other => other.to_string(),
    }
}
