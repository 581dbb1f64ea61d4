//! A JSON value, and the strict parser that arguments go through.

use jiter::{Jiter, JiterError, Peek};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Text;

/// How deep lists and objects may nest.
pub const MAX_DEPTH: usize = 64;

/// A JSON value. Two are equal only if their numbers are written alike and their members are in the same order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Json {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// The number as it was written.
    Number(Text),
    /// A string, with its escapes undone.
    Text(Text),
    /// An array.
    List(Vec<Json>),
    /// Members in the order written. No key appears twice, except in what was read [leniently](super::lenient).
    Object(Vec<(Text, Json)>),
}

/// Why a text was not accepted as JSON.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonError {
    /// It is malformed. The message says what was expected, and where.
    #[error("{0}")]
    Syntax(String),
    /// One object has this key twice. A long key is cut to 80 characters.
    #[error("the key {0:?} appears twice in one object")]
    DuplicateKey(String),
    /// It nests deeper than [`MAX_DEPTH`].
    #[error("lists and objects nest more than {MAX_DEPTH} deep")]
    TooDeep,
}

impl Json {
    /// Accepts exactly one value, in which no object has a key twice.
    pub fn parse(text: &str) -> Result<Self, JsonError> {
        let mut reader = Jiter::new(text.as_bytes());
        let first = reader.peek()?;
        let value = read(&mut reader, first, MAX_DEPTH)?;
        reader.finish()?;
        Ok(value)
    }

    /// `{}`, the arguments of a call that has none.
    pub fn empty_object() -> Self {
        Self::Object(Vec::new())
    }

    /// The first member with this key. Anything but an object has none.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.members().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Whether the two are equal but for the order of their members.
    pub fn is_alike(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(one), Self::List(other)) => {
                one.len() == other.len() && one.iter().zip(other).all(|(one, other)| one.is_alike(other))
            }
            (Self::Object(one), Self::Object(other)) => {
                let [one, other] = [one, other].map(|members| {
                    members.iter().map(|(key, value)| (key, value)).collect::<std::collections::BTreeMap<_, _>>()
                });
                one.keys().eq(other.keys()) && one.values().zip(other.values()).all(|(one, other)| one.is_alike(other))
            }
            _ => self == other,
        }
    }

    /// An object's members. Anything else has none.
    pub fn members(&self) -> &[(Text, Json)] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    /// The text of a string, or the digits of a number.
    pub fn scalar(&self) -> Option<&Text> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            _ => None,
        }
    }

    /// Whether this is an object whose values are each a scalar or a list of scalars.
    pub fn maps_to_texts(&self) -> bool {
        let is_texts = |value: &Json| match value {
            Self::List(items) => items.iter().all(|item| item.scalar().is_some()),
            single => single.scalar().is_some(),
        };
        matches!(self, Self::Object(members) if members.iter().all(|(_, value)| is_texts(value)))
    }

    /// Visits every string, number and key, at any depth.
    pub fn each_text<'a>(&'a self, visit: &mut impl FnMut(&'a Text)) {
        match self {
            Self::Null | Self::Boolean(_) => {}
            Self::Number(text) | Self::Text(text) => visit(text),
            Self::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            Self::Object(members) => members.iter().for_each(|(key, value)| {
                visit(key);
                value.each_text(visit);
            }),
        }
    }

    /// What `each_at` visits, but for the nulls.
    pub fn values_at(&self, path: &str) -> Vec<&Json> {
        let mut values = Vec::new();
        self.each_at(path, &mut |value| values.extend(Some(value).filter(|value| **value != Self::Null)));
        values
    }

    /// Visits what a dotted path names. It passes through lists, `*` is any key, and `.` is the whole value.
    pub fn each_at<'a>(&'a self, path: &str, visit: &mut impl FnMut(&'a Json)) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.each_at(path, visit)),
            _ if matches!(path, "" | ".") => visit(self),
            _ => {
                let (first, rest) = path.split_once('.').unwrap_or((path, ""));
                let named = self.members().iter().filter(|(key, _)| first == "*" || key == first);
                named.for_each(|(_, value)| value.each_at(rest, visit));
            }
        }
    }
}

fn read(reader: &mut Jiter<'_>, next: Peek, depth_left: usize) -> Result<Json, JsonError> {
    let inner_depth = || depth_left.checked_sub(1).ok_or(JsonError::TooDeep);
    Ok(match next {
        Peek::Null => reader.known_null().map(|()| Json::Null)?,
        Peek::True | Peek::False => Json::Boolean(reader.known_bool(next)?),
        Peek::String => Json::Text(reader.known_str()?.into()),
        Peek::Array => Json::List(read_items(reader, inner_depth()?)?),
        Peek::Object => Json::Object(read_members(reader, inner_depth()?)?),
        _ => Json::Number(str::from_utf8(reader.known_number_bytes(next)?).unwrap_or_default().into()),
    })
}

fn read_items(reader: &mut Jiter<'_>, depth_left: usize) -> Result<Vec<Json>, JsonError> {
    let mut items = Vec::new();
    let mut next = reader.known_array()?;
    while let Some(item) = next {
        items.push(read(reader, item, depth_left)?);
        next = reader.array_step()?;
    }
    Ok(fitted(items, reader))
}

fn read_members(reader: &mut Jiter<'_>, depth_left: usize) -> Result<Vec<(Text, Json)>, JsonError> {
    let mut members = Vec::new();
    let mut next = reader.known_object()?.map(Text::from);
    while let Some(key) = next {
        let value = reader.peek()?;
        members.push((key, read(reader, value, depth_left)?));
        next = reader.next_key()?.map(Text::from);
    }
    match duplicate_in(&members) {
        Some(key) => Err(JsonError::DuplicateKey(key.chars().take(80).collect())),
        None => Ok(fitted(members, reader)),
    }
}

fn duplicate_in(members: &[(Text, Json)]) -> Option<&Text> {
    let keys = members.iter().map(|(key, _)| key);
    // For a few, comparing each pair is quicker than sorting.
    if members.len() <= 8 {
        let comes_again = |&(place, key): &(usize, &Text)| keys.clone().skip(place + 1).any(|later| later == key);
        return keys.clone().enumerate().find(comes_again).map(|(_, key)| key);
    }
    let mut keys: Vec<&Text> = keys.collect();
    keys.sort_unstable();
    keys.array_windows().find(|[left, right]| left == right).map(|[key, _]| *key)
}

/// With spare room in each, a long text of short lists would take 64 times its size. A short text is spared the copying.
fn fitted<T>(mut items: Vec<T>, reader: &Jiter<'_>) -> Vec<T> {
    if reader.current_index() > 4096 {
        items.shrink_to_fit();
    }
    items
}

impl From<JiterError> for JsonError {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error.to_string())
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Compact JSON, or indented with `{:#}`.
impl std::fmt::Display for Json {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = if formatter.alternate() { serde_json::to_string_pretty(self) } else { serde_json::to_string(self) };
        formatter.write_str(&text.map_err(|_| std::fmt::Error)?)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Boolean(value) => serializer.serialize_bool(*value),
            // JSON writes such a number in one way only.
            Self::Number(digits) if let Ok(whole) = digits.parse() => serializer.serialize_u64(whole),
            Self::Number(digits) => {
                serde_json::from_str::<&RawValue>(digits).map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// Needs the source text, so it works with `serde_json::from_str`, and not under `flatten`, `tag` or `untagged`.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(<&RawValue>::deserialize(deserializer)?.get()).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_every_digit() {
        let text = r#"{"b":[500.00000000000000001,1e400,-0],"a":{"$serde_json::private::Number":"1"}}"#;
        assert_eq!(Json::parse(text).unwrap().to_string(), text);
        assert_eq!(serde_json::from_str::<Json>(text).unwrap().to_string(), text);
    }

    #[test]
    fn a_duplicate_key_is_an_error_however_it_is_spelt() {
        let error = Json::parse(r#"[{"a":1,"b":2,"\u0061":3}]"#).unwrap_err();
        assert_eq!(error, JsonError::DuplicateKey("a".into()));
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth| Json::parse(&("[".repeat(depth) + &"]".repeat(depth)));
        assert!(nested(MAX_DEPTH).is_ok());
        assert_eq!(nested(MAX_DEPTH + 1), Err(JsonError::TooDeep));
    }

    #[test]
    fn what_is_not_json_is_refused() {
        for text in ["", "NaN", "-Infinity", "01", "1 2", "{\"a\":1,}", "\"\\ud800\"", "x"] {
            assert!(Json::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn paths_pass_through_lists_and_wildcards() {
        let json = Json::parse(r#"[{"a":{"x":[1,2],"y":3}},{"a":{"x":4}},5]"#).unwrap();
        let at = |path| {
            let mut found = Vec::new();
            json.each_at(path, &mut |value| found.extend(value.scalar().map(Text::as_str)));
            found
        };
        assert_eq!(at("a.x"), ["1", "2", "4"]);
        assert_eq!(at("a.*"), ["1", "2", "3", "4"]);
        assert_eq!(at("."), ["5"]);
    }
}
