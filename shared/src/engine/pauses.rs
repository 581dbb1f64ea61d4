//! The pauses that reach beyond one session.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Text;
use crate::record::{Change, Event, GATE};

/// What operators have paused, also in sessions to come. A session's own pause is part of its state.
#[derive(Clone, Debug, Default)]
pub struct Pauses {
    /// Every session.
    pub all: bool,
    /// The sessions of these subjects. Shared, so that a copy is cheap.
    pub subjects: Arc<BTreeSet<Text>>,
}

impl Pauses {
    /// Takes an event of the gate's own chain, and ignores any other.
    pub fn apply(&mut self, event: &Event) {
        match &event.change {
            _ if event.session != GATE => {}
            Change::Paused { paused, .. } => self.all = *paused,
            Change::SubjectPaused { subject, paused, .. } => {
                let subjects = Arc::make_mut(&mut self.subjects);
                _ = if *paused { subjects.insert(subject.clone()) } else { subjects.remove(subject) };
            }
            _ => {}
        }
    }
}
