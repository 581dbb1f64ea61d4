//! Recordings: sessions as JSON Lines that stand on their own. `docs/replay.md` describes the format.
//!
//! Every line ends with a hash of itself and of the line before, so the first line that is wrong can be named.

mod reader;
mod writer;

pub use reader::{Reader, RecordingError};
pub use writer::Writer;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::Text;
use crate::digest::{Digest, Hash};
use crate::ids::SessionId;
use crate::protocol::is_default;
use crate::record::{Change, Event};
use crate::time::Timestamp;

pub const VERSION: u32 = 2;

/// What stands between a line's content and its hash.
const HASH_KEY: &str = r#","hash":""#;

#[derive(Serialize, Deserialize)]
struct Header {
    remit_recording: u32,
    /// No session of the record was left out.
    #[serde(default)]
    complete: bool,
}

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

    /// Whether this event opens a session that is wanted.
    pub fn opens(&self, event: &Event) -> bool {
        let Change::Opened(opened) = &event.change else { return false };
        (self.sessions.is_empty() || self.sessions.contains(&event.session))
            && (self.subject.is_none() || self.subject == opened.subject)
            && self.since.is_none_or(|since| since <= event.at)
            && self.until.is_none_or(|until| event.at < until)
    }
}

/// SHA-256 and not BLAKE3, as processors have instructions for it that make it the faster on lines this short.
fn chained(previous: &Digest, content: &[u8]) -> Digest {
    Hash(Sha256::new_with_prefix(previous.0).chain_update(content).finalize().into())
}
