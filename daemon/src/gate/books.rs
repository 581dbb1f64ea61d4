//! The store as the gate sees it: what is committed, with what this batch has added on top.

use foldhash::{HashMap, HashSet};
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Ledger, LedgerError, Posting, Reading, RowKey, Rows};
use remit_shared::record::{Change, Event, GATE, Head};
use remit_shared::time::{Moment, Span};

use crate::SyncMode;
use crate::store::{Bookmark, Store, StoreError, Write};

/// The longest that a session's head goes unsealed.
const SEAL_AFTER: Span = Span::from_secs(10);
/// Past these, the caches are emptied, and fill again with what is in use.
const MAX_CACHED_ROWS: usize = 10_000;
const MAX_CACHED_TOKENS: usize = 100_000;

pub struct Books<S> {
    pub store: S,
    /// Of the last event committed.
    pub position: u64,
    /// The batch holds something that `--sync effects` flushes.
    pub flush: bool,
    writes: Vec<Write>,
    /// The sessions that the batch has changed in memory.
    touched: HashSet<SessionId>,
    rows: Rows,
    /// The stored version of each row that was looked up, which is 0 if there is none.
    versions: HashMap<RowKey, u64>,
    changed_rows: HashSet<RowKey>,
    tokens: HashMap<Digest, AgentId>,
    gate: Head,
    unsealed: HashMap<SessionId, Head>,
    unsealed_since: Moment,
}

impl<S: Store> Books<S> {
    pub fn new(store: S, bookmark: Bookmark, now: Moment) -> Self {
        Self {
            store,
            position: bookmark.position,
            flush: false,
            writes: Vec::new(),
            touched: HashSet::default(),
            rows: Rows::default(),
            versions: HashMap::default(),
            changed_rows: HashSet::default(),
            tokens: HashMap::default(),
            gate: bookmark.gate,
            unsealed: bookmark.unsealed.into_iter().collect(),
            unsealed_since: now,
        }
    }

    /// Carries on from a store that holds more than was known.
    pub fn resume(&mut self, Bookmark { position, gate, unsealed, .. }: Bookmark) {
        (self.position, self.gate, self.unsealed) = (position, gate, unsealed.into_iter().collect());
    }

    pub fn agent_of(&mut self, token: &Digest) -> Result<Option<AgentId>, StoreError> {
        if let Some(agent) = self.tokens.get(token) {
            return Ok(Some(agent.clone()));
        }
        Ok(self.store.token(token)?.inspect(|agent| _ = self.tokens.insert(*token, agent.clone())))
    }

    pub fn forget_tokens(&mut self) {
        self.tokens.clear();
    }

    pub fn joined(&mut self, wanted: Fingerprint) -> Result<Option<SessionId>, StoreError> {
        let staged = self.writes.iter().rev().find_map(|write| match write {
            Write::Opened { session, join, .. } if *join == Some(wanted) => Some(session.clone()),
            _ => None,
        });
        staged.map_or_else(|| self.store.joined(&wanted), |session| Ok(Some(session)))
    }

    pub fn touch(&mut self, session: &SessionId) {
        self.touched.insert(session.clone());
    }

    pub fn stage(&mut self, write: Write) {
        self.writes.push(write);
    }

    pub fn append(&mut self, event: Event, head: &mut Head) {
        // Every key in an event is a string, so this cannot fail.
        let body = serde_json::to_string(&event.change).unwrap_or_default();
        *head = head.extended(&event.session, event.at, &body);
        self.stage(Write::Event { event, body, head: *head });
    }

    /// A batch may hold one event of the gate's own chain.
    pub fn append_to_gate(&mut self, at: Moment, change: Change) {
        self.append(Event { session: GATE, at, change }, &mut self.gate.clone());
    }

    /// Stages a family's rows whole.
    pub fn fill(&mut self, rows: Rows, at: Moment) -> Result<(), StoreError> {
        self.forget_rows();
        for (key, row) in rows.0 {
            self.stage(Write::Filled { key, row: serde_json::to_string(&row)?, at });
        }
        Ok(())
    }

    pub fn seal_due(&self) -> Option<Moment> {
        (!self.unsealed.is_empty()).then(|| self.unsealed_since + SEAL_AFTER)
    }

    /// The seal of all that is committed, if anything needs one.
    pub fn seal(&self) -> Option<Change> {
        let mut heads: Vec<_> = self.unsealed.iter().map(|(id, head)| (id.clone(), head.length, head.hash)).collect();
        heads.sort();
        (!heads.is_empty()).then_some(Change::Sealed { heads })
    }

    pub fn commit(&mut self, sync: SyncMode, now: Moment) -> Result<(), StoreError> {
        for key in self.changed_rows.drain() {
            let Some((row, version)) = self.rows.0.get(&key).zip(self.versions.get_mut(&key)) else { continue };
            *version += 1;
            self.writes.push(Write::Row { key, row: serde_json::to_string(row)?, version: *version, at: now });
        }
        if !self.writes.is_empty() {
            let flush = sync == SyncMode::Always || sync == SyncMode::Effects && self.flush;
            self.position = self.store.commit(&self.writes, flush)?;
        }
        if self.unsealed.is_empty() {
            self.unsealed_since = now;
        }
        for write in self.writes.drain(..) {
            let Write::Event { event, head, .. } = write else { continue };
            if event.session != GATE {
                self.unsealed.insert(event.session, head);
                continue;
            }
            self.gate = head;
            if matches!(event.change, Change::Sealed { .. }) {
                self.unsealed.clear();
            }
        }
        self.touched.clear();
        self.flush = false;
        if self.versions.len() > MAX_CACHED_ROWS {
            self.forget_rows();
        }
        if self.tokens.len() > MAX_CACHED_TOKENS {
            self.tokens.clear();
        }
        Ok(())
    }

    /// Drops the batch, and returns the sessions that it had changed.
    pub fn discard(&mut self) -> HashSet<SessionId> {
        self.writes.clear();
        self.flush = false;
        self.forget_rows();
        std::mem::take(&mut self.touched)
    }

    fn forget_rows(&mut self) {
        self.rows.0.clear();
        self.versions.clear();
        self.changed_rows.clear();
    }

    fn fetch(&mut self, key: &RowKey) -> Result<(), LedgerError> {
        if !self.versions.contains_key(key) {
            let stored = self.store.row(key).map_err(|error| LedgerError(error.to_string()))?;
            self.versions.insert(*key, stored.as_ref().map_or(0, |(_, version)| *version));
            self.rows.0.extend(stored.map(|(row, _)| (*key, row)));
        }
        Ok(())
    }
}

impl<S: Store> Ledger for Books<S> {
    fn read(&mut self, rows: &[RowKey], now: Moment) -> Result<Vec<Reading>, LedgerError> {
        rows.iter().try_for_each(|row| self.fetch(row))?;
        Ok(self.rows.readings(rows, now))
    }

    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError> {
        for posting in postings {
            self.fetch(&posting.row)?;
            self.changed_rows.insert(posting.row);
            self.rows.enter(posting);
        }
        Ok(())
    }
}
