//! Choosing some of a record's sessions.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::ids::SessionId;
use crate::protocol::is_default;
use crate::record::{Change, Event};
use crate::time::Timestamp;

/// Which sessions are wanted. With nothing set, all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// Only these, unless the list is empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sessions: Vec<SessionId>,
    /// Only this user's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// Only those that were opened at or after this time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub since: Option<Timestamp>,
    /// Only those that were opened before this time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub until: Option<Timestamp>,
}

impl Selection {
    /// No session is left out.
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
