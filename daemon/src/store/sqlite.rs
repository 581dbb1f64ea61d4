//! The one connection that writes.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use remit_shared::digest::{Digest, Fingerprint, Hash};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Row, RowKey};
use remit_shared::record::{Change, GATE, Head, Payload};
use remit_shared::time::{Moment, Span};
use rusqlite::types::Null;
use rusqlite::{Connection, OptionalExtension, Params, params};

use super::log::Log;
use super::reader::{Payloads, Reader, session_in};
use super::vault::Vault;
use super::{Bookmark, Removal, Store, StoreError, Stored, Write, schema};

/// Every agent waits while the gate does, so a locked database soon becomes a denial.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
/// A long reader makes the write-ahead log grow. It shrinks to this afterwards.
const RESTING_LOG_BYTES: u32 = 32 << 20;

pub struct Sqlite {
    log: Log,
    reader: Reader,
    /// Whether the connection is set to flush each commit.
    flushing: bool,
    position: u64,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let mut connection = Connection::open(path)?;
        let is_ready = schema::is_ready(&connection, path)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        connection.pragma_update(None, "journal_size_limit", RESTING_LOG_BYTES)?;
        // Or what retention deletes would stay in the file's free pages.
        connection.pragma_update(None, "secure_delete", true)?;
        if !is_ready {
            schema::create(&mut connection)?;
        }
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(48);
        let log = Log::take_over(path, &mut connection)?;
        let reader = Reader { connection, vault: Vault::of(path.parent().unwrap_or(path)) };
        reader.vault.provide(&reader.connection)?;
        Ok(Self { log, position: reader.last_position()?, reader, flushing: true })
    }

    pub(super) fn run(&self, statement: &str, params: impl Params) -> Result<usize, StoreError> {
        Ok(self.reader.connection.prepare_cached(statement)?.execute(params)?)
    }

    fn write_all(&self, writes: &[Write]) -> Result<u64, StoreError> {
        let mut position = self.position;
        self.run("BEGIN IMMEDIATE", [])?;
        writes.iter().try_for_each(|write| self.write(write, &mut position))?;
        self.run("COMMIT", [])?;
        Ok(position)
    }

    fn write(&self, write: &Write, position: &mut u64) -> Result<(), StoreError> {
        match write {
            Write::Event { event, body, head } => {
                *position += 1;
                let values = params![*position, event.session.as_str(), head.length, event.at.0, body, head.hash.0];
                self.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", values)?;
                event.change.payload().map_or(Ok(()), |payload| self.write_payload(*position, payload))?;
                if let Change::PolicyLoaded(loaded) = &event.change {
                    self.run("UPDATE gate SET secrets_key = coalesce(secrets_key, ?)", [loaded.pepper.map(|id| id.0)])?;
                }
            }
            Write::Row { key, row, version, at } => {
                let statement = "INSERT INTO ledger VALUES (NULL, ?1, ?2, ?3, ?4, ?5) \
                                 ON CONFLICT DO UPDATE SET version = ?3, at = ?4, body = ?5 WHERE version = ?3 - 1";
                if self.run(statement, params![key.family.0, key.id.0, version, at.0, row])? == 0 {
                    return Err(StoreError::Conflict);
                }
            }
            Write::Filled { key, row, at } => {
                let statement = "INSERT INTO ledger VALUES (NULL, ?1, ?2, 1, ?3, ?4) \
                                 ON CONFLICT DO UPDATE SET version = version + 1, at = ?3, body = ?4";
                self.run(statement, params![key.family.0, key.id.0, at.0, row])?;
            }
            Write::Token { hash, agent } => {
                self.run("INSERT INTO tokens VALUES (?, ?, ?)", params![hash.0, agent.session.as_str(), agent.number])?;
            }
            Write::Opened { session, at, join } => {
                let values = params![session.as_str(), at.0, join.map(|join| join.0)];
                self.run("INSERT INTO sessions (id, opened, join_key) VALUES (?, ?, ?)", values)?;
            }
            Write::Ended { view, at } => {
                let values = params![at.0, serde_json::to_string(view)?, view.session.as_str()];
                self.run("UPDATE sessions SET ended = ?, view = ? WHERE id = ?", values)?;
            }
            Write::Families(wanted) => self.write_families(wanted)?,
            Write::Paused(paused) => _ = self.run("UPDATE gate SET paused = ?", [paused])?,
            Write::Key { hash, key } => {
                self.run(
                    "INSERT INTO keys VALUES (?, ?, ?)",
                    params![key.name.as_str(), hash.0, serde_json::to_string(key)?],
                )?;
            }
            Write::KeyRevoked(name) => _ = self.run("DELETE FROM keys WHERE name = ?", [name.as_str()])?,
            Write::Removal(removal) => self.remove(removal)?,
        }
        Ok(())
    }

    /// Most edits change none of them, and a large policy has many.
    fn write_families(&self, wanted: &BTreeMap<Fingerprint, Option<Span>>) -> Result<(), StoreError> {
        let wanted: Vec<_> = wanted.iter().map(|(family, memory)| (family.0, memory.map(Span::micros))).collect();
        let current = "SELECT family, memory FROM families WHERE current ORDER BY family";
        if self.reader.list(current, [], |row| Ok(<([u8; 16], Option<u64>)>::try_from(row)?))? != wanted {
            self.run("UPDATE families SET current = FALSE", [])?;
            for family in wanted {
                self.run("INSERT OR REPLACE INTO families VALUES (?, TRUE, ?)", family)?;
            }
        }
        Ok(())
    }

    fn write_payload(&self, position: u64, payload: &Payload) -> Result<(), StoreError> {
        let statement = "INSERT INTO payloads VALUES (?, ?, ?)";
        if payload.is_secret() {
            let encrypted = self.reader.key()?.encrypt(payload);
            let encrypted = encrypted.ok_or_else(|| StoreError::Refused("a secret cannot be encrypted".into()))?;
            self.run(statement, params![position, Null, encrypted])?;
        } else if let Some((salt, text)) = payload.content() {
            self.run(statement, params![position, salt.0, text])?;
        }
        Ok(())
    }

    /// Waits for no reader, and so may do nothing.
    fn empty_log(&mut self) -> Result<(), StoreError> {
        self.log.wait();
        let connection = &self.reader.connection;
        connection.busy_timeout(Duration::ZERO)?;
        let emptied = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(emptied?)
    }
}

impl Store for Sqlite {
    fn bookmark(&mut self) -> Result<Bookmark, StoreError> {
        // A commit that reported failure may have moved it.
        self.position = self.reader.last_position()?;
        let reader = &self.reader;
        let head = |row: &rusqlite::Row| Ok((session_in(row)?, Head { length: row.get(1)?, hash: Hash(row.get(2)?) }));
        let gate = "SELECT session, seq, hash FROM events WHERE session = ? ORDER BY seq DESC LIMIT 1";
        // With `max`, SQLite takes the other columns from the same row. The `+` keeps it off the index of all sessions.
        let unsealed = r#"SELECT session, max(seq), hash FROM events WHERE session != ?1 AND position > coalesce(
                (SELECT position FROM events WHERE session = ?1 AND body GLOB '{"sealed"*' ORDER BY seq DESC LIMIT 1), 0)
            GROUP BY +session"#;
        let latest = "SELECT at FROM events ORDER BY position DESC LIMIT 1";
        let key = |row: &rusqlite::Row| Ok((Hash(row.get(0)?), serde_json::from_str(&row.get::<_, String>(1)?)?));
        Ok(Bookmark {
            position: self.position,
            latest: reader.list(latest, [], |row| Ok(Moment(row.get(0)?)))?.pop().unwrap_or_default(),
            gate: reader.list(gate, [GATE.as_str()], head)?.pop().map(|(_, head)| head).unwrap_or_default(),
            paused: reader.connection.query_row("SELECT paused FROM gate", [], |row| row.get(0))?,
            live: reader.list("SELECT id FROM sessions WHERE ended IS NULL", [], session_in)?,
            unsealed: reader.list(unsealed, [GATE.as_str()], head)?,
            keys: reader.list("SELECT hash, view FROM keys", [], key)?,
        })
    }

    fn token(&mut self, hash: &Digest) -> Result<Option<AgentId>, StoreError> {
        self.reader.token(hash)
    }

    fn joined(&mut self, join: &Fingerprint) -> Result<Option<SessionId>, StoreError> {
        let query = "SELECT id FROM sessions WHERE join_key = ? ORDER BY opened DESC LIMIT 1";
        Ok(self.reader.list(query, [join.0], session_in)?.pop())
    }

    fn row(&mut self, key: &RowKey) -> Result<Option<(Row, u64)>, StoreError> {
        let mut query =
            self.reader.connection.prepare_cached("SELECT body, version FROM ledger WHERE family = ? AND id = ?")?;
        let found = query.query_row([key.family.0, key.id.0], |row| <(String, u64)>::try_from(row)).optional()?;
        found.map(|(body, version)| Ok((serde_json::from_str(&body)?, version))).transpose()
    }

    fn events_after(&mut self, position: u64, visit: &mut dyn FnMut(Stored)) -> Result<(), StoreError> {
        self.reader.each("position > ? ORDER BY position", [position], Payloads::All, |stored| {
            visit(stored);
            Ok(true)
        })
    }

    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<u64, StoreError> {
        if flush != self.flushing {
            self.reader.connection.pragma_update(None, "synchronous", if flush { "FULL" } else { "NORMAL" })?;
            self.flushing = flush;
        }
        self.position = self.write_all(writes).inspect_err(|_| _ = self.run("ROLLBACK", []))?;
        if matches!(writes, [Write::Removal(Removal::Scrub)]) {
            self.empty_log()?;
        }
        if let Err(cause) = self.log.tend(&self.reader.connection) {
            tracing::warn!(%cause, "a checkpoint failed");
        }
        Ok(self.position)
    }
}
