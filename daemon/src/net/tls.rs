//! The daemon's certificate, which is loaded again when its files change.

use std::fs::File;
use std::io::{self, Read};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use remit_shared::visible::Visible;
use rustls::ServerConfig;
use rustls::crypto::ring;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::TlsAcceptor;
use webpki::EndEntityCert;

use crate::{StartError, TlsFiles};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct Certificate {
    files: TlsFiles,
    /// What the files held when they were last read, whether or not it loaded.
    seen: Option<Contents>,
    leaf: CertificateDer<'static>,
    config: Arc<ServerConfig>,
}

#[derive(PartialEq)]
struct Contents {
    chain: Vec<u8>,
    key: Vec<u8>,
}

impl Certificate {
    pub fn load(files: &TlsFiles) -> Result<Self, StartError> {
        let contents = Contents::read(files)?;
        let (leaf, config) = contents.parse(files)?;
        Ok(Self { files: files.clone(), seen: Some(contents), leaf, config })
    }

    /// `HOST:PORT` for a client of `address`, by a name that the certificate is valid for if it has one.
    pub fn authority(&self, address: SocketAddr) -> String {
        let Ok(leaf) = EndEntityCert::try_from(&self.leaf) else { return address.to_string() };
        if leaf.verify_is_valid_for_subject_name(&ServerName::from(address.ip())).is_ok() {
            return address.to_string();
        }
        let (local, others): (Vec<_>, Vec<_>) =
            leaf.valid_dns_names().filter(|name| !name.starts_with('*')).partition(|name| *name == "localhost");
        let name = local.first().filter(|_| address.ip().is_loopback()).or(others.first());
        name.map_or_else(|| address.to_string(), |name| format!("{name}:{}", address.port()))
    }

    /// Reading two small files costs less than the handshake that follows, so each connection gets the latest.
    pub(super) fn acceptor(&mut self) -> TlsAcceptor {
        if let Err(error) = self.refresh() {
            tracing::error!(cause = %Visible(error), "keeping the last good certificate");
        }
        self.config.clone().into()
    }

    /// Fails once for each bad state of the files.
    fn refresh(&mut self) -> Result<(), StartError> {
        match Contents::read(&self.files) {
            Err(error) if self.seen.take().is_some() => return Err(error),
            Ok(contents) if self.seen.as_ref() != Some(&contents) => {
                (self.leaf, self.config) = self.seen.insert(contents).parse(&self.files)?;
                tracing::info!(path = %Visible(self.files.cert.display()), "a new certificate is in use");
            }
            _ => {}
        }
        Ok(())
    }
}

impl Contents {
    fn read(files: &TlsFiles) -> Result<Self, StartError> {
        Ok(Self { chain: read(&files.cert)?, key: read(&files.key)? })
    }

    fn parse(&self, files: &TlsFiles) -> Result<(CertificateDer<'static>, Arc<ServerConfig>), StartError> {
        let (bad_cert, bad_key) = (unusable(&files.cert), unusable(&files.key));
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&self.chain).collect();
        let chain = chain.map_err(|_| bad_cert("its PEM is damaged or cut short".into()))?;
        let leaf = chain.first().cloned().ok_or_else(|| bad_cert("it holds no certificate in PEM form".into()))?;
        let parsed = EndEntityCert::try_from(&leaf)
            .map_err(|cause| bad_cert(format!("its first certificate is not valid X.509 version 3 ({cause})")))?;
        let key = PrivateKeyDer::from_pem_slice(&self.key).map_err(|cause| match cause {
            pem::Error::NoItemsFound => bad_key("it holds no private key in PEM form without a passphrase".into()),
            _ => bad_key("its PEM is damaged or cut short".into()),
        })?;
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
        let config = ServerConfig::builder_with_provider(ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|cause| match cause {
                rustls::Error::InconsistentKeys(_) => {
                    bad_key(format!("it is not the key of the first certificate in {}", files.cert.display()))
                }
                _ => bad_key("it is not an RSA (2048 bits or more), ECDSA (P-256, P-384) or Ed25519 key".into()),
            })?;
        if let Some(cause) = flaw(&parsed) {
            tracing::warn!(path = %Visible(files.cert.display()), cause, "clients will refuse the certificate");
        }
        Ok((leaf, config.into()))
    }
}

/// What is wrong with a certificate whoever signed it. It does not stop the daemon, as a renewal may be on its way.
fn flaw(leaf: &EndEntityCert) -> Option<&'static str> {
    let usage = webpki::KeyUsage::server_auth();
    match leaf.verify_for_usage(&[], &[], &[], UnixTime::now(), usage, None, None).err()? {
        webpki::Error::CertExpired { .. } => Some("it has expired"),
        webpki::Error::CertNotValidYet { .. } => Some("it is not valid yet"),
        webpki::Error::CaUsedAsEndEntity => Some("it is a CA's; make one with basicConstraints=CA:FALSE"),
        _ => None,
    }
}

fn read(path: &Path) -> Result<Vec<u8>, StartError> {
    // A pipe could be read only once, and opening it again would wait for ever.
    if path.exists() && !path.is_file() {
        return Err(unusable(path)("it is not a file".into()));
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| StartError::File { path: path.into(), cause })? as u64 > MAX_FILE_BYTES {
        return Err(unusable(path)(format!("it is over {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

fn unusable(path: &Path) -> impl Fn(String) -> StartError {
    move |cause| StartError::File { path: path.into(), cause: io::Error::other(cause) }
}
