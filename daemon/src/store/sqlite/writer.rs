//! The one connection that writes to a SQLite database.

use std::path::Path;

use remit_shared::ledger::RowKey;
use rusqlite::config::DbConfig;
use rusqlite::types::Null;
use rusqlite::{Connection, params, params_from_iter};

use super::appender::Appender;
use super::connection::{create_tables, has_tables, run, upgrade_tables};
use super::file_check::FileCheck;
use super::log::{BUSY_TIMEOUT, Log};
use super::loose_pieces::LoosePieces;
use super::space::SpaceCheck;
use crate::state_folder::{FileError, PositionFile, ReservedSpace};
use crate::store::encryption::KeyFile;
use crate::store::error::StoreError;
use crate::store::pieces::Reference;
use crate::store::reader::{Reader, ResumePoint, StoredEvent};
use crate::store::retention::RetentionStep;
use crate::store::sql::Database;
use crate::store::write::{Claim, Store, StoredPayload, StoredRow, Write};

/// A long reader makes the write-ahead log grow. It shrinks to this afterwards.
const RESTING_LOG_BYTES: u32 = 32 << 20;
/// Half the usual size, since the log takes a whole page for the few hundred bytes that a call changes in it. At half of
/// this, the database would be a quarter larger.
const PAGE_BYTES: u32 = 2048;

pub struct Sqlite {
    /// It is dropped first, so that its thread has finished before the connection closes.
    log: Log,
    reader: Reader<Connection>,
    files: FileCheck,
    space: SpaceCheck,
    position_file: PositionFile,
    /// Whether the connection is set to flush each commit.
    is_flushing: bool,
    /// None until it is needed, and after a failure.
    appender: Option<Appender>,
    loose_pieces: LoosePieces,
}

impl Sqlite {
    /// Makes the tables if the database has none. Its folder is the state folder.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let mut connection = open_to_write(path)?;
        let log = Log::take_over(path, &mut connection)?;
        let state = path.parent().unwrap_or(path);
        let key_file = KeyFile::of(state);
        key_file.ensure_key(&connection)?;
        let unusable = FileError::at(state);
        Ok(Self {
            log,
            loose_pieces: LoosePieces::clear(&connection),
            reader: Reader::new(connection, key_file),
            files: FileCheck::of(path).map_err(&unusable)?,
            space: SpaceCheck::new(ReservedSpace::open(state).map_err(&unusable)?),
            position_file: PositionFile::open(state).map_err(&unusable)?,
            is_flushing: true,
            appender: None,
        })
    }

    fn take_appender(&mut self) -> Result<Appender, StoreError> {
        self.appender.take().map_or_else(|| Appender::read(self.reader.database()), Ok)
    }

    fn set_flushing(&mut self, flush: bool) -> rusqlite::Result<()> {
        if flush != self.is_flushing {
            self.reader.database().pragma_update(None, "synchronous", if flush { "FULL" } else { "NORMAL" })?;
            self.is_flushing = flush;
        }
        Ok(())
    }

    fn admit_and_commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        self.release();
        self.files.run(&mut self.log, self.reader.database())?;
        self.space.admit(writes, &self.loose_pieces, &mut self.log, self.reader.database())?;
        self.set_flushing(flush)?;

        let mut appender = self.take_appender()?;
        let last = self.write_all(&mut appender, writes).inspect_err(|_| {
            self.release();
            self.space.look_again();
        })?;
        self.appender = Some(appender);

        if let Some(last) = last {
            self.position_file.advance(last, flush);
        }
        if matches!(writes, [Write::RetentionStep(RetentionStep::EmptyLog)]) {
            self.log.empty(self.reader.database())?;
        }
        if let Err(cause) = self.log.checkpoint_if_due(self.reader.database()) {
            tracing::warn!(%cause, "a checkpoint failed");
        }
        Ok(last)
    }

    /// Runs the transaction, and returns the position of its last event.
    fn write_all(&mut self, appender: &mut Appender, writes: &[Write]) -> Result<Option<u64>, StoreError> {
        let (database, mut last) = (self.reader.database(), None);
        run(database, "BEGIN IMMEDIATE", [])?;
        for write in writes {
            for (statement, values) in write.statements(&self.reader)? {
                run(database, statement, params_from_iter(values))?;
            }
            match write {
                Write::Event { event, body, head } => {
                    let position = *last.insert(appender.add_event(database, event, body, head)?);
                    if let Some((stored, payload)) = StoredPayload::of(event, &self.reader)?.zip(event.change.payload())
                    {
                        add_payload(database, position, stored, |bytes| {
                            self.loose_pieces.take(database, payload.digest(), bytes)
                        })?;
                    }
                }
                Write::Row { key, row, version, at } => appender.put_row(database, *key, row, *version, *at)?,
                Write::RetentionStep(RetentionStep::ExpireRows(rows, _)) => appender.forget_deleted(database, rows)?,
                Write::Piece(piece) => self.loose_pieces.add(database, piece)?,
                Write::LoosePiecesDeleted(payload) => self.loose_pieces.delete(database, *payload)?,
                _ => {}
            }
        }
        appender.index(database)?;
        run(database, "COMMIT", [])?;
        Ok(last)
    }

    /// Moves the whole log into the database, so that a copy of that one file is whole. SQLite does so itself only if
    /// the last connection to close is one that can write.
    fn close(&mut self) -> Result<(), StoreError> {
        self.release();
        let database = self.reader.database();
        if let Err(cause) = self.files.run(&mut self.log, database) {
            // SQLite would write to whatever is there now.
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            return Err(cause);
        }
        if !self.space.while_released(|| self.log.empty_after_readers(database))? {
            return Err(StoreError::LogInUse);
        }
        self.position_file.mark_closed();
        Ok(())
    }
}

impl Store for Sqlite {
    fn resume_point(&mut self) -> Result<ResumePoint, StoreError> {
        self.release();
        // A commit that reported failure may have moved the ends of the tables.
        self.appender = None;
        self.reader.as_dyn().resume_point()
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        Ok(&self.reader)
    }

    /// No other gate writes here, so there is nothing to lock or to learn.
    fn claim(&mut self, _: &Claim, _: u64) -> Result<Vec<StoredEvent>, StoreError> {
        Ok(Vec::new())
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        let appender = self.take_appender()?;
        self.appender.insert(appender).rows(self.reader.database(), keys)
    }

    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        let last = self.admit_and_commit(writes, flush);
        self.space.reserve();
        last
    }

    fn release(&mut self) {
        let _ = self.reader.database().roll_back();
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if let Err(cause) = self.close() {
            tracing::warn!(%cause, "the latest events may be in remit.db-wal, which must stay with remit.db");
        }
    }
}

fn open_to_write(path: &Path) -> Result<Connection, StoreError> {
    let mut connection = Connection::open(path)?;
    let is_new = !has_tables(&connection, path)?;
    // It changes only a new database.
    connection.pragma_update(None, "page_size", PAGE_BYTES)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    connection.pragma_update(None, "journal_size_limit", RESTING_LOG_BYTES)?;
    // Or what retention deletes would stay in the file's free pages.
    connection.pragma_update(None, "secure_delete", true)?;
    if is_new {
        create_tables(&mut connection)?;
    }
    upgrade_tables(&mut connection)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(48);
    Ok(connection)
}

fn add_payload(
    database: &Connection,
    position: u64,
    payload: StoredPayload,
    take_pieces: impl FnOnce(usize) -> rusqlite::Result<Option<Reference>>,
) -> rusqlite::Result<usize> {
    let insert = "INSERT INTO payloads VALUES (?, ?, ?)";
    match payload {
        StoredPayload::Clear(salt, text) => match take_pieces(text.len())? {
            Some(reference) => run(database, insert, params![position, salt.0, reference.to_bytes()]),
            None => run(database, insert, params![position, salt.0, text]),
        },
        StoredPayload::Encrypted(bytes) => run(database, insert, params![position, Null, bytes]),
    }
}
