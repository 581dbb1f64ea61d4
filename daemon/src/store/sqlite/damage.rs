//! Looks for damage to a database: quickly before the daemon writes to it, and thoroughly for `remit verify`.

use std::path::Path;

use remit_shared::record::{RecordHead, Verifier};
use rusqlite::{Connection, OpenFlags, ffi};

use super::connection::has_tables;
use super::log::log_of;
use crate::store::error::{StoreError, is_corruption};
use crate::store::reader::{Reader, StoredEvent};
use crate::store::verify::{Verified, check_events};

/// A larger file is only sampled, so that the time to start does not grow with the record.
const WHOLE_CHECK_BYTES: u64 = 32 << 20;
const SAMPLED_PAGES: u32 = 256;
const SAMPLED_EVENTS: u32 = 10_000;

/// Looks a database over through a connection that cannot change it. `has_served` says that a daemon has run in this
/// folder, so an empty database is not a new one.
pub fn check_file(path: &Path, has_served: bool) -> Result<(), StoreError> {
    let damage = match find_damage(path, has_served) {
        Err(StoreError::Sqlite(error)) if is_corruption(&error) => Some(error.to_string()),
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

/// Checks every page, event and index, and visits each event that has passed.
pub fn verify<E: From<StoreError>>(
    reader: &Reader<Connection>,
    saved: Option<RecordHead>,
    visit: impl FnMut(&StoredEvent) -> Result<(), E>,
) -> Result<Verified, E> {
    let database = reader.database();
    reader.as_dyn().database().snapshot(|| {
        if let Some(cause) = check_every_page(database).map_err(StoreError::from)? {
            return Err(damaged(database, cause).into());
        }
        let verified = check_events(reader, Verifier::new(saved), visit)?;
        check_indexes(database)?;
        Ok(verified)
    })
}

pub fn damaged(connection: &Connection, cause: String) -> StoreError {
    StoreError::Damaged { path: connection.path().unwrap_or_default().into(), cause }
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
    if !has_tables(&connection, path)? {
        return Ok(emptied);
    }
    // SQLite reads the missing end of a page as zeros. A log may hold the page whole.
    let page_bytes = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
    if logged == 0 && !bytes.is_multiple_of(page_bytes) {
        return Ok(Some("it ends in the middle of a page".into()));
    }
    Ok(if bytes <= WHOLE_CHECK_BYTES { check_every_page(&connection) } else { sample(&connection) }?)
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

/// An event or a row that its index lacks would be hidden from the gate.
fn check_indexes(database: &Connection) -> Result<(), StoreError> {
    let query = "SELECT events_indexed > (SELECT coalesce(max(position), 0) FROM events) \
        OR EXISTS (SELECT 1 FROM events WHERE position <= events_indexed AND NOT EXISTS (SELECT 1 FROM events_index \
            WHERE (session, seq, position) = (events.session, events.seq, events.position))) \
        OR EXISTS (SELECT 1 FROM ledger WHERE number <= ledger_indexed AND NOT EXISTS (SELECT 1 FROM ledger_index \
            WHERE (family, id, number) = (ledger.family, ledger.id, ledger.number))) FROM gate";
    let is_wrong = database.query_row(query, [], |row| row.get(0))?;
    if is_wrong { Err(damaged(database, "an index does not match its table".into())) } else { Ok(()) }
}
