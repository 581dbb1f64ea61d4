//! Which of a record's sessions a [`Selection`] takes.

use foldhash::HashSet;

use super::event::{Change, Event};
use crate::ids::SessionId;
use crate::protocol::Selection;
use crate::time::Timestamp;

/// A selection for one record. A session is taken from its first event, so the ones that began before the period and
/// went on into it must be known ahead.
#[derive(Clone, Debug, Default)]
pub struct Chosen {
    /// As it was asked for.
    pub selection: Selection,
    /// The sessions that have an event in the period. It is needed only with `since`.
    pub active: HashSet<SessionId>,
}

impl Chosen {
    /// Whether this event opens a session that is wanted.
    pub fn opens(&self, event: &Event) -> bool {
        let (Change::Opened(opened), wanted) = (&event.change, &self.selection) else { return false };
        (wanted.sessions.is_empty() || wanted.sessions.contains(&event.session))
            && (wanted.subject.is_none() || wanted.subject == opened.subject)
            && (wanted.spans(event.at) || self.active.contains(&event.session))
    }
}

/// For a selection with no `since`.
impl From<Selection> for Chosen {
    fn from(selection: Selection) -> Self {
        Self { selection, active: HashSet::default() }
    }
}

impl Selection {
    /// Whether a time is in the period.
    pub fn spans(&self, at: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= at) && self.until.is_none_or(|until| at < until)
    }
}
