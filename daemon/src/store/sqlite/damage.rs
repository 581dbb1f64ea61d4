//! Looks a database over before the daemon writes to it, through a connection that cannot change it.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

use super::{log_of, schema};
use crate::store::StoreError;

/// A larger file is only sampled, so that the time to start does not grow with the record.
const WHOLE_CHECK_BYTES: u64 = 32 << 20;
const SAMPLED_PAGES: u32 = 256;
const SAMPLED_EVENTS: u32 = 10_000;

/// `has_served` says that a daemon has run in this folder, so an empty database is not a new one.
pub fn examine(path: &Path, has_served: bool) -> Result<(), StoreError> {
    let damage = match find_damage(path, has_served) {
        Err(StoreError::Sqlite(error)) if is_damage(&error) => Some(error.to_string()),
        // A first start was cut short, and only a writer can undo what it began.
        Err(StoreError::Sqlite(rusqlite::Error::SqliteFailure(error, _)))
            if error.extended_code.get() == ffi::SQLITE_READONLY_ROLLBACK =>
        {
            None
        }
        found => found?,
    };
    damage.map_or(Ok(()), |cause| Err(StoreError::Damaged { path: path.into(), cause }))
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt)
}

fn find_damage(path: &Path, has_served: bool) -> Result<Option<String>, StoreError> {
    let length = |path: &Path| path.metadata().map_or(0, |file| file.len());
    let (bytes, logged) = (length(path), length(&log_of(path)));
    let emptied = has_served.then(|| "it is empty".into());
    // SQLite would delete the write-ahead log of an empty file.
    if bytes == 0 {
        return Ok(emptied);
    }
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    if !schema::is_ready(&connection, path)? {
        return Ok(emptied);
    }
    // SQLite reads the missing end of a page as zeros. A log may hold the page whole.
    let page_bytes = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
    if logged == 0 && !bytes.is_multiple_of(page_bytes) {
        return Ok(Some("it ends in the middle of a page".into()));
    }
    Ok(if bytes <= WHOLE_CHECK_BYTES { check_every_page(&connection) } else { sample(&connection) }?)
}

pub fn check_pages(connection: &Connection) -> Result<(), StoreError> {
    check_every_page(connection)?.map_or(Ok(()), |cause| Err(damaged(connection, cause)))
}

pub(super) fn damaged(connection: &Connection, cause: String) -> StoreError {
    StoreError::Damaged { path: connection.path().unwrap_or_default().into(), cause }
}

fn check_every_page(connection: &Connection) -> rusqlite::Result<Option<String>> {
    let report: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    Ok(report.lines().last().filter(|line| *line != "ok").map(String::from))
}

/// Reads the latest events, and the top of every table and index.
fn sample(connection: &Connection) -> rusqlite::Result<Option<String>> {
    let latest = "SELECT sum(length(body)) FROM (SELECT body FROM events ORDER BY position DESC LIMIT ?)";
    connection.query_row(latest, [SAMPLED_EVENTS], |_| Ok(()))?;
    let mut bad_pages = connection
        .prepare("SELECT 1 FROM (SELECT pagetype FROM dbstat WHERE name = ? LIMIT ?) WHERE pagetype = 'corrupted'")?;
    let mut trees = connection.prepare("SELECT name FROM sqlite_schema WHERE rootpage > 0")?;
    for name in trees.query_map([], |row| row.get::<_, String>(0))? {
        let name = name?;
        if bad_pages.exists((&name, SAMPLED_PAGES))? {
            return Ok(Some(format!("a page of {name:?} cannot be read")));
        }
    }
    Ok(None)
}
