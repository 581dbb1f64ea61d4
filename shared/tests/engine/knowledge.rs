//! `{known: KIND}` as a permission and as a prohibition.

use remit_shared::protocol::Outcome;
use serde_json::json;

use crate::gate::Gate;

const ARCHIVE: &str = "
known: {sealed: [vault/*]}
tools:
  lookup: {effect: read, vouches: {member: [members.id], sealed: [file]}}
  whoami: {effect: read, vouches: {member: ['.']}}
  lend: {effect: write, args: {to: {type: text, in: {known: member}}}}
  show: {effect: read, args: {file: {type: path, not_in: {known: sealed}}}}
  shred: {effect: read, args: {folder: {type: path, recursive: true, not_in: {known: sealed}}}}
  visit: {effect: read, args: {page: {type: url, not_in: {known: barred}}}}
  unseal: {effect: write, args: {file: {type: path, in: {known: sealed}}}}
";

#[test]
fn only_an_ok_result_in_the_same_session_vouches_and_the_users_words_do_not() {
    let gate = Gate::new(ARCHIVE);
    let main = gate.open(json!({"role": "main", "task": "Lend it to m-41", "known": {"member": ["m-40"]}}));
    main.call("lend", json!({"to": "m-40"})).is("allow");
    let result = json!({"members": [{"id": "m-41", "friend": "m-42"}]});
    for (outcome, expected) in [(Outcome::Unknown, "deny arguments"), (Outcome::Ok, "allow")] {
        main.call("lookup", json!({})).returns(outcome, result.clone());
        main.call("lend", json!({"to": "m-41"})).is(expected);
    }
    main.call("lend", json!({"to": "m-42"})).is("deny arguments");
    gate.main().call("lend", json!({"to": "m-41"})).is("deny arguments");
}

#[test]
fn a_text_result_is_read_as_json_if_it_is_json() {
    let gate = Gate::new(ARCHIVE);
    let main = gate.main();
    for (tool, result, member, expected) in [
        ("lookup", r#"{"members": [{"id": "m-1"}]}"#, "m-1", "allow"),
        ("lookup", r#"Found: {"members": [{"id": "m-2"}]}"#, "m-2", "deny arguments"),
        ("lookup", r#"{"members": [{"id": "m-3", "id": "m-4"}]}"#, "m-4", "deny arguments"),
        ("whoami", "m-5", "m-5", "allow"),
        ("whoami", "1200.50", "1200.50", "allow"),
        ("whoami", "0071", "0071", "allow"),
    ] {
        main.call(tool, json!({})).returns(Outcome::Ok, json!(result));
        main.call("lend", json!({"to": member})).is(expected);
    }
}

#[test]
fn a_known_path_is_found_behind_a_link_or_a_glob() {
    let gate = Gate::new(ARCHIVE);
    let main = gate.open(json!({"role": "main", "cwd": "/archive"}));
    main.call("lookup", json!({})).returns(Outcome::Ok, json!({"file": "will.pdf"}));
    let links = json!({"links": {"shortcut": "will.pdf", "w*.pdf": ["will.pdf"], "other": "map.pdf"}});
    for (file, show, unseal) in [
        ("/archive/will.pdf", "deny arguments", "allow"),
        ("WILL.pdf", "deny arguments", "deny arguments"),
        ("w*.pdf", "deny arguments", "allow"),
        ("shortcut", "deny arguments", "deny arguments"),
        ("wi??.pdf", "deny arguments", "deny arguments"),
        ("vault/deed.pdf", "deny arguments", "allow"),
        ("VAULT/deed.pdf", "deny arguments", "deny arguments"),
        ("other", "allow", "deny arguments"),
    ] {
        main.call_with("show", json!({"file": file}), links.clone()).is(show);
        main.call_with("unseal", json!({"file": file}), links.clone()).is(unseal);
    }
}

#[test]
fn a_recursive_path_meets_the_known_paths_beneath_it() {
    let gate = Gate::new(ARCHIVE);
    let main = gate.open(json!({"role": "main", "cwd": "/archive", "known": {"sealed": ["Deeds/house.pdf"]}}));
    main.call("shred", json!({"folder": "deeds"})).is("deny arguments");
    main.call("shred", json!({"folder": "deed"})).is("allow");
    main.call("show", json!({"file": "Deeds"})).is("allow");
}

#[test]
fn a_known_url_is_prohibited_in_any_case() {
    let gate = Gate::new(ARCHIVE);
    let main = gate.open(json!({"role": "main", "known": {"barred": ["https://archive.example/Wills"]}}));
    main.call("visit", json!({"page": "https://archive.example/wILLS"})).is("deny arguments");
    main.call("visit", json!({"page": "https://archive.example/maps"})).is("allow");
}

#[test]
fn json_escapes_do_not_hide_an_echo() {
    let gate = Gate::new(ARCHIVE);
    let main = gate.main();
    let result = r#"{"members": [{"id": "m\u002d6"}, {"id": "m-7"}]}"#;
    for query in [r"m\u002d6", r#"{"id": "m\u002d6"}"#] {
        main.call("lookup", json!({"query": query})).returns(Outcome::Ok, json!(result));
        main.call("lend", json!({"to": "m-6"})).is("deny arguments");
    }
    main.call("lend", json!({"to": "m-7"})).is("allow");
}
