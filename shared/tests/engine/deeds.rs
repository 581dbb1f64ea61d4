//! Rules about what a call does: which deeds a step selects, and what a possible one may lead to.

use remit_shared::engine::ActivePolicy;
use remit_shared::protocol::Verdict;
use remit_shared::record::{Change, Event, GATE, PolicyLoaded};
use remit_shared::replay::Replay;
use remit_shared::time::Timestamp;
use remit_shared::value::{CATALOGUE_VERSION, Protected};
use serde_json::{Value, json};

use crate::gate::{Agent, Gate, brief, policy};

/// The programs are made up, so that these tests do not rest on the catalogue.
pub const TOOLS: &str = "
programs:
  show: {operands: read...}
  erase: {operands: delete..., cases: [{if: -r, recursive: all}]}
  fetcher: {operands: url...}
  deployer: {does: publish, asked_by: [deploy]}
  vcs:
    options: {-C: chdir}
    commands:
      push:
        operands: [name, text...]
        does: publish
        usual: origin
        asked_by: [push, force push]
        cases: [{if: --force, does: discard, asked_by: [force push]}]
      merge: {does: publish, asked_by: [merge]}
      reset: {does: discard}
      tidy: {does: 'discard?'}
  shipper: {does: publish}
  wrecker: {does: destroy}
  over: {operands: [text, remote-command]}
tools:
  open: {effect: read, args: {paths: {type: path, list: true}}}
  save: {effect: write, args: {to: {type: path}}}
  edit: {effect: write, args: {to: {type: path}}}
  browse: {effect: read, args: {url: {type: url}}}
  search: {effect: read, args: {in: {type: path, recursive: true}}}
  find: {effect: read, other_args: allow, args: {pattern: {type: text}}}
  lookup: {effect: read}
  retire: {effect: write, args: {id: {type: text}}, does: [destroy]}
  move: {effect: write, args: {from: {type: path}, to: {type: path}}, does: [{delete: from}]}
  leave: {effect: read, args: {drop: {type: boolean, optional: true}}, does: [{kind: discard, if: {drop: true}}]}
  release: {effect: send, asked_by: [release], args: {to: {type: text, optional: true}}, does: [{publish: to}]}
  upload: {effect: send, asked_by: [push], args: {branch: {type: text}}, does: [publish]}
  apply: {effect: write, args: {changes: {type: patch}}}
  sh: {effect: write, args: {line: {type: command}}}
";

pub fn with(rest: &str) -> Gate {
    Gate::new(&format!("{TOOLS}{rest}"))
}

pub fn with_rule(rule: &str) -> Gate {
    with(&format!("compositions: [{{name: rule, {rule}}}]"))
}

pub fn open<'a>(gate: &'a Gate, task: &str) -> Agent<'a> {
    gate.open(json!({"role": "main", "task": task, "cwd": "/home/me/work/app", "home": "/home/me"}))
}

pub fn line(line: &str) -> Value {
    json!({"line": line})
}

/// The verdict on each line, as the first call of a session.
#[track_caller]
pub fn expect_lines(gate: &Gate, task: &str, verdict: Verdict, lines: &[&str]) {
    for text in lines {
        assert_eq!(open(gate, task).call("sh", line(text)).decision.verdict, verdict, "{text}, after {task:?}");
    }
}

#[track_caller]
fn expect(gate: &Gate, tool: &str, args: Value, expected: &str) {
    assert_eq!(brief(&open(gate, "Go.").call(tool, &args).decision), expected, "{tool} {args}");
}

#[test]
fn one_rule_covers_every_tool_that_does_the_deed() {
    let gate = with_rule("pattern: [{does: {read: ['**/.env*']}, except: '**/.env.example'}]");
    expect(&gate, "open", json!({"paths": ["a", "api/.env"]}), "deny composition");
    expect(&gate, "open", json!({"paths": [".ENV"]}), "deny composition");
    expect(&gate, "open", json!({"paths": ["a", ".env.example"]}), "allow");
    expect(&gate, "save", json!({"to": ".env"}), "allow");
    expect_lines(&gate, "Go.", Verdict::Deny, &["show .env", "cd api && show < .env.local"]);
    expect_lines(&gate, "Go.", Verdict::Allow, &["erase .env", "show .env.example"]);
}

#[test]
fn a_path_is_judged_by_each_file_that_it_names() {
    let gate = with_rule("pattern: [{does: {read: ['**/.env*']}, except: '**/.env.example'}]");
    let main = open(&gate, "Go.");
    let read =
        |path: &str, files: Value| main.call_with("open", json!({"paths": [path]}), json!({"links": {path: files}}));
    read("notes", json!(".env")).is("deny composition");
    read(".env.example", json!(".env")).is("deny composition");
    read(".e*", json!([".editorconfig", ".env.example"])).is("allow");
}

#[test]
fn a_glob_that_nobody_resolved_is_judged_by_what_it_could_name() {
    let gate = with_rule("pattern: [{does: {read: ['**/.env.*', '**/{id_rsa,*.pem}', ~/.config/gh, ~/.ssh]}}]");
    for (glob, expected) in [
        ("src/**/*.js", "allow"),
        ("src/*/index.ts", "allow"),
        ("~/.ssh/*", "deny composition"),
        ("src/*", "ask composition"),
        ("**/.en*", "ask composition"),
        ("keys/site*.pem", "ask composition"),
        ("id_*", "ask composition"),
        ("~/.config/*/hosts.yml", "ask composition"),
        ("/home/*/.ssh/config", "ask composition"),
    ] {
        expect(&gate, "open", json!({"paths": [glob]}), expected);
    }
    let gate = with_rule("pattern: [{does: {write: {not: [., /tmp]}}}]");
    expect(&gate, "save", json!({"to": "/tmp/x.*"}), "allow");
    expect(&gate, "save", json!({"to": "/etc/*.conf"}), "deny composition");
}

#[test]
fn a_folder_holds_what_lies_on_a_patterns_way() {
    let gate = with_rule("pattern: [{does: {delete: {holds: [.git, '**/.tool/settings.json', '**/.env']}}}]");
    for (path, expected) in [
        (".git", "deny composition"),
        (".", "deny composition"),
        ("*", "deny composition"),
        ("~", "deny composition"),
        ("/", "deny composition"),
        ("web/.tool", "deny composition"),
        (".g*", "ask composition"),
        (".git/index.lock", "allow"),
        ("build", "allow"),
        ("build/*", "allow"),
        ("**/*.pyc", "allow"),
        ("../other", "allow"),
    ] {
        expect(&gate, "move", json!({"from": path, "to": "x"}), expected);
    }
}

#[test]
fn a_tool_declares_further_deeds() {
    let gate = with_rule("pattern: [{does: [discard, {publish: {not: [staging]}, write: [old]}]}]");
    expect(&gate, "leave", json!({"drop": true}), "deny composition");
    expect(&gate, "leave", json!({"drop": false}), "allow");
    expect(&gate, "leave", json!({}), "allow");
    expect(&gate, "release", json!({"to": "live"}), "deny composition");
    expect(&gate, "release", json!({"to": "staging"}), "allow");
    expect(&gate, "move", json!({"from": "new", "to": "old"}), "deny composition");
    expect(&gate, "move", json!({"from": "old", "to": "new"}), "allow");
}

#[test]
fn a_patch_writes_and_deletes_its_files() {
    let gate = with_rule("pattern: [{does: {write: [.github], delete: [src]}}]");
    for (change, expected) in [
        ("Add File: .github/ci.yml\n+on: push", "deny composition"),
        ("Delete File: src/a.rs", "deny composition"),
        ("Add File: src/a.rs\n+fn a() {}", "allow"),
    ] {
        expect(&gate, "apply", json!({"changes": format!("*** Begin Patch\n*** {change}\n*** End Patch")}), expected);
    }
}

#[test]
fn a_search_may_read_what_the_adapter_found_or_else_anything_beneath() {
    let gate = with_rule("pattern: [{does: {read: '**/.env'}}]");
    let main = open(&gate, "Go.");
    let search = |found: Value| main.call_with("search", json!({"in": "."}), json!({"links": {"reads:search": found}}));
    search(json!([])).is("allow");
    search(json!(["/home/me/work/app/api/.env"])).is("ask composition");
    expect(&gate, "search", json!({"in": "src"}), "ask composition");
}

#[test]
fn a_search_tool_needs_no_path_argument_to_read_what_the_adapter_found() {
    let gate = with_rule("pattern: [{does: {read: '**/.env'}}]");
    for tool in ["find", "lookup"] {
        let links = |found: Value| json!({"links": {format!("reads:{tool}"): found}});
        let search = |found| open(&gate, "Go.").call_with(tool, json!({"pattern": "KEY"}), links(found)).decision;
        assert_eq!(brief(&search(json!([]))), "allow");
        assert_eq!(brief(&search(json!(["/home/me/work/app/api/.env"]))), "ask composition");
    }
}

#[test]
fn keys_beside_does_narrow_it() {
    let gate = with_rule("pattern: [{does: [publish], program: [ship*]}]");
    expect_lines(&gate, "Go.", Verdict::Deny, &["shipper"]);
    expect_lines(&gate, "Go.", Verdict::Allow, &["vcs push", "vcs push; shipper --help"]);
    expect(&gate, "release", json!({}), "allow");

    let gate = with_rule("pattern: [{does: [publish], action: release}]");
    expect(&gate, "release", json!({}), "deny composition");
    expect_lines(&gate, "Go.", Verdict::Allow, &["shipper"]);

    let gate = with_rule("pattern: [{does: [discard], certain: true}]");
    expect_lines(&gate, "Go.", Verdict::Allow, &["vcs tidy"]);
    expect_lines(&gate, "Go.", Verdict::Deny, &["vcs reset"]);

    let gate = with_rule("pattern: [{does: {read: '**/.env'}, computed: false}]");
    expect_lines(&gate, "Go.", Verdict::Allow, &["show \"$f\"", "show \"src/$f\""]);
    expect_lines(&gate, "Go.", Verdict::Ask, &["show \"api/.en$f\""]);
}

#[test]
fn a_possible_deed_asks_and_closes_nothing() {
    let gate = with(
        "compositions:
          - {name: keys, pattern: [{does: {read: '**/.env'}}]}
          - {name: offline, pattern: [{does: {read: ['**/.npmrc']}}, {does: [contact]}]}",
    );
    let main = open(&gate, "Go.");
    main.call("sh", line("show \"$f\"")).is("ask composition").approve().collect().is("allow").ok();
    assert_eq!(gate.findings()[0].message, "keys: `show` may read a file, going by a computed word");
    main.call("browse", json!({"url": "a.example"})).is("allow");
    main.call("sh", line("show \"$f\" .env")).is("deny composition");
    main.call("sh", line("show .npmrc")).is("allow");
    main.call("browse", json!({"url": "a.example"})).is("deny composition");
    assert_eq!(gate.findings()[0].message, "offline: browse contacts a host, after sh by main");
}

#[test]
fn a_sequence_guards_and_needs_deeds() {
    let gate = with("sequences: [{name: look, call: {does: [discard]}, needs: {does: {read: [plan.md]}}}]");
    let main = open(&gate, "Go.");
    main.call("sh", line("vcs tidy")).is("ask sequence");
    main.call("sh", line("show \"$f\" notes.md")).is("allow").ok();
    let denied = main.call("sh", line("vcs reset")).is("deny sequence");
    assert!(denied.decision.reason.unwrap().ends_with("Take that step, then call again."));
    main.call("open", json!({"paths": ["a", "plan.md"]})).is("allow").ok();
    main.call("sh", line("vcs reset")).is("allow");
}

#[test]
fn a_finding_names_the_deed_and_points_at_its_object() {
    let gate = with_rule("pattern: [{does: {delete: {not: [.]}}}], reason: Stay in the project.");
    let main = open(&gate, "Go.");
    let call = main.call("sh", line("erase a ../private-notes"));
    let reason = "In this call, `erase` deletes a file. Stay in the project.";
    assert_eq!(call.decision.reason.as_deref(), Some(reason));
    let findings = gate.findings();
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0].argument.as_ref().unwrap().span, Some((8, 24)));
    assert!(!serde_json::to_string(&findings).unwrap().contains("private"));
}

#[test]
fn deeds_keep_off_the_gates_own_files() {
    let gate = with_rule("pattern: [{does: [publish]}]");
    expect(&gate, "sh", line("erase -r /var/lib"), "ask arguments");
    expect(&gate, "sh", line("erase -r /var/log"), "allow");

    let gate = with("");
    let main = open(&gate, "Go.");
    let run = |text: &str| main.call_with("sh", line("sh t.sh"), json!({"scripts": {"t.sh": text}}));
    run("show /var/lib/remit/operator.key").is("deny arguments");
    run("show notes").is("allow");
}

#[test]
fn replay_says_when_the_records_catalogue_is_another() {
    let record = |rules: &str| ActivePolicy::new(policy(&format!("{TOOLS}{rules}")), Protected::default()).to_record();
    assert_eq!(record("").catalogue, None);
    let own = record("compositions: [{name: rule, pattern: [{does: [publish]}]}]");
    assert_eq!(own.catalogue.as_deref(), Some(CATALOGUE_VERSION));

    let earlier = PolicyLoaded { catalogue: Some("earlier".into()), ..own.clone() };
    let mut replay = Replay::new(None);
    for loaded in [earlier.clone(), earlier, own] {
        let change = Change::PolicyLoaded(Box::new(loaded));
        replay.add(&Event { session: GATE, at: Timestamp::default(), change }).unwrap();
    }
    assert_eq!(replay.finish().other_catalogues, ["earlier"]);
}
