//! The tables in PostgreSQL, which are in a schema of their own, and their version.

use super::{Connection, PostgresUrl, locks};
use crate::store::sql::{VERSION, values};
use crate::store::{Claim, StoreError};

/// Whether the database has its tables. It fails for one that this version must not touch.
pub fn is_ready(connection: &Connection, url: &PostgresUrl) -> Result<bool, StoreError> {
    Ok(version(connection, url)?.is_some())
}

fn version(connection: &Connection, url: &PostgresUrl) -> Result<Option<u32>, StoreError> {
    let query = "SELECT count(*), count(*) FILTER (WHERE relname = 'gate' AND attname = 'format') FROM pg_class \
                 JOIN pg_namespace ON pg_namespace.oid = relnamespace JOIN pg_attribute ON attrelid = pg_class.oid \
                 WHERE nspname = 'remit'";
    let found = match connection.last::<(u64, bool)>(&[(query, values![])])?.pop() {
        Some((0, _)) => return Ok(None),
        Some((_, true)) => connection.last(&[("SELECT format FROM gate", values![])])?.pop(),
        _ => None,
    };
    match found {
        Some((found @ 1..=VERSION,)) => Ok(Some(found)),
        Some((found,)) if found > VERSION => Err(StoreError::Newer { place: url.to_string(), found }),
        _ => Err(StoreError::Foreign(format!("the schema `remit` of {url}"))),
    }
}

/// Makes the tables, or brings those of an earlier version up to this one. Daemons may start together.
pub fn provide(connection: &Connection, url: &PostgresUrl) -> Result<(), StoreError> {
    if version(connection, url)? == Some(VERSION) {
        return Ok(());
    }
    let fitness = "SELECT current_setting('server_encoding'), to_regnamespace('remit') IS NOT NULL";
    let statements = [Some(("BEGIN", values![])), locks::of_claim(&Claim::Everything), Some((fitness, values![]))];
    let statements: Vec<_> = statements.into_iter().flatten().collect();
    let (encoding, has_schema): (String, bool) = connection.last(&statements)?.pop().unwrap_or_default();
    if encoding != "UTF8" {
        return Err(StoreError::Refused(format!("{url} has the encoding {encoding}; make a database with UTF8")));
    }
    // An administrator may have made it, for a user who may make none.
    if !has_schema {
        connection.script("CREATE SCHEMA IF NOT EXISTS remit")?;
    }
    match version(connection, url)? {
        Some(VERSION) => {}
        Some(_) => {
            connection.script("ALTER TABLE sessions ADD owner text, ADD held bigint NOT NULL DEFAULT 0")?;
            index_sessions(connection)?;
            connection.run(&[("UPDATE gate SET format = ?1", values![u64::from(VERSION)])])?;
        }
        None => {
            connection.script(include_str!("schema.sql"))?;
            connection.run(&[("INSERT INTO gate (format) VALUES (?1)", values![u64::from(VERSION)])])?;
        }
    }
    connection.run(&[("COMMIT", values![])])
}

pub fn index_sessions(connection: &Connection) -> Result<(), StoreError> {
    connection.script(include_str!("index_sessions.sql"))
}
