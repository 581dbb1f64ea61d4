//! The operator methods with which a policy is tried on recorded sessions, and then put in force.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::SessionId;
use crate::time::Timestamp;

/// Which sessions are wanted. With nothing set, all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    #[serde(default, skip_serializing_if = "is_default")]
    pub sessions: Vec<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// By when a session was opened.
    #[serde(default, skip_serializing_if = "is_default")]
    pub since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub until: Option<Timestamp>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        is_default(self)
    }
}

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
