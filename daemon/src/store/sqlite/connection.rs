//! Opening a SQLite database, making its tables, and running statements in it.

use std::path::Path;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, ToSql, params_from_iter};

use crate::store::error::{FORMAT_VERSION, StoreError};
use crate::store::sql::{Database, RowVisitor, Value};

/// "Rmit", in the file's header.
const APPLICATION_ID: u32 = 0x526d_6974;

pub fn open_to_read(path: &Path) -> Result<Connection, StoreError> {
    let missing = || StoreError::Missing(path.display().to_string());
    // SQLite would delete the write-ahead log of an empty file.
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        return Err(missing());
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    if has_tables(&connection, path)? { Ok(connection) } else { Err(missing()) }
}

/// It fails for a database that this version must not touch. Readers use only
/// what every version has, so that they need not change it.
pub fn has_tables(connection: &Connection, path: &Path) -> Result<bool, StoreError> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(u32, u32, u32)>::try_from(row)) {
        Ok((0, 0, 0)) => Ok(false),
        Ok((APPLICATION_ID, 1..=FORMAT_VERSION, _)) => Ok(true),
        Ok((APPLICATION_ID, found, _)) if found > FORMAT_VERSION => {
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

pub fn create_tables(connection: &mut Connection) -> Result<(), StoreError> {
    let transaction = connection.transaction()?;
    transaction.execute_batch(include_str!("schema.sql"))?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    Ok(transaction.commit()?)
}

/// Brings the tables of an earlier version up to this one.
pub fn upgrade_tables(connection: &mut Connection) -> Result<(), StoreError> {
    if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == FORMAT_VERSION {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    transaction.execute_batch(include_str!("upgrade_1.sql"))?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    Ok(transaction.commit()?)
}

pub fn copy_to(connection: &Connection, file: &Path) -> Result<(), StoreError> {
    // Absolute, since SQLite would take a name that starts with `file:` for a URI.
    let file = std::path::absolute(file).map_err(StoreError::BadCopyPath)?;
    connection.execute("VACUUM INTO CAST(? AS TEXT)", [file.as_os_str().as_encoded_bytes()])?;
    Ok(())
}

/// Returns how many rows it changed.
pub fn run(connection: &Connection, statement: &str, params: impl Params) -> rusqlite::Result<usize> {
    connection.prepare_cached(statement)?.execute(params)
}

impl Database for Connection {
    fn visit_rows(&self, query: &str, values: Vec<Value>, visit: RowVisitor) -> Result<(), StoreError> {
        let mut query = self.prepare_cached(query)?;
        let columns = query.column_count();
        let mut rows = query.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            let mut values = Vec::with_capacity(columns);
            for column in 0..columns {
                values.push(value_of(row.get_ref(column)?).ok_or(StoreError::Mistyped)?);
            }
            if !visit(values)? {
                break;
            }
        }
        Ok(())
    }

    fn is_in_transaction(&self) -> bool {
        !self.is_autocommit()
    }

    fn begin_snapshot(&self) -> Result<(), StoreError> {
        Ok(run(self, "BEGIN", []).map(drop)?)
    }

    /// An error is not passed on, since SQLite rolls back by itself when it cannot go on.
    fn roll_back(&self) -> Result<(), StoreError> {
        if self.is_in_transaction() {
            let _ = run(self, "ROLLBACK", []);
        }
        Ok(())
    }
}

fn value_of(value: ValueRef) -> Option<Value> {
    Some(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Text(_) => Value::Text(value.as_str().ok()?.into()),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
        ValueRef::Real(_) => return None,
    })
}

impl ToSql for Value {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => to.assign_null(),
            Self::Integer(number) => number.to_sql(to),
            Self::Text(text) => text.to_sql(to),
            Self::Bytes(bytes) => bytes.to_sql(to),
            Self::List(_) => Err(rusqlite::Error::InvalidQuery),
        }
    }
}
