//! An operator's pause, log and statistics reach across daemons.

use serde_json::json;

use super::Fleet;
use crate::harness::POLICY;
use crate::monitoring::get;
use crate::operating::{log, look, open};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_subject_that_one_daemon_paused_is_stopped_on_every_other() {
    let mut fleet = Fleet::<2>::start(POLICY);
    let mut live = open(&fleet.gates[1], "ann");
    fleet.gates[0].json(&["pause", "--subject", "ann"]);
    assert_eq!(look(&mut live), "deny:identity");
    assert_eq!(fleet.gates[1].json(&["paused"]), fleet.gates[0].json(&["paused"]));
    fleet.restart(1);
    let [east, west] = &fleet.gates;
    assert_eq!([look(&mut open(west, "ann")), look(&mut open(west, "bo"))], ["deny:identity", "allow"]);
    west.json(&["resume", "--subject", "ann"]);
    assert_eq!(look(&mut open(east, "ann")), "allow");
    assert_eq!(east.json(&["replay"])["changed"], json!([]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_call_that_one_daemon_held_and_another_answered_counts_once() {
    let Fleet { gates: [east, west], cluster: _cluster, .. } = Fleet::start(POLICY);
    west.json(&["deny", &open(&east, "ann").hold("logs")]);
    let timed = r#"remit_answer_seconds_count{rule="approval"} 1"#;
    assert_eq!([&east, &west].map(|gate| get(gate, "/metrics").1.contains(timed)), [false, true]);
    assert_eq!(east.json(&["stats"])["refused"], 1);
    assert_eq!(log(&east, &["--type", "answer", "--since", "1h"])[0]["tool"], "erase");
    let head = west.json(&["verify"])["head"].as_str().unwrap().to_owned();
    assert_eq!(east.run(&["export", "--output", "all.jsonl"]).code, 0);
    assert_eq!(east.json(&["verify", "all.jsonl", "--head", &head])["ok"], true);
}
