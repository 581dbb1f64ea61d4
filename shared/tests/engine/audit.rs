//! `mode: audit` records findings without acting on them.

use remit_shared::protocol::{Check, Ending};
use serde_json::json;

use crate::gate::{Gate, POLICY_FILE, STATE};

const WORKSHOP: &str = "
tools:
  view: {effect: read, args: {files: {type: path, list: true}}}
  shell: {effect: write, asked_by: any, args: {line: {type: command}}}
  order: {effect: pay, args: {sum: {type: money, max: 50}}, cost: {sek: sum}}
";

fn audited(gate: &Gate) -> Vec<Check> {
    gate.findings().iter().filter(|finding| finding.audit).map(|finding| finding.check).collect()
}

#[test]
fn a_policy_in_audit_mode_records_what_it_would_have_done() {
    let gate = Gate::new(&format!("{WORKSHOP}mode: audit\nintent: {{mode: enforce}}"));
    let main = gate.open(json!({"role": "main", "budget": {"sek": 10}}));
    main.call("weld", json!({})).is("allow").ok();
    assert_eq!(audited(&gate), [Check::Tool]);
    main.call("order", json!({"sum": 60})).is("allow");
    assert_eq!(audited(&gate), [Check::Ceiling, Check::Budget, Check::Intent]);
    main.end(Ending::Revoked);
    main.call("order", json!({"sum": 1})).is("deny identity");
}

#[test]
fn the_gates_own_files_stay_protected_even_in_a_malformed_argument() {
    let gate = Gate::new(&format!("{WORKSHOP}mode: audit"));
    let main = gate.main();
    let key = format!("{STATE}/operator.key");
    for files in [json!([key]), json!([POLICY_FILE]), json!(key), json!([key, 7]), json!([format!("{key}\0")])] {
        main.call("view", json!({"files": files})).is("deny arguments");
    }
    main.call("shell", json!({"line": ["cat", key]})).is("deny arguments");
    main.call("view", json!({"files": ["/etc/hosts", 7, ""]})).is("allow");
}

#[test]
fn a_path_that_the_adapter_could_not_resolve_may_be_the_gates_own() {
    for mode in ["enforce", "audit"] {
        let gate = Gate::new(&format!("{WORKSHOP}mode: {mode}"));
        let main = gate.main();
        let links = json!({"links": {"maze": ["~unresolved"], "*/*": ["a/b", "~unresolved"]}});
        for files in [json!(["a", "maze"]), json!(["*/*"]), json!("maze")] {
            main.call_with("view", json!({"files": files}), links.clone()).is("deny arguments");
        }
        main.call_with("shell", json!({"line": "cat */*"}), links.clone()).is("deny arguments");
        main.call_with("shell", json!({"line": "cat a"}), links).is("allow");
    }
}

#[test]
fn one_rule_or_intent_in_audit_mode_leaves_the_rest_in_force() {
    let gate = Gate::new(&format!(
        "{WORKSHOP}
intent: {{mode: audit}}
budgets: [{{name: b, meter: sek, limit: 1, mode: audit}}]
compositions: [{{name: c, pattern: [{{action: order}}], mode: audit}}]
sequences: [{{name: s, call: {{action: order}}, needs: {{action: view}}, mode: audit}}]"
    ));
    let main = gate.main();
    main.call("order", json!({"sum": 50})).is("allow");
    assert_eq!(audited(&gate), [Check::Budget, Check::Sequence, Check::Composition, Check::Intent]);
    main.call("order", json!({"sum": 51})).is("deny ceiling");
}

#[test]
fn what_was_spent_in_audit_mode_counts_once_it_is_enforced() {
    let gate = Gate::new(&format!("{WORKSHOP}mode: audit"));
    let main = gate.open(json!({"role": "main", "budget": {"sek": 10}}));
    main.call("order", json!({"sum": 11})).ok();
    gate.reload(WORKSHOP);
    main.call("order", json!({"sum": 1})).is("deny budget");
}

#[test]
fn an_id_that_is_used_again_leaves_no_question_behind() {
    let gate = Gate::new(&format!("{WORKSHOP}compositions: [{{name: c, pattern: [{{action: order}}], verdict: ask}}]"));
    let main = gate.main();
    main.call_with("order", json!({"sum": 1}), json!({"call": "x"})).is("ask composition");
    gate.reload(&format!("{WORKSHOP}mode: audit"));
    main.call_with("order", json!({"sum": 2}), json!({"call": "x"})).is("allow");
    assert_eq!(main.questions(), 0);
}
