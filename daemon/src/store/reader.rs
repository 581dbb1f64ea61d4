//! Reading the record, which never holds up the writer and needs no daemon.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use remit_shared::digest::{Digest, Fingerprint, Hash};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::record::{Change, Event, Head, Pepper, Tampering};
use remit_shared::time::Moment;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params, Row};

use super::vault::{Key, Vault, key_in_use};
use super::{StoreError, Stored, schema};
use crate::state_folder::DATABASE;

/// Connections kept open between uses.
const MAX_IDLE_READERS: usize = 4;

#[derive(Debug)]
pub struct Reader {
    pub(super) connection: Connection,
    pub(super) vault: Vault,
}

#[derive(Clone, Debug)]
pub struct Readers {
    state: PathBuf,
    vault: Vault,
    idle: Arc<Mutex<Vec<Reader>>>,
}

/// Which events come with their payloads.
#[derive(Clone, Copy)]
pub(crate) enum Payloads {
    All,
    /// Results can be large, and no row shows them.
    Inputs,
    /// All, except that the encrypted ones stay locked, so that no key is needed.
    Clear,
}

impl Reader {
    /// Opens the record in a state folder.
    pub fn open(state: &Path) -> Result<Self, StoreError> {
        Self::open_with(state, Vault::of(state))
    }

    fn open_with(state: &Path, vault: Vault) -> Result<Self, StoreError> {
        let path = state.join(DATABASE);
        if !path.exists() {
            return Err(StoreError::Missing(path));
        }
        let connection =
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        if schema::is_ready(&connection, &path)? {
            Ok(Self { connection, vault })
        } else {
            Err(StoreError::Missing(path))
        }
    }

    /// What the record's fingerprints of secrets are peppered with, if it may have any.
    pub fn pepper(&self) -> Result<Option<Pepper>, StoreError> {
        key_in_use(&self.connection)?.map(|_| Ok(self.key()?.pepper)).transpose()
    }

    pub(crate) fn key(&self) -> Result<&Key, StoreError> {
        self.vault.key(&self.connection)
    }

    pub fn last_position(&self) -> Result<u64, StoreError> {
        Ok(self.connection.query_row("SELECT coalesce(max(position), 0) FROM events", [], |row| row.get(0))?)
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
        self.each("TRUE ORDER BY position", [], payloads, |stored| {
            failure = visit(stored);
            Ok(failure.is_ok())
        })?;
        failure
    }

    pub(crate) fn token(&self, hash: &Digest) -> Result<Option<AgentId>, StoreError> {
        let agent = |row: &Row| Ok(session_in(row)?.agent(row.get(1)?));
        Ok(self.list("SELECT session, agent FROM tokens WHERE hash = ?", [hash.0], agent)?.pop())
    }

    pub(crate) fn families(&self) -> Result<BTreeSet<Fingerprint>, StoreError> {
        Ok(self
            .list("SELECT family FROM families WHERE current", [], |row| Ok(Hash(row.get(0)?)))?
            .into_iter()
            .collect())
    }

    pub(crate) fn session(&self, id: &SessionId, mut visit: impl FnMut(Stored)) -> Result<(), StoreError> {
        // Part of a pruned session may remain for a while.
        self.each(
            "session = ?1 AND ?1 IN (SELECT id FROM sessions) ORDER BY seq",
            [id.as_str()],
            Payloads::All,
            |stored| {
                visit(stored);
                Ok(true)
            },
        )
    }

    /// Visits the events that an SQL condition selects, for as long as `visit` returns true.
    pub(super) fn each(
        &self,
        condition: &'static str,
        params: impl Params,
        payloads: Payloads,
        mut visit: impl FnMut(Stored) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        let wanted = match payloads {
            Payloads::All | Payloads::Clear => "",
            Payloads::Inputs => r#"AND body GLOB '{"decided"*'"#,
        };
        let mut query = self.connection.prepare_cached(&format!(
            "SELECT session, position, seq, at, body, hash, salt, content FROM events \
             LEFT JOIN (SELECT position AS owner, salt, body AS content FROM payloads) ON owner = position {wanted} \
             WHERE {condition}"
        ))?;
        let mut rows = query.query(params)?;
        while let Some(row) = rows.next()? {
            if !visit(self.stored_in(row, payloads)?)? {
                break;
            }
        }
        Ok(())
    }

    fn stored_in(&self, row: &Row, payloads: Payloads) -> Result<Stored, StoreError> {
        let (session, body, length) = (session_in(row)?, row.get::<_, String>(4)?, row.get(2)?);
        let mut change: Change = serde_json::from_str(&body)?;
        match (change.payload_mut(), row.get_ref(7)?) {
            (None, _) | (_, ValueRef::Null) => {}
            (Some(payload), ValueRef::Blob(_)) if matches!(payloads, Payloads::Clear) => payload.lock(),
            (Some(payload), ValueRef::Blob(encrypted)) => {
                let altered = || Tampering::Payload { session: session.clone(), length };
                self.key()?.decrypt(encrypted, payload).ok_or_else(altered)?;
            }
            (Some(payload), _) => payload.attach(Hash(row.get(6)?), row.get(7)?),
        }
        let event = Event { session, at: Moment(row.get(3)?), change };
        Ok(Stored { position: row.get(1)?, event, body, head: Head { length, hash: Hash(row.get(5)?) } })
    }

    pub(super) fn list<T>(
        &self,
        query: &'static str,
        params: impl Params,
        read: impl Fn(&Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        self.connection.prepare_cached(query)?.query_and_then(params, read)?.collect()
    }
}

impl Readers {
    pub fn new(state: &Path) -> Self {
        Self { state: state.into(), vault: Vault::of(state), idle: Arc::default() }
    }

    pub fn with<T>(&self, read: impl FnOnce(&Reader) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let reader = spare.map_or_else(|| Reader::open_with(&self.state, self.vault.clone()), Ok)?;
        let result = read(&reader)?;
        let mut idle = idle();
        if idle.len() < MAX_IDLE_READERS {
            idle.push(reader);
        }
        Ok(result)
    }
}

/// The session whose id is a row's first column.
pub(super) fn session_in(row: &Row) -> Result<SessionId, StoreError> {
    Ok(row.get_ref(0)?.as_str().map_err(rusqlite::Error::from)?.into())
}
