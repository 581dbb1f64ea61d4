//! The operator methods with which a policy is tried on recorded sessions, and then put in force.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::digest::Fingerprint;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exported {
    /// JSON Lines, as `remit export` writes them.
    pub recording: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadPolicy {}

/// The policy's root file as it is on disk, whether or not it loads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyFile {
    pub path: Text,
    pub text: Text,
    pub fingerprint: Fingerprint,
}

impl PolicyFile {
    pub fn new(path: Text, text: Text) -> Self {
        Self { fingerprint: Fingerprint::of(&[text.as_bytes()]), path, text }
    }
}

/// Replaces the policy's root file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishPolicy {
    pub text: Text,
    /// The fingerprint of the file that the text was made from.
    pub base: Fingerprint,
}
