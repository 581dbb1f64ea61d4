//! Rebuilding sessions and the ledger from the record, as another policy sees it.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::active_policy::ActivePolicy;
use super::session::Session;
use crate::digest::Fingerprint;
use crate::ids::SessionId;
use crate::ledger::Rows;
use crate::record::{Change, Event};

/// Past this a session is kept, or one that often reopens would be read again each time.
const MAX_RESTORED: usize = 256;

/// Fills some families of ledger rows, from every event in the order stored.
#[derive(Debug)]
pub struct History {
    active: ActivePolicy,
    families: BTreeSet<Fingerprint>,
    /// Only those that can still change the ledger.
    sessions: HashMap<SessionId, Session>,
    /// How many events of each session have been restored, in all.
    restored: HashMap<SessionId, usize>,
    rows: Rows,
}

impl History {
    /// Starts with no rows. Postings to any other family are dropped.
    pub fn new(active: ActivePolicy, families: BTreeSet<Fingerprint>) -> Self {
        Self { active, families, sessions: HashMap::default(), restored: HashMap::default(), rows: Rows::default() }
    }

    /// Whether the event reopens a session that was dropped. Its earlier events must first be given to `restore`.
    pub fn lacks(&self, event: &Event) -> bool {
        matches!(event.change, Change::Reopened { .. }) && !self.sessions.contains_key(&event.session)
    }

    /// Takes again an event that was added before.
    pub fn restore(&mut self, event: &Event) {
        let session = self.sessions.entry(event.session.clone()).or_insert_with(|| Session::new(event.session.clone()));
        session.apply(&self.active, event.at, &event.change);
        *self.restored.entry(event.session.clone()).or_default() += 1;
    }

    /// Takes the next event of the record.
    pub fn add(&mut self, event: &Event) {
        if matches!(event.change, Change::Opened(_)) {
            self.sessions.insert(event.session.clone(), Session::new(event.session.clone()));
        }
        let Some(session) = self.sessions.get_mut(&event.session) else { return };
        let postings = session.apply(&self.active, event.at, &event.change).into_iter();
        postings
            .filter(|posting| self.families.contains(&posting.row.family))
            .for_each(|posting| self.rows.enter(posting));
        if session.is_finished() && self.restored.get(&event.session).is_none_or(|count| *count < MAX_RESTORED) {
            self.sessions.remove(&event.session);
        }
    }

    /// The rows as the events so far leave them.
    pub fn into_rows(self) -> Rows {
        self.rows
    }
}
