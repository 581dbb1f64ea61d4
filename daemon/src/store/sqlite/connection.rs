//! Running statements in SQLite.

use std::path::Path;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, OpenFlags, Params, ToSql, params_from_iter};

use super::schema;
use crate::store::StoreError;
use crate::store::sql::Value;

pub fn open_to_read(path: &Path) -> Result<Connection, StoreError> {
    let missing = || StoreError::Missing(path.display().to_string());
    // SQLite would delete the write-ahead log of an empty file.
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        return Err(missing());
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    if schema::is_ready(&connection, path)? { Ok(connection) } else { Err(missing()) }
}

pub fn scan(
    connection: &Connection,
    query: &str,
    values: &[Value],
    visit: &mut dyn FnMut(Vec<Value>) -> Result<bool, StoreError>,
) -> Result<(), StoreError> {
    let mut query = connection.prepare_cached(query)?;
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

/// Returns how many rows it changed.
pub(super) fn run(connection: &Connection, statement: &str, params: impl Params) -> rusqlite::Result<usize> {
    connection.prepare_cached(statement)?.execute(params)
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
