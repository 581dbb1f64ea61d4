//! The schema of lasting budgets, rules and their steps.

use serde_json::Value;

use super::shapes::*;
use super::window;
use crate::policy::{Across, MAX_STEPS};

pub fn budget() -> Value {
    let own = [
        ("meter", text(), "A meter from a tool's cost, or calls."),
        ("by", words(["subject", "all"]), "One pool per subject, or a single pool. Default: all."),
    ];
    object(&["name", "meter", "limit"], named().into_iter().chain(own).chain(window()))
}

pub fn composition() -> Value {
    let pattern = with(with(list(steps()), "minItems", 1), "maxItems", MAX_STEPS);
    let own = [
        ("pattern", pattern, "The steps. The call that would complete them gets the verdict."),
        ("ordered", flag(), "With false, the steps may come in any order. Default: true."),
    ];
    object(&["name", "pattern"], rule().chain(own))
}

pub fn sequence() -> Value {
    let own = [
        ("call", steps(), "The calls that the rule guards."),
        ("needs", steps(), "The call that must have succeeded first."),
        ("once", flag(), "Each allowed call uses one earlier call up."),
    ];
    object(&["name", "call", "needs"], rule().chain(own))
}

fn rule() -> impl Iterator<Item = Key> {
    named().into_iter().chain([
        ("verdict", verdict(), "For a call that breaks the rule. Default: deny."),
        ("reason", text(), "What the model is told."),
        ("same", one_or_many(text()), "Arguments on which the calls must be equal."),
        (
            "across",
            words(Across::ALL.iter().map(|it| it.word())),
            "Whose calls count. Subject needs within. Default: session.",
        ),
        ("within", duration(), "How long a call counts. Default: for ever."),
        ("until", steps(), "A step that clears the history."),
    ])
}

fn named() -> [Key; 2] {
    [
        ("name", text(), "Unique among rules and lasting budgets."),
        ("mode", mode(), "With audit, its findings are recorded and stop nothing. Default: enforce."),
    ]
}

fn steps() -> Value {
    one_or_many(defined("step"))
}

pub fn step() -> Value {
    let step = object(
        &[],
        [
            ("action", one_or_many(text()), "Tool names or globs."),
            ("effect", one_or_many(effect()), "The tool's effect."),
            ("tag", one_or_many(text()), "One of the tool's tags."),
            ("role", one_or_many(text()), "The caller's role."),
        ],
    );
    with(with(step, "additionalProperties", defined("matcher")), "minProperties", 1)
}
