//! The language as a JSON Schema, for editors. It checks shapes; only the compiler checks names and patterns.

mod examples;
mod rules;
mod shapes;

use serde_json::{Value, json};

use self::shapes::*;
use super::Policy;
use crate::value::ArgType;

impl Policy {
    /// It serves included files too, so it requires no key at the top.
    pub fn schema() -> Value {
        let definitions = json!({
            "tool": tool(),
            "argument": argument(),
            "target": target(),
            "vouch": vouch(),
            "matcher": matcher(),
            "role": role(),
            "bounds": object(&[], bounds()),
            "limit": limit(),
            "budget": rules::budget(),
            "composition": rules::composition(),
            "sequence": rules::sequence(),
            "step": rules::step(),
        "test": examples::test(),
        });
        let schema = with(policy(), "$schema", "http://json-schema.org/draft-07/schema#");
        with(with(schema, "title", "Remit policy"), "definitions", definitions)
    }
}

fn policy() -> Value {
    let secrets = [("verdict", verdict(), "For a call that would send out a secret. Default: deny.")];
    let approvals = [("timeout", duration(), "How long a question, or an uncollected grant, lasts. Default: 10m.")];
    object(
        &[],
        [
            ("version", json!({"enum": [1, "1"]}), "The version of the policy language. The root file needs it."),
            (
                "include",
                one_or_many(text()),
                "Other files, relative to this one. They may hold sets, tools, roles, budgets and rules.",
            ),
            ("sets", by_name(defined("matcher")), "Named matchers."),
            ("known", by_name(defined("matcher")), "For each kind, the values that are always known as it."),
            ("tools", by_name(defined("tool")), "The tools that exist, by name or glob. Any other is denied."),
            ("roles", by_name(defined("role")), "What each kind of agent may call, spend and pass down."),
            ("budgets", list(defined("budget")), "Budgets that outlive sessions and restarts."),
            ("compositions", list(defined("composition")), "Patterns of calls that must not be completed."),
            ("sequences", list(defined("sequence")), "Calls that need an earlier call."),
            ("mode", mode(), "With audit, findings are recorded and stop nothing. Default: enforce."),
            ("intent", intent(), "How the user's words are weighed."),
            ("secrets", object(&[], secrets), "What happens when a secret would leave."),
            ("approvals", object(&[], approvals), "Calls that are held for a person."),
            ("limits", limits(), "Limits on delegation, and on how long things are remembered."),
            (
                "tests",
                list(defined("test")),
                "Short sessions with the verdicts expected, which `remit policy test` runs.",
            ),
        ],
    )
}

fn intent() -> Value {
    let score = json!({"type": "number", "minimum": 0, "maximum": 1});
    object(
        &[],
        [
            (
                "mode",
                words(["enforce", "audit", "off"]),
                "Whether the intent check acts, only records, or does not run. Default: enforce.",
            ),
            ("allow_at", score.clone(), "The score from which an action counts as asked for. Default: 0.6."),
            ("deny_below", score, "Below this score a call is denied instead of held. Default: 0."),
            (
                "model",
                text(),
                "A sentence model that adds paraphrases: OWNER/NAME on the Hugging Face Hub, or a folder.",
            ),
        ],
    )
}

fn limits() -> Value {
    object(
        &[],
        [
            ("depth", with(count(), "maximum", 64), "How far below the root an agent may be. Default: 8."),
            ("in_flight", duration(), "When an unreported call becomes unknown. Default: 1h."),
            ("idle", duration(), "When an unused session ends. Default: 7d."),
            ("keys", duration(), "How long an idempotency key is remembered. Default: 30d."),
        ],
    )
}

fn tool() -> Value {
    let estimate =
        object(&["estimate"], [("estimate", number(), "Charged until the call's report gives the real cost.")]);
    object(
        &["effect"],
        [
            ("effect", effect(), "What a call does to the world."),
            ("description", text(), "What the tool does. Without asked_by, the user's words are compared with it."),
            ("tags", one_or_many(text()), "Words that steps can select by."),
            (
                "asked_by",
                either([words(["any"]), with(list(text()), "minItems", 1)]),
                "What a user says to ask for it, or any if it needs no asking.",
            ),
            (
                "args",
                by_name(defined("argument")),
                "The arguments, with dots for fields. With args, others are refused.",
            ),
            ("other_args", words(["allow", "deny"]), "Whether unlisted arguments are taken."),
            ("idempotency_key", text(), "The argument that identifies one real-world action."),
            (
                "cost",
                by_name(either([text(), estimate])),
                "For each meter: a number, the name of an argument, or an estimate.",
            ),
            (
                "vouches",
                by_name(one_or_many(defined("vouch"))),
                "For each kind, the fields of the result that make a value known.",
            ),
            ("secret", one_or_many(json!({"type": "string"})), "The fields of the result that must not be sent out."),
            ("approval", words(["always"]), "Holds every call for a person."),
            ("for_session", flag(), "Whether an operator may lift its questions for a whole session. Default: true."),
        ],
    )
}

fn argument() -> Value {
    let own = [
        (
            "type",
            words(ArgType::ALL.iter().map(|kind| kind.word())),
            "How the value is read and compared. Money needs a max.",
        ),
        ("optional", flag(), "It may be left out."),
        ("default", json!({}), "What the tool uses when it is left out. That value is judged."),
        ("list", flag(), "It is a list of the type."),
        ("recursive", flag(), "The tool also touches everything beneath this path."),
        (
            "unreadable",
            words(["match", "ask"]),
            "Whether a command that cannot be read in full meets every prohibition, or asks.",
        ),
        ("target", defined("target"), "The kind that the value must be known as, unless the user named it."),
        ("secret", flag(), "Its value must not be sent out by a later call."),
    ];
    let argument = object(&["type"], own.into_iter().chain(bounds()));
    let money = json!({"properties": {"type": {"const": "money"}}, "required": ["type"]});
    with(with(argument, "if", money), "then", json!({"required": ["max"]}))
}

fn bounds() -> [Key; 5] {
    [
        ("in", defined("matcher"), "Every value must match."),
        ("not_in", defined("matcher"), "No value may match."),
        ("min", number(), "The least value, inclusive."),
        ("max", number(), "The greatest value, inclusive."),
        ("max_items", count(), "How long the list may be."),
    ]
}

fn target() -> Value {
    either([
        text(),
        object(
            &[],
            [
                ("site", text(), "The kind of this URL, or of one that it lies beneath."),
                ("links", text(), "The kind of each link in this text."),
                ("addresses", text(), "The kind of each email address in this text."),
                ("words", text(), "The kind that this text's words must come from, unless the user used them."),
            ],
        ),
    ])
}

fn vouch() -> Value {
    either([
        text(),
        object(
            &[],
            [
                ("field", text(), "The path of a field whose value becomes known."),
                ("keys", text(), "The path of an object whose keys become known."),
                ("text", text(), "The path of a text; whatever stands whole in it becomes known."),
                ("if", by_name(defined("matcher")), "What other fields of the same record must match."),
                ("if_named", text(), "A field, or args.NAME, whose value the user must have named."),
            ],
        ),
    ])
}

fn matcher() -> Value {
    let keyed = object(
        &[],
        [
            ("not", defined("matcher"), "What this matcher does not match."),
            ("over", number(), "Numbers strictly above this."),
            ("under", number(), "Numbers strictly below this."),
            ("known", text(), "Values known as this kind."),
            ("path", defined("matcher"), "A command that names a matching path."),
            (
                "written_path",
                defined("matcher"),
                "As `path`, leaving out what the command computes or finds in a folder.",
            ),
        ],
    );
    either([text(), list(text()), with(with(keyed, "minProperties", 1), "maxProperties", 1)])
}

fn role() -> Value {
    let delegates = object(
        &[],
        [
            ("roles", one_or_many(text()), "The roles that it may give to a sub-agent."),
            ("tools", one_or_many(text()), "What those below it may call. Default: its own tools."),
        ],
    );
    object(
        &[],
        [
            ("root", flag(), "It may open a session."),
            ("tools", one_or_many(text()), "The names and globs that it may call."),
            ("delegates", delegates, "What it may hand to sub-agents."),
            (
                "args",
                by_name(by_name(defined("bounds"))),
                "Limits by tool and argument, which bind its sub-agents too.",
            ),
            ("budget", by_name(defined("limit")), "By meter, what it and its sub-agents may spend together."),
        ],
    )
}

fn limit() -> Value {
    either([number(), object(&["limit"], window())])
}

fn window() -> [Key; 2] {
    [("limit", number(), "The most that may be spent."), ("per", duration(), "The length of a sliding window.")]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{
        arg_spec, bounds, budget, example, load, role, rule, sets, settings, step, target, tool, vouch,
    };

    #[test]
    fn the_schema_has_the_keys_of_the_compiler_and_no_others() {
        let lists = [
            load::POLICY_KEYS,
            settings::INTENT_KEYS,
            settings::SECRETS_KEYS,
            settings::APPROVALS_KEYS,
            settings::LIMITS_KEYS,
            tool::TOOL_KEYS,
            tool::ESTIMATE_KEYS,
            arg_spec::ARG_KEYS,
            bounds::BOUND_KEYS,
            target::TARGET_KEYS,
            vouch::VOUCH_KEYS,
            sets::MATCHER_KEYS,
            role::ROLE_KEYS,
            role::DELEGATES_KEYS,
            budget::LIMIT_KEYS,
            budget::BUDGET_KEYS,
            rule::COMPOSITION_KEYS,
            rule::SEQUENCE_KEYS,
            step::STEP_KEYS,
            example::TEST_KEYS,
            example::CALL_KEYS,
            example::DELEGATE_KEYS,
            example::OPEN_KEYS,
            role::SCOPE_KEYS,
            &["say"],
            &["wait"],
        ];
        let (schema, mut described) = (Policy::schema(), KeyLists::new());
        collect(&schema, &mut described);
        assert_eq!(described, lists.iter().map(|keys| keys.iter().copied().collect()).collect());
    }

    type KeyLists<'a> = std::collections::BTreeSet<std::collections::BTreeSet<&'a str>>;

    fn collect<'a>(schema: &'a Value, lists: &mut KeyLists<'a>) {
        if let Some(keys) = schema["properties"].as_object().filter(|_| schema["type"] == "object") {
            lists.insert(keys.keys().map(String::as_str).collect());
        }
        let members = schema.as_object().into_iter().flat_map(serde_json::Map::values);
        members.chain(schema.as_array().into_iter().flatten()).for_each(|inner| collect(inner, lists));
    }
}
