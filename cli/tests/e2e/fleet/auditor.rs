//! Judges a run from what its clients sent and were told. It shares no code with the gate.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

/// A line of the clients' log. They are in the order that they happened.
#[derive(Clone, Debug)]
pub enum Line {
    /// A decision came back.
    Decided { call: String, deed: Deed, verdict: String },
    /// A `failed` report is about to be sent, so its money and key may be free from now on.
    Failing { call: String },
    /// A report was acknowledged.
    Reported { call: String, outcome: String },
    /// The approval is about to be given.
    Approving { what: String },
}

#[derive(Clone, Debug)]
pub enum Deed {
    Pay { amount: u64, key: String },
    Erase { what: String },
}

/// `recording` is what `remit export` writes.
pub fn audit(log: &[Line], limit: u64, recording: &str) -> BTreeSet<String> {
    let mut breaches = BTreeSet::new();
    let (mut spent, mut paid, mut keys) = (0, HashMap::new(), HashSet::new());
    let (mut allowed, mut grants) = (HashSet::new(), HashSet::new());
    let recorded = facts_in(recording);
    for line in log {
        if let Line::Decided { call, verdict: answer, .. } | Line::Reported { call, outcome: answer } = line {
            match recorded.get(&format!("{call} {answer}")) {
                None => _ = breaches.insert(format!("lost: {call} {answer}")),
                Some(2..) if answer == "allow" => _ = breaches.insert(format!("charged twice: {call}")),
                Some(_) => {}
            }
        }
        match line {
            Line::Decided { call, deed, verdict } if verdict == "allow" && allowed.insert(call) => match deed {
                Deed::Pay { amount, key } => {
                    spent += amount;
                    paid.insert(call, (amount, key));
                    breaches.extend((spent > limit).then(|| "overspent".into()));
                    breaches.extend((!keys.insert(key)).then(|| format!("key used twice: {key}")));
                }
                Deed::Erase { what } => breaches.extend((!grants.remove(what)).then(|| format!("no grant: {what}"))),
            },
            Line::Failing { call } => {
                let (amount, key) = paid.remove(call).unwrap();
                spent -= amount;
                keys.remove(key);
            }
            Line::Approving { what } => _ = grants.insert(what),
            _ => {}
        }
    }
    breaches
}

/// How often the record has each call with each verdict or outcome.
fn facts_in(recording: &str) -> HashMap<String, u32> {
    let mut facts = HashMap::new();
    for line in recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        for (kind, answer) in [("decided", "verdict"), ("reported", "outcome")] {
            let event = &line["change"][kind];
            if let Some((call, answer)) = event["call"].as_str().zip(event[answer].as_str()) {
                *facts.entry(format!("{call} {answer}")).or_default() += 1;
            }
        }
    }
    facts
}

#[test]
fn the_auditor_catches_each_breach() {
    let allow = |call: &str, deed| Line::Decided { call: call.into(), deed, verdict: "allow".into() };
    let pay = |call, amount, key: &str| allow(call, Deed::Pay { amount, key: key.into() });
    let erase = |call| allow(call, Deed::Erase { what: "logs".into() });
    let record = ["a", "b", "twice", "twice"]
        .map(|call| format!(r#"{{"change":{{"decided":{{"call":"{call}","verdict":"allow"}}}}}}"#));
    for (log, expected) in [
        (vec![pay("a", 6, "k"), pay("a", 6, "k"), Line::Failing { call: "a".into() }, pay("b", 6, "k")], None),
        (vec![pay("a", 6, "k"), pay("b", 6, "l")], Some("overspent")),
        (vec![pay("a", 1, "k"), pay("b", 1, "k")], Some("key used twice: k")),
        (vec![Line::Approving { what: "logs".into() }, erase("a"), erase("b")], Some("no grant: logs")),
        (vec![pay("c", 1, "k")], Some("lost: c allow")),
        (vec![pay("twice", 1, "k")], Some("charged twice: twice")),
    ] {
        assert_eq!(Vec::from_iter(audit(&log, 10, &record.join("\n"))), Vec::from_iter(expected));
    }
}
