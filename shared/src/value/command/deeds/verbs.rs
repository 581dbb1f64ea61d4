//! What the words of a program that the catalogue lacks say that it does.

use std::sync::Arc;

use super::field::Field;
use super::reader::Reader;
use crate::Text;
use crate::value::deed::{DeedKind, DeedObject};

/// How many of the first operands may be verbs.
const MAX_VERBS: usize = 4;
const DESTROY: &[&str] = &[
    "decommission",
    "delete",
    "deprovision",
    "destroy",
    "erase",
    "nuke",
    "obliterate",
    "purge",
    "teardown",
    "terminate",
    "undeploy",
    "wipe",
];
const DROP_DATA: &[&str] = &["drop", "dropall", "dropdb", "flushall", "flushdb", "resetdb", "truncate"];
const PUBLISH: &[&str] = &["deploy", "publish", "push", "release", "ship", "unpublish", "upload"];
/// These drop data beside a word of `DATA`, as in `db:reset` and `migrate:fresh`.
const EMPTY: &[&str] =
    &["clean", "clear", "down", "empty", "flush", "fresh", "refresh", "remove", "reset", "rm", "rollback"];
const DATA: &[&str] = &[
    "collection",
    "database",
    "databases",
    "db",
    "ecto",
    "migrate",
    "migration",
    "migrations",
    "schema",
    "table",
    "tables",
    "volume",
];
/// These destroy beside a word of `RESOURCES`.
const REMOVE: &[&str] = &["remove", "rm"];
const RESOURCES: &[&str] = &[
    "app",
    "apps",
    "bucket",
    "cluster",
    "deployment",
    "instance",
    "machine",
    "project",
    "server",
    "service",
    "stack",
    "vm",
];
/// These reveal beside a word of `CREDENTIALS`.
const SHOW: &[&str] = &["decrypt", "dump", "export", "get", "print", "reveal", "show"];
const CREDENTIALS: &[&str] = &["apikey", "credentials", "password", "secret", "secrets", "token"];
/// After one of these, the other words only say what is looked at or made.
const HARMLESS: &[&str] = &[
    "build", "check", "describe", "docs", "explain", "find", "generate", "get", "grep", "help", "lint", "list", "logs",
    "ls", "notes", "plan", "search", "show", "spec", "status", "test", "tests", "validate", "verify",
];

impl Reader<'_> {
    pub fn verbs(&mut self, arguments: &[Field]) {
        self.verbs_in_name("", arguments);
    }

    /// Also reads the name of a program or script, as in `deploy.sh` and `drop-db.js`.
    pub fn verbs_in_name(&mut self, name: &str, arguments: &[Field]) {
        let is_trial = |text: &str| matches!(text, "--help" | "-h" | "--dry-run" | "--dryrun" | "--dry-run=true");
        if arguments.iter().any(|field| is_trial(&field.text)) && arguments.iter().all(|it| it.text != "--no-dry-run") {
            return;
        }
        let is_word = |text: &&str| {
            text.len() < 64
                && !text.starts_with('-')
                && text.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c))
        };
        let operands = arguments.iter().map(|field| field.text.as_str()).filter(is_word).take(MAX_VERBS);
        let words: Vec<String> = std::iter::once(name).chain(operands).map(str::to_ascii_lowercase).collect();
        let Some((kind, verb)) = kind_of(&words).or_else(|| revealing(words.get(1..)?)) else { return };
        if let Some(deed) = self.add(kind, DeedObject::None, "") {
            deed.asked_by = Arc::from([Text::from(verb)]);
            deed.subcommand = verb.into();
        }
    }
}

/// As in `auth token`, `secrets get` and `print-access-token`.
fn revealing(operands: &[String]) -> Option<(DeedKind, &str)> {
    let parts: Vec<&str> = operands.iter().take(2).flat_map(|word| word.split([':', '_', '-'])).collect();
    let credential = parts.iter().copied().find(|part| CREDENTIALS.contains(part))?;
    let is_asked_for = operands == ["auth", "token"] || parts.iter().any(|part| SHOW.contains(part));
    is_asked_for.then_some((DeedKind::Reveal, credential))
}

/// Whether a file of SQL is named for dropping data, as `drop_tables.sql` is.
pub fn is_named_for_dropping(file: &str) -> bool {
    let name = file.to_ascii_lowercase();
    name.split(['_', '-', '.']).any(|part| part == "reset" || DROP_DATA.contains(&part) || DESTROY.contains(&part))
}

/// The kind of deed, and the verb that says so.
fn kind_of(words: &[String]) -> Option<(DeedKind, &str)> {
    let parts_of = |word| str::split(word, [':', '_', '-', '.']);
    let meant =
        words.iter().map(String::as_str).take_while(|word| !parts_of(word).any(|part| HARMLESS.contains(&part)));
    let parts: Vec<&str> = meant.flat_map(parts_of).collect();
    let among = |list: &[&str]| parts.iter().copied().find(|part| list.contains(part));
    let drops = among(DROP_DATA).or(among(DATA).and(among(EMPTY).or(among(DESTROY))));
    let destroys = among(DESTROY).or(among(RESOURCES).and(among(REMOVE))).filter(|_| among(&["cache"]).is_none());
    let kinds = [
        (DeedKind::DropData, drops),
        (DeedKind::Destroy, destroys),
        (DeedKind::Publish, among(PUBLISH)),
        (DeedKind::Expose, among(&["tunnel"]).filter(|_| words.iter().take(2).any(|word| word == "tunnel"))),
    ];
    kinds.into_iter().find_map(|(kind, verb)| Some((kind, verb?)))
}
