//! `remit bench` counts what it says, and leaves the books as they were.

use serde_json::json;

use crate::harness::{Gate, POLICY, refund};

const REFUND: [&str; 7] = [
    "bench",
    "refund",
    r#"{"card":"card_1","amount":9,"key":"{n}"}"#,
    "--role",
    "desk,desk",
    "--task",
    "Refund card_1.",
];

#[test]
fn it_measures_the_running_daemon_and_spends_nothing() {
    let policy = POLICY.replace("{eur: 250}", "{eur: 250, calls: 7}");
    let gate = Gate::start(&format!("{policy}budgets: [{{name: all, meter: eur, limit: 100, by: all}}]\n"));
    let runs = gate.json(&[&REFUND[..], &["--calls", "20", "--clients", "1,3"]].concat())["runs"].clone();
    let counts: Vec<_> = runs.as_array().unwrap().iter().map(|run| json!([run["clients"], run["calls"]])).collect();
    assert_eq!(counts, [json!([1, 20]), json!([3, 20])]);
    assert_eq!(gate.json(&["sessions"])["sessions"], json!([]));
    assert_eq!(gate.open().authorize("refund", refund(100)), "allow");
}

#[test]
fn with_a_policy_it_needs_no_daemon() {
    let gate = Gate::stopped(POLICY);
    assert_eq!(gate.run(&REFUND).code, 3);
    let ran = gate.run(&[&REFUND[..], &["--calls", "5", "--policy", "policy.yaml"]].concat());
    assert!(ran.code == 0 && ran.out.starts_with("CLIENTS") && !gate.state().exists(), "{}", ran.err);
}

#[test]
fn a_call_that_is_not_allowed_ends_it_and_leaves_no_question() {
    let gate = Gate::start(POLICY);
    for (tool, args, cause) in [
        ("erase", r#"{"what":"a"}"#, "erase was held by `approval`"),
        ("open_file", "{}", "open_file was denied by `arguments`"),
        ("open_file", "{path: a}", "not JSON"),
    ] {
        let ran = gate.run(&["bench", tool, args, "--role", "desk"]);
        assert!(ran.code == 1 && ran.err.contains(cause), "{}", ran.err);
    }
    assert_eq!(gate.json(&["approvals"])["approvals"], json!([]));
}
