//! One entry of a tool's `facts`: where the records are in its result, what names each, and what is kept of it.

use crate::Text;
use crate::json::Json;
use crate::time::Duration;

/// How a tool's results give facts of one kind.
#[derive(Clone, Debug)]
pub(crate) struct FactSource {
    /// An index into the policy's kinds of fact.
    pub kind: usize,
    /// The path to the records.
    pub from: Text,
    pub key: FactKey,
    /// The dotted paths of what is kept.
    pub fields: Vec<Text>,
    /// How long a fact is believed. `None` is for the whole session.
    pub within: Option<Duration>,
}

/// What names a record.
#[derive(Clone, Debug)]
pub(crate) enum FactKey {
    Field(Text),
    Argument(Text),
}

impl FactSource {
    /// The records in a result, whole.
    pub fn records<'a>(&self, result: &'a Json) -> Vec<&'a Json> {
        result.values_at(&self.from).into_iter().filter(|value| self.is_record(value)).collect()
    }

    /// An error often comes as an object too, and may repeat the key. Only its fields tell a record from one.
    pub fn is_record(&self, value: &Json) -> bool {
        let Json::Object(members) = value else { return false };
        let is_listed = |name: &Text| self.fields.iter().any(|path| first_key(path) == name);
        let is_key = |name: &Text| match &self.key {
            FactKey::Field(path) | FactKey::Argument(path) => path == name,
        };
        let mut listed = members.iter().map(|(name, _)| name).filter(|name| is_listed(name));
        if tells_of_an_error(value) {
            return listed.any(|name| !is_key(name));
        }
        if self.fields.is_empty() { !members.is_empty() } else { listed.next().is_some() }
    }

    /// Whether the result has `null` or an empty list where the records would be, and no error beside it.
    pub fn says_none(&self, result: &Json) -> bool {
        is_empty_at(result, &self.from) && !tells_of_an_error(result)
    }

    /// The listed fields of a record.
    pub fn kept(&self, record: &Json) -> Json {
        only(record, &self.fields.iter().map(Text::as_str).collect::<Vec<_>>())
    }
}

/// A dotted path up to its first dot.
pub(crate) fn first_key(path: &str) -> &str {
    path.split_once('.').map_or(path, |(first, _)| first)
}

fn tells_of_an_error(json: &Json) -> bool {
    ["error", "errors"].into_iter().filter_map(|name| json.get(name)).any(|error| match error {
        Json::Null => false,
        Json::Boolean(is_error) => *is_error,
        Json::Number(digits) => digits != "0",
        Json::Text(text) => !text.is_empty(),
        Json::List(items) => !items.is_empty(),
        Json::Object(members) => !members.is_empty(),
    })
}

fn is_empty_at(json: &Json, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match json {
        Json::List(items) => items.iter().all(|item| is_empty_at(item, path)),
        _ if matches!(path, "" | ".") => *json == Json::Null,
        Json::Object(members) if first == "*" => members.iter().all(|(_, value)| is_empty_at(value, rest)),
        _ => json.get(first).is_some_and(|value| is_empty_at(value, rest)),
    }
}

/// The parts of a value that these paths name, in their places. A path passes through lists, and `*` is any key.
fn only(json: &Json, paths: &[&str]) -> Json {
    let member = |(name, value): &(Text, Json)| {
        let split = paths.iter().map(|path| path.split_once('.').unwrap_or((path, "")));
        let rests: Vec<&str> = split.filter(|(first, _)| first == name || *first == "*").map(|(_, it)| it).collect();
        (!rests.is_empty()).then(|| (name.clone(), only(value, &rests)))
    };
    match json {
        _ if paths.contains(&"") => json.clone(),
        Json::List(items) => Json::List(items.iter().map(|item| only(item, paths)).collect()),
        Json::Object(members) => Json::Object(members.iter().filter_map(member).collect()),
        _ => Json::Null,
    }
}
