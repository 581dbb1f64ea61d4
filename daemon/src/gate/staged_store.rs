//! The store as the gate sees it: what is committed, with what this batch has added on top.

use foldhash::{HashMap, HashSet};
use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Ledger, LedgerError, Posting, Reading, RowKey, Rows};
use remit_shared::record::{Change, Event, GATE, Head};
use remit_shared::time::{Duration, Timestamp};

use crate::config::SyncMode;
use crate::store::{Claim, Reader, ResumePoint, Store, StoreError, StoredEvent, StoredRow, Write};

/// The longest that a session's head goes unsealed.
const SEAL_AFTER: Duration = Duration::from_secs(10);
/// Past these, the caches are emptied, and fill again with what is in use.
const MAX_CACHED_ROWS: usize = 10_000;
const MAX_CACHED_TOKENS: usize = 100_000;

/// Gathers writes until they are committed together, and answers reads as if they already were.
pub struct StagedStore {
    store: Box<dyn Store + Send>,
    sync: SyncMode,
    /// The gate knows every event up to here.
    position: u64,
    /// When the latest of the rows that were read was written.
    latest: Timestamp,
    /// The batch holds something that `--sync effects` flushes.
    needs_flush: bool,
    /// None for a gate that has the store to itself, and so never claims.
    claim: Option<Claim>,
    /// The events that other gates committed just before this one's.
    missed: Vec<StoredEvent>,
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
    gate_head: Head,
    unsealed: HashMap<SessionId, Head>,
    unsealed_since: Timestamp,
}

impl StagedStore {
    pub fn new(store: Box<dyn Store + Send>, sync: SyncMode, resume_point: ResumePoint, now: Timestamp) -> Self {
        Self {
            store,
            sync,
            position: resume_point.position,
            latest: resume_point.latest,
            needs_flush: false,
            claim: None,
            missed: Vec::new(),
            writes: Vec::new(),
            touched: HashSet::default(),
            rows: Rows::default(),
            versions: HashMap::default(),
            changed_rows: HashSet::default(),
            tokens: HashMap::default(),
            removed_tokens: HashSet::default(),
            gate_head: resume_point.gate,
            unsealed: resume_point.unsealed,
            unsealed_since: now,
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// No row that was read is later than this.
    pub fn latest(&self) -> Timestamp {
        self.latest
    }

    /// Reads only what is committed.
    pub fn reader(&mut self) -> Result<&Reader, StoreError> {
        self.store.reader()
    }

    pub fn resume_point(&mut self) -> Result<ResumePoint, StoreError> {
        self.store.resume_point()
    }

    /// Carries on from a store that is not as was known.
    pub fn resume(&mut self, ResumePoint { position, latest, gate, unsealed, .. }: ResumePoint) {
        (self.position, self.latest, self.gate_head, self.unsealed) = (position, latest, gate, unsealed);
        self.forget_tokens();
    }

    /// Drops the batch, and waits until this gate has the claim. Returns the next of the events that it has not seen.
    pub fn claim(&mut self, claim: Claim) -> Result<Vec<StoredEvent>, StoreError> {
        self.claim = Some(Claim::Nothing);
        self.discard();
        let unseen = self.store.claim(&claim, self.position)?;
        self.claim = Some(claim);
        Ok(unseen)
    }

    /// Whether no other gate can add to this session meanwhile.
    pub fn holds(&self, session: &SessionId) -> bool {
        match &self.claim {
            None | Some(Claim::Everything) => true,
            Some(Claim::Sessions(sessions, _)) => sessions.contains(session),
            Some(Claim::Nothing) => false,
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

    /// Like [`Self::agent_of`], but it never reads the store.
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

    /// The session that a key last opened under a `join` name.
    pub fn joined(&mut self, wanted: Fingerprint, key: &Text) -> Result<Option<SessionId>, StoreError> {
        let staged = self.writes.iter().rev().find_map(|write| match write {
            Write::Opened { session, join, owner, .. } if *join == Some(wanted) && owner == key => {
                Some(session.clone())
            }
            _ => None,
        });
        staged.map_or_else(|| self.store.reader()?.joined(wanted, key), |session| Ok(Some(session)))
    }

    /// Notes that a session in memory is ahead of what is committed.
    pub fn touch(&mut self, session: &SessionId) {
        self.touched.insert(session.clone());
    }

    pub fn stage(&mut self, write: Write) {
        self.writes.push(write);
    }

    /// Has the batch flushed to the disk, unless the daemon is set never to do that.
    pub fn require_flush(&mut self) {
        self.needs_flush = true;
    }

    /// Stages an event, and moves the head of its session's chain.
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
        self.append(Event { session: GATE, at, change }, &mut self.gate_head.clone());
    }

    /// Stages a family's rows whole.
    pub fn fill(&mut self, rows: Rows, at: Timestamp) -> Result<(), StoreError> {
        self.forget_rows();
        for (key, row) in rows.0 {
            self.stage(Write::Row { key, row: serde_json::to_string(&row)?, version: None, at });
        }
        Ok(())
    }

    /// Whether a session has moved since the last seal.
    pub fn is_unsealed(&self, session: &SessionId) -> bool {
        self.unsealed.contains_key(session)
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

    /// Writes the batch, and ends the claim.
    pub fn commit(&mut self, now: Timestamp) -> Result<(), StoreError> {
        for key in self.changed_rows.drain() {
            let Some((row, version)) = self.rows.0.get(&key).zip(self.versions.get_mut(&key)) else { continue };
            *version += 1;
            self.writes.push(Write::Row { key, row: serde_json::to_string(row)?, version: Some(*version), at: now });
        }
        let flush = self.sync == SyncMode::Always || self.sync == SyncMode::Effects && self.needs_flush;
        if self.writes.is_empty() {
            self.store.release();
        } else if let Some(last) = self.store.commit(&self.writes, flush)? {
            let own = self.writes.iter().filter(|write| matches!(write, Write::Event { .. })).count() as u64;
            let before_own = last.saturating_sub(own);
            if before_own > self.position {
                let mut missed = Vec::new();
                self.store.reader()?.between(self.position, before_own, |stored| missed.push(stored))?;
                self.missed.append(&mut missed);
            }
            self.position = last;
        }
        for write in std::mem::take(&mut self.writes) {
            match write {
                Write::Event { event, head, .. } => self.note_head(&event, head),
                Write::Token { hash, agent } => _ = self.tokens.insert(hash, agent),
                _ => {}
            }
        }
        self.touched.clear();
        self.end_batch();
        // Other gates may change a row once it is no longer claimed.
        if self.versions.len() > MAX_CACHED_ROWS || self.claim.is_some() {
            self.forget_rows();
        }
        if self.tokens.len() > MAX_CACHED_TOKENS {
            self.tokens.clear();
        }
        Ok(())
    }

    /// The events that other gates committed after this one's claim and before its commit.
    pub fn take_missed(&mut self) -> Vec<StoredEvent> {
        std::mem::take(&mut self.missed)
    }

    /// Takes an event that another gate has committed.
    pub fn follow(&mut self, stored: &StoredEvent) {
        self.position = self.position.max(stored.position);
        self.note_head(&stored.event, stored.head);
    }

    fn note_head(&mut self, event: &Event, head: Head) {
        if event.session == GATE {
            self.gate_head = head;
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
        self.end_batch();
        self.forget_rows();
        std::mem::take(&mut self.touched)
    }

    fn end_batch(&mut self) {
        self.removed_tokens.clear();
        self.needs_flush = false;
        if let Some(claim) = &mut self.claim {
            *claim = Claim::Nothing;
        }
    }

    /// Reads those of these ledger rows that are not in memory.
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

impl Ledger for StagedStore {
    fn read(&mut self, rows: &[RowKey], now: Timestamp) -> Result<Vec<Reading>, LedgerError> {
        self.fetch(rows.iter().copied()).map_err(|error| LedgerError(error.into()))?;
        Ok(self.rows.readings(rows, now))
    }

    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError> {
        self.fetch(postings.iter().map(|posting| posting.row)).map_err(|error| LedgerError(error.into()))?;
        for posting in postings {
            self.changed_rows.insert(posting.row);
            self.rows.enter(posting);
        }
        Ok(())
    }
}
