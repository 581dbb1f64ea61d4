//! Yeses that reach different daemons at once, while daemons are killed and the policy is edited.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Fleet, through};
use crate::harness::{brief, until};
use crate::quorums::{POLICY, add_approver, held, yes};

const ROUNDS: u32 = 40;

/// Each round sends a few yeses, some of them twice, and then counts the different keys behind them itself.
#[test]
#[ignore = "needs PostgreSQL"]
fn a_call_is_granted_exactly_when_enough_different_keys_have_said_yes() {
    let (mut fleet, mut rng) = (Fleet::<3>::start(POLICY), fastrand::Rng::with_seed(1));
    let mut keys: Vec<String> = (0..4).map(|number| add_approver(&fleet.gates[0], &format!("key-{number}"))).collect();
    let (mut count, mut granted) = (2, 0);
    for round in 0..ROUNDS {
        let (agent, approval) = held(&fleet.gates[rng.usize(..3)], 200 + round);
        let first = rng.usize(..keys.len());
        let connect = |fleet: &Fleet<3>, gate: usize, key: &str| until(|| fleet.gates[gate].connect(key).ok());
        connect(&fleet, rng.usize(..3), &keys[first]).ask("approval.resolve", yes(&approval));
        let mut said = BTreeSet::from([first]);
        match rng.u8(..6) {
            0 => fleet.restart(rng.usize(..3)),
            1 => {
                count = 5 - count;
                fleet.gates[0].save(&POLICY.replace("count: 2", &format!("count: {count}")));
            }
            2 => {
                let (gate, name) = (&fleet.gates[rng.usize(..3)], format!("key-{first}"));
                gate.json(&["keys", "revoke", &name]);
                keys[first] = add_approver(gate, &name);
                said.clear();
            }
            _ => {}
        }
        let later: Vec<usize> = (0..rng.usize(..5)).map(|_| rng.usize(..keys.len())).collect();
        let mut links: Vec<_> = later.iter().map(|key| connect(&fleet, rng.usize(..3), &keys[*key])).collect();
        links.iter_mut().for_each(|link| link.send(1, "approval.resolve", yes(&approval)));
        links.iter_mut().for_each(|link| _ = link.receive());
        said.extend(later);

        let mut agent = through(&fleet.gates[rng.usize(..3)], &agent);
        let call = json!({"token": agent.token, "call": agent.call, "tool": "pay", "args": {"sum": 200 + round}});
        let expected = if said.len() >= count { "allow" } else { "ask:composition" };
        assert_eq!(brief(&agent.link.ask("call.authorize", call)), expected, "round {round}: {said:?} of {count}");
        granted += u32::from(expected == "allow");
    }
    assert!((5..ROUNDS - 5).contains(&granted), "{granted}");

    // Every daemon decides the rest again, and between them they end each wait once.
    fleet.gates[0].save(&POLICY.replace("over: 100", "over: 5000"));
    let gate = &fleet.gates[2];
    until(|| (gate.json(&["approvals"])["approvals"] == json!([])).then_some(()));
    let twice = r#"SELECT session FROM events WHERE body LIKE '{"settled"%' GROUP BY session HAVING count(*) > 1"#;
    assert_eq!(gate.select(twice), [""; 0]);
    assert_eq!((&gate.json(&["verify"])["ok"], &gate.json(&["replay"])["changed"]), (&json!(true), &json!([])));
}
