//! The keys that select and declare deeds.

use serde_json::{Value, json};

use super::shapes::*;
use super::table::{Key, Table, key, required};
use crate::value::DeedKind;

/// They narrow a step's `does`. In a step without it, they name arguments.
pub(super) const BESIDE_DOES: &[Key] = &[
    key("except", || defined("matcher"), "With does: objects that are left out."),
    key("program", || defined("matcher"), "With does: names or globs of the programs that do the deed."),
    key("certain", || defined("matcher"), "With does: true takes only certain deeds, and false only possible ones."),
    key("computed", || defined("matcher"), "With does: false leaves out deeds whose object is wholly computed."),
    key("usual", || defined("matcher"), "With does: true takes only what is published to its usual destination."),
    key(
        "from_template",
        || defined("matcher"),
        "With does: false leaves out new copies of files such as .env.example.",
    ),
];

pub(crate) const DECLARED_DEED: Table = Table {
    what: "a tool's deed",
    keys: &[&[
        required("kind", kind, "The kind of deed."),
        key("object", text, "The argument that holds its object."),
        key("recursive", flag, "The object is a folder, and the tool touches everything beneath it."),
        key("if", || by_name(defined("matcher")), "What arguments must match for the tool to do this."),
    ]],
};

pub(crate) fn deed_kinds<'a>() -> impl Iterator<Item = &'a str> + Clone {
    DeedKind::ALL.into_iter().map(|kind| -> &'a str { kind.name() })
}

/// The value of a step's `does`.
pub(super) fn selected_deeds() -> Value {
    one_or_many(either([kind(), by_kind(defined("matcher"))]))
}

/// The value of a tool's `does`.
pub(super) fn declared_deeds() -> Value {
    one_or_many(either([kind(), with(by_kind(text()), "maxProperties", 1), DECLARED_DEED.schema()]))
}

/// Only the catalogue's reader knows an entry's keys.
pub(super) fn programs() -> Value {
    by_name(json!({"type": "object"}))
}

fn kind() -> Value {
    words(&deed_kinds().collect::<Vec<_>>())
}

fn by_kind(value: Value) -> Value {
    with(with(by_name(value), "propertyNames", kind()), "minProperties", 1)
}
