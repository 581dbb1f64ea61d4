//! Keeps the write-ahead log short, with little of that work on the request path.
//!
//! SQLite starts its log again only once every page of it is in the database, which never happens behind the back of a
//! busy writer. So another thread copies nearly all of it, and the writer copies what it wrote meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::hooks::Wal;
use rusqlite::{Connection, OpenFlags};

use super::BUSY_TIMEOUT;
use crate::store::StoreError;

/// The log is copied when it has this many pages.
const FULL_PAGES: i64 = 4000;
/// If a reader kept it from starting again, it is copied each time that it has grown by this many more.
const RETRY_PAGES: i64 = 1000;
/// A writer that gets this far ahead of the copying waits for it.
const MAX_LEAD_PAGES: i64 = 8000;
/// Each leaves less for the next than the last did.
const PASSES: usize = 3;
const WAIT_FOR_READERS: Duration = Duration::from_secs(1);

pub struct Log {
    database: PathBuf,
    /// In pages, after the last commit.
    length: Arc<AtomicI64>,
    /// The log's length when it was last copied, or 0 if it has started again since.
    copied_at: i64,
    copying: Option<JoinHandle<()>>,
}

/// In pages.
struct Progress {
    is_held_up: bool,
    length: i64,
    copied: i64,
}

impl Log {
    /// The writer makes no checkpoints of its own from now on.
    pub fn take_over(database: &Path, writer: &mut Connection) -> rusqlite::Result<Self> {
        let length = Arc::new(AtomicI64::new(0));
        let noted = length.clone();
        writer.wal_hook(Some(move |_: &mut Wal, pages: i32| {
            noted.store(pages.into(), Ordering::Relaxed);
            Ok(())
        }))?;
        Ok(Self { database: database.into(), length, copied_at: 0, copying: None })
    }

    /// To be called after a commit. If it fails, the log only grows until a later one.
    pub fn tend(&mut self, writer: &Connection) -> rusqlite::Result<()> {
        let length = self.length.load(Ordering::Relaxed);
        if length < self.copied_at {
            self.copied_at = 0;
        }
        let growth = length - self.copied_at;
        match &self.copying {
            Some(copying) if copying.is_finished() || growth >= MAX_LEAD_PAGES => {
                self.wait();
                // More is left only after a long reader, and that is the other thread's work too.
                let Progress { length, copied, .. } = run(writer, "PRAGMA wal_checkpoint(NOOP)")?;
                if length - copied <= MAX_LEAD_PAGES {
                    run(writer, "PRAGMA wal_checkpoint(PASSIVE)")?;
                }
            }
            None if length >= FULL_PAGES && growth >= RETRY_PAGES => {
                let database = self.database.clone();
                let copy =
                    move || _ = copy(&database).inspect_err(|cause| tracing::warn!(%cause, "a checkpoint failed"));
                let copying = std::thread::Builder::new().spawn(copy);
                self.copying = copying.inspect_err(|cause| tracing::warn!(%cause, "a checkpoint cannot start")).ok();
                self.copied_at = length;
            }
            _ => {}
        }
        Ok(())
    }

    /// Waits for no reader, and so may do nothing.
    pub fn empty(&mut self, writer: &Connection) -> rusqlite::Result<()> {
        self.wait();
        writer.busy_timeout(Duration::ZERO)?;
        let emptied = run(writer, "PRAGMA wal_checkpoint(TRUNCATE)");
        writer.busy_timeout(BUSY_TIMEOUT).and(emptied.map(drop))
    }

    fn wait(&mut self) {
        self.copying.take().map(JoinHandle::join);
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.wait();
    }
}

/// Moves the whole log into the database and flushes it, so that a copy of that one file is whole. SQLite does so
/// itself only if the last connection to close is one that can write.
pub fn checkpoint(database: &Path) -> Result<(), StoreError> {
    let is_held_up = run(&connect(database)?, "PRAGMA wal_checkpoint(TRUNCATE)")?.is_held_up;
    if is_held_up { Err(StoreError::Refused("another process is using the database".into())) } else { Ok(()) }
}

fn copy(database: &Path) -> rusqlite::Result<()> {
    let connection = connect(database)?;
    (0..PASSES).try_for_each(|_| run(&connection, "PRAGMA wal_checkpoint(PASSIVE)").map(drop))
}

fn connect(database: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(WAIT_FOR_READERS)?;
    connection.pragma_update(None, "fullfsync", true)?;
    Ok(connection)
}

fn run(connection: &Connection, checkpoint: &str) -> rusqlite::Result<Progress> {
    let (is_held_up, length, copied) = connection.prepare_cached(checkpoint)?.query_row([], |row| row.try_into())?;
    Ok(Progress { is_held_up, length, copied })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Commits about this many pages, and returns the most that the log held.
    fn write(writer: &Connection, log: &mut Log, pages: i64) -> i64 {
        let commit = |_| {
            writer.execute("INSERT INTO pages VALUES (zeroblob(100 * 512))", []).unwrap();
            log.tend(writer).unwrap();
            run(writer, "PRAGMA wal_checkpoint(NOOP)").unwrap().length
        };
        (0..pages / 100).map(commit).max().unwrap()
    }

    #[test]
    fn the_log_stays_short_and_recovers_from_a_long_reader() {
        let folder = tempfile::tempdir().unwrap();
        let database = folder.path().join("test.db");
        let mut writer = Connection::open(&database).unwrap();
        let mut log = Log::take_over(&database, &mut writer).unwrap();
        let settings = "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
        writer.execute_batch(&format!("{settings}; CREATE TABLE pages (body)")).unwrap();
        let bound = FULL_PAGES + MAX_LEAD_PAGES + 2 * RETRY_PAGES;
        assert!(write(&writer, &mut log, 3 * bound) < bound);

        let reader = Connection::open(&database).unwrap();
        reader.execute_batch("BEGIN; SELECT count(*) FROM pages").unwrap();
        assert!(write(&writer, &mut log, 2 * bound) > bound);
        drop(reader);
        write(&writer, &mut log, 2 * bound);
        assert!(write(&writer, &mut log, bound) < bound);
    }
}
