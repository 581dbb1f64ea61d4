//! Which payloads count as secret, and what is shown of them.

use remit_shared::digest::Digest;
use remit_shared::engine::{ActivePolicy, MemoryEngine, Request};
use remit_shared::ids::AgentId;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Answer, Authorize, OpenSession, Outcome, Verdict};
use remit_shared::record::{Change, Pepper};
use remit_shared::secrets::{MAX_GUESSES, MAX_SECRETS};
use remit_shared::value::Protected;
use serde_json::{Value, json};

use crate::gate::exact;

const POLICY: &str = "
version: 1
tools:
  profile: {effect: read, secret: [cards.number]}
  note: {effect: read}
  ping: {effect: send, asked_by: any}
  wipe: {effect: delete, asked_by: [wipe]}
  unlock: {effect: read, args: {pin: {type: text, secret: true, target: pin}}}
  login: {effect: read, args: {user: {type: text}, auth.password: {type: text, secret: true, optional: true}}}
roles:
  desk: {root: true, tools: [profile, note, ping, wipe, unlock, login]}
secrets: {verdict: ask}
";

struct Desk {
    gate: MemoryEngine,
    agent: AgentId,
    calls: u32,
}

impl Desk {
    fn new(pepper: u8) -> Self {
        let mut active = ActivePolicy::new(Policy::parse("policy.yaml", POLICY).unwrap(), Protected::default());
        active.pepper = Some(Pepper::new(Digest::of(&[&[pepper]])));
        let mut gate = MemoryEngine::under(active);
        let agent = gate.open(OpenSession { role: "desk".into(), ..Default::default() }).unwrap();
        Self { gate, agent, calls: 0 }
    }

    /// The arguments as they are shown, if they are secret.
    fn call(&mut self, tool: &str, args: Value) -> Option<String> {
        self.calls += 1;
        self.gate.authorize(&self.agent, &self.calls.to_string(), tool, exact(args)).unwrap();
        let input = self.last().payload().unwrap();
        input.is_secret().then(|| input.shown().args().unwrap().to_string())
    }

    fn result(&mut self, tool: &str, result: Value) -> Option<String> {
        self.call(tool, json!({}));
        self.gate.report(&self.agent, &self.calls.to_string(), Outcome::Ok, Some(exact(result))).unwrap();
        let result = self.last().payload().unwrap();
        result.is_secret().then(|| result.shown().result().unwrap().to_string())
    }

    fn last(&self) -> &Change {
        &self.gate.events().last().unwrap().change
    }
}

#[test]
fn a_marked_argument_is_masked_however_it_is_sent() {
    for (args, shown) in [
        (json!({"user": "ann"}), None),
        (json!({"auth": {"password": "x"}, "user": "ann"}), Some(r#"{"auth":{"password":"[secret]"},"user":"ann"}"#)),
        (json!({"auth": "ann:x", "user": "ann"}), Some(r#"{"auth":"[secret]","user":"ann"}"#)),
        (json!({"auth.password": "x", "user": "ann"}), Some(r#"{"auth.password":"[secret]","user":"ann"}"#)),
    ] {
        assert_eq!(Desk::new(0).call("login", args).as_deref(), shown);
    }
}

#[test]
fn a_result_is_masked_by_field_or_else_whole() {
    let mut desk = Desk::new(0);
    assert_eq!(desk.result("profile", json!("Card: 4000-1234")).unwrap(), r#""[secret]""#);
    let cards = json!({"cards": [{"number": 40001234, "of": "ann"}, {"number": "40005678"}]});
    let shown = r#"{"cards":[{"number":"[secret]","of":"ann"},{"number":"[secret]"}]}"#;
    assert_eq!(desk.result("profile", cards).unwrap(), shown);
    assert_eq!(desk.result("note", json!("no card")), None);
    assert_eq!(desk.result("note", json!({"40001234": 1, "40005678": 2})).unwrap(), r#"{"[secret]":1,"[secret] 1":2}"#);
}

#[test]
fn a_value_that_was_guessed_at_is_masked_later() {
    let mut desk = Desk::new(0);
    desk.result("profile", json!("Your details are 4000 1234 5678 today"));
    assert_eq!(desk.call("note", json!({"text": "as 400012345678."})).unwrap(), r#"{"text":"as [secret]."}"#);
    assert_eq!(desk.call("note", json!({"text": "more details"})), None);
}

#[test]
fn a_link_does_not_show_a_marked_argument() {
    let mut desk = Desk::new(0);
    let (args, links) = (json!({"pin": "17 42"}), json!({"17 42": "/srv/17 42", "42": "/srv/42"}));
    let (args, links) = (exact(args), Some(exact(links)));
    let call = Authorize { call: "c".into(), tool: "unlock".into(), args, links, ..Default::default() };
    desk.gate.turn(&desk.agent.session, |turn| turn.authorize(0, Request::new(call, Default::default())?)).unwrap();
    let shown = desk.last().payload().unwrap().shown().json().unwrap().to_string();
    assert_eq!(shown, r#"{"args":{"pin":"[secret]"},"links":{}}"#);
}

#[test]
fn past_the_limit_every_payload_is_secret() {
    let mut desk = Desk::new(0);
    let cards: Vec<Value> =
        (0..=MAX_SECRETS + MAX_GUESSES).map(|number| json!({"number": format!("card{number:05}")})).collect();
    desk.result("profile", json!({"cards": cards}));
    assert_eq!(desk.call("note", json!({"text": "hello"})).unwrap(), r#"{"text":"hello"}"#);
    assert!(desk.result("note", json!("hello")).is_some());
    assert_eq!(desk.call("note", json!({"text": "it is card05120"})).unwrap(), r#"{"text":"it is [secret]"}"#);
}

#[test]
fn the_users_words_are_not_quoted_with_part_of_a_secret() {
    let mut desk = Desk::new(0);
    desk.call("login", json!({"user": "ann", "auth": {"password": "otter. Walrus-77"}}));
    desk.gate.say(&desk.agent, "Please log in with otter. Walrus-77").unwrap();
    desk.call("wipe", json!({}));
    let events: String = desk.gate.events().iter().map(|it| serde_json::to_string(&it.change).unwrap()).collect();
    assert!(events.contains("log in with [secret]") && events.contains(r#""score""#), "{events}");
    assert!(!events.contains("otter") && !events.contains("Walrus"), "{events}");
}

#[test]
fn a_call_with_a_secret_for_a_name_can_be_approved() {
    let mut desk = Desk::new(0);
    desk.result("profile", json!({"cards": {"number": "40001234"}}));
    let held = desk.gate.authorize(&desk.agent, "held", "ping", exact(json!({"40001234": true}))).unwrap();
    desk.gate.answer(&held.approval.unwrap(), Answer::Allow).unwrap();
    assert_eq!(desk.gate.resume(&desk.agent, "held").unwrap().verdict, Verdict::Allow);
}

#[test]
fn the_id_of_a_lift_for_a_secret_target_needs_the_pepper() {
    let lift = |pepper, pin| {
        let mut desk = Desk::new(pepper);
        desk.call("unlock", json!({"pin": pin}));
        let Change::Decided(decided) = desk.last() else { panic!() };
        decided.findings[0].lift.clone().unwrap().id
    };
    assert_eq!(lift(0, "42"), lift(0, "42"));
    assert!(lift(0, "42") != lift(0, "43") && lift(0, "42") != lift(1, "42"));
}
