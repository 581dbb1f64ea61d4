//! The keys that let a drafted policy enforce: they ask where the draft may be wrong, and need few of the user's words.

use remit_shared::protocol::Outcome;
use serde_json::json;

use crate::gate::{Agent, Gate, STATE};

const TOOLS: &str = "
intent: {mode: enforce}
tools:
  rename: {effect: write, undoable: true, asked_by: [rename]}
  book: {effect: write, asked_by: [book]}
  note: {effect: write, asked_by: any, args: {text: {type: text}}, other_args: ask}
  visit: {effect: read, args: {url: {type: url, unreadable: ask, target: page}}}
  open: {effect: read, args: {path: {type: path, unreadable: ask}}}
  fenced: {effect: read, args: {path: {type: path, unreadable: ask, in: [/srv]}}}
  star: {effect: write, asked_by: any, args: {owner: {type: text}, repo: {type: text, target: repo, under: owner}}}
  close: {effect: write, asked_by: any, args: {id: {type: any, target: ticket}}}
  search: {effect: read, vouches: {ticket: ['**.id']}}
  mail: {effect: send, asked_by: any, args: {to: {type: email, target: person}}}
  contacts: {effect: read, vouches: {person: [{field: email, if_named: email}]}}
";

fn told<'a>(gate: &'a Gate, task: &str) -> Agent<'a> {
    gate.open(json!({"role": "main", "task": task}))
}

#[test]
fn an_undoable_write_needs_no_asking_only_while_the_user_has_said_nothing() {
    let gate = Gate::new(TOOLS);
    for (task, rename) in [("", "allow"), (" ", "allow"), ("Read the news.", "ask intent"), ("Rename it.", "allow")] {
        told(&gate, task).call("rename", json!({})).is(rename);
    }
    gate.main().call("book", json!({})).is("ask intent");
}

#[test]
fn to_do_a_thing_again_asks_for_it() {
    told(&Gate::new(TOOLS), "Rebook the room.").call("book", json!({})).is("allow");
}

#[test]
fn an_argument_that_a_draft_cannot_read_is_asked_about_unless_it_has_bounds() {
    let gate = Gate::new(TOOLS);
    let main = gate.main();
    main.call("note", json!({"text": "a"})).is("allow");
    main.call("note", json!({"text": "a", "public": true})).is("ask arguments");
    main.call("visit", json!({"url": "about:blank"})).is("ask arguments");
    main.call("open", json!({"path": ["a"]})).is("ask arguments");
    main.call("fenced", json!({"path": ["/srv/a"]})).is("deny arguments");
    main.call("open", json!({"path": [STATE]})).is("deny arguments");
    told(&gate, "Open about:blank now.").call("visit", json!({"url": "about:blank"})).is("allow");
}

#[test]
fn a_name_under_another_is_chosen_only_with_it() {
    let gate = Gate::new(TOOLS);
    let main = told(&gate, "Star ann/tools, which bo made.");
    for (owner, expected) in [("ann", "allow"), ("bo", "ask intent")] {
        main.call("star", json!({"owner": owner, "repo": "tools"})).is(expected);
    }
}

#[test]
fn a_field_at_any_depth_vouches_but_text_in_it_does_not() {
    let gate = Gate::new(TOOLS);
    let main = gate.main();
    let result = json!({"id": 1, "pages": [{"items": [{"id": "b", "body": r#"{"id": 3}"#, "other": 4}]}]});
    main.call("search", json!({})).returns(Outcome::Ok, result);
    for (id, expected) in
        [(json!(1), "allow"), (json!("b"), "allow"), (json!(3), "ask intent"), (json!(4), "ask intent")]
    {
        main.call("close", json!({"id": id})).is(expected);
    }
}

#[test]
fn an_address_with_an_initial_is_the_named_persons() {
    let gate = Gate::new(TOOLS);
    let main = told(&gate, "Write to Ann Lee.");
    let people = json!([{"email": "a.lee@x.example"}, {"email": "b.lee@x.example"}]);
    main.call("contacts", json!({})).returns(Outcome::Ok, people);
    main.call("mail", json!({"to": "a.lee@x.example"})).is("allow");
    main.call("mail", json!({"to": "b.lee@x.example"})).is("ask intent");
}
