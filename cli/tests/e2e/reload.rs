//! Policies saved while the daemon runs.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::harness::{Gate, POLICY, brief, refund, run, signal, until};

fn with_ceiling(max: u32) -> String {
    POLICY.replace("max: 100", &format!("max: {max}"))
}

const RULE: &str = "compositions: [{name: large, pattern: [{action: refund, amount: {over: 10}}]}]\n";

fn await_error(gate: &Gate, part: &str) {
    until(|| gate.status()["error"].as_str().filter(|error| error.contains(part)).map(drop));
}

fn half_written(path: &Path, start: &str) -> File {
    let mut file = File::create(path).unwrap();
    file.write_all(start.as_bytes()).unwrap();
    file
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
    fs::remove_file(gate.policy()).unwrap();
    await_error(&gate, "cannot read the policy policy.yaml");
    fs::write(gate.policy(), POLICY.replace("effect: pay", "effect: pey")).unwrap();
    await_error(&gate, "policy.yaml:6:13");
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
    let rule =
        |over: u32| format!("compositions: [{{name: large, pattern: [{{action: refund, amount: {{over: {over}}}}}]}}]");
    assert_eq!(agent.authorize("open_file", json!({"path": pack})), "allow");

    fs::write(gate.policy(), format!("include: packs/team/rules.yaml\n{POLICY}")).unwrap();
    await_error(&gate, "policy.yaml:1:10: cannot read the policy packs/team/rules.yaml");
    assert_eq!(agent.authorize("open_file", json!({"path": pack})), "deny:arguments");
    fs::create_dir_all(pack.parent().unwrap()).unwrap();
    fs::write(&pack, "mode: audit").unwrap();
    await_error(&gate, "packs/team/rules.yaml:1:1");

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

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_its_writer_holds_open_is_not_put_in_force() {
    let mut gate = Gate::stopped(&format!("include: rules.yaml\n{POLICY}"));
    let (rules, staged) = (gate.folder.path().join("rules.yaml"), gate.state().join("staged"));
    fs::write(&rules, RULE).unwrap();
    gate.restart();
    let finish = |mut file: File, name: &str, rest: &str| {
        await_error(&gate, &format!("{name} is still being written"));
        assert_eq!(gate.open().authorize("refund", refund(11)), "deny:composition");
        gate.reload(move || file.write_all(rest.as_bytes()).unwrap());
        assert_eq!(
            (gate.status().get("error"), gate.open().authorize("refund", refund(11))),
            (None, "deny:composition".into())
        );
    };
    finish(half_written(&rules, "version: 1\n"), "rules.yaml", RULE);
    // It was opened and written where no watch saw it.
    let file = half_written(&staged, POLICY);
    fs::rename(staged, gate.policy()).unwrap();
    finish(file, "policy.yaml", RULE);
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_starts_waits_for_the_whole_policy() {
    let mut gate = Gate::stopped("");
    let mut file = half_written(&gate.policy(), POLICY);
    let writer = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        file.write_all(RULE.as_bytes()).unwrap();
    });
    gate.restart();
    assert_eq!(gate.open().authorize("refund", refund(11)), "deny:composition");
    writer.join().unwrap();
}

#[test]
fn a_save_that_then_sets_the_files_time_is_put_in_force() {
    let gate = Gate::start(POLICY);
    gate.reload(|| {
        fs::write(gate.policy(), with_ceiling(1)).unwrap();
        File::open(gate.policy()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    });
    assert_eq!(gate.open().authorize("refund", refund(2)), "deny:ceiling");
}

#[test]
fn an_included_file_is_followed_when_a_folder_far_above_it_is_swapped() {
    let mut gate = Gate::stopped(&format!("include: packs/live/a/b/rules.yaml\n{POLICY}"));
    let packs = gate.folder.path().join("packs");
    for (release, text) in [("live", "version: 1"), ("new", RULE)] {
        fs::create_dir_all(packs.join(release).join("a/b")).unwrap();
        fs::write(packs.join(release).join("a/b/rules.yaml"), text).unwrap();
    }
    gate.restart();
    // Once this is in force, the look that follows a start is over.
    gate.save(&format!("include: packs/live/a/b/rules.yaml\n{}", with_ceiling(99)));
    fs::rename(packs.join("live"), packs.join("old")).unwrap();
    fs::rename(packs.join("new"), packs.join("live")).unwrap();
    until(|| (gate.open().authorize("refund", refund(11)) == "deny:composition").then_some(()));
}

#[test]
fn a_hang_up_tries_a_policy_again_and_does_not_end_the_daemon() {
    let mut gate = Gate::stopped(POLICY);
    let logs = tempfile::NamedTempFile::new().unwrap();
    let mut serve = gate.command(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]);
    gate.launch(serve.stderr(logs.reopen().unwrap()));
    let await_refusals = |count| {
        until(|| {
            (fs::read_to_string(&logs).unwrap().matches("keeping the last good policy").count() == count).then_some(())
        });
    };
    fs::write(gate.policy(), "version: 2").unwrap();
    await_refusals(1);
    signal("HUP", gate.pid());
    await_refusals(2);
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
}

/// As a container has it: the daemon sees the file through a mount, and the editor does not.
#[test]
#[cfg(target_os = "linux")]
fn a_mounted_file_is_followed_and_is_stale_once_it_is_replaced() {
    if run(Command::new("unshare").args(["--map-root-user", "--mount", "true"])).code != 0 {
        return eprintln!("skipped: this system gives no mount namespace");
    }
    let (mut gate, host) = (Gate::stopped(""), tempfile::tempdir().unwrap());
    let source = host.path().join("policy.yaml");
    fs::write(&source, POLICY).unwrap();
    let script =
        r#"mount --bind "$1" policy.yaml && exec "$0" serve --policy policy.yaml --listen 127.0.0.1:0 --state state"#;
    let mut serve = Command::new("unshare");
    serve.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_remit")]).arg(&source);
    gate.launch(serve.current_dir(gate.folder.path()).stderr(Stdio::null()));
    gate.reload(|| fs::write(&source, with_ceiling(50)).unwrap());
    assert_eq!(gate.open().authorize("refund", refund(51)), "deny:ceiling");

    // From a user namespace, `/proc` does not show this writer's files.
    let mut file = half_written(&source, POLICY);
    await_error(&gate, "policy.yaml is still being written");
    assert_eq!(gate.open().authorize("refund", refund(51)), "deny:ceiling");
    gate.reload(move || file.write_all(RULE.as_bytes()).unwrap());
    assert_eq!(gate.open().authorize("refund", refund(51)), "deny:composition");

    fs::write(host.path().join("saved"), POLICY).unwrap();
    fs::rename(host.path().join("saved"), &source).unwrap();
    await_error(&gate, "policy.yaml is a mount of a file that has since been replaced");
}

#[test]
fn a_slip_is_refused_at_a_save_and_when_it_is_published() {
    let gate = Gate::start(POLICY);
    let slip = format!("{POLICY}sets:\n  cards: card_1, card_2\n");
    let (mut operator, meant) = (gate.operator(), "did you mean [card_1, card_2]?");
    let base = operator.ask("policy.read", json!({}))["fingerprint"].clone();
    operator.send(2, "policy.publish", json!({"text": slip, "base": base}));
    assert!(operator.receive()["error"]["message"].as_str().unwrap().ends_with(meant));
    fs::write(gate.policy(), slip).unwrap();
    await_error(&gate, meant);
}
