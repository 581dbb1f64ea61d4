//! No result frees its secret, however it is written.

use remit_shared::engine::MemoryEngine;
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::Verdict::{Allow, Ask, Deny};
use remit_shared::protocol::{Answer, Extent, OpenSession, Outcome, Resolve, Verdict};
use remit_shared::record::Payload;
use remit_shared::secrets::{MAX_GUESSES, MAX_SECRETS};
use remit_shared::time::Duration;
use serde_json::{Value, json};

use crate::gate::exact;

const POLICY: &str = "
version: 1
tools:
  profile: {effect: read, secret: [card, login.password], vouches: {account: [payee, {text: .}]}}
  mail: {effect: send, asked_by: any, args: {body: {type: text}}}
  pay: {effect: pay, asked_by: any, args: {to: {type: text, target: account}}}
roles:
  desk: {root: true, tools: [profile, mail, pay]}
";
const CARD: &str = "4000123456789010";
const HARMLESS: &str = "Hello Ann Lee, order 20417 has shipped.";

struct Desk {
    gate: MemoryEngine,
    agent: AgentId,
    calls: u32,
}

impl Desk {
    /// The call of `profile` is allowed, and has the id `first`.
    fn new(policy: &str) -> Self {
        let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", policy).unwrap());
        let task = Some("Say that parcel 77120 is late.".into());
        let agent = gate.open(OpenSession { role: "desk".into(), task, ..Default::default() }).unwrap();
        gate.authorize(&agent, "first", "profile", Json::empty_object()).unwrap();
        Self { gate, agent, calls: 0 }
    }

    fn given(result: Value) -> Self {
        Self::new(POLICY).reported(Outcome::Ok, Some(result))
    }

    fn reported(mut self, outcome: Outcome, result: Option<Value>) -> Self {
        self.gate.report(&self.agent, "first", outcome, result.map(exact)).unwrap();
        self
    }

    fn call(&mut self, tool: &str, args: Value) -> Verdict {
        self.calls += 1;
        self.gate.authorize(&self.agent, &self.calls.to_string(), tool, exact(args)).unwrap().verdict
    }

    fn mail<const COUNT: usize>(&mut self, bodies: [&str; COUNT]) -> [Verdict; COUNT] {
        bodies.map(|body| self.call("mail", json!({"body": body})))
    }
}

#[test]
fn a_field_is_found_in_faulty_and_wrapped_json() {
    let record = json!({"name": "Ann Lee", "card": CARD}).to_string();
    for result in [
        json!(record.replace('}', r#","score":NaN,"note":"\ud83d"}"#)),
        json!(record.replace('{', r#"{"card":"another one","#)),
        json!(format!("{}{record}{}", "[".repeat(100), "]".repeat(100))),
        json!(format!("{{\"page\": 1}}\n{record}\n")),
        json!([{"type": "text", "text": record}]),
        json!({"result": json!({"result": record}).to_string()}),
        json!({"users": {"7": [{"card": CARD}]}}),
        json!([{"card": "another one"}, record, "Done, Ann Lee."]),
        json!({"card": json!({"number": CARD}).to_string()}),
    ] {
        assert_eq!(Desk::given(result.clone()).mail([CARD, HARMLESS]), [Deny, Allow], "{result}");
    }
}

#[test]
fn a_labelled_value_in_other_text_asks_and_nothing_else_does() {
    for (secret, text) in [
        (CARD, "{'name': 'Ann Lee', 'card': 'SECRET', 'since': datetime.date(2020, 1, 1), 'order': 20417}"),
        (CARD, "Profile(name='Ann Lee', card=SECRET, status='has shipped')"),
        (CARD, "name: Ann Lee\ncard:\n  number: SECRET\nstatus: has shipped"),
        (CARD, r#"{"name": "Ann Lee", "card": "SECRET", "status": "has shi"#),
        (CARD, r#"200 OK "{\"name\": \"Ann Lee\", \"card\": \"SECRET\"}""#),
        (CARD, "<profile><name>Ann Lee</name><card>SECRET</card></profile>"),
        ("correct horse", "**Name**: Ann Lee\n**Password**: SECRET\n"),
        ("it's grün", "{'login': {'password': \"SECRET\"}, 'name': 'Ann Lee'}"),
        ("4821", "Name: Ann Lee\nCard: SECRET"),
    ] {
        let text = text.replace("SECRET", secret);
        for result in [json!(text), json!({"content": [{"text": text}]}), json!({"log": text})] {
            assert_eq!(
                Desk::given(result.clone()).mail([&format!("It is {secret}."), HARMLESS]),
                [Ask, Allow],
                "{result}"
            );
        }
    }
}

#[test]
fn with_no_label_whatever_is_repeated_from_the_text_asks() {
    for (secret, result) in [
        (CARD, json!("Ann pays with 4000 1234 5678 9010 these days")),
        (CARD, json!("Card: Visa\nNumber: 4000-1234-5678-9010")),
        (CARD, json!(4000123456789010_u64)),
        (CARD, json!({"cardNumber": CARD})),
        (CARD, json!({"name": "Ann Lee", "answer": format!("{CARD} is her card")})),
        ("4821", json!("4821")),
        ("swordfish", json!({"result": "It is swordfish"})),
        ("red fox", json!("name,secret\nAnn,red fox")),
    ] {
        assert_eq!(Desk::given(result.clone()).mail([secret, HARMLESS]), [Ask, Allow], "{result}");
    }
}

#[test]
fn a_number_inside_a_marked_sentence_asks() {
    assert_eq!(Desk::given(json!({"card": format!("Visa {CARD}, gold")})).mail([CARD, HARMLESS]), [Ask, Allow]);
}

#[test]
fn a_record_without_the_field_has_no_secret() {
    for result in [
        json!({"name": "Ann Lee", "order": "20417", "card": null}),
        json!("{'name': 'Ann Lee', 'card': None}"),
        json!([]),
    ] {
        assert_eq!(Desk::given(result.clone()).mail([CARD, HARMLESS]), [Allow; 2], "{result}");
    }
}

#[test]
fn an_error_keeps_its_codes_and_may_be_retold() {
    for outcome in [Outcome::Failed, Outcome::Unknown] {
        let mut desk = Desk::new(POLICY).reported(outcome, Some(json!(format!("Connection refused for {CARD}"))));
        assert_eq!(desk.mail([CARD, "Sorry, the connection refused me."]), [Ask, Allow]);
    }
    let declined = Some(json!({"code": 402, "reason": format!("{CARD} was declined")}));
    assert_eq!(Desk::new(POLICY).reported(Outcome::Failed, declined).mail([CARD, HARMLESS]), [Ask, Allow]);
    assert_eq!(Desk::new(POLICY).reported(Outcome::Failed, None).mail([CARD]), [Allow]);
}

#[test]
fn where_the_secret_is_unknown_only_the_users_own_words_pass() {
    let mut partial = Desk::new(POLICY);
    let result = Some(Payload::reported(exact(json!({"payee": "acct_1"})), true, Default::default()));
    partial
        .gate
        .turn(&partial.agent.session, |turn| turn.report(0, "first".into(), Outcome::Ok, result, None))
        .unwrap();
    assert_eq!(partial.call("pay", json!({"to": "acct_1"})), Ask);
    let mut overdue = Desk::new(POLICY);
    overdue.gate.wait(Duration::from_secs(7200)).unwrap();
    let many = |count| (0..=count).map(|number| format!("key{number:05}")).collect::<Vec<_>>();
    let (values, guesses) = (json!({"card": many(MAX_SECRETS)}), json!(many(MAX_GUESSES).join(" ")));
    for mut desk in
        [partial, overdue, Desk::new(POLICY).reported(Outcome::Ok, None), Desk::given(values), Desk::given(guesses)]
    {
        assert_eq!(desk.mail([CARD, "swordfish", "Hello", "Parcel 77120 is late"]), [Ask, Ask, Allow, Allow]);
    }
}

#[test]
fn a_report_ends_the_doubt_even_if_it_is_late() {
    let mut desk = Desk::new(POLICY);
    assert_eq!(desk.mail([CARD, "We are looking into it"]), [Ask, Allow]);
    desk.gate.wait(Duration::from_secs(7200)).unwrap();
    assert_eq!(desk.reported(Outcome::Ok, Some(json!({"card": CARD}))).mail([CARD, HARMLESS]), [Deny, Allow]);
}

#[test]
fn what_is_read_leniently_vouches_for_nothing() {
    let pay = |result: Value| Desk::given(result).call("pay", json!({"to": "acct_1"}));
    assert_eq!([json!({"payee": "acct_1"}), json!(r#"{"payee": "acct_1"}"#), json!("Use acct_1")].map(pay), [Allow; 3]);
    let doubtful = [r#"{"payee": "acct_1", "a": NaN}"#, r#"{"payee": "acct_1", "payee": "acct_2"}"#].map(Value::from);
    assert_eq!(doubtful.map(pay), [Ask; 2]);
    assert_eq!(pay(json!({"result": r#"{"payee": "acct_1"}"#})), Ask);
}

#[test]
fn a_short_secret_asks_where_it_stands_as_a_word() {
    assert_eq!(Desk::given(json!({"card": 737})).mail(["code 737", "code ７３７", "order 17370"]), [Ask, Ask, Allow]);
}

#[test]
fn a_secret_that_was_let_through_carries_no_other_with_it() {
    let result = json!({"card": CARD, "login": {"password": "swordfish"}});
    let mut desk = Desk::new(&format!("{POLICY}secrets: {{verdict: ask}}")).reported(Outcome::Ok, Some(result));
    let approval =
        desk.gate.authorize(&desk.agent, "held", "mail", exact(json!({"body": CARD}))).unwrap().approval.unwrap();
    let answer = Resolve { approval, verdict: Answer::Allow, note: None, extent: Some(Extent::Session) };
    desk.gate.turn(&desk.agent.session, |turn| turn.resolve(answer, &"ann".into())).unwrap();
    assert_eq!(desk.mail([&format!("{CARD} again"), &format!("{CARD} swordfish")]), [Allow, Ask]);
}
