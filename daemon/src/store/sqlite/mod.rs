//! The store of a daemon that runs alone. This is the one connection that writes.

mod connection;
mod damage;
mod log;
mod schema;
mod tail;

pub(super) use connection::{open_to_read, scan};
pub use damage::examine;
pub(super) use damage::{check_pages, is_damage};
pub use log::checkpoint;
pub(super) use tail::check_indexes;

use std::path::Path;
use std::time::Duration;

use remit_shared::ledger::RowKey;
use remit_shared::record::Payload;
use rusqlite::types::Null;
use rusqlite::{Connection, params, params_from_iter};

use self::connection::run;
use self::log::Log;
use self::tail::Tail;
use super::vault::Vault;
use super::{Bookmark, Claim, Reader, Removal, Store, StoreError, Stored, StoredRow, Write, sql};

/// Every agent waits while the gate does, so a locked database soon becomes a denial.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
/// A long reader makes the write-ahead log grow. It shrinks to this afterwards.
const RESTING_LOG_BYTES: u32 = 32 << 20;

/// It holds the index of about 150,000 keys.
const CACHE_KIB: i32 = 8 << 10;

pub struct Sqlite {
    log: Log,
    reader: Reader,
    /// Whether the connection is set to flush each commit.
    flushing: bool,
    /// None until it is needed, and after a failure.
    tail: Option<Tail>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let mut connection = Connection::open(path)?;
        let is_ready = schema::is_ready(&connection, path)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        connection.pragma_update(None, "journal_size_limit", RESTING_LOG_BYTES)?;
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        // Or what retention deletes would stay in the file's free pages.
        connection.pragma_update(None, "secure_delete", true)?;
        if !is_ready {
            schema::create(&mut connection)?;
        }
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(48);
        let log = Log::take_over(path, &mut connection)?;
        let vault = Vault::of(path.parent().unwrap_or(path));
        let reader = Reader { connection: sql::Connection::Sqlite(connection), vault };
        reader.vault.provide(&reader.connection)?;
        Ok(Self { log, reader, flushing: true, tail: None })
    }

    fn take_tail(&mut self) -> Result<Tail, StoreError> {
        self.tail.take().map_or_else(|| Tail::read(database(&self.reader)?), Ok)
    }

    fn write_all(&self, tail: &mut Tail, writes: &[Write]) -> Result<Option<u64>, StoreError> {
        let (database, mut last) = (database(&self.reader)?, None);
        run(database, "BEGIN IMMEDIATE", [])?;
        for write in writes {
            for (statement, values) in write.statements(&self.reader)? {
                run(database, statement, params_from_iter(values))?;
            }
            match write {
                Write::Event { event, body, head } => {
                    let position = *last.insert(tail.add_event(database, event, body, head)?);
                    event.change.payload().map_or(Ok(()), |payload| self.write_payload(position, payload))?;
                }
                Write::Row { key, row, version, at } => tail.put_row(database, *key, row, *version, *at)?,
                Write::Removal(Removal::Expire(rows, _)) => tail.forget_deleted(database, rows)?,
                _ => {}
            }
        }
        tail.index(database)?;
        run(database, "COMMIT", [])?;
        Ok(last)
    }

    fn write_payload(&self, position: u64, payload: &Payload) -> Result<(), StoreError> {
        let (database, statement) = (database(&self.reader)?, "INSERT INTO payloads VALUES (?, ?, ?)");
        if payload.is_secret() {
            run(database, statement, params![position, Null, self.reader.key()?.encrypt(payload)?])?;
        } else if let Some((salt, text)) = payload.content() {
            run(database, statement, params![position, salt.0, text])?;
        }
        Ok(())
    }
}

impl Store for Sqlite {
    fn is_shared(&self) -> bool {
        false
    }

    fn bookmark(&mut self) -> Result<Bookmark, StoreError> {
        self.release();
        // A commit that reported failure may have moved it.
        self.tail = None;
        self.reader.bookmark()
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        Ok(&self.reader)
    }

    fn claim(&mut self, _: &Claim, _: u64) -> Result<Vec<Stored>, StoreError> {
        Ok(Vec::new())
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        let (tail, database) = (self.take_tail()?, database(&self.reader)?);
        let tail = self.tail.insert(tail);
        // One transaction for the batch's reads, since each takes locks in the system.
        if database.is_autocommit() {
            run(database, "BEGIN", [])?;
        }
        keys.iter().filter_map(|key| tail.row(database, *key).transpose()).collect()
    }

    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        self.release();
        if flush != self.flushing {
            database(&self.reader)?.pragma_update(None, "synchronous", if flush { "FULL" } else { "NORMAL" })?;
            self.flushing = flush;
        }
        let mut tail = self.take_tail()?;
        let last = self.write_all(&mut tail, writes).inspect_err(|_| self.release())?;
        self.tail = Some(tail);
        let database = database(&self.reader)?;
        if matches!(writes, [Write::Removal(Removal::Scrub)]) {
            self.log.empty(database)?;
        }
        if let Err(cause) = self.log.tend(database) {
            tracing::warn!(%cause, "a checkpoint failed");
        }
        Ok(last)
    }

    fn release(&mut self) {
        if let Some(database) = database(&self.reader).ok().filter(|database| !database.is_autocommit()) {
            let _ = run(database, "ROLLBACK", []);
        }
    }
}

fn database(reader: &Reader) -> Result<&Connection, StoreError> {
    match &reader.connection {
        sql::Connection::Sqlite(database) => Ok(database),
        sql::Connection::Postgres(_) => Err(StoreError::Refused("the record is not in SQLite".into())),
    }
}
