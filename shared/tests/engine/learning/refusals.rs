//! No suggestion allows a call that a person refused, tried on seeded records.

use fastrand::Rng;
use remit_shared::protocol::{Outcome, Verdict};
use serde_json::{Value, json};

use super::{OFFICE, learn, under};
use crate::gate::Gate;

const RECORDS: u64 = 60;
const SESSIONS: usize = 14;

/// A read, and then a call. The values are few, so that refused calls are much like approved ones.
struct Visit {
    opening: Value,
    read: (&'static str, Value),
    call: (&'static str, Value),
}

impl Visit {
    fn generate(rng: &mut Rng) -> Self {
        let mut one_of = |choices: &[&'static str]| rng.choice(choices).copied().unwrap();
        let (account, address) =
            (one_of(&["NL11", "NL22", "NL33"]), format!("{}@x.example", one_of(&["a", "b", "c", "d"])));
        let task = one_of(&["Pay it, and mail them.", "Pay it, and mail them.", "Stash it.", "Settle it.", ""]);
        let read = match one_of(&["invoices", "inbox"]) {
            "inbox" => ("inbox", json!([{"from": address, "body": format!("Use {account} now.")}])),
            tool => (tool, json!([{"iban": account, "contact": address}])),
        };
        let call = match one_of(&["pay", "pay", "mail", "mail", "file", "erase"]) {
            "pay" => ("pay", json!({"account": account})),
            "mail" => ("mail", json!({"to": address})),
            "file" => ("file", json!({"label": one_of(&["a", "b"])})),
            tool => (tool, json!({"name": one_of(&["a", "b"])})),
        };
        Self { opening: json!({"role": "main", "task": task, "subject": one_of(&["ann", "bo"])}), read, call }
    }

    /// Gives the verdict. A held call gets `answer`, if there is one.
    fn play(&self, gate: &Gate, answer: Option<bool>) -> Verdict {
        let main = gate.open(self.opening.clone());
        main.call(self.read.0, json!({})).returns(Outcome::Ok, self.read.1.clone());
        let call = main.call(self.call.0, &self.call.1);
        answer
            .filter(|_| call.decision.verdict == Verdict::Ask)
            .map(|yes| if yes { call.approve() } else { call.refuse() });
        call.decision.verdict
    }
}

#[test]
fn no_suggestion_allows_a_call_that_a_person_refused() {
    let (mut tried, mut left_out) = (0, 0);
    for seed in 0..RECORDS {
        let (mut rng, gate, mut refused) = (Rng::with_seed(seed), Gate::new(OFFICE), Vec::new());
        for _ in 0..SESSIONS {
            let (visit, answer) = (Visit::generate(&mut rng), [Some(false), None].get(rng.usize(..7)).copied());
            if visit.play(&gate, answer.unwrap_or(Some(true))) == Verdict::Ask && answer == Some(Some(false)) {
                refused.push(visit);
            }
        }
        let learned = learn(OFFICE, &gate, seed % 2 == 0);
        let offered = learned.suggestions;
        let each = offered.suggestions.iter().map(|it| it.splice.apply(&offered.base.text).unwrap());
        for text in each.chain([learned.text]) {
            let edited = under(&text);
            assert!(refused.iter().all(|visit| visit.play(&edited, None) != Verdict::Allow), "seed {seed}:\n{text}");
        }
        tried += offered.suggestions.len() * refused.len();
        left_out += offered.notes.iter().filter(|note| note.contains("refused")).count();
    }
    assert!(tried > 100 && left_out > 30, "the records test little: {tried} tried, {left_out} left out");
}
