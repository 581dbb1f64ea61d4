//! How findings become a verdict, and who may call at all.

use remit_shared::protocol::{Check, Ending};
use serde_json::json;

use crate::gate::{Gate, assert_rejected};

const PHARMACY: &str = "
tools:
  stock: {effect: read}
  'lab_*': {effect: read, args: {sample: {type: text}}}
  'lab_purge': {effect: delete, approval: always}
  '*_report': {effect: read}
  dispense:
    effect: write
    args: {drug: {type: text, in: [aspirin, insulin]}, doses: {type: integer, min: 1, max: 10}}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [main, trainee]}}
  trainee: {tools: [stock]}
compositions:
  - {name: insulin, pattern: [{action: dispense, drug: [insulin]}], verdict: ask, reason: Insulin needs a pharmacist.}
";

#[test]
fn each_fault_is_named_by_its_check() {
    let gate = Gate::new(PHARMACY);
    let main = gate.main();
    main.call("dispense", json!({"drug": "aspirin", "doses": 10})).is("allow");
    main.call("incinerate", json!({})).is("deny tool");
    main.call("dispense", json!({"drug": "aspirin"})).is("deny arguments");
    main.call("dispense", json!({"drug": "aspirin", "doses": 1, "rush": true})).is("deny arguments");
    main.call("dispense", json!({"drug": "aspirin", "doses": "1"})).is("deny arguments");
    main.call("dispense", json!({"drug": "morphine", "doses": 1})).is("deny arguments");
    main.call("dispense", json!({"drug": "aspirin", "doses": 11})).is("deny ceiling");
    main.call("dispense", json!({"drug": "aspirin", "doses": 0})).is("deny ceiling");
    let trainee = main.delegate(json!({"role": "trainee"}));
    trainee.call("dispense", json!({"drug": "aspirin", "doses": 1})).is("deny role");
}

#[test]
fn the_first_check_with_the_strictest_verdict_is_named_and_every_finding_is_kept() {
    let gate = Gate::new(PHARMACY);
    let main = gate.main();
    let trainee = main.delegate(json!({"role": "trainee"}));
    trainee.call("dispense", json!({"drug": "insulin", "doses": 99})).is("deny role");
    let checks: Vec<Check> = gate.findings().iter().map(|finding| finding.check).collect();
    assert_eq!(checks, [Check::Role, Check::Ceiling, Check::Composition]);
    assert_eq!(main.questions(), 0);

    let held = main.call("dispense", json!({"drug": "insulin", "doses": 1})).is("ask composition");
    assert_eq!(held.decision.reason.as_deref(), Some("Insulin needs a pharmacist."));
    held.refuse();
    main.call("dispense", json!({"drug": "insulin", "doses": 1})).is("deny approval");
}

#[test]
fn no_check_runs_after_one_that_says_it_stops_them() {
    let stopping: Vec<Check> = Check::ALL.iter().copied().filter(|check| check.stops_later_checks()).collect();
    assert_eq!(stopping, [Check::Identity, Check::Tool]);

    let gate = Gate::new(PHARMACY);
    let main = gate.main();
    // The role does not have this tool either.
    main.delegate(json!({"role": "trainee"})).call("incinerate", json!({})).is("deny tool");
    assert_eq!(gate.findings().len(), 1);
}

#[test]
fn the_model_is_not_told_what_would_pass_but_the_operator_is() {
    let gate = Gate::new(PHARMACY);
    let main = gate.main();
    for (drug, doses, secret) in [("morphine", 1, "aspirin"), ("aspirin", 11, "10")] {
        let reason = main.call("dispense", json!({"drug": drug, "doses": doses})).decision.reason.unwrap();
        assert!(!reason.contains(secret), "{reason}");
        assert!(gate.findings()[0].message.contains(secret));
        assert_eq!(gate.findings()[0].line.as_ref().unwrap().line, 10);
    }
}

#[test]
fn an_exact_name_wins_and_then_the_first_glob() {
    let gate = Gate::new(PHARMACY);
    let main = gate.main();
    main.call("lab_purge", json!({})).is("ask approval");
    main.call("lab_report", json!({})).is("deny arguments");
    main.call("sales_report", json!({"anything": 1})).is("allow");
}

#[test]
fn ending_an_agent_ends_those_below_it_and_no_others() {
    for ending in [Ending::Closed, Ending::Revoked] {
        let gate = Gate::new(PHARMACY);
        let main = gate.main();
        let [deputy, sibling] = [(); 2].map(|()| main.delegate(json!({"role": "main"})));
        let trainee = deputy.delegate(json!({"role": "trainee"}));
        deputy.end(ending);
        deputy.call("stock", json!({})).is("deny identity");
        trainee.call("stock", json!({})).is("deny identity");
        assert_eq!(gate.findings()[0].ancestor.as_ref(), Some(&deputy.id));
        assert_rejected(deputy.try_delegate(json!({"role": "trainee"})), "has ended");
        sibling.call("stock", json!({})).is("allow");
        main.call("stock", json!({})).is("allow");
    }
}

#[test]
fn a_child_does_not_outlive_its_parents_ttl() {
    let gate = Gate::new(PHARMACY);
    let main = gate.open(json!({"role": "main", "ttl": "1m"}));
    let trainee = main.delegate(json!({"role": "trainee", "ttl": "1h"}));
    gate.wait("59s");
    trainee.call("stock", json!({})).is("allow");
    gate.wait("1s");
    trainee.call("stock", json!({})).is("deny identity");
}

#[test]
fn a_session_ends_when_it_goes_unused() {
    let gate = Gate::new(PHARMACY);
    let (busy, forgotten) = (gate.main(), gate.main());
    gate.wait("6d");
    busy.call("stock", json!({})).is("allow");
    gate.wait("1d");
    busy.call("stock", json!({})).is("allow");
    forgotten.call("stock", json!({})).is("deny identity");
}

#[test]
fn a_call_that_met_a_pause_may_be_sent_again_after_it() {
    let gate = Gate::new(PHARMACY);
    let main = gate.main();
    let held = main.call("lab_purge", json!({}));
    main.pause(true);
    let paused = main.call("stock", json!({})).is("deny identity");
    assert_rejected(main.try_delegate(json!({"role": "trainee"})), "paused");
    held.approve().collect().is("deny identity");
    main.pause(false);
    paused.again().is("allow");
    held.collect().is("allow");
}

const SHELLS: &str = "
tools:
  asking: {effect: read, args: {line: {type: command, unreadable: ask, not_in: [git push]}}}
  matching: {effect: read, args: {line: {type: command, not_in: [git push]}}}
roles:
  main: {root: true, tools: ['*']}
";

#[test]
fn a_person_answers_each_time_for_what_cannot_be_read_and_for_no_more() {
    let gate = Gate::new(SHELLS);
    let main = gate.main();
    let call = |tool, line| main.call(tool, json!({"line": line}));
    call("matching", "$TOOL a").is("deny arguments");
    call("asking", "git status").is("allow");
    call("asking", "$TOOL a; git push").is("deny arguments");
    call("asking", "git push; ((i++))").is("deny arguments");
    let held = call("asking", "$TOOL a").is("ask arguments");
    assert!(gate.findings().iter().all(|finding| finding.lift.is_none()));
    held.approve().collect().is("allow");
    call("asking", "$TOOL a").is("ask arguments");
}
