//! Leaves the database in order when the daemon stops.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::StoreError;

const WAIT_FOR_READERS: Duration = Duration::from_secs(1);

/// Moves the write-ahead log into the database and flushes it, so that a copy of that one file is whole. SQLite does so
/// itself only if the last connection to close is one that can write.
pub fn checkpoint(database: &Path) -> Result<(), StoreError> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(WAIT_FOR_READERS)?;
    connection.pragma_update(None, "fullfsync", true)?;
    let is_held_up = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_held_up { Err(StoreError::Refused("another process is using the database".into())) } else { Ok(()) }
}
