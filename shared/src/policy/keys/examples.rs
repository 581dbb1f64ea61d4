//! The keys under `tests`.

use serde_json::{Value, json};

use super::policy::SCOPE;
use super::shapes::*;
use super::table::{Key, Table, key, required};
use crate::protocol::{Answer, Check, Extent, Outcome, Verdict};
use crate::value::Place;

/// A delegation is never held for a person.
pub(crate) const DELEGATION_VERDICTS: &[Verdict] = &[Verdict::Allow, Verdict::Deny];

/// What a step of a test can be. The first key of each says that a step is that one.
pub(crate) const ACTS: &[Table] = &[CALL, DELEGATE, SAY, PROPOSE, WAIT, OPEN];

pub(crate) const TEST: Table = Table {
    what: "a test",
    keys: &[
        &[
            required("name", text, "Unique among the tests."),
            key("role", text, "The root agent's role. It may be left out if only one role opens sessions."),
            key("now", text, "When it starts, such as 2026-03-02T09:30:00Z. Default: 2027-01-15T08:00:00Z."),
            required("steps", || list(act()), "What happens, in order."),
        ],
        SESSION_KEYS,
    ],
};

pub(crate) const CALL: Table = Table {
    what: "a call",
    keys: &[&[
        required("call", text, "The tool that is called."),
        key("args", || json!({"type": "object"}), "The call's arguments."),
        key("links", || by_name(texts()), "For each path or glob as written, the files that it really names."),
        key("scripts", || by_name(either([text(), json!({"type": "null"})])), "The text of each file that it runs."),
        PLACES_KEY,
        BY,
        required("expect", || words(Verdict::ALL), "The verdict expected."),
        key("check", || words(Check::ALL), "A check that must give the verdict."),
        key("rule", text, "A rule or lasting budget that must give the verdict."),
        key("approvers", texts, "All the groups that a held call must be put to."),
        key("yeses", count, "The most yeses that any of its findings must need."),
        key("answer", || words(Answer::YES_OR_NO), "The answer to a held call, of all who must give one."),
        key("for", || words(Extent::ALL), "How far the approval goes. Default: once."),
        key("outcome", || words(Outcome::ALL), "What is reported if it runs. Default: ok."),
        key("result", anything, "What the tool returns."),
        key("cost", || by_name(number()), "The reported cost, by meter."),
    ]],
};

pub(crate) const DELEGATE: Table = Table {
    what: "a delegation",
    keys: &[&[
        required("delegate", text, "Starts a sub-agent with this role."),
        BY,
        key("name", text, "What later steps call it. Default: its role."),
        key("scope", || SCOPE.schema(), "Narrows its role."),
        key("budget", || by_name(defined("limit")), "Limits that add to its role's, by meter."),
        key("expect", || words(DELEGATION_VERDICTS), "Whether it may be started. Default: allow."),
    ]],
};

pub(crate) const SAY: Table = Table { what: "a step", keys: &[&[required("say", text, "More words from the user.")]] };

pub(crate) const PROPOSE: Table = Table {
    what: "a step",
    keys: &[&[required("propose", text, "What the agent shows the user, who may say yes to it.")]],
};

pub(crate) const WAIT: Table =
    Table { what: "a step", keys: &[&[required("wait", duration, "Lets this much time pass.")]] };

pub(crate) const OPEN: Table = Table {
    what: "a session",
    keys: &[&[required("open", text, "Opens another session, with this role.")], SESSION_KEYS],
};

pub(crate) const PLACES: Table = Table {
    what: "`places`",
    keys: &[&[
        key(Place::REPOSITORY, texts, "The absolute paths of the repository and its worktrees."),
        key(Place::TEMP, texts, "The absolute paths of the temporary folders."),
    ]],
};

const PLACES_KEY: Key = key("places", || PLACES.schema(), "What `$repository` and `$temp` stand for.");

const BY: Key = key("by", text, "The agent that does it. Default: the root.");

const SESSION_KEYS: &[Key] = &[
    key("task", text, "The user's words."),
    key("subject", text, "Whom the session acts for."),
    key("known", || by_name(texts()), "For each kind, the values known from the start."),
    key("cwd", text, "The absolute path of the working folder."),
    key("home", text, "The absolute path of the home folder."),
    PLACES_KEY,
];

fn act() -> Value {
    either([CALL, DELEGATE, OPEN, SAY, PROPOSE, WAIT].map(|table| table.schema()))
}
