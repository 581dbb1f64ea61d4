//! Keeps the write-ahead log short, with little of that work on the request path.
//!
//! SQLite starts its log again only once every page of it is in the database, which never happens while a writer
//! keeps adding more. So another thread copies nearly all of it, and the writer copies what it wrote meanwhile.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::hooks::Wal;
use rusqlite::{Connection, OpenFlags};

/// Every agent waits while the gate does, so a locked database soon becomes a denial.
pub const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
/// The log is copied when it is this long.
const FULL_BYTES: u64 = if cfg!(test) { 2 << 20 } else { 16 << 20 };
/// If a reader kept it from starting again, it is copied each time that it has grown by this much more.
const RETRY_BYTES: u64 = FULL_BYTES / 4;
/// A writer that gets this far ahead of the copying waits for it.
const MAX_LEAD_BYTES: u64 = 2 * FULL_BYTES;
/// Each leaves less for the next than the last did.
const PASSES: usize = 3;
/// None in tests, where a second writer comes and goes beside the first.
const WAIT_FOR_READERS: Duration = Duration::from_secs(if cfg!(test) { 0 } else { 1 });

/// The log's file, which is beside the database itself and not beside a link to that.
pub fn log_of(database: &Path) -> PathBuf {
    let mut path = database.canonicalize().unwrap_or_else(|_| database.into()).into_os_string();
    path.push("-wal");
    path.into()
}

pub struct Log {
    database: PathBuf,
    /// The database, to flush it. It is never closed, since that would drop every lock that SQLite has on it here.
    file: Option<&'static File>,
    /// In pages, after the last commit.
    length: Arc<AtomicI64>,
    /// The log's bytes when it was last copied, or 0 if it has started again since.
    copied_at: u64,
    copying: Option<JoinHandle<()>>,
    has_copied: bool,
    page_bytes: u64,
    /// As last seen. The file may be longer than the log in it.
    file_bytes: u64,
}

/// What a checkpoint reports, in pages.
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
        let page_bytes = writer.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let (file, copied_at, copying, has_copied, file_bytes) = Default::default();
        let log =
            Self { database: database.into(), file, length, copied_at, copying, has_copied, page_bytes, file_bytes };
        log.measure(writer).map(|()| log)
    }

    /// The most that a checkpoint could add to the database.
    pub fn bytes(&self) -> u64 {
        self.bytes_of(self.length.load(Ordering::Relaxed))
    }

    fn bytes_of(&self, pages: i64) -> u64 {
        u64::try_from(pages).unwrap_or_default() * self.page_bytes
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    /// Takes the length of the log's file, and tells whether that can hold all of it.
    pub fn fits_in(&mut self, file_bytes: u64, writer: &Connection) -> rusqlite::Result<bool> {
        self.file_bytes = file_bytes;
        // Another program's checkpoint may have emptied it.
        if file_bytes < self.bytes() {
            self.measure(writer)?;
        }
        Ok(file_bytes >= self.bytes())
    }

    /// Whether it may have written to the database since this was last asked.
    pub fn take_has_copied(&mut self) -> bool {
        std::mem::take(&mut self.has_copied) || self.copying.is_some()
    }

    /// To be called after a commit. If it fails, the log only grows until a later one.
    pub fn checkpoint_if_due(&mut self, writer: &Connection) -> rusqlite::Result<()> {
        let length = self.bytes();
        if length < self.copied_at {
            self.copied_at = 0;
        }
        let growth = length - self.copied_at;
        match &self.copying {
            Some(copying) if copying.is_finished() || growth >= MAX_LEAD_BYTES => {
                self.wait();
                // More is left only after a long reader, and that is the other thread's work too.
                let Progress { length, copied, .. } = checkpoint(writer, "PRAGMA wal_checkpoint(NOOP)")?;
                if self.bytes_of(length - copied) <= MAX_LEAD_BYTES {
                    checkpoint(writer, "PRAGMA wal_checkpoint(PASSIVE)")?;
                }
            }
            None if length >= FULL_BYTES && growth >= RETRY_BYTES => {
                self.file = self.file.or_else(|| Some(Box::leak(Box::new(File::open(&self.database).ok()?))));
                let (database, file) = (self.database.clone(), self.file);
                let copy = move || {
                    _ = copy(&database, file).inspect_err(|cause| tracing::warn!(%cause, "a checkpoint failed"))
                };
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
        self.truncate(writer, Duration::ZERO).map(drop)
    }

    /// Waits a little for readers, and tells whether it could.
    pub fn empty_after_readers(&mut self, writer: &Connection) -> rusqlite::Result<bool> {
        self.truncate(writer, WAIT_FOR_READERS)
    }

    fn truncate(&mut self, writer: &Connection, patience: Duration) -> rusqlite::Result<bool> {
        self.wait();
        writer.busy_timeout(patience)?;
        let emptied = checkpoint(writer, "PRAGMA wal_checkpoint(TRUNCATE)");
        writer.busy_timeout(BUSY_TIMEOUT)?;
        self.measure(writer)?;
        Ok(!emptied?.is_held_up)
    }

    fn measure(&self, writer: &Connection) -> rusqlite::Result<()> {
        checkpoint(writer, "PRAGMA wal_checkpoint(NOOP)").map(|now| self.length.store(now.length, Ordering::Relaxed))
    }

    /// To be called before the writer makes a checkpoint.
    fn wait(&mut self) {
        self.has_copied = true;
        self.copying.take().map(JoinHandle::join);
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.wait();
    }
}

/// SQLite flushes the database only once the whole log is in it, which would leave all the flushing to the writer.
fn copy(database: &Path, file: Option<&File>) -> rusqlite::Result<()> {
    let connection = connect(database)?;
    for _ in 0..PASSES {
        checkpoint(&connection, "PRAGMA wal_checkpoint(PASSIVE)")?;
        // A failure is reported to each open file, so SQLite's own flush still sees it.
        let _ = file.map(File::sync_data);
    }
    Ok(())
}

fn connect(database: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(WAIT_FOR_READERS)?;
    connection.pragma_update(None, "fullfsync", true)?;
    Ok(connection)
}

fn checkpoint(connection: &Connection, pragma: &str) -> rusqlite::Result<Progress> {
    let (is_held_up, length, copied) = connection.prepare_cached(pragma)?.query_row([], |row| row.try_into())?;
    Ok(Progress { is_held_up, length, copied })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Commits about this many pages, and returns the most that the log held.
    fn write(writer: &Connection, log: &mut Log, pages: i64) -> i64 {
        let commit = |_| {
            writer.execute("INSERT INTO pages VALUES (zeroblob(100 * 512))", []).unwrap();
            log.checkpoint_if_due(writer).unwrap();
            checkpoint(writer, "PRAGMA wal_checkpoint(NOOP)").unwrap().length
        };
        (0..pages / 100).map(commit).max().unwrap()
    }

    #[test]
    fn the_log_stays_short_and_recovers_from_a_long_reader() {
        let folder = tempfile::tempdir().unwrap();
        let database = folder.path().join("test.db");
        let mut writer = Connection::open(&database).unwrap();
        let settings = "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
        writer.execute_batch(&format!("{settings}; CREATE TABLE pages (body)")).unwrap();
        let mut log = Log::take_over(&database, &mut writer).unwrap();
        let bound = (FULL_BYTES + MAX_LEAD_BYTES + 2 * RETRY_BYTES) as i64 / 512;
        assert!(write(&writer, &mut log, 3 * bound) < bound);

        let reader = Connection::open(&database).unwrap();
        reader.execute_batch("BEGIN; SELECT count(*) FROM pages").unwrap();
        assert!(write(&writer, &mut log, 2 * bound) > bound);
        drop(reader);
        write(&writer, &mut log, 2 * bound);
        assert!(write(&writer, &mut log, bound) < bound);
    }
}
