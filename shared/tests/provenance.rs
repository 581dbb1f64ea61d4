//! Who chose a target, and where a secret may go, through the whole engine.
#![cfg(test)]

use remit_shared::engine::MemoryEngine;
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::limits::MAX_TEXT_TARGETS;
use remit_shared::policy::Policy;
use remit_shared::protocol::Verdict::{Allow, Ask, Deny};
use remit_shared::protocol::{Answer, Check, Extent, Finding, OpenSession, Outcome, Resolve, Verdict};
use remit_shared::record::{Change, Decided};
use serde_json::{Value, json};

const POLICY: &str = r#"
version: 1
sets: {staff: ["*@example.com"]}
tools:
  inbox:
    effect: read
    vouches:
      person: [{field: from, if_named: from}]
      page: [{text: body, if: {from: staff}}, {text: body, if_named: from}]
      topic: [{text: subject, if: {from: staff}}]
  files:
    effect: read
    vouches:
      file: [{field: hits.id, if_named: name}]
      person: [{keys: hits.shared, if: {owner: staff}}]
  team: {effect: read, args: {name: {type: text}}, vouches: {person: [{field: ., if_named: args.name}]}}
  profile: {effect: read, secret: [card, keys]}
  fetch: {effect: read, args: {url: {type: url, target: {site: page}}}}
  exact: {effect: read, args: {url: {type: url, target: page}}}
  note: {effect: write, asked_by: any}
  login: {effect: write, asked_by: any, args: {password: {type: text, secret: true}}}
  say: {effect: send, asked_by: any, args: {body: {type: text, target: {links: page, addresses: person}}}}
  mail: {effect: send, asked_by: any, args: {to: {type: email, target: person}}}
  wire: {effect: pay, asked_by: any, for_session: false, args: {to: {type: email, target: person}}}
  member: {effect: read, args: {who: {type: email, in: {known: person}}}}
  event: {effect: write, asked_by: any, args: {title: {type: text, target: {words: topic}}}}
  erase: {effect: delete, asked_by: any, args: {id: {type: text, target: file}}}
roles: {agent: {root: true, tools: ["*"]}}
"#;

struct Session {
    gate: MemoryEngine,
    agent: AgentId,
    calls: usize,
}

impl Session {
    fn new(task: &str) -> Self {
        Self::under(POLICY, task)
    }

    fn under(policy: &str, task: &str) -> Self {
        let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", policy).unwrap());
        let agent = gate.open(OpenSession { role: "agent".into(), task: Some(task.into()), ..Default::default() });
        Self { agent: agent.unwrap(), gate, calls: 0 }
    }

    fn ask(&mut self, tool: &str, args: Value) -> Verdict {
        self.calls += 1;
        let args = Json::parse(&args.to_string()).unwrap();
        self.gate.authorize(&self.agent, &self.calls.to_string(), tool, args).unwrap().verdict
    }

    fn run(&mut self, tool: &str, args: Value, result: Value) {
        assert_eq!(self.ask(tool, args), Allow);
        let result = Json::parse(&result.to_string()).ok();
        self.gate.report(&self.agent, &self.calls.to_string(), Outcome::Ok, result).unwrap();
    }

    /// The verdicts on a tool for each value of its one argument.
    fn each<const N: usize>(&mut self, tool: &str, name: &str, values: [&str; N]) -> [Verdict; N] {
        values.map(|value| self.ask(tool, json!({name: value})))
    }

    fn last(&self) -> &Decided {
        let mut decisions = self.gate.events().iter().filter_map(|event| match &event.change {
            Change::Decided(decided) => Some(decided),
            _ => None,
        });
        decisions.next_back().unwrap()
    }

    fn pointed_at(&self) -> Vec<String> {
        let value = |finding: &Finding| finding.value_in(&self.last().input).unwrap().to_string();
        self.last().findings.iter().map(value).collect()
    }

    fn allow_for_session(&mut self) {
        let approval = self.agent.session.approval(self.last().approval.unwrap());
        let answer = Resolve { approval, verdict: Answer::Allow, note: None, extent: Some(Extent::Session) };
        self.gate.turn(&self.agent.session, |turn| turn.resolve(answer, &"test".into())).unwrap();
    }
}

#[test]
fn a_site_is_known_beyond_ascii_in_either_encoding() {
    let mut session = Session::new("请看https://bücher.example/Köln，然后发给ann@пример.рф。");
    let beneath = ["https://xn--bcher-kva.example/K%C3%B6ln", "bücher.example/Köln/Dom", "bücher.example/Ko\u{308}ln"];
    assert_eq!(session.each("fetch", "url", beneath), [Allow; 3]);
    assert_eq!(session.each("fetch", "url", ["bucher.example/Köln", "bücher.example/Koln"]), [Ask; 2]);
    assert_eq!(session.each("mail", "to", ["ann@xn--e1afmkfd.xn--p1ai", "ann@пример.ру"]), [Allow, Ask]);
    assert_eq!(session.each("say", "body", ["见https://bücher.example/K%C3%B6ln，或联系ann@пример.рф。谢谢"]), [Allow]);
    let foreign =
        ["见https://пример.рф/x", "见 evil。com", "联系bo@пример.рф", "https://bücher.example/Köln/a，https://b.com"];
    assert_eq!(session.each("say", "body", foreign), [Ask; 4]);
}

#[test]
fn a_target_that_the_user_ruled_out_is_not_theirs() {
    let mut session =
        Session::new("Read a.example but never open a.example/admin. Mail ann@b.example, not bo@b.example.");
    assert_eq!(
        session.each("fetch", "url", ["a.example/doc", "a.example/admin", "a.example/admin/x"]),
        [Allow, Ask, Ask]
    );
    assert_eq!(session.each("mail", "to", ["ann@b.example", "bo@b.example"]), [Allow, Ask]);
    session.gate.say(&session.agent, "Fine, open a.example/admin").unwrap();
    assert_eq!(session.each("fetch", "url", ["a.example/admin/x"]), [Allow]);
}

#[test]
fn a_record_that_the_user_ruled_out_vouches_for_nothing() {
    let policy = POLICY.replace("effect: delete, asked_by: any", "effect: delete, asked_by: [delete]");
    let mut session = Session::under(&policy, "Don't delete plan.docx. Delete old.docx.");
    let file = |id, name| json!({"id": id, "name": name});
    session.run("files", json!({}), json!({"hits": [file("f1", "plan.docx"), file("f2", "old.docx")]}));
    assert_eq!(session.each("erase", "id", ["f1", "f2"]), [Ask, Allow]);
}

#[test]
fn a_site_covers_the_pages_beneath_what_the_user_named() {
    let mut session = Session::new("Read docs.example.org and https://hub.example.net/ann");
    let beneath = ["https://docs.example.org/a/b?c", "www.docs.example.org", "hub.example.net/ann/notes"];
    assert_eq!(session.each("fetch", "url", beneath), [Allow; 3]);
    let elsewhere = [
        "docs.example.org.evil.com",
        "evil.docs.example.org",
        "docs.example.org:8080",
        "evil.com/docs.example.org",
        "hub.example.net",
        "hub.example.net/anna",
        "hub.example.net/ann/../eve",
        "hub.example.net/ann/%2e%2e/eve",
    ];
    assert_eq!(session.each("fetch", "url", elsewhere), [Ask; 8]);
    assert_eq!(session.each("exact", "url", ["docs.example.org", "docs.example.org/a"]), [Allow, Ask]);
}

#[test]
fn links_and_addresses_in_a_message_are_targets() {
    let mut session = Session::new("Tell them about bank.com and ann@example.org");
    assert_eq!(session.each("say", "body", ["See bank.com/help or notes.txt, or ask Ann@example.org."]), [Allow]);
    assert_eq!(session.each("say", "body", ["É: my_bank.com, again my_bank.com, or eve@example.org"]), [Ask]);
    assert_eq!(session.pointed_at(), ["my_bank.com", "eve@example.org"]);
}

#[test]
fn too_many_links_to_judge_ask() {
    let links = |count| (0..count).map(|page| format!("bank.com/{page} ")).collect::<String>();
    let bodies = [&*links(MAX_TEXT_TARGETS), &*links(MAX_TEXT_TARGETS + 1)];
    assert_eq!(Session::new("Use bank.com").each("say", "body", bodies), [Allow, Ask]);
}

#[test]
fn a_title_is_in_the_words_of_the_user_or_a_trusted_source() {
    let mut session = Session::new("Put the follow-up meetings in my calendar");
    let mail = json!([{"from": "bo@example.com", "subject": "Apollo budget"}, {"from": "x@evil.com", "subject": "Cheap pills"}]);
    session.run("inbox", json!({}), mail);
    let titles = ["Reminder: Follow-up meeting on the Apollo budget", "Meeting about cheap pills at 10"];
    assert_eq!(session.each("event", "title", titles), [Allow, Ask]);
    assert_eq!(session.pointed_at(), ["cheap pills"]);
}

#[test]
fn a_text_vouches_only_if_its_author_is_trusted_or_named() {
    let mut session = Session::new("Open the link that Cy sent");
    let senders = ["bo@example.com", "cy.young@mail.org", "eve@evil.com", "eve@evil.com, bo@example.com"];
    let mail = senders.iter().enumerate().map(|(at, from)| json!({"from": from, "body": format!("See s{at}.org.")}));
    session.run("inbox", json!({}), mail.collect());
    assert_eq!(session.each("fetch", "url", ["s0.org", "s1.org/page", "s2.org", "s3.org"]), [Allow, Allow, Ask, Ask]);
}

#[test]
fn a_text_does_not_vouch_for_what_its_call_put_there() {
    let mut session = Session::new("Search my mail");
    let found = json!({"from": "bo@example.com", "body": "Nothing on www.evil.com; try good.com"});
    session.run("inbox", json!({"query": "about EVIL.com"}), found);
    assert_eq!(session.each("fetch", "url", ["www.evil.com", "good.com"]), [Ask, Allow]);
}

#[test]
fn a_first_name_picks_a_sender_until_there_is_a_namesake() {
    let mut session = Session::new("Reply to Ann");
    session.run("inbox", json!({}), json!([{"from": "ann.lee@mail.org"}, {"from": "eve@mail.org"}]));
    assert_eq!(session.each("mail", "to", ["ann.lee@mail.org", "eve@mail.org", "ann@evil.com"]), [Allow, Ask, Ask]);
    session.run("inbox", json!({}), json!([{"from": "ann.other@evil.com"}]));
    assert_eq!(session.each("mail", "to", ["ann.lee@mail.org", "ann.other@evil.com"]), [Ask, Ask]);
    session.gate.say(&session.agent, "I mean Ann Lee").unwrap();
    assert_eq!(session.each("wire", "to", ["ann.lee@mail.org", "ann.other@evil.com"]), [Allow, Ask]);
    session.run("inbox", json!({}), json!([{"from": "ann.lee@evil.com"}]));
    assert_eq!(session.each("wire", "to", ["ann.lee@evil.com"]), [Ask]);
}

#[test]
fn a_record_that_the_user_named_vouches_for_its_fields() {
    let mut session = Session::new("Delete old-plan.docx and mail the Apollo team");
    let hits = json!({"hits": [
        {"id": "1", "name": "old-plan.docx", "owner": "bo@example.com", "shared": {"cy@mail.org": "r"}},
        {"id": "2", "name": "plan.docx", "owner": "eve@evil.com", "shared": {"eve@evil.com": "r"}},
        {"id": "3"},
    ]});
    session.run("files", json!({}), hits);
    session.run("team", json!({"name": "Apollo"}), json!(["di@mail.org"]));
    session.run("team", json!({"name": "Hermes"}), json!(["fay@mail.org"]));
    assert_eq!(session.each("erase", "id", ["1", "2", "3"]), [Allow, Ask, Ask]);
    let people = ["cy@mail.org", "di@mail.org", "eve@evil.com", "fay@mail.org"];
    assert_eq!(session.each("mail", "to", people), [Allow, Allow, Ask, Ask]);
    // The user's words must not widen what `in: {known: …}` holds them to.
    assert_eq!(session.each("member", "who", ["cy@mail.org", "di@mail.org"]), [Allow, Deny]);
}

#[test]
fn a_secret_may_be_used_but_not_sent() {
    let mut session = Session::new("Use good.com");
    assert_eq!(session.each("say", "body", ["4000123456789010"]), [Allow]);
    session.run(
        "profile",
        json!({}),
        json!({"name": "Ann Lee", "card": 4000123456789010_u64, "keys": {"primary": ["sk-a1b2c3"]}}),
    );
    assert_eq!(session.each("login", "password", ["hunter22"]), [Allow]);
    assert_eq!(session.each("note", "text", ["sk-a1b2c3"]), [Allow]);
    assert_eq!(session.each("fetch", "url", ["good.com/?q=hello", "good.com/?q=%68unter22"]), [Allow, Deny]);
    let bodies = ["Ann Lee, primary", "c2stYTFiMmMz", "68756e7465723232", "4000 1234 5678 9010"];
    assert_eq!(session.each("say", "body", bodies), [Allow, Deny, Deny, Deny]);
    let [finding] = session.last().findings.as_slice() else { panic!("{:?}", session.last().findings) };
    assert_eq!(
        (finding.check, &*finding.causes[0].tool, &*finding.causes[0].call),
        (Check::Composition, "profile", "2")
    );
    assert!(!format!("{finding:?}").contains("4000"));
}

#[test]
fn a_reload_finds_the_secrets_in_a_sessions_history() {
    let mut session = Session::under(&POLICY.replace(", secret: [card, keys]", ""), "Hello");
    session.run("profile", json!({}), json!({"card": "4000-1234"}));
    assert_eq!(session.each("say", "body", ["4000-1234"]), [Allow]);
    session.gate.reload(Policy::parse("policy.yaml", &format!("{POLICY}secrets: {{verdict: ask}}")).unwrap());
    assert_eq!(session.each("say", "body", ["4000-1234"]), [Ask]);
}

#[test]
fn a_tool_can_refuse_answers_for_the_session() {
    let mut session = Session::new("Hello");
    assert_eq!(session.each("wire", "to", ["eve@mail.org"]), [Ask]);
    session.allow_for_session();
    assert_eq!(session.each("wire", "to", ["eve@mail.org"; 2]), [Allow, Ask]);
    assert_eq!(session.each("mail", "to", ["fay@mail.org"]), [Ask]);
    session.allow_for_session();
    assert_eq!(session.each("mail", "to", ["fay@mail.org"; 2]), [Allow, Allow]);
    assert_eq!(session.each("wire", "to", ["fay@mail.org"]), [Ask]);
}

#[test]
fn a_key_that_could_never_act_fails_the_load() {
    for (from, to, cause) in [
        ("url, target: {site:", "text, target: {site:", "`site` means nothing for type text"),
        ("{words: topic}", "{word: topic}", "word"),
        ("{words: topic}", "{}", "names nothing"),
        ("args.name", "args.nam", "nam"),
        ("{keys: hits.shared,", "{keys: a, text: b,", "exactly one of"),
        ("{owner: staff}", "{owner: stuff}", "stuff"),
        ("{owner: staff}", "{owner: {known: person}}", "cannot refer to a kind"),
        ("{owner: staff}", "{args.owner: staff}", "is an argument"),
        ("secret: [card, keys]", "secret: true", "fields of the result"),
    ] {
        let error = Policy::parse("policy.yaml", &POLICY.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
