//! The keys of lasting budgets, of rules and of their steps.

use serde_json::{Value, json};

use super::approvers::APPROVERS_KEY;
use super::deeds::{BESIDE_DOES, selected_deeds};
use super::shapes::*;
use super::table::{Key, Table, key, required};
use crate::policy::compiled::Across;
use crate::protocol::{Effect, Mode, Verdict};

/// The most steps in a composition's pattern.
pub(crate) const MAX_STEPS: usize = 8;
/// Neither a rule nor a whole policy can be `off`.
pub(crate) const RULE_MODES: &[Mode] = &[Mode::Enforce, Mode::Audit];
pub(crate) const RULE_VERDICTS: &[Verdict] = &[Verdict::Deny, Verdict::Ask];
pub(crate) const EXCUSES: &[&str] = &["asked", "named"];

pub(crate) const BUDGET: Table = Table {
    what: "a budget",
    keys: &[
        NAME_AND_MODE,
        &[
            required("meter", text, "A meter from a tool's cost, or calls."),
            key("by", pools, "A pool for each subject, each value of args.NAME, or a list of these. Default: all."),
            required("limit", || either([number(), COMPUTED_LIMIT.schema()]), "The most that each pool may spend."),
            PER,
        ],
    ],
};

pub(crate) const COMPUTED_LIMIT: Table = Table {
    what: "a computed limit",
    keys: &[&[required("compute", text, "An expression in CEL that gives the limit for each call.")]],
};

pub(crate) const COMPOSITION: Table = Table {
    what: "a composition",
    keys: &[
        NAME_AND_MODE,
        VERDICT_AND_REASON,
        RULE_KEYS,
        &[
            required("pattern", pattern, "The steps. The call that would complete them gets the verdict."),
            key("ordered", flag, "With false, the steps may come in any order. Default: true."),
        ],
    ],
};

pub(crate) const SEQUENCE: Table = Table {
    what: "a sequence",
    keys: &[
        NAME_AND_MODE,
        VERDICT_AND_REASON,
        RULE_KEYS,
        &[
            required("call", step, "The calls that the rule guards."),
            required("needs", step_with_result, "The call that must have succeeded first."),
            key("once", flag, "Each allowed call uses one earlier call up."),
        ],
    ],
};

pub(crate) const EXCEPTION: Table = Table {
    what: "an exception",
    keys: &[&[
        required("lifts", text, "The name of a rule that asks, or intent for whether the user asked for the tool."),
        required("call", step, "The calls that it covers, as a permission."),
        key("exactly", || by_name(anything()), "For each argument, the values that it must have. Null is none."),
        key("subject", text, "Only for this user."),
        key("cwd", text, "Only for calls made in this folder or beneath it."),
        key("until", text, "The date or time at which it ends."),
        key("note", text, "Why it is there."),
    ]],
};

/// Any other key of a step names an argument.
pub(crate) const STEP: Table = Table { what: "a step", keys: &[STEP_KEYS] };

/// The same, for a step that selects by deeds.
pub(crate) const STEP_WITH_DOES: Table = Table { what: "a step", keys: &[STEP_KEYS, DOES, BESIDE_DOES] };

/// The same, for a `needs` or an `until`.
pub(super) const STEP_WITH_RESULT: Table = Table {
    what: "a step",
    keys: &[
        STEP_KEYS,
        DOES,
        BESIDE_DOES,
        &[key("result", || by_name(defined("matcher")), "What fields of the reported result must match.")],
    ],
};

const DOES: &[Key] = &[key("does", selected_deeds, "Kinds of deed, or for each kind a matcher on its object.")];

const STEP_KEYS: &[Key] = &[
    key("action", texts, "Tool names or globs."),
    key("effect", || one_or_many(words(Effect::ALL)), "The tool's effect."),
    key("tag", texts, "One of the tool's tags."),
    key("role", texts, "The caller's role."),
];

pub(super) const NAME_AND_MODE: &[Key] = &[
    required("name", text, "Unique among rules and lasting budgets."),
    key("mode", || words(RULE_MODES), "With audit, its findings are recorded and stop nothing. Default: enforce."),
];

pub(super) const VERDICT_AND_REASON: &[Key] = &[
    key("verdict", || words(RULE_VERDICTS), "For a call that breaks the rule. Default: deny."),
    key("reason", text, "What the model is told."),
];

const RULE_KEYS: &[Key] = &[
    key("same", texts, "Arguments on which the calls must be equal."),
    key("across", || words(Across::ALL), "Whose calls count. Subject needs within. Default: session."),
    key("within", duration, "How long a call counts. Default: for ever."),
    key("until", step_with_result, "A step that clears the history."),
    key(
        "unless",
        || one_or_many(words(EXCUSES)),
        "Skips the question if the user asked for the deed, or named its object.",
    ),
    APPROVERS_KEY,
];

pub(super) const WINDOW: &[Key] = &[required("limit", number, "The most that may be spent."), PER];

const PER: Key = key("per", duration, "The length of a sliding window.");

fn pattern() -> Value {
    with(with(list(step()), "minItems", 1), "maxItems", MAX_STEPS)
}

/// A step may be a list of alternatives.
pub(super) fn step() -> Value {
    one_or_many(defined("step"))
}

fn step_with_result() -> Value {
    one_or_many(defined("step_with_result"))
}

fn pools() -> Value {
    let part = either([words(&["subject"]), json!({"type": "string", "pattern": "^args[.]."})]);
    either([words(&["all"]), part.clone(), with(list(part), "minItems", 1)])
}
