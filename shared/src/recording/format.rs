//! What the reader and the writer agree on.
//!
//! Every line ends with a hash of itself and of the line before, so the first line that is wrong can be named.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::digest::{Digest, Hash};
use crate::protocol::is_default;

/// The version that is written, and the latest that is read.
pub(super) const VERSION: u32 = 2;

/// What stands between a line's content and its hash.
pub(super) const HASH_KEY: &str = r#","hash":""#;

/// The first line.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub remit_recording: u32,
    /// No session of the record was left out.
    #[serde(default)]
    pub complete: bool,
    /// It has every event that the record had, the gate's seals among them, each as it was stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seals: bool,
}

/// SHA-256 and not BLAKE3, as processors have instructions for it that make it the faster on lines this short.
pub(super) fn chained(previous: &Digest, content: &[u8]) -> Digest {
    Hash(Sha256::new_with_prefix(previous.0).chain_update(content).finalize().into())
}
