//! Policies saved while the daemon runs.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::harness::{Gate, POLICY, brief, refund, until};

fn with_ceiling(max: u32) -> String {
    POLICY.replace("max: 100", &format!("max: {max}"))
}

#[test]
fn a_policy_is_followed_however_it_is_saved() {
    let gate = Gate::start(POLICY);
    let (mut agent, at) = (gate.open(), |name: &str| gate.folder.path().join(name));
    let relink = |target: &str, name: &str| {
        symlink(target, at("new-link")).unwrap();
        fs::rename(at("new-link"), at(name)).unwrap();
    };
    let release = |folder: &str, text: &str| {
        fs::create_dir(at(folder)).unwrap();
        fs::write(at(folder).join("policy.yaml"), text).unwrap();
        relink(folder, "current");
    };
    let ways: [&dyn Fn(&str); 5] = [
        &|text| fs::write(gate.policy(), text).unwrap(),
        &|text| fs::write(at("draft"), text).and_then(|()| fs::rename(at("draft"), gate.policy())).unwrap(),
        &|text| {
            release("v1", text);
            relink("current/policy.yaml", "policy.yaml");
        },
        &|text| release("v2", text),
        &|text| fs::write(at("v2/policy.yaml"), text).unwrap(),
    ];
    for (max, save) in (1..).zip(ways) {
        gate.reload(|| save(&with_ceiling(max)));
        assert_eq!([max, max + 1].map(|amount| agent.authorize("refund", refund(amount))), ["allow", "deny:ceiling"]);
    }
    assert_eq!(agent.authorize("open_file", json!({"path": at("v2/policy.yaml")})), "deny:arguments");
}

#[test]
fn a_missing_or_bad_file_is_reported_and_the_last_good_policy_stays() {
    let gate = Gate::start(POLICY);
    let error_with =
        |part: &str| until(|| gate.status()["error"].as_str().filter(|error| error.contains(part)).map(drop));
    fs::remove_file(gate.policy()).unwrap();
    error_with("cannot read the policy policy.yaml");
    fs::write(gate.policy(), POLICY.replace("effect: pay", "effect: pey")).unwrap();
    error_with("policy.yaml:6:13");
    assert_eq!(gate.open().authorize("refund", refund(100)), "allow");

    fs::write(gate.policy(), POLICY).unwrap();
    until(|| gate.status().get("error").is_none().then_some(()));
}

#[test]
fn a_new_lasting_budget_counts_what_was_spent_before_it() {
    let mut gate = Gate::start(POLICY);
    let budget = format!("{POLICY}budgets: [{{name: weekly, meter: eur, limit: 150, per: 7d, by: all}}]\n");
    let mut earlier = gate.open();
    earlier.authorize("refund", refund(100));
    earlier.link.ask("agent.close", json!({"token": earlier.token}));
    gate.save(&budget);
    assert_eq!([51, 20].map(|amount| gate.open().authorize("refund", refund(amount))), ["deny:budget", "allow"]);

    // What is spent while the budget is gone counts when it comes back, with the daemon stopped this time.
    gate.save(POLICY);
    gate.open().authorize("refund", refund(20));
    gate.kill();
    fs::write(gate.policy(), budget).unwrap();
    gate.restart();
    assert_eq!([11, 10].map(|amount| gate.open().authorize("refund", refund(amount))), ["deny:budget", "allow"]);
    let report = gate.json(&["replay"]);
    assert_eq!((&report["calls"], &report["changed"]), (&json!(6), &json!([])));
}

#[test]
fn a_waiting_call_outlasts_a_reload() {
    let gate = Gate::start(POLICY);
    let mut agent = gate.open();
    let approval = agent.hold("logs");
    agent.link.send(2, "call.await", agent.last_call());
    gate.save(&with_ceiling(1));
    gate.json(&["approve", &approval]);
    assert_eq!(brief(&agent.link.receive()["result"]), "allow");
}

#[test]
fn an_included_file_is_watched_and_protected_even_while_it_is_missing_or_bad() {
    let gate = Gate::start(POLICY);
    let (mut agent, pack) = (gate.open(), gate.folder.path().join("packs/team/rules.yaml"));
    let error_with =
        |part: &str| until(|| gate.status()["error"].as_str().filter(|error| error.contains(part)).map(drop));
    let rule =
        |over: u32| format!("compositions: [{{name: large, pattern: [{{action: refund, amount: {{over: {over}}}}}]}}]");
    assert_eq!(agent.authorize("open_file", json!({"path": pack})), "allow");

    fs::write(gate.policy(), format!("include: packs/team/rules.yaml\n{POLICY}")).unwrap();
    error_with("policy.yaml:1:10: cannot read the policy packs/team/rules.yaml");
    assert_eq!(agent.authorize("open_file", json!({"path": pack})), "deny:arguments");
    fs::create_dir_all(pack.parent().unwrap()).unwrap();
    fs::write(&pack, "mode: audit").unwrap();
    error_with("packs/team/rules.yaml:1:1");

    for over in [20, 10] {
        gate.reload(|| fs::write(&pack, rule(over)).unwrap());
        let verdicts = [over, over + 1].map(|amount| agent.authorize("refund", refund(amount)));
        assert_eq!(verdicts, ["allow", "deny:composition"]);
    }
    assert_eq!(agent.authorize("open_file", json!({"path": pack})), "deny:arguments");

    let draft =
        remit_daemon::read_draft(&pack.with_file_name("unsaved.yaml"), &format!("include: rules.yaml\n{POLICY}"));
    assert_eq!(draft.unwrap().compositions[0].rule.name, "large");
    fs::remove_file(&pack).unwrap();
    let report = gate.json(&["replay"]);
    assert_eq!((&report["calls"], &report["changed"]), (&json!(7), &json!([])));
}
