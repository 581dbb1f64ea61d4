//! `remit policy suggest`, and the method that the console learns by.

use serde_json::json;

use crate::harness::Gate;

const POLICY: &str = "\
version: 1
tools:
  erase: {effect: delete, asked_by: any, args: {name: {type: text}}}  # Ours.
roles: {desk: {root: true, tools: [erase]}}
compositions: [{name: erasing, verdict: ask, pattern: [{action: erase}]}]
";
const EXCEPTION: &str = "  - {lifts: erasing, call: {action: erase}, exactly: {name: draft}}";

fn hold(gate: &Gate, name: &str) -> String {
    let decision = gate.admit("session.open", json!({"role": "desk"})).decide("erase", json!({"name": name}));
    decision["approval"].as_str().unwrap().into()
}

#[test]
fn approved_calls_become_an_edit_from_the_record_or_a_recording() {
    let gate = Gate::start(POLICY);
    assert!(gate.run(&["policy", "suggest", "policy.yaml"]).out.starts_with("Nothing to suggest"));
    (0..2).for_each(|_| _ = gate.run(&["approve", &hold(&gate, "draft")]));
    hold(&gate, "draft");
    let shown = gate.run(&["policy", "suggest", "policy.yaml"]).out;
    for wanted in [EXCEPTION, "would have saved 2 prompts", "would also have allowed 1 call"] {
        assert!(shown.contains(wanted), "{shown}");
    }
    std::fs::write(gate.folder.path().join("calls.jsonl"), gate.run(&["export"]).out).unwrap();
    let all = gate.run(&["policy", "suggest", "policy.yaml", "calls.jsonl", "--all"]).out;
    assert_eq!(
        (all, std::fs::read_to_string(gate.policy()).unwrap()),
        (format!("{POLICY}exceptions:\n{EXCEPTION}\n"), POLICY.into())
    );
}

#[test]
fn a_refusal_counts_in_a_session_that_was_not_chosen() {
    let gate = Gate::start(POLICY);
    gate.run(&["deny", &hold(&gate, "draft")]);
    let approvals = [(); 2].map(|()| hold(&gate, "draft"));
    approvals.iter().for_each(|approval| _ = gate.run(&["approve", approval]));
    let sessions = approvals.iter().flat_map(|approval| ["--session", approval.split('-').next().unwrap()]);
    let learned = gate.json(&["policy", "suggest", "policy.yaml"].into_iter().chain(sessions).collect::<Vec<_>>());
    assert_eq!(learned["suggestions"], json!([]));
    assert!(learned["notes"][0].as_str().unwrap().contains("refused"));
}

#[test]
fn a_held_call_s_lasting_answer_is_for_operators_only() {
    let gate = Gate::start(POLICY);
    let params = json!({"approval": hold(&gate, "draft")});
    let offered = gate.operator().ask("policy.suggest", params.clone());
    assert!(offered["suggestions"][0]["splice"]["text"].as_str().unwrap().contains(EXCEPTION), "{offered}");
    assert_eq!(gate.agents().error("policy.suggest", params), gate.agents().error("approval.list", json!({})));
}

#[test]
fn a_call_that_a_host_asked_about_counts_as_refused_until_it_is_reported() {
    let gate = Gate::start(&format!("{POLICY}approvals: {{approvers: {{groups: [user, operators]}}}}\n"));
    let mut asked = gate.admit("session.open", json!({"role": "desk"}));
    asked.decide("erase", json!({"name": "draft"}));
    let mut answer = asked.last_call();
    answer["verdict"] = json!("host");
    gate.agents().ask("call.answer", answer);
    let params = json!({"approval": hold(&gate, "draft")});
    let offered = || gate.operator().ask("policy.suggest", params.clone())["suggestions"].as_array().unwrap().len();
    assert_eq!(offered(), 0);
    asked.report("ok", json!("done"));
    assert_eq!(offered(), 1);
}
