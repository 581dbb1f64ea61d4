//! The store of a daemon that runs alone. This is the one connection that writes.

mod connection;
mod damage;
mod files;
mod log;
mod schema;
mod space;
mod tail;

pub(super) use connection::{open_to_read, scan};
pub use damage::examine;
pub(super) use damage::{check_pages, is_damage};
pub use files::log_of;
pub(super) use tail::check_indexes;

use std::path::Path;
use std::time::Duration;

use remit_shared::ledger::RowKey;
use remit_shared::record::Payload;
use rusqlite::config::DbConfig;
use rusqlite::types::Null;
use rusqlite::{Connection, params, params_from_iter};

use self::connection::run;
use self::files::Files;
use self::log::Log;
use self::space::Space;
use self::tail::Tail;
use super::vault::Vault;
use super::{Bookmark, Claim, Reader, Removal, Store, StoreError, Stored, StoredRow, Write, sql};
use crate::state_folder::{PositionFile, Reserve};

/// Every agent waits while the gate does, so a locked database soon becomes a denial.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
/// A long reader makes the write-ahead log grow. It shrinks to this afterwards.
const RESTING_LOG_BYTES: u32 = 32 << 20;

/// It holds the index of about 150,000 keys.
const CACHE_KIB: i32 = 8 << 10;

pub struct Sqlite {
    log: Log,
    reader: Reader,
    files: Files,
    space: Space,
    position_file: PositionFile,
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
        schema::upgrade(&mut connection)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(48);
        let log = Log::take_over(path, &mut connection)?;
        let state = path.parent().unwrap_or(path);
        let vault = Vault::of(state);
        let reader = Reader { connection: sql::Connection::Sqlite(connection), vault };
        reader.vault.provide(&reader.connection)?;
        let unusable = |cause| StoreError::Refused(format!("cannot use {}: {cause}", state.display()));
        let (files, space) = (Files::of(path).map_err(unusable)?, Space::new(Reserve::open(state).map_err(unusable)?));
        let position_file = PositionFile::open(state).map_err(unusable)?;
        Ok(Self { log, reader, files, space, position_file, flushing: true, tail: None })
    }

    /// Moves the whole log into the database, so that a copy of that one file is whole. SQLite does so itself only if
    /// the last connection to close is one that can write.
    fn close(&mut self) -> Result<(), StoreError> {
        self.release();
        let database = database(&self.reader)?;
        if let Err(cause) = self.files.check(&mut self.log, database) {
            // SQLite would write to whatever is there now.
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            return Err(cause);
        }
        if !self.log.empty_after_readers(database)? {
            return Err(StoreError::Refused("another process is using the database".into()));
        }
        self.position_file.rest();
        Ok(())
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
        self.files.check(&mut self.log, database(&self.reader)?)?;
        self.space.admit(writes, &mut self.log, database(&self.reader)?)?;
        if flush != self.flushing {
            database(&self.reader)?.pragma_update(None, "synchronous", if flush { "FULL" } else { "NORMAL" })?;
            self.flushing = flush;
        }
        let mut tail = self.take_tail()?;
        let last = self.write_all(&mut tail, writes).inspect_err(|_| {
            self.release();
            self.space.look_again();
        })?;
        last.into_iter().for_each(|last| self.position_file.advance(last, flush));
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

impl Drop for Sqlite {
    fn drop(&mut self) {
        if let Err(cause) = self.close() {
            tracing::warn!(%cause, "the latest events may be in remit.db-wal, which must stay with remit.db");
        }
    }
}

fn database(reader: &Reader) -> Result<&Connection, StoreError> {
    match &reader.connection {
        sql::Connection::Sqlite(database) => Ok(database),
        sql::Connection::Postgres(_) => Err(StoreError::Refused("the record is not in SQLite".into())),
    }
}
