//! Reading the record, which never holds up the writer and needs no daemon.

use std::collections::BTreeMap;

use foldhash::HashMap;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{KeyView, PausedSubject};
use remit_shared::record::{Change, Event, GATE, Head, Pepper, PolicyLoaded, Salt, Tampering};
use remit_shared::time::Timestamp;

use super::encryption::{Key, KeyFile, key_in_use};
use super::error::StoreError;
use super::pieces::Reference;
use super::sql::{Database, Value, values};

/// A longer payload is fetched by itself, so that a page of events stays small.
const INLINE_PAYLOAD_BYTES: usize = 64 << 10;
/// So many are asked for in one round trip.
const FEW_EVENTS: u64 = 512;

/// A connection, with the key to the record's secrets. Its owner knows which database that is, and all others take a
/// plain `&Reader`, which works with either.
#[derive(Debug)]
pub struct Reader<D: ?Sized = dyn Database> {
    key_file: KeyFile,
    database: D,
}

impl<D: Database + 'static> Reader<D> {
    pub(super) fn new(database: D, key_file: KeyFile) -> Self {
        Self { key_file, database }
    }

    pub(super) fn as_dyn(&self) -> &Reader {
        self
    }
}

impl<D: ?Sized> Reader<D> {
    pub(super) fn database(&self) -> &D {
        &self.database
    }

    pub(super) fn key_file(&self) -> &KeyFile {
        &self.key_file
    }
}

/// Reading events.
impl Reader {
    /// It is 0 if the record is new.
    pub fn last_position(&self) -> Result<u64, StoreError> {
        Ok(self.database.find("SELECT coalesce(max(position), 0) FROM events", values![])?.unwrap_or_default())
    }

    /// The time of the last event, unless the record is new.
    pub fn latest_time(&self) -> Result<Option<Timestamp>, StoreError> {
        self.database.find("SELECT at FROM events ORDER BY position DESC LIMIT 1", values![])
    }

    /// Visits every event in the order stored.
    pub fn scan<E: From<StoreError>>(&self, visit: impl FnMut(StoredEvent) -> Result<(), E>) -> Result<(), E> {
        self.scan_with(Payloads::All, visit)
    }

    pub(super) fn scan_with<E: From<StoreError>>(
        &self,
        payloads: Payloads,
        mut visit: impl FnMut(StoredEvent) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = Ok(());
        self.visit_events("events", "TRUE ORDER BY position", values![], payloads, |stored| {
            failure = visit(stored);
            Ok(failure.is_ok())
        })?;
        failure
    }

    /// Visits the events that follow a position, up to and with another.
    pub fn between(&self, after: u64, through: u64, mut visit: impl FnMut(StoredEvent)) -> Result<(), StoreError> {
        let (condition, bounds) = ("position > ?1 AND position <= ?2 ORDER BY position", values![after, through]);
        if through.saturating_sub(after) <= FEW_EVENTS {
            let rows = self.database.list(&select_events("events", condition, Payloads::All), bounds)?;
            return rows.into_iter().try_for_each(|row| self.event_in(row, Payloads::All).map(&mut visit));
        }
        self.visit_events("events", condition, bounds, Payloads::All, |stored| {
            visit(stored);
            Ok(true)
        })
    }

    /// Visits the events of one session, in order.
    pub fn session(&self, id: &SessionId, mut visit: impl FnMut(StoredEvent)) -> Result<(), StoreError> {
        // Part of a pruned session may remain for a while.
        let condition = "session = ?1 AND EXISTS (SELECT 1 FROM sessions WHERE id = ?1) ORDER BY seq";
        self.visit_events("chains", condition, values![id], Payloads::All, |stored| {
            visit(stored);
            Ok(true)
        })
    }

    /// Visits the events that an SQL condition selects, for as long as `visit` returns true. They are found by position
    /// in the table `events`, and by session in the view `chains`.
    pub(super) fn visit_events(
        &self,
        source: &'static str,
        condition: &'static str,
        values: Vec<Value>,
        payloads: Payloads,
        mut visit: impl FnMut(StoredEvent) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let query = select_events(source, condition, payloads);
        self.database.scan(&query, values, |row| visit(self.event_in(row, payloads)?))
    }

    pub(super) fn event_in(&self, row: EventRow, payloads: Payloads) -> Result<StoredEvent, StoreError> {
        let (session, position, length, at, body, hash, has_payload, salt, mut content) = row;
        if has_payload && content.is_none() {
            content = self.database.find("SELECT body FROM payloads WHERE position = ?1", values![position])?;
        }
        let mut change: Change = serde_json::from_str(&body)?;
        if let Some((payload, content)) = change.payload_mut().zip(content) {
            let altered = || Tampering::Payload { session: session.clone(), length };
            match salt {
                Some(salt) => {
                    let whole = Reference::read(&content).map_or(Ok(content), |it| it.join(&self.database))?;
                    payload.attach(salt, String::from_utf8(whole).map_err(|_| altered())?);
                }
                None if matches!(payloads, Payloads::Clear) => payload.lock(),
                None => self.key_file.decrypt(&self.database, &content, payload)?.then_some(()).ok_or_else(altered)?,
            }
        }
        Ok(StoredEvent { position, event: Event { session, at, change }, body, head: Head { length, hash } })
    }
}

/// What the gate looks up.
impl Reader {
    pub(super) fn resume_point(&self) -> Result<ResumePoint, StoreError> {
        let database = &self.database;
        database.snapshot(|| {
            let live = database.list("SELECT id, held FROM sessions WHERE ended IS NULL", values![])?;
            let subjects: Option<String> = database.find("SELECT paused_subjects FROM gate", values![])?;
            let mut point = ResumePoint {
                paused: database.find("SELECT paused FROM gate", values![])?.unwrap_or_default(),
                paused_subjects: subjects.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default(),
                live: live.into_iter().map(|(session, is_held)| LiveSession { session, is_held }).collect(),
                keys: self.keys()?,
                ..ResumePoint::default()
            };
            let seal = r#"SELECT position FROM chains WHERE session = 'gate' AND body LIKE '{"sealed"%'
                          ORDER BY seq DESC LIMIT 1"#;
            let seal: u64 = database.find(seal, values![])?.unwrap_or_default();
            let since = "SELECT position, session, seq, hash, at FROM events WHERE position >= ?1 ORDER BY position";
            database.scan(since, values![seal], |(position, session, length, hash, at)| {
                (point.position, point.latest) = (position, point.latest.max(at));
                point.unsealed.insert(session, Head { length, hash });
                Ok(true)
            })?;
            point.gate = point.unsealed.remove(&GATE).unwrap_or_default();
            Ok(point)
        })
    }

    /// The agent whose token has this hash.
    pub fn token(&self, hash: &Digest) -> Result<Option<AgentId>, StoreError> {
        let mut found = self.database.list("SELECT session, agent FROM tokens WHERE hash = ?1", values![*hash])?;
        Ok(found.pop().map(|(session, number)| AgentId { session, number }))
    }

    /// The latest session that this key opened with this `join` name, role and subject, unless retention has erased it.
    pub fn joined(&self, join: Fingerprint, key: &str) -> Result<Option<SessionId>, StoreError> {
        let query = "SELECT id, erased FROM sessions WHERE join_key = ?1 AND owner = ?2 ORDER BY opened DESC LIMIT 1";
        let latest: Option<(SessionId, bool)> = self.database.list(query, values![join, key])?.pop();
        Ok(latest.filter(|(_, is_erased)| !is_erased).map(|(id, _)| id))
    }

    /// Those of these sessions that have not ended.
    pub fn live_among(&self, sessions: &[SessionId]) -> Result<Vec<SessionId>, StoreError> {
        let query = "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?1)) AND ended IS NULL";
        self.database.column(query, values![serde_json::to_string(sessions)?])
    }

    pub fn has_key(&self, hash: &Digest) -> Result<bool, StoreError> {
        Ok(self.database.find("SELECT 1 FROM keys WHERE hash = ?1", values![*hash])?.unwrap_or_default())
    }

    /// The keys that operators have added, each with its hash.
    pub fn keys(&self) -> Result<Vec<(Digest, KeyView)>, StoreError> {
        let keys: Vec<(Digest, String)> = self.database.list("SELECT hash, view FROM keys", values![])?;
        keys.into_iter().map(|(hash, view)| Ok((hash, serde_json::from_str(&view)?))).collect()
    }

    /// The families of ledger rows that are current, each with how many microseconds its rows count.
    pub fn families(&self) -> Result<BTreeMap<Fingerprint, Option<u64>>, StoreError> {
        let families = self.database.list("SELECT family, memory FROM families WHERE current = 1", values![])?;
        Ok(families.into_iter().collect())
    }

    /// The policy in force, unless the record is new.
    pub fn policy(&self) -> Result<Option<PolicyLoaded>, StoreError> {
        let query = r#"SELECT body FROM chains WHERE session = 'gate' AND body LIKE '{"policy_loaded"%'
                       ORDER BY seq DESC LIMIT 1"#;
        self.policy_found_by(query, values![])
    }

    /// The policy with this hash, if it was ever in force.
    pub(super) fn policy_with(&self, hash: Fingerprint) -> Result<Option<PolicyLoaded>, StoreError> {
        let query = r#"SELECT body FROM chains WHERE session = 'gate' AND body LIKE '{"policy_loaded"%'
                       AND instr(body, ?1) > 0 ORDER BY seq DESC LIMIT 1"#;
        self.policy_found_by(query, values![format!(r#""hash":"{hash}""#)])
    }

    fn policy_found_by(&self, query: &'static str, values: Vec<Value>) -> Result<Option<PolicyLoaded>, StoreError> {
        let body: Option<String> = self.database.find(query, values)?;
        Ok(match body.as_deref().map(serde_json::from_str).transpose()? {
            Some(Change::PolicyLoaded(loaded)) => Some(*loaded),
            _ => None,
        })
    }

    /// Whether the policy with this hash was ever in force.
    pub fn was_in_force(&self, policy: Fingerprint) -> Result<bool, StoreError> {
        Ok(self.policy_with(policy)?.is_some())
    }

    /// Whether the record still has every session that it ever had.
    pub fn is_complete(&self) -> Result<bool, StoreError> {
        Ok(self.database.find("SELECT pruned FROM gate", values![])? == Some(false))
    }

    /// Whether it also has all their arguments and results.
    pub fn has_all_payloads(&self) -> Result<bool, StoreError> {
        Ok(self.database.find("SELECT pruned + erased FROM gate", values![])? == Some(false))
    }

    /// What the record's fingerprints of secrets are peppered with. None if the key is not there, and not needed.
    pub fn pepper(&self) -> Result<Option<Pepper>, StoreError> {
        match self.key() {
            Err(StoreError::Key(_)) if key_in_use(&self.database)?.is_none() => Ok(None),
            key => Ok(Some(key?.pepper)),
        }
    }

    /// The pepper for new events. Another daemon may have bound the record to its own key since this one's was read.
    pub fn checked_pepper(&self) -> Result<Pepper, StoreError> {
        self.key_file.check(self.key()?, &self.database).map(|key| key.pepper)
    }

    pub(super) fn key(&self) -> Result<&Key, StoreError> {
        self.key_file.key(&self.database)
    }
}

/// An event as it is stored.
#[derive(Debug)]
pub struct StoredEvent {
    /// Its place among all events, from 1.
    pub position: u64,
    /// It has its payload, unless retention has erased that.
    pub event: Event,
    /// The text that was hashed.
    pub body: String,
    /// Its session's chain, up to and with this event.
    pub head: Head,
}

/// Where a record stands, for a gate that is to carry on from there.
#[derive(Debug, Default)]
pub struct ResumePoint {
    /// Of the last event, or 0.
    pub position: u64,
    /// No event is later.
    pub latest: Timestamp,
    /// The chain of the events that belong to no session.
    pub gate: Head,
    /// Whether every session is paused.
    pub paused: bool,
    pub paused_subjects: Vec<PausedSubject>,
    pub live: Vec<LiveSession>,
    /// The sessions that have had events since the last seal.
    pub unsealed: HashMap<SessionId, Head>,
    pub keys: Vec<(Digest, KeyView)>,
}

/// A session that has not ended.
#[derive(Debug)]
pub struct LiveSession {
    pub session: SessionId,
    /// A call may be held in it.
    pub is_held: bool,
}

/// Which events come with their payloads.
#[derive(Clone, Copy)]
pub(super) enum Payloads {
    All,
    /// Results can be large, and no list of decisions shows them.
    Inputs,
    /// All, except that the encrypted ones stay locked, so that no key is needed.
    Clear,
}

/// What [`select_events`] selects.
pub(super) type EventRow = (SessionId, u64, u64, Timestamp, String, Digest, bool, Option<Salt>, Option<Vec<u8>>);

pub(super) fn select_events(source: &str, condition: &str, payloads: Payloads) -> String {
    let wanted = match payloads {
        Payloads::All | Payloads::Clear => "",
        Payloads::Inputs => r#"AND body LIKE '{"decided"%'"#,
    };
    format!(
        "SELECT session, position, seq, at, body, hash, owner IS NOT NULL, salt, \
         CASE WHEN octet_length(content) <= {INLINE_PAYLOAD_BYTES} THEN content END FROM {source} \
         LEFT JOIN (SELECT position AS owner, salt, body AS content FROM payloads) AS kept ON owner = position {wanted} \
         WHERE {condition}"
    )
}
