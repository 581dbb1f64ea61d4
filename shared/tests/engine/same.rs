//! When two calls agree on a rule's `same` arguments.

use remit_shared::policy::Policy;
use serde_json::{Value, json};

use crate::gate::Gate;

fn tools(kind: &str) -> String {
    let tool = format!("{{effect: write, args: {{it: {{type: {kind}, optional: true}}}}}}");
    format!("tools: {{first: {tool}, second: {tool}}}")
}

/// Whether a composition, and then a sequence, takes the two for the same. Only `link` and `*.sh` are resolved.
fn agree(kind: &str, cwd: Option<&str>, first: Value, second: Value) -> [bool; 2] {
    let rules = [
        ("compositions: [{name: r, pattern: [{action: first}, {action: second}], same: [it]}]", "deny"),
        ("sequences: [{name: r, call: {action: second}, needs: {action: first}, same: [it]}]", "allow"),
    ];
    rules.map(|(rule, if_agreed)| {
        let gate = Gate::new(&format!("{}\n{rule}", tools(kind)));
        let main = gate.open(json!({"role": "main", "cwd": cwd}));
        let links = json!({"links": {"link": "run.sh", "*.sh": ["run.sh", "stop.sh"]}});
        main.call_with("first", json!({"it": first}), links.clone()).ok();
        main.call_with("second", json!({"it": second}), links).decision.verdict.word() == if_agreed
    })
}

const YES: [bool; 2] = [true, true];
const NO: [bool; 2] = [false, false];
/// It meets the prohibition, and fails the permission.
const DOUBT: [bool; 2] = [true, false];

#[test]
fn values_agree_by_type_and_doubt_counts_against_the_caller() {
    let many: Vec<u32> = (0..257).collect();
    for (kind, first, second, expected) in [
        ("text", json!("a"), json!("a"), YES),
        ("text", json!("a"), json!("A"), NO),
        ("text", json!(null), json!("a"), DOUBT),
        ("text", json!("a"), json!(null), DOUBT),
        ("money, max: 9", json!("5.00"), json!(5), YES),
        ("email", json!("Ann@Mail.example"), json!("ann@mail.example"), YES),
        ("url", json!("Wiki.example/a"), json!("https://wiki.example:443/a"), YES),
        ("url", json!("wiki.example/a"), json!("http://wiki.example./a#top"), DOUBT),
        ("url", json!("wiki.example/a?page=1"), json!("wiki.example/a?page=2"), NO),
        ("url", json!("wiki.example/a"), json!("wiki.example/%61?"), DOUBT),
        ("url", json!("wiki.example/a%2fb"), json!("wiki.example/a%2Fb"), DOUBT),
        ("url", json!("wiki.example/a%2Fb"), json!("wiki.example/a/b"), NO),
        ("table", json!("orders"), json!("orders"), YES),
        ("table", json!("orders"), json!("public.ORDERS"), DOUBT),
        ("table", json!("a".repeat(63)), json!("a".repeat(64)), DOUBT),
        ("table", json!("orders"), json!("orders.lines"), NO),
        ("integer, list: true", json!([1, 2]), json!([2]), YES),
        ("integer, list: true", json!([2]), json!([1, 2]), DOUBT),
        ("integer, list: true", json!([1]), json!(many[2..]), NO),
        ("integer, list: true", json!([999]), json!(many), DOUBT),
    ] {
        assert_eq!(agree(kind, None, first.clone(), second.clone()), expected, "{first} and {second}");
    }
}

#[test]
fn another_spelling_of_a_table_brings_no_fresh_pool_or_key() {
    for (key, rest, verdict) in [
        ("", "budgets: [{name: each, meter: calls, limit: 1, by: args.it}]", "deny budget"),
        ("idempotency_key: it, ", "", "deny idempotency"),
        ("idempotency_key: it, idempotency_by: all, ", "", "deny idempotency"),
    ] {
        let gate =
            Gate::new(&format!("tools: {{purge: {{effect: write, {key}args: {{it: {{type: table}}}}}}}}\n{rest}"));
        let main = gate.main();
        for (table, verdict) in
            [("orders", "allow"), ("ORDERS", verdict), ("public.orders", verdict), ("lines", "allow")]
        {
            main.call("purge", json!({"it": table})).is(verdict);
        }
    }
}

#[test]
fn paths_agree_by_the_files_that_they_name() {
    for (cwd, first, second, expected) in [
        (Some("/app"), "./bin/../run.sh", "/app/run.sh", YES),
        (Some("/app"), "run.sh", "stop.sh", NO),
        (Some("/app"), "run.sh", "RUN.ſH", DOUBT),
        (Some("/app"), "link", "run.sh", YES),
        (Some("/app"), "run.sh", "link", DOUBT),
        (Some("/app"), "*.sh", "stop.sh", YES),
        (Some("/app"), "*.sh", "notes.txt", NO),
        (Some("/app"), "run.sh", "r?n.sh", DOUBT),
        (Some("/app"), "/home/me/run.sh", "~/run.sh", DOUBT),
        (None, "run.sh", "./run.sh", YES),
        (None, "a/run.sh", "b/run.sh", NO),
        (None, "/a/run.sh", "/b/run.sh", NO),
        (None, "run.sh", "/app/run.sh", DOUBT),
        (None, "/app/run.sh", "run.sh", DOUBT),
        (None, "run.sh", "../app/run.sh", DOUBT),
    ] {
        assert_eq!(agree("path", cwd, json!(first), json!(second)), expected, "{first} and {second} in {cwd:?}");
    }
}

#[test]
fn an_argument_with_two_types_fails_the_load() {
    let tools = "tools: {a: {effect: read, args: {it: {type: text}}}, b: {effect: read, args: {it: {type: path}}}}";
    for steps in ["needs: {action: b}", "needs: {action: a}, until: {action: b}"] {
        let rule = format!("sequences: [{{name: r, call: {{action: a}}, {steps}, same: [it]}}]");
        let error = Policy::parse("p.yaml", &format!("version: 1\nroles: {{}}\n{tools}\n{rule}")).unwrap_err();
        assert!(error.to_string().contains("text in one tool and path in another"), "{error}");
    }
}
