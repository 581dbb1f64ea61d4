//! Calls that need several people, and a console with an approver's key.

use super::Console;
use super::story::{self, drop_table, first_for, payout_for_two};
use crate::messages::Event;

#[test]
fn a_quorum_shows_who_has_answered_and_who_may() {
    let mut console = Console::new();
    console.resize((100, 40)).hear(vec![], Some(vec![payout_for_two(&["fin-a"]), drop_table()])).press("3");
    console.shows("✓1/2").shows("1 of 2 from finance · said yes: fin-a · may answer: fin-b, fin-c");
    console.shows("I rang them.").press("a✔").shows("This key may not approve this").sent_nothing();
    assert_eq!(console.press("d✔").actions.len(), 1);
}

#[test]
fn an_approver_begins_at_its_own_calls_and_may_only_answer_those() {
    let mut console = Console::showing(first_for("fin-b", vec![drop_table(), payout_for_two(&["fin-a"])]), None);
    console.shows("fin-b (finance)").shows("1 of 2 calls").shows("may answer: you, fin-c").lacks("drop_table");
    console.press("⎋").shows("May lead call drop_table?").lacks("approve").lacks("deny ").press("a✔d✔");
    console.press("1j").lacks("revoke").lacks("pause").press("x✔p✔S✔P✔t✔").shows("only watch, and answer");
    console.press("?").resize((160, 60)).lacks("Revoke").shows("Approve this call").sent_nothing();
    assert_eq!(console.press("3ja✔").actions.len(), 1);
}

#[test]
fn a_yes_that_is_not_enough_says_so_and_cannot_be_given_twice() {
    let mut console = Console::showing(first_for("fin-a", vec![payout_for_two(&[])]), None);
    console.press("a✔").actions.clear();
    let after = payout_for_two(&["fin-a"]);
    console.receive(Event::PartlyApproved { sent: 1, waiting: 1, needs: after.needs.clone() });
    console.hear(vec![], Some(vec![after])).shows("The call still waits, with 1 of 2 from finance").press("⎋");
    console.shows("said yes: you").press("a✔").shows("You have said yes already").sent_nothing();
}

#[test]
fn an_approver_is_alerted_only_by_the_calls_that_it_may_approve() {
    let mut console = Console::showing(first_for("fin-a", vec![]), None);
    assert!(!console.press("1").hear(vec![], Some(vec![drop_table()])).lacks("A call waits").app.take_arrival());
    console.hear(vec![], Some(vec![drop_table(), payout_for_two(&[])]));
    assert!(console.shows("A call waits: payer").app.take_arrival());
}

pub(super) fn screens() -> Vec<(&'static str, Console)> {
    let approver = |keys| {
        let held = vec![payout_for_two(&["fin-a"]), story::drop_table()];
        let mut console = Console::showing(first_for("fin-b", held), None);
        console.press(keys);
        console
    };
    vec![("approval_by_a_quorum", approver("")), ("dialog_approve_in_a_quorum", approver("a"))]
}
