//! The keys of tools, of their arguments and of matchers.

use serde_json::json;

use super::approvers::APPROVERS_KEY;
use super::deeds::declared_deeds;
use super::shapes::*;
use super::table::{Key, Table, key, required};
use crate::protocol::Effect;
use crate::value::{ArgType, Parts};

pub(crate) const OTHER_ARGS_SETTINGS: &[&str] = &["allow", "ask", "deny"];
pub(crate) const KEY_GROUPINGS: &[&str] = &["subject", "all"];
pub(crate) const APPROVAL_SETTINGS: &[&str] = &["always"];
pub(crate) const UNREADABLE_SETTINGS: &[&str] = &["match", "ask"];

pub(crate) const TOOL: Table = Table {
    what: "a tool",
    keys: &[&[
        required("effect", || words(Effect::ALL), "What a call does to the world."),
        key("description", text, "What the tool does. Without asked_by, the user's words are compared with it."),
        key("tags", texts, "Words that steps can select by."),
        key(
            "asked_by",
            || either([words(&["any"]), with(list(text()), "minItems", 1)]),
            "What a user says to ask for it, or any if it needs no asking.",
        ),
        key(
            "undoable",
            flag,
            "A write that can be taken back. It needs no asking for where the user's words are unknown.",
        ),
        key(
            "args",
            || by_name(defined("argument")),
            "The arguments, with dots for fields. With args, others are refused.",
        ),
        key("other_args", || words(OTHER_ARGS_SETTINGS), "Whether unlisted arguments are taken, or put to a person."),
        key("idempotency_key", texts, "The argument, or the list of them, that identifies one real-world action."),
        key("idempotency_by", || words(KEY_GROUPINGS), "Whose calls share idempotency keys. Default: subject."),
        key(
            "cost",
            || by_name(either([text(), with(with(COST.schema(), "minProperties", 1), "maxProperties", 1)])),
            "For each meter: a number, the name of an argument, an estimate, or an expression.",
        ),
        key(
            "vouches",
            || by_name(one_or_many(defined("vouch"))),
            "For each kind, the fields of the result that make a value known.",
        ),
        key("facts", || by_name(defined("fact")), "For each kind, the records in the result that conditions may read."),
        key("secret", || one_or_many(json!({"type": "string"})), "The fields of the result that must not be sent out."),
        key("approval", || words(APPROVAL_SETTINGS), "Holds every call for a person."),
        key("for_session", flag, "Whether an operator may lift its questions for a whole session. Default: true."),
        key("does", declared_deeds, "Its deeds, besides those that the types of its arguments imply."),
        APPROVERS_KEY,
    ]],
};

pub(crate) const COST: Table = Table {
    what: "a cost",
    keys: &[&[
        key("estimate", number, "Charged until the call's report gives the real cost."),
        key("compute", text, "An expression in CEL that gives the cost of each call."),
    ]],
};

pub(crate) const VOUCH: Table = Table {
    what: "an item of `vouches`",
    keys: &[&[
        key("field", text, "The path of a field whose value becomes known."),
        key("keys", text, "The path of an object whose keys become known."),
        key("text", text, "The path of a text; whatever stands whole in it becomes known."),
        key("if", || by_name(defined("matcher")), "What other fields of the same record must match."),
        key("if_named", text, "A field, or args.NAME, whose value the user must have named."),
    ]],
};

pub(crate) const ARGUMENT: Table = Table {
    what: "an argument",
    keys: &[
        &[
            required("type", || words(ArgType::ALL), "How the value is read and compared. Money needs a max."),
            key("optional", flag, "It may be left out."),
            key("default", anything, "What the tool uses when it is left out. That value is judged."),
            key("list", flag, "It is a list of the type."),
            key("recursive", flag, "The tool also touches everything beneath this path."),
            key(
                "unreadable",
                || words(UNREADABLE_SETTINGS),
                "With ask, a command, path, URL or email address that cannot be read is put to a person.",
            ),
            key("target", || defined("target"), "The kind that the value must be known as, unless the user named it."),
            key("under", text, "Another argument, such as owner. The target is then OWNER/VALUE."),
            key("secret", flag, "Its value must not be sent out by a later call."),
        ],
        BOUND_KEYS,
    ],
};

pub(crate) const TARGET: Table = Table {
    what: "`target`",
    keys: &[&[
        key("site", text, "The kind of this URL, or of one that it lies beneath."),
        key("links", text, "The kind of each link in this text."),
        key("addresses", text, "The kind of each email address in this text."),
        key("words", text, "The kind that this text's words must come from, unless the user used them."),
    ]],
};

/// What a role or a scope says of an argument.
pub(crate) const BOUNDS: Table = Table { what: "an argument's limits", keys: &[BOUND_KEYS] };

const BOUND_KEYS: &[Key] = &[
    key("in", || defined("matcher"), "Every value must match."),
    key("not_in", || defined("matcher"), "No value may match."),
    key("min", number, "The least value, inclusive."),
    key("max", number, "The greatest value, inclusive."),
    key("max_items", count, "How long the list may be."),
];

const MATCHER_KEYS: &[Key] = &[
    key("not", || defined("matcher"), "What this matcher does not match."),
    key("over", number, "Numbers strictly above this."),
    key("under", number, "Numbers strictly below this."),
    key("known", text, "Values known as this kind."),
    key("holds", || defined("matcher"), "A path that these patterns name, or a folder above one."),
];

/// A matcher has one of these keys. Argument types add those that look inside their values, such as `path`.
pub(crate) fn matcher_keys() -> impl Iterator<Item = Key> + Clone {
    let of_types = Parts::ALL.iter().flat_map(|parts| parts.keys);
    MATCHER_KEYS.iter().copied().chain(of_types.map(|part| key(part.name, || defined("matcher"), part.description)))
}
