//! Finds the statements that drop data in SQL, and in the commands of Redis and MongoDB.

use super::field::Field;
use super::reader::Reader;
use crate::value::command::word::in_name;
use crate::value::deed::DeedKind;

/// A statement that starts with one of these drops data.
const DROPPING: &[&str] = &["del", "delete", "drop", "flushall", "flushdb", "truncate", "unlink"];
const DROPPING_CALLS: &[&str] =
    &[".deletemany(", ".deleteone(", ".drop(", ".dropdatabase(", ".remove(", "'flushall'", "'flushdb'"];
const DROPPED: &[&str] =
    &["collection", "column", "database", "keyspace", "measurement", "partition", "schema", "table"];

impl Reader<'_> {
    pub fn sql(&mut self, text: &Field) {
        if self.spend(text.text.len()) && drops_data(&text.text) {
            self.does(DeedKind::DropData);
        }
    }
}

fn drops_data(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let bare = without_strings_and_comments(&text);
    // Redis ends a command with its line, and so do a client's own commands.
    let first_words = bare.lines().filter_map(|line| line.split_whitespace().next());
    DROPPING_CALLS.iter().any(|call| text.contains(call))
        || first_words.into_iter().any(|word| matches!(word, "del" | "flushall" | "flushdb" | "unlink" | "truncate"))
        || bare.split(';').any(|statement| drops(&words(statement)))
}

/// Whether text of an unknown purpose starts as SQL that drops data does.
pub fn is_statement(text: &str) -> bool {
    let start: String = text.trim_start().chars().take(32).collect::<String>().to_ascii_lowercase();
    match words(&start).as_slice() {
        ["drop", object, ..] => DROPPED.contains(object),
        ["delete", "from", ..] | ["truncate", "table", ..] => true,
        _ => text.starts_with("TRUNCATE "),
    }
}

fn drops(words: &[&str]) -> bool {
    let has =
        |first: &str, second: &[&str]| words.array_windows().any(|[one, two]| *one == first && second.contains(two));
    match words {
        ["explain", next, ..] if *next != "analyze" => false,
        ["create" | "grant" | "revoke", ..] => false,
        [first, ..] if DROPPING.contains(first) => true,
        // It overwrites every row.
        ["update", ..] => !words.contains(&"where"),
        ["alter", ..] => words
            .array_windows()
            .any(|[one, two]| *one == "drop" && !matches!(*two, "constraint" | "default" | "index" | "not")),
        _ => has("delete", &["from"]) || has("drop", DROPPED),
    }
}

fn words(statement: &str) -> Vec<&str> {
    statement.split(|c| !in_name(c)).filter(|word| !word.is_empty()).collect()
}

fn without_strings_and_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(character) = rest.chars().next() {
        let skipped = [("'", "'"), ("--", "\n"), ("/*", "*/")]
            .iter()
            .find_map(|(start, end)| Some(rest.strip_prefix(start)?.split_once(end).map_or("", |(_, after)| after)));
        kept.push(if skipped.is_some() { ' ' } else { character });
        rest = skipped.or(rest.get(character.len_utf8()..)).unwrap_or_default();
    }
    kept
}
