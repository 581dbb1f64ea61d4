//! The policies that have been in force, as the record has them.

use serde::{Deserialize, Serialize};

use super::{PolicyFile, is_default};
use crate::Text;
use crate::digest::Fingerprint;
use crate::time::Timestamp;

/// One period in which a policy was in force. It lasted until the next began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyPeriod {
    /// What `policy.get` and `policy.restore` take.
    pub hash: Fingerprint,
    /// When it came into force.
    pub since: Timestamp,
    /// The key that published it. A policy that was read from a saved file has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Option<Text>,
    /// That key put it back with `policy.restore`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restored: bool,
}

impl PolicyPeriod {
    /// How it came into force, in a few words.
    pub fn origin(&self) -> String {
        match &self.by {
            Some(by) if self.restored => format!("restored by {by}"),
            Some(by) => format!("published by {by}"),
            None => "read from its file".into(),
        }
    }
}

/// A policy in full.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredPolicy {
    /// Of all its files together.
    pub hash: Fingerprint,
    /// The root file, and then those that it includes.
    pub files: Vec<PolicyFile>,
}

/// The policy that the daemon has taken. With a policy file, it comes into force a moment later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    /// What `policy.status` gives once it is in force.
    pub hash: Fingerprint,
}

impl StoredPolicy {
    /// The text of its root file.
    pub fn root_text(&self) -> &str {
        self.files.first().map_or("", |root| &root.text)
    }
}
