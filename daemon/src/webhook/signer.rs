//! Signatures as Standard Webhooks specifies them, under the secrets in the state folder.

use std::ops::RangeInclusive;
use std::path::Path;
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::state_folder::{FileError, replace};

const FILE: &str = "webhook.key";
const PREFIX: &str = "whsec_";
/// The specification's bounds.
const SECRET_BYTES: RangeInclusive<usize> = 24..=64;

/// It has several secrets while a receiver moves from one to the next.
pub struct Signer(Vec<Hmac<Sha256>>);

impl Signer {
    /// The file is made on first use.
    pub fn load(state: &Path) -> Result<Self, FileError> {
        let path = state.join(FILE);
        if !path.exists() {
            replace(&path, &format!("{PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())))?;
        }
        let text = fs::read_to_string(&path).map_err(FileError::at(&path))?;
        Self::parse(&text).ok_or_else(|| {
            let cause =
                "each line must be whsec_ and 24 to 64 bytes in base64; delete it, and a new secret will be made";
            FileError { path, cause: io::Error::other(cause) }
        })
    }

    /// The value of the header `webhook-signature`.
    pub fn sign(&self, id: &str, timestamp: i64, body: &str) -> String {
        let signed = format!("{id}.{timestamp}.{body}");
        let sign =
            |mac: &Hmac<Sha256>| BASE64_STANDARD.encode(mac.clone().chain_update(&signed).finalize().into_bytes());
        self.0.iter().map(|mac| format!("v1,{}", sign(mac))).collect::<Vec<_>>().join(" ")
    }

    fn parse(text: &str) -> Option<Self> {
        let secrets = text.split_whitespace().map(|line| {
            let secret = BASE64_STANDARD.decode(line.strip_prefix(PREFIX)?).ok()?;
            Hmac::new_from_slice(&secret).ok().filter(|_| SECRET_BYTES.contains(&secret.len()))
        });
        secrets.collect::<Option<Vec<_>>>().filter(|secrets| !secrets.is_empty()).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_no_secret_or_a_weak_one_is_refused() {
        let secret = |bytes| format!("{PREFIX}{}", BASE64_STANDARD.encode(vec![7; bytes]));
        assert!(Signer::parse(&format!("{}\n{}\n", secret(24), secret(64))).is_some());
        for bad in [String::new(), secret(23), secret(65), secret(32).replace(PREFIX, ""), secret(32) + "\nwhsec_?"] {
            assert!(Signer::parse(&bad).is_none(), "{bad}");
        }
    }
}
