//! A session that went idle comes back with its history, through restarts, reloads, replay and retention.

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, POLICY, refund, until};

fn open(gate: &Gate, more: Value) -> Agent {
    let mut request = json!({"role": "desk", "task": "Refund card_1."});
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    gate.admit("session.open", request)
}

fn spend(agent: &mut Agent, amount: u32) -> String {
    let verdict = agent.authorize("refund", refund(amount));
    if verdict == "allow" {
        agent.report("ok", json!("done"));
    }
    verdict
}

fn leave(agent: &mut Agent) {
    agent.link.ask("agent.close", json!({"token": agent.token, "idle": true}));
}

fn live(gate: &Gate) -> usize {
    gate.json(&["sessions"])["sessions"].as_array().map_or(0, Vec::len)
}

#[test]
fn a_join_name_reopens_the_session_that_went_idle() {
    let mut gate = Gate::start(POLICY);
    let mut first = open(&gate, json!({"join": "chat"}));
    assert_eq!([spend(&mut first, 100), spend(&mut first, 100)], ["allow", "allow"]);
    gate.save(&format!("{POLICY}limits: {{idle: 1ms}}\n"));
    until(|| (live(&gate) == 0).then_some(()));
    assert_eq!(spend(&mut first, 1), "deny:identity");
    gate.save(POLICY);
    gate.restart();

    let mut second = open(&gate, json!({"join": "chat"}));
    assert_eq!(second.session(), first.session());
    assert_eq!([spend(&mut second, 51), spend(&mut second, 50)], ["deny:budget", "allow"]);
    gate.restart();
    assert_eq!(live(&gate), 1);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}

#[test]
fn replay_and_a_new_lasting_budget_count_what_follows_a_reopening() {
    let gate = Gate::start(POLICY);
    let mut agent = open(&gate, json!({"reopen": true}));
    for _ in 0..2 {
        assert_eq!(spend(&mut agent, 40), "allow");
        leave(&mut agent);
        assert_eq!(live(&gate), 0);
    }
    let limited = |limit| format!("{POLICY}budgets: [{{name: ever, meter: eur, limit: {limit}}}]\n");
    std::fs::write(gate.folder.path().join("draft.yaml"), limited(79)).unwrap();
    assert_eq!(gate.run(&["export", "--output", "all.jsonl"]).code, 0);
    for source in [&[][..], &["all.jsonl"]] {
        let report = gate.json(&[&["replay", "--policy", "draft.yaml"], source].concat());
        assert_eq!((&report["calls"], &report["changed"][0]["call"]), (&json!(2), &json!(agent.call)));
    }

    gate.save(&limited(100));
    let mut other = gate.open();
    assert_eq!([spend(&mut other, 21), spend(&mut other, 20)], ["deny:budget", "allow"]);
}

#[test]
fn a_viewer_is_told_of_a_reopening() {
    let gate = Gate::start(POLICY);
    let mut agent = open(&gate, json!({"reopen": true}));
    leave(&mut agent);
    let cursor = gate.operator().ask("watch", json!({}))["cursor"].clone();
    assert_eq!(spend(&mut agent, 1), "allow");
    let news = gate.operator().ask("watch", json!({"cursor": cursor}));
    let update = &news["updates"][0];
    assert_eq!([&update["type"], &update["was"]["agents"][0]["agent"]], ["reopened", &agent.id]);
}

#[test]
fn retention_spares_a_session_that_was_reopened_and_an_erased_one_starts_afresh() {
    let mut gate = Gate::start(POLICY);
    let [mut back, mut gone] = ["back", "gone"].map(|join| open(&gate, json!({"join": join, "reopen": true})));
    for agent in [&mut back, &mut gone] {
        leave(agent);
    }
    assert_eq!(spend(&mut back, 100), "allow");
    gate.flags = vec!["--erase-after", "1ms"];
    gate.restart();
    until(|| (gate.select("SELECT id FROM sessions WHERE erased = 1") == [gone.session()]).then_some(()));
    assert_eq!(open(&gate, json!({"join": "back"})).session(), back.session());
    assert_ne!(open(&gate, json!({"join": "gone"})).session(), gone.session());
    assert_eq!(gate.run(&["verify"]).code, 0);
}

#[test]
fn a_conversation_that_goes_on_after_a_revocation_keeps_its_history_and_none_of_its_tokens() {
    let mut gate = Gate::start(POLICY);
    let chat = json!({"join": "chat", "reopen": true});
    let mut first = open(&gate, chat.clone());
    let mut helper = gate.admit("agent.delegate", json!({"token": first.token, "role": "desk"}));
    assert_eq!([spend(&mut first, 100), spend(&mut helper, 100)], ["allow", "allow"]);
    gate.json(&["revoke", &first.id]);
    assert_eq!(spend(&mut first, 1), "deny:identity");

    let mut second = open(&gate, chat);
    for _ in 0..2 {
        assert_eq!([spend(&mut first, 1), spend(&mut helper, 1)], ["deny:identity", "deny:identity"]);
        assert_eq!([spend(&mut second, 51), spend(&mut second, 1)], ["deny:budget", "allow"]);
        gate.restart();
        [&mut first, &mut helper, &mut second].into_iter().for_each(|agent| agent.link = gate.agents());
    }
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));
}
