//! The database's format, and its version.

use std::path::Path;

use rusqlite::{Connection, ErrorCode};

use crate::store::StoreError;
use crate::store::sql::VERSION;

/// "Rmit", in the file's header.
const APPLICATION_ID: u32 = 0x526d_6974;

/// Whether the database has its tables. It fails for one that this version must not touch. Readers use only
/// what every version has, so that they need not change it.
pub fn is_ready(connection: &Connection, path: &Path) -> Result<bool, StoreError> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(u32, u32, u32)>::try_from(row)) {
        Ok((0, 0, 0)) => Ok(false),
        Ok((APPLICATION_ID, 1..=VERSION, _)) => Ok(true),
        Ok((APPLICATION_ID, found, _)) if found > VERSION => {
            Err(StoreError::Newer { place: path.display().to_string(), found })
        }
        Err(error)
            if !matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)) =>
        {
            Err(error.into())
        }
        _ => Err(StoreError::Foreign(path.display().to_string())),
    }
}

pub fn create(connection: &mut Connection) -> Result<(), StoreError> {
    let transaction = connection.transaction()?;
    transaction.execute_batch(include_str!("schema.sql"))?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}

/// Brings the tables of an earlier version up to this one.
pub fn upgrade(connection: &mut Connection) -> Result<(), StoreError> {
    if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == VERSION {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    transaction.execute_batch(include_str!("upgrade_1.sql"))?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}
