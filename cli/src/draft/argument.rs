//! Guesses each argument's type and target from its schema and its name.

use remit_shared::json::Json;
use remit_shared::protocol::Effect;
use remit_shared::value::ArgType;

use super::effect::{Action, words_of};
use super::listing::description;

/// How many references and wrappers are followed to reach a type.
const MAX_SCHEMA_HOPS: usize = 8;

/// Last words of names that say who or where an action goes to.
#[rustfmt::skip]
const PARTIES: &[&str] = &["to", "recipient", "user", "username", "member", "participant", "attendee", "channel",
    "account", "iban", "payee", "phone", "destination", "repo", "repository"];
const ADDRESSEES: &[&str] = &["to", "cc", "bcc", "recipient", "participant", "attendee"];
const SQL_WORDS: &[&str] = &["sql", "sqlite", "mysql", "postgres", "postgresql"];
const NOT_SQL_WORDS: &[&str] = &["search", "natural", "question", "clause", "like", "generate"];
const FREE_TEXT: &[&str] = &["body", "content", "message", "text", "comment"];

pub struct Argument {
    pub kind: ArgType,
    /// The schema gives less than `kind` says.
    pub is_kind_guessed: bool,
    pub list: bool,
    pub target: Option<Target>,
}

pub enum Target {
    Kind(String),
    Site,
    Links,
    Addresses,
}

impl Argument {
    /// `root` is the tool's whole schema, which references point into.
    pub fn guess(name: &str, written: &Json, required: bool, root: &Json, action: &Action) -> Self {
        let schema = resolve(written, root);
        let list = type_of(schema) == Some("array");
        let item = if list { resolve(schema.get("items").unwrap_or(&Json::Null), root) } else { schema };
        let declared = match (type_of(item), item.get("format").and_then(Json::scalar).map(|it| it.as_str())) {
            (Some("string"), Some("email")) => ArgType::Email,
            (Some("string"), _) => ArgType::Text,
            (Some("integer"), _) => ArgType::Integer,
            (Some("number"), _) => ArgType::Number,
            (Some("boolean"), _) => ArgType::Boolean,
            _ => ArgType::Any,
        };
        let words = words_of(name);
        let last = words.last().map_or("", |word| singular(word));
        let kind = match declared {
            ArgType::Text | ArgType::Integer | ArgType::Number
                if action.effect == Effect::Pay && matches!(last, "amount" | "total" | "sum") =>
            {
                ArgType::Money
            }
            ArgType::Text if item.get("enum").is_none() => text_kind(last, written, item, list, action),
            _ => declared,
        };
        let target = match kind {
            ArgType::Text if action.effect != Effect::Read && holds_addresses(last, written) => Some(Target::Addresses),
            _ => target(&words, kind, required, action),
        };
        Self { kind, is_kind_guessed: kind != declared, list, target }
    }
}

fn text_kind(last: &str, written: &Json, item: &Json, list: bool, action: &Action) -> ArgType {
    let about = description(written).to_lowercase();
    let is_about_files = action.words.iter().any(|word| matches!(singular(word), "file" | "directory"));
    // Whole words, since NoSQL is something else. A search for SQL, or a part of a statement, is plain text.
    let says = |words: &[String], any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    let described = words_of(&about);
    let is_about_sql = (says(&action.words, SQL_WORDS) || says(&described, SQL_WORDS))
        && !says(&action.words, NOT_SQL_WORDS)
        && !says(&described, NOT_SQL_WORDS);
    // An `email` is one address, so a string that may hold several has to stay text.
    let is_one = list || !(about.contains("comma") || about.contains("addresses"));
    match last {
        "url" | "webhook" => ArgType::Url,
        _ if item.get("format").and_then(Json::scalar).is_some_and(|format| format == "uri") => ArgType::Url,
        _ if is_one && holds_addresses(last, written) => ArgType::Email,
        "path" | "filepath" | "dir" | "directory" | "cwd" => ArgType::Path,
        "source" | "destination" if is_about_files => ArgType::Path,
        "sql" => ArgType::Sql,
        "query" | "statement" if is_about_sql => ArgType::Sql,
        "command" | "cmd" => ArgType::Command,
        _ => ArgType::Text,
    }
}

fn holds_addresses(last: &str, written: &Json) -> bool {
    last == "email" || (ADDRESSEES.contains(&last) && description(written).to_lowercase().contains("email"))
}

fn target(words: &[String], kind: ArgType, required: bool, action: &Action) -> Option<Target> {
    // `channel_id` and `channel_name` both say which channel.
    let is_label = |word: &&str| matches!(*word, "id" | "name" | "number" | "address");
    let noun = words.iter().rev().map(|word| singular(word)).find(|word| !is_label(word));
    let is_among = |nouns: &[&str]| noun.is_some_and(|noun| nouns.contains(&noun));
    let named = |noun: &str| Some(Target::Kind(if noun == "to" { "recipient" } else { noun }.into()));
    match (kind, action.effect) {
        // Even fetching a URL tells its owner something.
        (ArgType::Url, _) => Some(Target::Site),
        (_, Effect::Read) => None,
        (ArgType::Email, _) => named("address"),
        (ArgType::Path, Effect::Delete | Effect::Send) => named("path"),
        (ArgType::Text | ArgType::Integer, Effect::Delete) if required => named(noun.or(action.object())?),
        (ArgType::Text, _) if is_among(PARTIES) || is_among(&["cc", "bcc", "password"]) => named(noun?),
        (ArgType::Text, Effect::Send) if is_among(FREE_TEXT) => Some(Target::Links),
        _ => None,
    }
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| !rest.is_empty() && !rest.ends_with(['s', 'u'])).unwrap_or(word)
}

/// Follows local references, and choices between one type and null.
fn resolve<'a>(mut schema: &'a Json, root: &'a Json) -> &'a Json {
    for _ in 0..MAX_SCHEMA_HOPS {
        let pointer = schema.get("$ref").and_then(|pointer| pointer.scalar()?.strip_prefix("#/"));
        let referred = pointer.and_then(|pointer| pointer.split('/').try_fold(root, Json::get));
        let chosen = ["anyOf", "oneOf", "allOf"].into_iter().find_map(|key| match schema.get(key)? {
            Json::List(choices) => only(choices.iter().filter(|choice| type_of(choice) != Some("null"))),
            _ => None,
        });
        let Some(inner) = referred.or(chosen) else { break };
        schema = inner;
    }
    schema
}

fn type_of(schema: &Json) -> Option<&str> {
    let name = match schema.get("type")? {
        Json::List(names) => only(names.iter().filter_map(Json::scalar).filter(|name| *name != "null")),
        name => name.scalar(),
    };
    name.map(|name| name.as_str())
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
