//! The store's statements and values as PostgreSQL takes and gives them.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::store::error::StoreError;
use crate::store::sql::Value;

/// How each kind of literal, quoted name and comment that our statements may hold begins and ends. A doubled quote
/// reads as the end of one and the start of the next.
const QUOTED: [(&str, &str); 5] = [("'", "'"), ("\"", "\""), ("$$", "$$"), ("--", "\n"), ("/*", "*/")];

type Failure = Box<dyn Error + Sync + Send>;

/// Turns the parameters `?1`, `?2` and so on into `$1`, `$2`. Any other `?` is text, or an operator on JSON.
pub fn with_dollars(statement: &str) -> String {
    let (mut rewritten, mut rest) = (String::with_capacity(statement.len()), statement);
    while let Some(first) = rest.chars().next() {
        let quoted = QUOTED.iter().find_map(|(start, end)| {
            let inside = rest.strip_prefix(start)?;
            Some(inside.find(end).map_or(rest.len(), |length| start.len() + length + end.len()))
        });
        let (taken, after) = rest.split_at(quoted.unwrap_or(first.len_utf8()));
        let is_parameter = taken == "?" && after.starts_with(|next: char| next.is_ascii_digit());
        rewritten.push_str(if is_parameter { "$" } else { taken });
        rest = after;
    }
    rewritten
}

pub fn params(values: &[Value]) -> Vec<&(dyn ToSql + Sync)> {
    values.iter().map(|value| value as _).collect()
}

pub fn values_in(row: &Row) -> Result<Vec<Value>, StoreError> {
    (0..row.len()).map(|column| row.try_get(column).map_err(|_| StoreError::Mistyped)).collect()
}

/// A list for each column of some rows, which is how one statement takes them all.
pub fn columns(rows: impl IntoIterator<Item = Vec<Value>>) -> Vec<Value> {
    let mut columns = Vec::new();
    for row in rows {
        columns.resize_with(row.len(), Vec::new);
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    columns.into_iter().map(Value::List).collect()
}

impl ToSql for Value {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(kind, out),
            Self::Text(text) if *kind == Type::BYTEA => text.as_bytes().to_sql(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
            Self::List(items) => items.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(kind: &Type, raw: &[u8]) -> Result<Self, Failure> {
        match *kind {
            Type::BOOL => bool::from_sql(kind, raw).map(Self::from),
            Type::INT4 => i32::from_sql(kind, raw).map(|number| Self::Integer(number.into())),
            Type::INT8 => i64::from_sql(kind, raw).map(Self::Integer),
            Type::BYTEA => Ok(Self::Bytes(raw.into())),
            _ => String::from_sql(kind, raw).map(Self::Text),
        }
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failure> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        matches!(*kind, Type::BOOL | Type::INT4 | Type::INT8 | Type::BYTEA | Type::TEXT)
    }
}

#[cfg(test)]
mod tests {
    use super::super::connection::{Connection, READER_PATIENCE};
    use super::with_dollars;
    use crate::store::sql::values;

    const STATEMENT: &str = "SELECT 'it''s é?1' || $$?1$$ || ?1 AS \"?1\" -- isn't it?1\n\
                             /* isn't it?1 */ WHERE '{\"a\": 1}'::jsonb ? ?2";

    #[test]
    fn only_parameters_are_rewritten() {
        assert_eq!(with_dollars(STATEMENT), STATEMENT.replace("?1 AS", "$1 AS").replace("?2", "$2"));
    }

    #[test]
    #[ignore = "needs PostgreSQL"]
    fn the_server_gets_a_question_mark_as_it_was_written() {
        let url = format!("{}/postgres", std::env::var("REMIT_TEST_POSTGRES").unwrap()).parse().unwrap();
        let connection = Connection::open(&url, READER_PATIENCE).unwrap();
        let rows: Vec<(String,)> = connection.query(&[(STATEMENT, values!["?", "a"])]).unwrap();
        assert_eq!(rows, [("it's é?1?1?".to_owned(),)]);
    }
}
