//! The language as a JSON Schema, for editors. It checks shapes; only the compiler checks names and patterns.

use serde_json::{Map, Value, json};

use super::examples::TEST;
use super::facts::{CONDITION, FACT};
use super::policy::{LIMIT, POLICY, ROLE};
use super::rules::{BUDGET, COMPOSITION, EXCEPTION, SEQUENCE, STEP_WITH_DOES, STEP_WITH_RESULT};
use super::shapes::*;
use super::table::{Table, object};
use super::tools::{ARGUMENT, BOUNDS, TARGET, TOOL, VOUCH, matcher_keys};
use crate::policy::compiled::Policy;
use crate::value::ArgType;

/// A name that `defined` can refer to, and its shape.
type Definition = (&'static str, fn() -> Value);

const DEFINITIONS: &[Definition] = &[
    ("tool", || TOOL.schema()),
    ("argument", argument),
    ("target", || either([text(), TARGET.schema()])),
    ("vouch", || either([text(), VOUCH.schema()])),
    ("fact", || FACT.schema()),
    ("matcher", matcher),
    ("role", || ROLE.schema()),
    ("bounds", || BOUNDS.schema()),
    ("limit", || either([number(), LIMIT.schema()])),
    ("budget", || BUDGET.schema()),
    ("composition", || COMPOSITION.schema()),
    ("sequence", || SEQUENCE.schema()),
    ("condition", || CONDITION.schema()),
    ("exception", || EXCEPTION.schema()),
    ("step", || step(&STEP_WITH_DOES)),
    ("step_with_result", || step(&STEP_WITH_RESULT)),
    ("test", || TEST.schema()),
];

impl Policy {
    /// The JSON Schema of a policy file. It serves included files too, so it requires no key at the top.
    pub fn schema() -> Value {
        let definitions: Map<_, _> = DEFINITIONS.iter().map(|&(name, shape)| (name.into(), shape())).collect();
        let schema = with(POLICY.schema(), "$schema", "http://json-schema.org/draft-07/schema#");
        with(with(schema, "title", "Remit policy"), "definitions", definitions)
    }
}

fn argument() -> Value {
    let is_money = json!({"properties": {"type": {"const": ArgType::Money.word()}}, "required": ["type"]});
    with(with(ARGUMENT.schema(), "if", is_money), "then", json!({"required": ["max"]}))
}

fn step(keys: &Table) -> Value {
    with(with(keys.schema(), "additionalProperties", defined("matcher")), "minProperties", 1)
}

fn matcher() -> Value {
    let keyed = with(with(object(matcher_keys()), "minProperties", 1), "maxProperties", 1);
    either([text(), list(text()), keyed])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_definitions_are_just_those_that_keys_refer_to() {
        let schema = Policy::schema().to_string();
        let references = schema.split("#/definitions/").skip(1).filter_map(|rest| rest.split('"').next());
        assert_eq!(references.collect::<BTreeSet<_>>(), DEFINITIONS.iter().map(|(name, _)| *name).collect());
    }
}
