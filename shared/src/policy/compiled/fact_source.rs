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
        // An error often comes as an object too. With no key of its own, only its fields tell a record from one.
        let is_record = |value: &&Json| match (value, &self.key) {
            (Json::Object(_), FactKey::Field(_)) => true,
            (Json::Object(members), FactKey::Argument(_)) => {
                let is_listed = |(name, _): &(Text, Json)| self.fields.iter().any(|path| first_key(path) == name);
                members.iter().any(|member| self.fields.is_empty() || is_listed(member))
            }
            _ => false,
        };
        result.values_at(&self.from).into_iter().filter(is_record).collect()
    }

    /// Whether the result has `null` or an empty list where the records would be.
    pub fn says_none(&self, result: &Json) -> bool {
        is_empty_at(result, &self.from)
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
