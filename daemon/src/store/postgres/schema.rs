//! The tables in PostgreSQL, which are in a schema of their own, and their version.

use super::connection::{Connection, READER_PATIENCE};
use super::locks;
use super::url::PostgresUrl;
use crate::store::error::{FORMAT_VERSION, StoreError};
use crate::store::sql::values;
use crate::store::write::Claim;

pub fn open_to_read(url: &PostgresUrl) -> Result<Connection, StoreError> {
    let connection = Connection::open(url, READER_PATIENCE)?;
    version(&connection, url)?.ok_or_else(|| StoreError::Missing(url.to_string()))?;
    Ok(connection)
}

/// Makes the tables, or brings those of an earlier version up to this one.
pub fn open_to_write(url: &PostgresUrl) -> Result<Connection, StoreError> {
    let connection = Connection::open(url, READER_PATIENCE)?;
    if version(&connection, url)? != Some(FORMAT_VERSION) {
        create_or_upgrade(&connection, url)?;
    }
    Ok(connection)
}

/// Fills in each session's `owner` and `held`, which an upgrade or a migration leaves empty.
pub fn index_sessions(connection: &Connection) -> Result<(), StoreError> {
    connection.script(include_str!("index_sessions.sql"))
}

/// None if the database has no tables yet. It fails for one that this version must not touch.
fn version(connection: &Connection, url: &PostgresUrl) -> Result<Option<u32>, StoreError> {
    let query = "SELECT count(*), count(*) FILTER (WHERE relname = 'gate' AND attname = 'format') FROM pg_class \
                 JOIN pg_namespace ON pg_namespace.oid = relnamespace JOIN pg_attribute ON attrelid = pg_class.oid \
                 WHERE nspname = 'remit'";
    let found = match connection.query::<(u64, bool)>(&[(query, values![])])?.pop() {
        Some((0, _)) => return Ok(None),
        Some((_, true)) => connection.query(&[("SELECT format FROM gate", values![])])?.pop(),
        _ => None,
    };
    match found {
        Some((found @ 1..=FORMAT_VERSION,)) => Ok(Some(found)),
        Some((found,)) if found > FORMAT_VERSION => Err(StoreError::Newer { place: url.to_string(), found }),
        _ => Err(StoreError::Foreign(format!("the schema `remit` of {url}"))),
    }
}

/// It looks again under a lock, since daemons may start together.
fn create_or_upgrade(connection: &Connection, url: &PostgresUrl) -> Result<(), StoreError> {
    let fitness = "SELECT current_setting('server_encoding'), to_regnamespace('remit') IS NOT NULL";
    let statements = [Some(("BEGIN", values![])), locks::of_claim(&Claim::Everything), Some((fitness, values![]))];
    let statements: Vec<_> = statements.into_iter().flatten().collect();
    let (encoding, has_schema): (String, bool) = connection.query(&statements)?.pop().unwrap_or_default();
    if encoding != "UTF8" {
        return Err(StoreError::WrongEncoding { place: url.to_string(), encoding });
    }
    // An administrator may have made it, for a user who may make none.
    if !has_schema {
        connection.script("CREATE SCHEMA IF NOT EXISTS remit")?;
    }
    match version(connection, url)? {
        Some(FORMAT_VERSION) => {}
        Some(_) => {
            connection.script("ALTER TABLE sessions ADD owner text, ADD held bigint NOT NULL DEFAULT 0")?;
            connection.script("ALTER TABLE gate ADD paused_subjects text NOT NULL DEFAULT '[]'")?;
            index_sessions(connection)?;
            connection.run(&[("UPDATE gate SET format = ?1", values![u64::from(FORMAT_VERSION)])])?;
        }
        None => {
            connection.script(include_str!("schema.sql"))?;
            connection.run(&[("INSERT INTO gate (format) VALUES (?1)", values![u64::from(FORMAT_VERSION)])])?;
        }
    }
    connection.run(&[("COMMIT", values![])])
}
