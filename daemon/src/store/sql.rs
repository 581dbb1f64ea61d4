//! What the two databases have in common. Statements number their parameters `?1`, `?2` and so on.

use remit_shared::digest::Hash;
use remit_shared::ids::SessionId;
use remit_shared::time::Timestamp;

use super::error::StoreError;

/// A connection to either database.
pub trait Database: Send + std::fmt::Debug {
    /// Visits a query's rows, however many they are. `visit` may make other queries.
    fn visit_rows(&self, query: &str, values: Vec<Value>, visit: RowVisitor) -> Result<(), StoreError>;

    /// For a query whose rows all fit in memory, which a server can send in one round trip.
    fn visit_few_rows(&self, query: &str, values: Vec<Value>, visit: RowVisitor) -> Result<(), StoreError> {
        self.visit_rows(query, values, visit)
    }

    fn is_in_transaction(&self) -> bool;

    /// Begins a transaction that only reads, and that sees no later commit.
    fn begin_snapshot(&self) -> Result<(), StoreError>;

    /// Does nothing outside a transaction.
    fn roll_back(&self) -> Result<(), StoreError>;
}

/// Takes a row, and returns whether it wants the next.
pub type RowVisitor<'a> = &'a mut dyn FnMut(Vec<Value>) -> Result<bool, StoreError>;

impl dyn Database + '_ {
    /// Visits a query's rows for as long as `visit` returns true. It may make other queries.
    pub fn scan<R: FromRow>(
        &self,
        query: &str,
        values: Vec<Value>,
        mut visit: impl FnMut(R) -> Result<bool, StoreError>,
    ) -> Result<(), StoreError> {
        self.visit_rows(query, values, &mut |row| visit(R::from_row(row)?))
    }

    pub fn list<R: FromRow>(&self, query: &str, values: Vec<Value>) -> Result<Vec<R>, StoreError> {
        let mut rows = Vec::new();
        self.visit_few_rows(query, values, &mut |row| {
            rows.push(R::from_row(row)?);
            Ok(true)
        })?;
        Ok(rows)
    }

    /// The results of a query that has one column.
    pub fn column<T: FromValue>(&self, query: &str, values: Vec<Value>) -> Result<Vec<T>, StoreError> {
        Ok(self.list(query, values)?.into_iter().map(|(found,)| found).collect())
    }

    /// The result of a query that has one column and at most one row.
    pub fn find<T: FromValue>(&self, query: &str, values: Vec<Value>) -> Result<Option<T>, StoreError> {
        Ok(self.list(query, values)?.pop().map(|(found,)| found))
    }

    pub fn execute(&self, statement: &str, values: Vec<Value>) -> Result<(), StoreError> {
        self.visit_few_rows(statement, values, &mut |_| Ok(true))
    }

    /// Every query that `read` makes sees the database as it stood at one moment.
    pub fn snapshot<T, E: From<StoreError>>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if self.is_in_transaction() {
            return read();
        }
        self.begin_snapshot()?;
        let (result, ended) = (read(), self.roll_back());
        let found = result?;
        ended?;
        Ok(found)
    }
}

/// A parameter of a statement, or a column of a row.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
    /// A parameter that only PostgreSQL takes.
    List(Vec<Value>),
}

impl Value {
    /// Roughly how much it adds to a message.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Null | Self::Integer(_) => 8,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(items) => items.iter().map(Self::bytes).sum(),
        }
    }
}

pub type Statement = (&'static str, Vec<Value>);

macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::sql::Value::from($value)),*] };
}
pub(super) use values;

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

pub trait FromRow: Sized {
    fn from_row(row: Vec<Value>) -> Result<Self, StoreError>;
}

impl FromRow for Vec<Value> {
    fn from_row(row: Vec<Value>) -> Result<Self, StoreError> {
        Ok(row)
    }
}

macro_rules! rows_of {
    ($(($($column:ident)+))+) => {$(
        impl<$($column: FromValue),+> FromRow for ($($column,)+) {
            fn from_row(row: Vec<Value>) -> Result<Self, StoreError> {
                let mut values = row.into_iter();
                Ok(($(values.next().and_then($column::from_value).ok_or(StoreError::Mistyped)?,)+))
            }
        }
    )+};
}
rows_of!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F G H I));

impl FromValue for u64 {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Integer(number) = value { number.try_into().ok() } else { None }
    }
}

impl FromValue for u32 {
    fn from_value(value: Value) -> Option<Self> {
        u64::from_value(value)?.try_into().ok()
    }
}

impl FromValue for bool {
    fn from_value(value: Value) -> Option<Self> {
        u64::from_value(value).map(|number| number != 0)
    }
}

impl FromValue for Timestamp {
    fn from_value(value: Value) -> Option<Self> {
        u64::from_value(value).map(Self)
    }
}

impl FromValue for Vec<u8> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(text.into()),
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }
}

impl FromValue for String {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

impl FromValue for SessionId {
    fn from_value(value: Value) -> Option<Self> {
        String::from_value(value).map(|id| Self(id.into()))
    }
}

impl<const BYTES: usize> FromValue for Hash<BYTES> {
    fn from_value(value: Value) -> Option<Self> {
        Vec::from_value(value)?.try_into().ok().map(Self)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// A bound past the largest integer selects what that integer does.
impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Integer(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Integer(flag.into())
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        time.0.into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// PostgreSQL's text cannot hold a NUL, and no stored id has one.
impl From<&SessionId> for Value {
    fn from(id: &SessionId) -> Self {
        Self::Text(id.as_str().replace('\0', " "))
    }
}

impl<const BYTES: usize> From<Hash<BYTES>> for Value {
    fn from(hash: Hash<BYTES>) -> Self {
        Self::Bytes(hash.0.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
