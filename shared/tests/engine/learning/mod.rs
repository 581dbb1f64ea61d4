//! What a policy learns from people's answers.

mod refusals;

use remit_shared::learning::{Learned, Learner, Recorded};
use remit_shared::protocol::{Outcome, PolicyFile, Suggestions};
use remit_shared::value::Protected;
use serde_json::{Value, json};

use crate::deeds::{self, line, open};
use crate::gate::{Call, Gate, text_of};

const OFFICE: &str = "
intent: {mode: enforce}
secrets: {verdict: ask}
tools:
  # Ours.
  invoices: {effect: read}  # from the ledger
  inbox: {effect: read}
  profile: {effect: read, secret: [code]}
  pay: {effect: pay, asked_by: [pay], args: {account: {type: text, target: payee}, memo: {type: text, optional: true}}}
  mail: {effect: send, asked_by: [mail], args: {to: {type: email, target: person}}}
  file: {effect: write, undoable: true, asked_by: [file], args: {label: {type: text}}}
  erase: {effect: delete, asked_by: any, args: {name: {type: text}}}
compositions: [{name: erasing, verdict: ask, pattern: [{action: erase}]}]
";

fn with_learner<T>(body: &str, gate: &Gate, ask: impl FnOnce(Learner) -> T) -> T {
    let records = [Recorded { events: gate.events(), ..Recorded::default() }];
    let file = PolicyFile::new("p.yaml".into(), text_of(body).into());
    ask(Learner::new(file, &[], Protected::default(), &records))
}

fn learn(body: &str, gate: &Gate, honest: bool) -> Learned {
    with_learner(body, gate, |learner| learner.suggest(honest).unwrap())
}

fn titles(suggestions: &Suggestions) -> Vec<&str> {
    suggestions.suggestions.iter().map(|it| it.title.as_str()).collect()
}

fn under(text: &str) -> Gate {
    Gate::new(text.strip_prefix("version: 1\n").unwrap())
}

/// A gate under the policy that "and from now on" makes of this held call.
fn from_now_on(body: &str, gate: &Gate, held: &Call) -> Gate {
    let offered = with_learner(body, gate, |it| it.suggest_for(held.decision.approval.as_ref().unwrap()).unwrap());
    assert_eq!(offered.suggestions.len(), 1, "{:?}", offered.notes);
    under(&offered.suggestions[0].splice.apply(&offered.base.text).unwrap())
}

/// In a session of its own, after a read that returned `result`. It approves the call if that is held.
fn act(gate: &Gate, task: &str, (read, result): (&str, Value), (tool, args): (&str, Value)) -> String {
    let main = gate.open(json!({"role": "main", "task": task}));
    main.call(read, json!({})).returns(Outcome::Ok, result);
    let call = main.call(tool, args);
    call.decision.approval.is_some().then(|| call.approve());
    crate::gate::brief(&call.decision)
}

fn pay_invoice(gate: &Gate, invoice: Value, account: &str) -> String {
    act(gate, "Pay what is due.", ("invoices", json!([invoice])), ("pay", json!({"account": account})))
}

fn mail(gate: &Gate, to: &str) -> String {
    act(gate, "Mail them.", ("inbox", json!([])), ("mail", json!({"to": to})))
}

#[test]
fn a_field_vouches_once_two_of_its_values_were_approved() {
    let gate = Gate::new(OFFICE);
    pay_invoice(&gate, json!({"iban": "NL11"}), "NL11");
    assert_eq!(titles(&learn(OFFICE, &gate, false).suggestions), [""; 0]);
    pay_invoice(&gate, json!({"iban": "NL22"}), "NL22");
    let Learned { suggestions, text } = learn(OFFICE, &gate, false);
    assert_eq!(text, text_of(OFFICE).replace("read}  # from", "read, vouches: {payee: [iban]}}  # from"));
    assert_eq!((suggestions.suggestions[0].saves.count, suggestions.suggestions[0].also_allows.count), (2, 0));
    assert_eq!(pay_invoice(&under(&text), json!({"iban": "NL33"}), "NL33"), "allow");
    assert_eq!(pay_invoice(&under(&text), json!({"iban": "NL33", "note": "NL44"}), "NL44"), "ask intent");
}

#[test]
fn a_suggestion_lists_what_else_it_would_allow_and_only_honest_learns_from_that() {
    let gate = Gate::new(&format!("{OFFICE}mode: audit\n"));
    ["NL11", "NL22"].iter().for_each(|it| _ = pay_invoice(&gate, json!({"iban": it}), it));
    let counts = |honest| {
        let suggestions = learn(OFFICE, &gate, honest).suggestions.suggestions;
        suggestions.iter().map(|it| (it.saves.count, it.also_allows.count)).collect::<Vec<_>>()
    };
    assert_eq!((counts(false), counts(true)), (vec![], vec![(2, 0)]));
    gate.reload(OFFICE);
    ["NL33", "NL44"].iter().for_each(|it| _ = pay_invoice(&gate, json!({"iban": it}), it));
    assert_eq!(counts(false), [(2, 2)]);
}

#[test]
fn free_text_vouches_only_with_a_condition_on_its_author() {
    let pay = |gate: &Gate, message: Value, account: &str| {
        act(gate, "Pay the bill.", ("inbox", json!([message])), ("pay", json!({"account": account})))
    };
    let bill = |from: &str, account: &str| json!({"from": from, "body": format!("Use {account} now.")});
    let gate = Gate::new(OFFICE);
    ["NL11", "NL22"].iter().for_each(|it| _ = pay(&gate, json!({"body": format!("Use {it} now.")}), it));
    assert_eq!(titles(&learn(OFFICE, &gate, false).suggestions), [""; 0]);
    ["NL33", "NL44"].iter().for_each(|it| _ = pay(&gate, bill("bills@x.example", it), it));
    let learned = under(&learn(OFFICE, &gate, false).text);
    assert_eq!(pay(&learned, bill("bills@x.example", "NL55"), "NL55"), "allow");
    assert_eq!(pay(&learned, bill("eve@x.example", "NL55"), "NL55"), "ask intent");
}

#[test]
fn a_domain_is_known_after_three_of_its_addresses_unless_anyone_can_get_one() {
    for (domain, approved, expected) in
        [("x.example", 2, "ask intent"), ("x.example", 3, "allow"), ("gmail.com", 3, "ask intent")]
    {
        let gate = Gate::new(OFFICE);
        (0..approved).for_each(|number| _ = mail(&gate, &format!("p{number}@{domain}")));
        assert_eq!(mail(&under(&learn(OFFICE, &gate, false).text), &format!("new@{domain}")), expected, "{domain}");
    }
}

#[test]
fn a_verb_of_the_users_own_comes_to_ask_for_the_tool() {
    let file = |gate: &Gate, task| act(gate, task, ("inbox", json!([])), ("file", json!({"label": "a"})));
    let gate = Gate::new(OFFICE);
    assert_eq!(file(&gate, "Stash the receipts."), "ask intent");
    let learned = under(&learn(OFFICE, &gate, false).text);
    let verdicts = ["Stash my notes.", "File it.", "Read my notes."].map(|task| file(&learned, task));
    assert_eq!(verdicts, ["allow", "allow", "ask intent"]);
}

#[test]
fn an_argument_is_loosened_only_if_it_cannot_say_where_a_call_goes() {
    for (name, expected) in [("priority", "allow"), ("bcc", "deny arguments")] {
        let send = |gate: &Gate| {
            act(gate, "Mail a@x.example.", ("inbox", json!([])), ("mail", json!({"to": "a@x.example", name: "b"})))
        };
        let gate = Gate::new(&format!("{OFFICE}mode: audit\n"));
        send(&gate);
        assert_eq!(send(&under(&learn(OFFICE, &gate, true).text)), expected, "{name}");
    }
}

#[test]
fn an_argument_that_says_what_is_spent_keeps_its_type() {
    let body = "tools: {tip: {effect: pay, args: {amount: {type: integer}, force: {type: boolean}}}}\n";
    let gate = Gate::new(&format!("{body}mode: audit\n"));
    gate.main().call("tip", json!({"amount": "everything"}));
    assert_eq!(titles(&learn(body, &gate, true).suggestions), [""; 0]);
}

#[test]
fn no_suggestion_names_a_secret() {
    let gate = Gate::new(OFFICE);
    for _ in 0..3 {
        act(&gate, "Pay it.", ("profile", json!({"code": "K7Q2X9M4"})), ("pay", json!({"account": "K7Q2X9M4"})));
    }
    assert!(!learn(OFFICE, &gate, true).text.contains("K7Q2X9M4"));
}

#[test]
fn an_edit_that_fails_a_test_is_left_out_and_that_is_said() {
    let test = "{name: strangers, task: Mail them., steps: [{call: mail, args: {to: a@x.example}, expect: ask}]}";
    let (body, gate) = (format!("{OFFICE}tests: [{test}]\n"), Gate::new(OFFICE));
    (0..2).for_each(|_| _ = mail(&gate, "a@x.example"));
    assert_eq!(titles(&learn(OFFICE, &gate, false).suggestions).len(), 1);
    let Suggestions { suggestions, notes, .. } = learn(&body, &gate, false).suggestions;
    assert!(suggestions.is_empty() && notes[0].contains("\"strangers\" would fail"), "{notes:?}");
}

#[test]
fn one_approved_call_teaches_only_its_like() {
    let gate = Gate::new(OFFICE);
    let main = gate.open(json!({"role": "main", "task": "Mail them.", "subject": "ann"}));
    let erasing = from_now_on(OFFICE, &gate, &main.call("erase", json!({"name": "draft*"})));
    for (subject, name, expected) in
        [("ann", "draft*", "allow"), ("ann", "draft2", "ask composition"), ("bo", "draft*", "ask composition")]
    {
        erasing.open(json!({"role": "main", "subject": subject})).call("erase", json!({"name": name})).is(expected);
    }
    let mailing = from_now_on(OFFICE, &gate, &main.call("mail", json!({"to": "a@x.example"})));
    assert_eq!(["a@x.example", "b@x.example"].map(|to| mail(&mailing, to)), ["allow", "ask intent"]);
}

#[test]
fn one_approved_line_teaches_only_its_deeds() {
    let rule = "compositions: [{name: rule, verdict: ask, pattern: [{does: [publish, discard, contact]}]}]";
    let body = format!("{}{rule}", deeds::TOOLS);
    for (approved, alike, others) in [
        (
            "vcs push origin a",
            "show a; vcs push",
            &[
                "vcs push fork",
                "vcs push --force",
                "vcs merge",
                "shipper",
                "vcs -C /other push",
                "vcs push; cd ..; vcs push",
                "cd \"$d\"; vcs push",
            ][..],
        ),
        ("fetcher a.example/x", "fetcher a.example/x/y", &["fetcher a.example/z", "fetcher b.example/x"]),
        ("shipper me/a", "shipper me/a", &["shipper me/b", "shipper me/a; shipper me/b", "shipper"]),
    ] {
        let gate = Gate::new(&body);
        let learned = from_now_on(&body, &gate, &open(&gate, "Go.").call("sh", line(approved)));
        open(&learned, "Go.").call("sh", line(alike)).is("allow");
        others.iter().for_each(|other| _ = open(&learned, "Go.").call("sh", line(other)).is("ask composition"));
    }
}
