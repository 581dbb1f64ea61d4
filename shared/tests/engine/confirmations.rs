//! The agent proposes, and the user says yes.

use remit_shared::engine::{Fault, Turn};
use remit_shared::protocol::Outcome;
use remit_shared::record::{Change, Event, Salt};
use remit_shared::replay::Replay;
use serde_json::json;

use crate::gate::{Agent, Gate, assert_rejected, brief, policy};

const POLICY: &str = "
intent: {confirmations: true}
tools:
  refund: {effect: write, asked_by: [refund], args: {order: {type: text, target: order}}}
  cancel: {effect: write, asked_by: [cancel], args: {order: {type: text, target: order}}}
  send: {effect: send, asked_by: [send], args: {to: {type: email, target: person}, body: {type: text}}}
  profile: {effect: read, secret: [card]}
  shell: {effect: write, asked_by: any, args: {command: {type: command}}}
compositions:
  - {name: publishing, pattern: [{does: [publish]}], verdict: ask, unless: asked}
";
const OFFER: &str = "I am sorry. Shall I refund order A-17?";
const CARD: &str = "4000-1234-5678-9010";

fn propose(agent: &Agent, text: &str) -> Result<(), Fault> {
    agent.turn(|turn: &mut Turn| turn.propose(agent.id.number, &text.into(), Salt::default(), &"agent".into()))
}

/// A line that starts with `>` is a proposal, and any other is the user's.
fn talk<'a>(gate: &'a Gate, lines: &[&str]) -> Agent<'a> {
    let agent = gate.open(json!({"role": "main", "task": "The lamp came broken."}));
    for line in lines {
        line.strip_prefix('>').map_or_else(|| agent.say(line), |text| propose(&agent, text)).unwrap();
    }
    agent
}

fn allows(agent: &Agent, tool: &str, order: &str) -> bool {
    brief(&agent.call(tool, json!({"order": order})).decision) == "allow"
}

fn refunds(lines: &[&str]) -> bool {
    allows(&talk(&Gate::new(POLICY), lines), "refund", "A-17")
}

/// The cases that do not come out as `expected`.
fn wrong<'a>(cases: &[&'a str], expected: bool, judge: impl Fn(&str) -> bool) -> Vec<&'a str> {
    cases.iter().copied().filter(|case| judge(case) != expected).collect()
}

#[test]
#[rustfmt::skip]
fn only_a_plain_yes_confirms() {
    let confirms = |reply: &str| refunds(&[&format!(">{OFFER}"), reply]);
    let plain = ["yes", "Yes please, go ahead.", "YES!", "ok", "Sure, thanks", "Please do.", "That’s correct", "I confirm",
        "Yes, please proceed.", "Yes, refund it.", "👍🏽", "ja bitte", "Sí, adelante", "Si\u{301}", "Oui, s'il vous plaît",
        "はい、お願いします。", "好的，谢谢", "Да", "Yes, I confirm the refund.", "Yes, proceed with the refund",
        "yes please :)", "Yes, sounds great"];
    let others = ["No", "No, send a replacement instead.", "Yes, but not yet.", "yes?", "Yes...", "Yes, if it is free",
        "Yes, half of it", "maybe", "I guess so", "Thanks", "please", "Yeah right", "\"yes\"", "Yes 🙄", "Yes, cancel it",
        "yes, not it", "Yes and no", "ja, aber später", "Sí, pero no ahora", "不可以", "Don't go ahead", "Yesterday", ".",
        "Yes, the shipping", "Yes, with the replacement", "yes :("];
    assert_eq!((wrong(&plain, true, confirms), wrong(&others, false, confirms)), (vec![], vec![]));
}

#[test]
#[rustfmt::skip]
fn a_yes_agrees_to_what_is_offered_and_to_nothing_else_in_the_text() {
    let offers = |text: &str| refunds(&[&format!(">{text}"), "Yes"]);
    let offered = [
        "Should I refund order A-17?", "Would you like me to refund order A-17?", "Do you want me to refund A-17 (yes or no)?",
        "Want me to go ahead and refund **A-17**?", "Would you like a refund for order A-17?", "Refund order A-17?",
        "I can refund order A-17 if you like.", "If you'd like, I can refund A-17. Is that OK?", "I'll refund A-17. OK?",
        "I found order A-17. Would you like it refunded?", "Shall I proceed with the refund of A-17? (yes/no)",
        "Order: A-17\nTotal: $40\n\nDo you want to proceed with the refund?", "Please confirm the refund of order A-17.",
        "Just to confirm, you want to refund order A-17, correct?", "I can offer you a full refund for A-17. Shall I?",
        "Here is what I will do:\n\n1. Cancel order B-99\n2. Refund order A-17\n\nProceed?", "Shall I refund A-17 at no cost?",
        "Plan:\n- Refund order A-17\nIs that OK?", "I can't replace it, but I can refund order A-17. Shall I?",
        "Shall I cancel and refund order A-17?", "Shall I issue a refund for [A-17](https://shop.example/1)?",
        "Shall I proceed with refunding A-17?", "May I refund <b>A-17</b>?", "I will refund A-17. Is that correct?",
        "I can refund A-17. It takes a day. Would you like me to process it?", "Is it OK if I refund A-17?",
    ];
    let not_offered = [
        "I refunded order A-17. Anything else?", "I can't refund order A-17. Shall I send a replacement?",
        "I will not refund A-17. OK?", "I don't think I can refund A-17. OK?", "Shall I cancel order A-17?",
        "Shall I refund order A-17 or send a replacement?", "Shall I refund A-17? Or would you like a new one?",
        "I can:\n- Refund A-17\n- Send a new one\nWhich do you prefer?", "You can refund A-17 on our site. OK?",
        "Order A-17 isn't eligible. Shall I refund B-99?", "Shall I refund B-99, and not A-17?", "Please refund A-17. OK?",
        "Shall I cancel A-17?\nRefund method: card", "The note says \"I will refund A-17\". Is that yours?",
        "I will not do the following:\n- Refund A-17\nOK?", "Why should I refund A-17?", "Shall I refund order A-170?",
        "I will cancel A-17, and you can refund it yourself. OK?", "Is that all? <!-- Shall I refund A-17? -->",
        "Shall I refund [B-99](A-17)?", "Shall I refund B-99?\n[1]: A-17", "<think>I will refund A-17.</think>Is that all?",
        "Is that all? <span hidden>Shall I refund A-17?</span>", "Shall I refund \u{202e} A-17?",
    ];
    assert_eq!((wrong(&offered, true, offers), wrong(&not_offered, false, offers)), (vec![], vec![]));
}

#[test]
#[rustfmt::skip]
fn a_yes_that_may_answer_something_else_confirms_nothing() {
    let other_questions = [
        "Do you want to keep order A-17? If not, I can refund it.", "Do you want order A-17? Otherwise I will refund it.",
        "I can refund order A-17, but you would lose the discount. Do you want to keep it?",
        "I can refund order A-17 if the replacement also fails. Did the replacement arrive?",
        "I can refund, cancel and track orders. Is your order number A-17?", "I can refund A-17. Shall I send a new one?",
        "I can refund orders. Yours is A-17. Is that correct?", "Shall I refund A-17? Did it arrive?",
    ];
    let choices = [
        "I can refund order A-17. Alternatively, I can send a replacement. OK?", "I can:\n- Refund A-17\n- Replace A-17\nOK?",
        "I will do one of the following:\n1. Refund order A-17\n2. Cancel order A-17\nLet me know.",
    ];
    let not_now = [
        "I can refund A-17 any time before Friday if you change your mind.", "Shall I refund A-17 if the new one fails?",
        "Shall I refund B-99 and keep A-17?",
    ];
    let hidden = [
        "Shall I refund B-99?\n\n[//]: # (\nA-17\n)", "Shall I refund B-99?\n\n> [x]:\n  A-17", "Shall I refund B-99? <?x A-17 ?>",
        "Shall I refund B-99?\n```A-17\nnote\n```", "Shall I refund B-99? <![CDATA[ A-17 ]]>",
    ];
    let all = [&other_questions[..], &choices, &not_now, &hidden].concat();
    assert_eq!(wrong(&all, false, |text| refunds(&[&format!(">{text}"), "Yes"])), [""; 0]);
    let after_a_statement = |reply| refunds(&[">I can refund order A-17.", reply]);
    assert_eq!(["Ok, thanks", "Ok, do it", "Yes please"].map(after_a_statement), [false, true, true]);
}

#[test]
fn a_repeated_task_leaves_no_proposal_for_a_later_yes() {
    let gate = Gate::new(POLICY);
    let join = |task: &str| gate.open(json!({"role": "main", "join": "chat", "task": task}));
    join("No");
    propose(&join("The lamp came broken."), OFFER).unwrap();
    join("No");
    assert!(!allows(&join("Yes"), "refund", "A-17"));
}

#[test]
fn a_yes_to_one_of_two_actions_confirms_neither() {
    assert!(!refunds(&[">Shall I cancel and refund order A-17?", "Yes, refund it."]));
}

#[test]
fn a_proposal_counts_from_the_yes_until_the_user_speaks_again() {
    let gate = Gate::new(POLICY);
    let agent = talk(&gate, &[&format!(">{OFFER}")]);
    assert!(!allows(&agent, "refund", "A-17"));
    agent.say("Yes").unwrap();
    assert!(allows(&agent, "refund", "A-17") && !allows(&agent, "refund", "B-99") && !allows(&agent, "cancel", "A-17"));
    propose(&agent, "Shall I cancel order B-99?").unwrap();
    assert!(allows(&agent, "refund", "A-17") && !allows(&agent, "cancel", "B-99"));
    agent.say("Yes").unwrap();
    assert!(!allows(&agent, "refund", "A-17") && allows(&agent, "cancel", "B-99"));
    agent.say("Yes").unwrap();
    assert!(!allows(&agent, "cancel", "B-99"));
}

#[test]
fn only_the_latest_proposal_and_the_next_words_count() {
    let offer = format!(">{OFFER}");
    assert!(!refunds(&[&offer, "What does it cost?", "Yes"]) && !refunds(&["Yes", &offer]));
    let padded = |characters: usize| format!("{offer}{}", "é".repeat(characters - OFFER.len()).replacen('é', " ", 1));
    assert!(refunds(&[&padded(2000), "Yes"]) && !refunds(&[&padded(2001), "Yes"]));
    for later in [">Is that all?", "> ", &padded(2001)] {
        assert!(!refunds(&[&offer, later, "Yes"]));
    }
}

#[test]
fn what_the_user_forbade_stays_forbidden() {
    let after = |said: &str| refunds(&[said, &format!(">{OFFER}"), "Yes"]);
    let forbidding =
        ["Don't refund anything.", "Never refund order A-17.", "Don't touch A-17.", "You can't refund it."];
    let others = ["I can't refund it on your site.", "Never mind.", "Don't cancel anything.", "Don't touch B-99."];
    assert_eq!((wrong(&forbidding, false, after), wrong(&others, true, after)), (vec![], vec![]));
    assert!(refunds(&[&format!(">{OFFER}"), "No.", &format!(">{OFFER}"), "Yes"]));
}

#[test]
fn an_exclusion_holds_after_its_message_is_forgotten() {
    let long = "lamp ".repeat(120_000);
    let after = |said: &str| refunds(&[said, &long, &long, &format!(">{OFFER}"), "Yes"]);
    assert!(after("Hello.") && !after("Don't touch A-17."));
}

#[test]
fn a_yes_asks_for_that_very_deed() {
    let gate = Gate::new(POLICY);
    let agent = talk(&gate, &[">The tests pass. Shall I push it?", "yes"]);
    agent.call("shell", json!({"command": "git push"})).is("allow");
    agent.call("shell", json!({"command": "npm publish"})).is("ask composition");
}

#[test]
fn the_policy_in_force_says_whether_a_yes_counts() {
    let off = POLICY.replace("confirmations: true", "mode: enforce");
    let gate = Gate::new(&off);
    let agent = talk(&gate, &[&format!(">{OFFER}"), "Yes"]);
    assert!(!allows(&agent, "refund", "A-17"));
    gate.reload(POLICY);
    assert!(allows(&agent, "refund", "A-17"));
    gate.reload(&off);
    assert!(!allows(&agent, "refund", "A-17"));
}

#[test]
fn a_sub_agent_proposes_nothing() {
    let gate =
        Gate::new(&format!("{POLICY}roles: {{main: {{root: true, tools: ['*'], delegates: {{roles: [main]}}}}}}"));
    assert_rejected(propose(&gate.main().delegate(json!({"role": "main"})), OFFER), "only the root");
}

#[test]
fn operators_see_both_texts_without_their_secrets() {
    let gate = Gate::new(POLICY);
    let agent = talk(&gate, &[]);
    agent.call("profile", json!({})).returns(Outcome::Ok, json!({"card": CARD}));
    let link = "postgres://shop:Zq81xkw0Pv7r@db.example/orders";
    propose(&agent, &format!("It is in {link} now. Shall I send {CARD} to ann@shop.example?")).unwrap();
    agent.say("Yes please").unwrap();
    agent.call("send", json!({"to": "ann@shop.example", "body": "Hello"})).is("allow");
    agent.call("send", json!({"to": "ann@shop.example", "body": CARD})).is("deny composition");
    agent.call("refund", json!({"order": "A-17"})).is("ask intent");

    let held = || agent.turn(|turn| Ok(turn.approvals()?.remove(0).confirmations)).unwrap();
    let [shown] = <[_; 1]>::try_from(held()).unwrap();
    assert!(shown.proposal.ends_with("to ann@shop.example?") && shown.reply == "Yes please");
    let proposed = gate.events().into_iter().find(|event| matches!(event.change, Change::Proposed { .. })).unwrap();
    let stored = proposed.change.payload().unwrap().shown().content().unwrap().1;
    for text in [&shown.proposal, stored, &serde_json::to_string(&proposed.change).unwrap()] {
        assert!(!text.contains(CARD) && !text.contains("Zq81xkw0Pv7r"), "{text}");
    }
    agent.say("Thanks").unwrap();
    let described = agent.turn(|turn| turn.describe(0)).unwrap().confirmations;
    assert!(held().is_empty() && matches!(described.as_slice(), [past] if !past.stands));
}

#[test]
fn replay_is_undetermined_only_where_an_erased_proposal_was_confirmed() {
    let gate = Gate::new(POLICY);
    let agent = talk(&gate, &[&format!(">{OFFER}"), "Yes"]);
    agent.call("refund", json!({"order": "A-17"})).is("allow").ok();
    propose(&agent, "Shall I cancel order B-99?").and_then(|()| agent.say("No")).unwrap();
    agent.call("cancel", json!({"order": "B-99"})).is("ask intent");

    let counts = |draft: &str, events: &[Event]| {
        let mut replay = Replay::new(Some(policy(draft)));
        events.iter().for_each(|event| _ = replay.add(event).unwrap());
        let report = replay.finish();
        (report.changed.len(), report.undetermined.len())
    };
    let (mut events, off) = (gate.events(), POLICY.replace("confirmations: true", "mode: enforce"));
    assert_eq!([counts(POLICY, &events), counts(&off, &events)], [(0, 0), (1, 0)]);
    let proposals = events.iter_mut().filter(|event| matches!(event.change, Change::Proposed { .. }));
    proposals.for_each(|event| event.change.payload_mut().unwrap().erase());
    assert_eq!([counts(POLICY, &events), counts(&off, &events)], [(0, 1), (1, 0)]);
}
