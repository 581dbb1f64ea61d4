//! The keys of a tool's facts, and of conditions.

use super::approvers::APPROVERS_KEY;
use super::rules::{NAME_AND_MODE, VERDICT_AND_REASON, step};
use super::shapes::*;
use super::table::{Table, key, required};

pub(crate) const FACT: Table = Table {
    what: "a kind of fact",
    keys: &[&[
        key("from", text, "The path of the records in the result. Default: the whole result."),
        required("key", text, "The field that names a record, or args.NAME for what the call asked about."),
        key("fields", texts, "What is kept of each record. List only what no outsider can write."),
        key("within", duration, "How long a fact is believed. Default: for the whole session."),
    ]],
};

pub(crate) const CONDITION: Table = Table {
    what: "a condition",
    keys: &[
        NAME_AND_MODE,
        VERDICT_AND_REASON,
        &[
            required("call", step, "The calls that the condition guards."),
            key("let", || by_name(text()), "Names for expressions. Each may use those above it."),
            required("require", text, "A CEL expression over args, facts, now, tool, role and subject."),
            APPROVERS_KEY,
        ],
    ],
};
