//! The values of an evaluation. Those that come from arguments and facts are borrowed, and read only when used.

use std::cmp::Ordering;
use std::ops::Deref;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::error::{EvalError, Result};
use super::number;
use super::time::{Duration, Timestamp};
use crate::Text;
use crate::json::Json;

/// Cloning one takes constant time.
#[derive(Clone, Debug)]
pub(super) enum Value<'a> {
    Null,
    Boolean(bool),
    /// It has no trailing zero after its point.
    Number(Decimal),
    String(Str<'a>),
    Timestamp(Timestamp),
    Duration(Duration),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Arc<Value<'a>>>),
    Type(Type),
}

#[derive(Clone, Debug)]
pub(super) enum Str<'a> {
    Borrowed(&'a str),
    Built(Arc<str>),
}

#[derive(Clone, Debug)]
pub(super) enum List<'a> {
    Borrowed(&'a [Json]),
    Built(Arc<[Value<'a>]>),
}

#[derive(Clone, Debug)]
pub(super) enum Map<'a> {
    Borrowed(&'a [(Text, Json)]),
    Built(Arc<[(Value<'a>, Value<'a>)]>),
    /// `args`.
    Arguments,
    /// `facts.KIND`.
    Facts(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Null,
    Boolean,
    Number,
    String,
    Timestamp,
    Duration,
    List,
    Map,
    Optional,
    /// What `type()` gives.
    OfTypes,
}

impl Type {
    /// How expressions name each type. The first name of a type is the one that is shown.
    pub const NAMES: [(&str, Self); 13] = [
        ("null_type", Self::Null),
        ("bool", Self::Boolean),
        ("decimal", Self::Number),
        ("int", Self::Number),
        ("uint", Self::Number),
        ("double", Self::Number),
        ("string", Self::String),
        ("google.protobuf.Timestamp", Self::Timestamp),
        ("google.protobuf.Duration", Self::Duration),
        ("list", Self::List),
        ("map", Self::Map),
        ("optional_type", Self::Optional),
        ("type", Self::OfTypes),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, found)| *found)
    }

    /// For a sentence.
    pub fn described(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Timestamp => "a timestamp",
            Self::Duration => "a duration",
            Self::List => "a list",
            Self::Map => "a map",
            Self::Optional => "an optional",
            Self::OfTypes => "a type",
        }
    }
}

impl<'a> Value<'a> {
    pub fn from_json(json: &'a Json) -> Result<Self> {
        Ok(match json {
            Json::Null => Self::Null,
            Json::Boolean(truth) => Self::Boolean(*truth),
            Json::Number(digits) => Self::Number(number::read(digits).ok_or(EvalError::Inexact)?),
            Json::Text(text) => Self::borrowed(text),
            Json::List(items) => Self::List(List::Borrowed(items)),
            Json::Object(members) => Self::Map(Map::Borrowed(members)),
        })
    }

    pub fn borrowed(text: &'a str) -> Self {
        Self::String(Str::Borrowed(text))
    }

    pub fn string(text: impl Into<Arc<str>>) -> Self {
        Self::String(Str::Built(text.into()))
    }

    pub fn number(number: impl Into<Decimal>) -> Self {
        Self::Number(number.into().normalize())
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(List::Built(items.into()))
    }

    /// It compares every pair of keys.
    pub fn map(entries: Vec<(Self, Self)>) -> Result<Self> {
        for (position, (key, _)) in entries.iter().enumerate() {
            key.as_key()?;
            if entries.iter().take(position).any(|(earlier, _)| earlier.is_same_key(key)) {
                return Err(EvalError::DuplicateKey);
            }
        }
        Ok(Self::Map(Map::Built(entries.into())))
    }

    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub fn type_of(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Boolean(_) => Type::Boolean,
            Self::Number(_) => Type::Number,
            Self::String(_) => Type::String,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Duration(_) => Type::Duration,
            Self::List(_) => Type::List,
            Self::Map(_) => Type::Map,
            Self::Optional(_) => Type::Optional,
            Self::Type(_) => Type::OfTypes,
        }
    }

    pub fn as_boolean(&self) -> Result<bool> {
        if let Self::Boolean(truth) = self { Ok(*truth) } else { Err(EvalError::WrongType) }
    }

    pub fn as_number(&self) -> Result<Decimal> {
        if let Self::Number(number) = self { Ok(*number) } else { Err(EvalError::WrongType) }
    }

    pub fn as_integer(&self) -> Result<i64> {
        let whole = Some(self.as_number()?).filter(|number| number.scale() == 0).ok_or(EvalError::WrongType)?;
        whole.mantissa().try_into().map_err(|_| EvalError::OutOfRange)
    }

    pub fn as_index(&self) -> Result<usize> {
        self.as_integer()?.try_into().map_err(|_| EvalError::OutOfRange)
    }

    pub fn as_str(&self) -> Result<&str> {
        if let Self::String(text) = self { Ok(text) } else { Err(EvalError::WrongType) }
    }

    pub fn as_list(&self) -> Result<&List<'a>> {
        if let Self::List(list) = self { Ok(list) } else { Err(EvalError::WrongType) }
    }

    pub fn as_optional(&self) -> Result<Option<&Self>> {
        if let Self::Optional(value) = self { Ok(value.as_deref()) } else { Err(EvalError::WrongType) }
    }

    /// A list is no key. If it were merely never found, wrapping a key in one would get past `!(KEY in MAP)`.
    pub fn as_key(&self) -> Result<&Self> {
        matches!(self, Self::Boolean(_) | Self::Number(_) | Self::String(_)).then_some(self).ok_or(EvalError::WrongType)
    }

    pub fn is_same_key(&self, other: &Self) -> bool {
        self.compare(other) == Ok(Ordering::Equal)
    }

    /// The length of a string. Other values have none.
    pub fn text_bytes(&self) -> usize {
        self.as_str().map_or(0, str::len)
    }

    pub fn compare(&self, other: &Self) -> Result<Ordering> {
        Ok(match (self, other) {
            (Self::Number(left), Self::Number(right)) => left.cmp(right),
            (Self::String(left), Self::String(right)) => str::cmp(left, right),
            (Self::Boolean(left), Self::Boolean(right)) => left.cmp(right),
            (Self::Timestamp(left), Self::Timestamp(right)) => left.cmp(right),
            (Self::Duration(left), Self::Duration(right)) => left.cmp(right),
            _ => return Err(EvalError::WrongType),
        })
    }
}

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Built(text) => text,
        }
    }
}

impl<'a> List<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Borrowed(items) => items.len(),
            Self::Built(items) => items.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<Result<Value<'a>>> {
        match self {
            Self::Borrowed(items) => items.get(index).map(Value::from_json),
            Self::Built(items) => items.get(index).cloned().map(Ok),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Result<Value<'a>>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }
}
