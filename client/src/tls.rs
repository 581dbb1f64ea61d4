//! Whom the client trusts to vouch for a daemon. There is no way to turn verification off.

use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};
use rustls::{CertificateError, ClientConfig, RootCertStore};

use crate::Error;

/// Trusts the certificates in `ca_file` alone, or else the system's.
pub(crate) fn config(url: &str, ca_file: Option<&Path>) -> Result<Arc<ClientConfig>, Error> {
    let roots = match ca_file {
        Some(path) => named_roots(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?,
        None => system_roots(),
    };
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|cause| Error::Unverified { url: url.into(), cause: cause.to_string() })?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth().into())
}

pub(crate) fn explain(error: &rustls::Error) -> String {
    match error {
        // A bad signature is what a namesake of the right CA gives.
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            "no trusted CA signed its certificate; name the right one with --ca-file or REMIT_CA_FILE".into()
        }
        rustls::Error::InvalidCertificate(cause) => cause.to_string(),
        rustls::Error::InvalidMessage(_) => "it does not speak TLS".into(),
        other => other.to_string(),
    }
}

fn named_roots(path: &Path) -> Result<RootCertStore, String> {
    let describe = |error| match error {
        pem::Error::Io(cause) => cause.to_string(),
        _ => "its PEM is damaged or cut short".to_owned(),
    };
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path).map_err(describe)? {
        roots.add(certificate.map_err(describe)?).map_err(|_| "a certificate in it is not valid X.509")?;
    }
    if roots.is_empty() { Err("it holds no certificate in PEM form".into()) } else { Ok(roots) }
}

/// Those that cannot be read vouch for nobody.
fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}
