//! Reading the record, which never holds up the writer and needs no daemon.

use std::collections::BTreeMap;
use std::path::Path;

use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::record::{Change, Event, Head, Pepper, PolicyLoaded, Salt, Tampering};
use remit_shared::time::Timestamp;

use super::postgres::PostgresUrl;
use super::sql::{Connection, Value, values};
use super::vault::{Key, Vault, key_in_use};
use super::{Readers, StoreError, Stored};

/// A longer payload is fetched by itself, so that a page of events stays small.
const INLINE_PAYLOAD_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub struct Reader {
    pub(super) connection: Connection,
    pub(super) vault: Vault,
}

/// Which events come with their payloads.
#[derive(Clone, Copy)]
pub(super) enum Payloads {
    All,
    /// Results can be large, and no row shows them.
    Inputs,
    /// All, except that the encrypted ones stay locked, so that no key is needed.
    Clear,
}

/// What [`events_from`] selects.
pub(super) type EventRow = (SessionId, u64, u64, Timestamp, String, Digest, bool, Option<Salt>, Option<Vec<u8>>);

impl Reader {
    /// Opens the record that a state folder holds or points to.
    pub fn open(state: &Path) -> Result<Self, StoreError> {
        Readers::of(state, None)?.open()
    }

    /// Opens a record in PostgreSQL. The state folder has the key to its secrets.
    pub fn open_postgres(state: &Path, url: PostgresUrl) -> Result<Self, StoreError> {
        Readers::of(state, Some(url))?.open()
    }

    /// Whether several daemons may write to the record.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.connection, Connection::Postgres(_))
    }

    /// What the record's fingerprints of secrets are peppered with. None if the key is not there, and not needed.
    pub fn pepper(&self) -> Result<Option<Pepper>, StoreError> {
        match self.key() {
            Err(StoreError::Key(_)) if key_in_use(&self.connection)?.is_none() => Ok(None),
            key => Ok(Some(key?.pepper)),
        }
    }

    /// The pepper for new events. Another daemon may have bound the record to its own key since this one's was read.
    pub(crate) fn checked_pepper(&self) -> Result<Pepper, StoreError> {
        self.vault.check(self.key()?, &self.connection).map(|key| key.pepper)
    }

    pub(super) fn key(&self) -> Result<&Key, StoreError> {
        self.vault.key(&self.connection)
    }

    pub fn last_position(&self) -> Result<u64, StoreError> {
        Ok(self.connection.find("SELECT coalesce(max(position), 0) FROM events", values![])?.unwrap_or_default())
    }

    /// Visits every event in the order stored.
    pub fn scan<E: From<StoreError>>(&self, visit: impl FnMut(Stored) -> Result<(), E>) -> Result<(), E> {
        self.scan_with(Payloads::All, visit)
    }

    pub(super) fn scan_with<E: From<StoreError>>(
        &self,
        payloads: Payloads,
        mut visit: impl FnMut(Stored) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = Ok(());
        self.each("events", "TRUE ORDER BY position", values![], payloads, |stored| {
            failure = visit(stored);
            Ok(failure.is_ok())
        })?;
        failure
    }

    /// Visits the events that follow a position, up to and with another.
    pub(crate) fn between(&self, after: u64, through: u64, mut visit: impl FnMut(Stored)) -> Result<(), StoreError> {
        let condition = "position > ?1 AND position <= ?2 ORDER BY position";
        self.each("events", condition, values![after, through], Payloads::All, |stored| {
            visit(stored);
            Ok(true)
        })
    }

    pub(crate) fn session(&self, id: &SessionId, mut visit: impl FnMut(Stored)) -> Result<(), StoreError> {
        // Part of a pruned session may remain for a while.
        let condition = "session = ?1 AND EXISTS (SELECT 1 FROM sessions WHERE id = ?1) ORDER BY seq";
        self.each("chains", condition, values![id], Payloads::All, |stored| {
            visit(stored);
            Ok(true)
        })
    }

    pub(crate) fn token(&self, hash: &Digest) -> Result<Option<AgentId>, StoreError> {
        let mut found = self.connection.list("SELECT session, agent FROM tokens WHERE hash = ?1", values![*hash])?;
        Ok(found.pop().map(|(session, number)| AgentId { session, number }))
    }

    /// The latest session that this key opened with this `join` name, role and subject, unless retention has erased it.
    pub(crate) fn joined(&self, join: Fingerprint, key: &str) -> Result<Option<SessionId>, StoreError> {
        let query = "SELECT id, erased FROM sessions WHERE join_key = ?1 AND owner = ?2 ORDER BY opened DESC LIMIT 1";
        let latest: Option<(SessionId, bool)> = self.connection.list(query, values![join, key])?.pop();
        Ok(latest.filter(|(_, is_erased)| !is_erased).map(|(id, _)| id))
    }

    pub(crate) fn live_among(&self, sessions: &[SessionId]) -> Result<Vec<SessionId>, StoreError> {
        let query = "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?1)) AND ended IS NULL";
        let live = self.connection.list(query, values![serde_json::to_string(sessions)?])?;
        Ok(live.into_iter().map(|(id,)| id).collect())
    }

    /// The sessions that were ever reopened.
    pub fn reopened(&self) -> Result<Vec<SessionId>, StoreError> {
        let query = r#"SELECT DISTINCT session FROM events WHERE body LIKE '{"reopened"%'"#;
        Ok(self.connection.list(query, values![])?.into_iter().map(|(id,)| id).collect())
    }

    /// The families of ledger rows that are current, each with how many microseconds its rows count.
    pub(crate) fn families(&self) -> Result<BTreeMap<Fingerprint, Option<u64>>, StoreError> {
        let families = self.connection.list("SELECT family, memory FROM families WHERE current = 1", values![])?;
        Ok(families.into_iter().collect())
    }

    /// The policy in force, unless the record is new.
    pub(crate) fn policy(&self) -> Result<Option<PolicyLoaded>, StoreError> {
        let query = r#"SELECT body FROM chains WHERE session = 'gate' AND body LIKE '{"policy_loaded"%'
                       ORDER BY seq DESC LIMIT 1"#;
        let body: Option<String> = self.connection.find(query, values![])?;
        Ok(match body.as_deref().map(serde_json::from_str).transpose()? {
            Some(Change::PolicyLoaded(loaded)) => Some(*loaded),
            _ => None,
        })
    }

    /// Whether the policy with this hash was ever in force.
    pub(crate) fn has_had(&self, policy: Fingerprint) -> Result<bool, StoreError> {
        let query = r#"SELECT 1 FROM chains WHERE session = 'gate' AND body LIKE '{"policy_loaded"%'
                       AND instr(body, ?1) > 0 LIMIT 1"#;
        Ok(self.connection.find(query, values![format!(r#""hash":"{policy}""#)])?.unwrap_or_default())
    }

    /// Visits the events that an SQL condition selects, for as long as `visit` returns true. They are found by position
    /// in the table `events`, and by session in the view `chains`.
    pub(super) fn each(
        &self,
        source: &'static str,
        condition: &'static str,
        values: Vec<Value>,
        payloads: Payloads,
        mut visit: impl FnMut(Stored) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let query = events_from(source, condition, payloads);
        self.connection.scan(&query, values, |row| visit(self.stored_in(row, payloads)?))
    }

    pub(super) fn stored_in(&self, row: EventRow, payloads: Payloads) -> Result<Stored, StoreError> {
        let (session, position, length, at, body, hash, has_payload, salt, mut content) = row;
        if has_payload && content.is_none() {
            content = self.connection.find("SELECT body FROM payloads WHERE position = ?1", values![position])?;
        }
        let mut change: Change = serde_json::from_str(&body)?;
        if let Some((payload, content)) = change.payload_mut().zip(content) {
            let altered = || Tampering::Payload { session: session.clone(), length };
            match salt {
                Some(salt) => payload.attach(salt, String::from_utf8(content).map_err(|_| altered())?),
                None if matches!(payloads, Payloads::Clear) => payload.lock(),
                None => self.vault.open(&self.connection, &content, payload)?.then_some(()).ok_or_else(altered)?,
            }
        }
        Ok(Stored { position, event: Event { session, at, change }, body, head: Head { length, hash } })
    }
}

pub(super) fn events_from(source: &str, condition: &str, payloads: Payloads) -> String {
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
