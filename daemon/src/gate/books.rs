//! The store as the gate sees it: what is committed, with what this batch has added on top.

use foldhash::{HashMap, HashSet};
use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Ledger, LedgerError, Posting, Reading, RowKey, Rows};
use remit_shared::record::{Change, Event, GATE, Head};
use remit_shared::time::{Duration, Timestamp};

use crate::SyncMode;
use crate::store::{Bookmark, Claim, Store, StoreError, Stored, StoredRow, Write};

/// The longest that a session's head goes unsealed.
const SEAL_AFTER: Duration = Duration::from_secs(10);
/// Past these, the caches are emptied, and fill again with what is in use.
const MAX_CACHED_ROWS: usize = 10_000;
const MAX_CACHED_TOKENS: usize = 100_000;

pub struct Books<S> {
    pub store: S,
    /// The gate knows every event up to here.
    pub position: u64,
    /// When the latest of the rows that were read was written.
    pub latest: Timestamp,
    /// The batch holds something that `--sync effects` flushes.
    pub flush: bool,
    /// What it holds of a shared store.
    pub claim: Claim,
    writes: Vec<Write>,
    /// The sessions that the batch has changed in memory.
    touched: HashSet<SessionId>,
    rows: Rows,
    /// The stored version of each row that was looked up, which is 0 if there is none.
    versions: HashMap<RowKey, u64>,
    changed_rows: HashSet<RowKey>,
    tokens: HashMap<Digest, AgentId>,
    /// The sessions whose stored tokens the batch removes.
    removed_tokens: HashSet<SessionId>,
    gate: Head,
    unsealed: HashMap<SessionId, Head>,
    unsealed_since: Timestamp,
}

impl<S: Store> Books<S> {
    pub fn new(store: S, bookmark: Bookmark, now: Timestamp) -> Self {
        Self {
            store,
            position: bookmark.position,
            latest: bookmark.latest,
            flush: false,
            claim: Claim::Nothing,
            writes: Vec::new(),
            touched: HashSet::default(),
            rows: Rows::default(),
            versions: HashMap::default(),
            changed_rows: HashSet::default(),
            tokens: HashMap::default(),
            removed_tokens: HashSet::default(),
            gate: bookmark.gate,
            unsealed: bookmark.unsealed,
            unsealed_since: now,
        }
    }

    /// Carries on from a store that is not as was known.
    pub fn resume(&mut self, Bookmark { position, latest, gate, unsealed, .. }: Bookmark) {
        (self.position, self.latest, self.gate, self.unsealed) = (position, latest, gate, unsealed);
        self.forget_tokens();
    }

    /// Whether no other gate can add to this session meanwhile.
    pub fn holds(&self, session: &SessionId) -> bool {
        match &self.claim {
            Claim::Nothing => !self.store.is_shared(),
            Claim::Sessions(sessions, _) => sessions.contains(session),
            Claim::Everything => true,
        }
    }

    pub fn agent_of(&mut self, token: &Digest) -> Result<Option<AgentId>, StoreError> {
        if let Some(agent) = self.tokens.get(token) {
            return Ok(Some(agent.clone()));
        }
        let is_kept = |agent: &AgentId| !self.removed_tokens.contains(&agent.session);
        let stored = self.store.reader()?.token(token)?.filter(is_kept);
        Ok(stored.inspect(|agent| _ = self.tokens.insert(*token, agent.clone())))
    }

    pub fn known_agent(&self, token: &Digest) -> Option<&AgentId> {
        self.tokens.get(token)
    }

    /// Removes the tokens that a session has had so far.
    pub fn remove_tokens(&mut self, session: &SessionId) {
        self.forget_tokens();
        self.writes.retain(|write| !matches!(write, Write::Token { agent, .. } if agent.session == *session));
        self.removed_tokens.insert(session.clone());
        self.stage(Write::TokensRemoved(session.clone()));
    }

    pub fn forget_tokens(&mut self) {
        self.tokens.clear();
    }

    pub fn joined(&mut self, wanted: Fingerprint, key: &Text) -> Result<Option<SessionId>, StoreError> {
        let staged = self.writes.iter().rev().find_map(|write| match write {
            Write::Opened { session, join, owner, .. } if *join == Some(wanted) && owner == key => {
                Some(session.clone())
            }
            _ => None,
        });
        staged.map_or_else(|| self.store.reader()?.joined(wanted, key), |session| Ok(Some(session)))
    }

    pub fn touch(&mut self, session: &SessionId) {
        self.touched.insert(session.clone());
    }

    pub fn stage(&mut self, write: Write) {
        self.writes.push(write);
    }

    pub fn append(&mut self, event: Event, head: &mut Head) {
        let mut body = Vec::with_capacity(512);
        // Every key in an event is a string, so this cannot fail.
        let _ = serde_json::to_writer(&mut body, &event.change);
        let body = String::from_utf8(body).unwrap_or_default();
        *head = head.extended(&event.session, event.at, &body);
        self.stage(Write::Event { event, body, head: *head });
    }

    /// A batch may hold one event of the gate's own chain.
    pub fn append_to_gate(&mut self, at: Timestamp, change: Change) {
        self.append(Event { session: GATE, at, change }, &mut self.gate.clone());
    }

    /// Stages a family's rows whole.
    pub fn fill(&mut self, rows: Rows, at: Timestamp) -> Result<(), StoreError> {
        self.forget_rows();
        for (key, row) in rows.0 {
            self.stage(Write::Row { key, row: serde_json::to_string(&row)?, version: None, at });
        }
        Ok(())
    }

    pub fn seal_due(&self) -> Option<Timestamp> {
        (!self.unsealed.is_empty()).then(|| self.unsealed_since + SEAL_AFTER)
    }

    /// The seal of all that is committed, if anything needs one.
    pub fn seal(&self) -> Option<Change> {
        let mut heads: Vec<_> = self.unsealed.iter().map(|(id, head)| (id.clone(), head.length, head.hash)).collect();
        heads.sort();
        (!heads.is_empty()).then_some(Change::Sealed { heads })
    }

    /// Ends the claim too. Returns the events that other gates committed just before these.
    pub fn commit(&mut self, sync: SyncMode, now: Timestamp) -> Result<Vec<Stored>, StoreError> {
        for key in self.changed_rows.drain() {
            let Some((row, version)) = self.rows.0.get(&key).zip(self.versions.get_mut(&key)) else { continue };
            *version += 1;
            self.writes.push(Write::Row { key, row: serde_json::to_string(row)?, version: Some(*version), at: now });
        }
        let (flush, mut missed) = (sync == SyncMode::Always || sync == SyncMode::Effects && self.flush, Vec::new());
        if self.writes.is_empty() {
            self.store.release();
        } else if let Some(last) = self.store.commit(&self.writes, flush)? {
            let own = self.writes.iter().filter(|write| matches!(write, Write::Event { .. })).count() as u64;
            let before_own = last.saturating_sub(own);
            if before_own > self.position {
                self.store.reader()?.between(self.position, before_own, |stored| missed.push(stored))?;
            }
            self.position = last;
        }
        for write in std::mem::take(&mut self.writes) {
            match write {
                Write::Event { event, head, .. } => self.note(&event, head),
                Write::Token { hash, agent } => _ = self.tokens.insert(hash, agent),
                _ => {}
            }
        }
        self.touched.clear();
        self.removed_tokens.clear();
        (self.flush, self.claim) = Default::default();
        if self.versions.len() > MAX_CACHED_ROWS || self.store.is_shared() {
            self.forget_rows();
        }
        if self.tokens.len() > MAX_CACHED_TOKENS {
            self.tokens.clear();
        }
        Ok(missed)
    }

    /// Takes an event that is committed, by this gate or another.
    pub fn note(&mut self, event: &Event, head: Head) {
        if event.session == GATE {
            self.gate = head;
            if matches!(event.change, Change::Sealed { .. }) {
                self.unsealed.clear();
            }
            return;
        }
        if self.unsealed.is_empty() {
            self.unsealed_since = event.at;
        }
        self.unsealed.insert(event.session.clone(), head);
    }

    /// Drops the batch and the claim, and returns the sessions that it had changed.
    pub fn discard(&mut self) -> HashSet<SessionId> {
        self.store.release();
        self.writes.clear();
        self.removed_tokens.clear();
        (self.flush, self.claim) = Default::default();
        self.forget_rows();
        std::mem::take(&mut self.touched)
    }

    pub fn fetch(&mut self, keys: impl IntoIterator<Item = RowKey>) -> Result<(), StoreError> {
        let is_new = |key: &RowKey| !self.versions.contains_key(key) && self.versions.insert(*key, 0).is_none();
        let wanted: Vec<RowKey> = keys.into_iter().filter(is_new).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let found =
            self.store.rows(&wanted).inspect_err(|_| wanted.iter().for_each(|key| _ = self.versions.remove(key)));
        for StoredRow { key, row, version, at } in found? {
            self.versions.insert(key, version);
            self.rows.0.insert(key, row);
            self.latest = self.latest.max(at);
        }
        Ok(())
    }

    fn forget_rows(&mut self) {
        self.rows.0.clear();
        self.versions.clear();
        self.changed_rows.clear();
    }
}

impl<S: Store> Ledger for Books<S> {
    fn read(&mut self, rows: &[RowKey], now: Timestamp) -> Result<Vec<Reading>, LedgerError> {
        self.fetch(rows.iter().copied()).map_err(|error| LedgerError(error.to_string()))?;
        Ok(self.rows.readings(rows, now))
    }

    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError> {
        self.fetch(postings.iter().map(|posting| posting.row)).map_err(|error| LedgerError(error.to_string()))?;
        for posting in postings {
            self.changed_rows.insert(posting.row);
            self.rows.enter(posting);
        }
        Ok(())
    }
}
