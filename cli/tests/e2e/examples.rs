//! `remit policy test` and `remit policy explain`.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::harness::{Gate, remit, run};

const SHOP: &str = "\
version: 1
mode: audit
tools:
  find: {effect: read, vouches: {card: [card]}}
  refund:
    effect: pay
    asked_by: [refund]
    args: {card: {type: text, target: card}, sum: {type: money, max: 90}}
  think: {effect: read, cost: {tokens: {estimate: 1}}}
roles:
  lead: {root: true, tools: ['*'], delegates: {roles: [clerk]}, budget: {tokens: 10}}
  clerk: {tools: [refund], args: {refund: {sum: {max: 5}}}}
compositions:
  - {name: large, pattern: [{action: refund, sum: {over: 50}}], verdict: ask}
  - {name: huge, pattern: [{action: refund, sum: {over: 80}}], verdict: ask}
tests:
  - name: found
    task: Refund me.
    steps:
      - {call: find, expect: allow, result: {card: c_1}}
      - {call: refund, args: {card: c_1, sum: 60}, expect: ask, check: composition, rule: large}
  - name: lifted
    task: Refund me.
    steps:
      - {call: refund, args: {card: c_1, sum: 1}, expect: ask, answer: allow, for: session}
      - {call: refund, args: {card: c_1, sum: 2}, expect: allow}
      - {delegate: clerk, name: temp, scope: {args: {refund: {sum: {max: 1}}}}}
      - {call: refund, by: temp, args: {card: c_1, sum: 2}, expect: deny, check: scope}
      - {call: think, expect: allow, cost: {tokens: 10}}
      - {call: think, expect: deny, check: budget}
";

#[test]
fn every_starter_passes_its_tests_and_has_no_warning() {
    for name in ["payments", "support-desk", "database", "stripe", "coding-agent"] {
        let file = format!("{}/../policies/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let tested = run(remit().args(["policy", "test", &file]));
        assert_eq!(tested.code, 0, "{}{}", tested.out, tested.err);
        let checked = run(remit().args(["policy", "check", &file]));
        assert_eq!((checked.out.lines().count(), checked.err.as_str()), (1, ""), "{}", checked.out);
    }
}

/// The starter lets a visitor list nothing, so this takes that rule away to reach the next.
#[test]
fn the_support_desk_does_not_give_a_visitor_an_order_that_has_no_customer() {
    let starter = include_str!("../../../policies/support-desk.yaml");
    let rules = starter.split_once("\ntests:").unwrap().0.replace("[get_profile, list_orders]", "get_profile");
    let test = "
tests:
  - name: a guest's order
    steps:
      - {call: list_orders, args: {customer: guest}, expect: allow, result: {orders: [{id: o_7, customer: null}]}}
      - {call: get_order, args: {order: o_7}, expect: deny, rule: own-order}
";
    let ran = Gate::stopped(&(rules + test)).run(&["policy", "test", "policy.yaml"]);
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
}

#[test]
fn tests_are_judged_as_enforced_in_audit_mode() {
    let ran = Gate::stopped(SHOP).run(&["policy", "test", "policy.yaml"]);
    assert_eq!(ran.out, "ok    found\nok    lifted\n2 of 2 tests passed, judged as under `mode: enforce`.\n");
    assert_eq!(ran.code, 0);
}

#[test]
fn a_failure_gives_its_line_both_verdicts_and_the_findings() {
    let ran = Gate::stopped(&SHOP.replace("sum: 60", "sum: 91")).run(&["policy", "test", "policy.yaml"]);
    let wanted = [
        "FAIL  found\n      policy.yaml:21: refund {\"card\":\"c_1\",\"sum\":91}\n",
        "expected ask by composition (large)\n      got      deny by ceiling\n",
        "policy.yaml:15 (huge)\n",
        "ok    lifted\n1 of 2 tests passed",
    ];
    assert!(wanted.iter().all(|part| ran.out.contains(part)) && ran.code == 1, "{}", ran.out);
}

#[test]
fn the_right_verdict_for_the_wrong_reason_fails() {
    for (from, to) in [("rule: large", "rule: huge"), ("check: composition", "check: intent")] {
        let ran = Gate::stopped(&SHOP.replace(from, to)).run(&["policy", "test", "policy.yaml", "--json"]);
        let report: Value = serde_json::from_str(&ran.out).unwrap();
        let failure = &report["tests"][0]["failure"];
        assert_eq!((ran.code, &report["ok"], &failure["line"]), (1, &json!(false), &json!(21)));
        assert_eq!(failure["actual"]["findings"][0]["rule"], "large");
        assert_eq!(report["tests"][1]["failure"], Value::Null);
    }
}

#[test]
fn a_policy_without_tests_does_not_pass() {
    let gate = Gate::stopped(SHOP.split_once("tests:").unwrap().0);
    let ran = gate.run(&["policy", "test", "policy.yaml"]);
    assert!(ran.code == 1 && ran.out.starts_with("policy.yaml has no tests."), "{}", ran.out);
    let ran = gate.run(&["policy", "test", "policy.yaml", "--json"]);
    assert_eq!((ran.code, ran.out.as_str()), (1, "{\"ok\":false,\"tests\":[]}\n"));
}

#[test]
fn recorded_tests_replay_unchanged_until_the_policy_changes() {
    let gate = Gate::stopped(SHOP);
    gate.json(&["policy", "test", "policy.yaml", "--record", "calls.jsonl"]);
    let same = gate.json(&["replay", "calls.jsonl"]);
    assert_eq!((&same["calls"], &same["changed"]), (&json!(7), &json!([])));
    std::fs::write(gate.policy(), SHOP.replace("mode: audit", "mode: enforce")).unwrap();
    let first = &gate.json(&["replay", "calls.jsonl", "--policy", "policy.yaml"])["changed"][0];
    assert_eq!((&first["was"], &first["now"], &first["rule"]), (&json!("allow"), &json!("ask"), &json!("large")));
}

#[test]
fn a_recording_never_replaces_the_policy() {
    let gate = Gate::stopped(SHOP);
    assert_eq!(gate.run(&["policy", "test", "policy.yaml", "--record", "./policy.yaml"]).code, 1);
    assert_eq!(std::fs::read_to_string(gate.policy()).unwrap(), SHOP);
}

#[test]
fn a_recording_never_replaces_the_record_and_is_alone_on_standard_output() {
    let gate = Gate::alone(SHOP);
    let ran = gate.run(&["policy", "test", "policy.yaml", "--record", "state/remit.db"]);
    assert!(ran.code == 1 && ran.err.contains("write to another file"), "{}", ran.err);
    let printed = gate.run(&["policy", "test", "policy.yaml", "--record", "/dev/stdout"]).out;
    std::fs::write(gate.folder.path().join("calls.jsonl"), printed).unwrap();
    assert_eq!(gate.json(&["replay", "calls.jsonl"])["calls"], 7);
}

fn explain(args: &[&str]) -> (Value, String) {
    let explained = Gate::stopped(SHOP).json(&[&["policy", "explain", "policy.yaml"], args].concat());
    let results = explained["checks"].as_array().unwrap().iter().map(|check| check["result"].as_str().unwrap());
    let results = results.collect::<Vec<_>>().join(" ");
    (explained, results)
}

#[test]
fn explain_gives_every_check_for_a_chain_of_roles() {
    let (explained, results) = explain(&["refund", r#"{"card":"c_2","sum":60}"#, "--role", "lead,clerk"]);
    assert_eq!(results, "pass pass pass pass pass deny pass pass pass pass ask ask pass");
    assert_eq!((&explained["verdict"], &explained["audit"]), (&json!("deny"), &json!(true)));
    let finding = &explained["checks"][5]["findings"][0];
    assert_eq!((&finding["line"]["line"], &finding["value"]), (&json!(12), &json!("60")));
    assert_eq!(explained["reason"], finding["reason"]);
}

#[test]
fn explain_does_not_pass_the_checks_that_never_ran() {
    assert_eq!(explain(&["erase"]).1, format!("pass deny{}", " skipped".repeat(11)));
}

#[test]
fn explain_can_follow_a_test() {
    let call = ["refund", r#"{"card":"c_1","sum":1}"#];
    assert_eq!(explain(&[&call[..], &["--task", "Refund me."]].concat()).0["verdict"], "ask");
    assert_eq!(explain(&[&call[..], &["--after", "found"]].concat()).0["verdict"], "allow");
}

const FILES: &str = "\
version: 1
tools:
  open: {effect: read, args: {path: {type: path, not_in: ['**/.env']}}}
  shell: {effect: read, args: {line: {type: command, not_in: {path: ['**/.env']}}}}
roles: {desk: {root: true, tools: ['*']}}
";

#[test]
fn explain_agrees_with_the_daemon_on_links_globs_and_the_gates_files() {
    let gate = Gate::start(FILES);
    let cwd = gate.folder.path().canonicalize().unwrap();
    [".env", "plain.txt"].iter().for_each(|name| std::fs::write(cwd.join(name), "").unwrap());
    symlink(".env", cwd.join("notes")).unwrap();
    let mut agent = gate.admit("session.open", json!({"role": "desk", "cwd": cwd}));
    let calls = [
        ("open", json!({"path": "notes"}), "deny"),
        ("open", json!({"path": "plain.txt"}), "allow"),
        ("open", json!({"path": "policy.yaml"}), "deny"),
        ("open", json!({"path": "state/agent.key"}), "deny"),
        ("shell", json!({"line": "cat *.txt"}), "allow"),
        ("shell", json!({"line": "cat no*"}), "deny"),
    ];
    for (number, (tool, args, verdict)) in calls.into_iter().enumerate() {
        let exact = remit_shared::json::Json::parse(&args.to_string()).unwrap();
        let links = remit_client::Lookup::new(&cwd, None).find(tool, &exact).links;
        let call =
            json!({"token": agent.token, "call": number.to_string(), "tool": tool, "args": args, "links": links});
        let explained = gate.json(&["policy", "explain", "policy.yaml", tool, &args.to_string()]);
        let verdicts = [&agent.link.ask("call.authorize", call)["verdict"], &explained["verdict"]];
        assert_eq!(verdicts, [verdict; 2], "{args}");
    }
    let stated = ["policy", "explain", "policy.yaml", "open", r#"{"path": "a"}"#, "--links", r#"{"a": "/b/.env"}"#];
    assert_eq!(gate.json(&stated)["verdict"], "deny");
}

#[test]
fn a_test_states_its_links_and_meets_the_gates_files() {
    let gate = Gate::stopped("");
    let steps = [
        "{call: open, args: {path: notes}, expect: allow}".into(),
        "{call: open, args: {path: notes}, links: {notes: /app/.env}, expect: deny, check: arguments}".into(),
        "{call: shell, args: {line: 'cat *'}, links: {'*': [a, b]}, expect: allow}".into(),
        format!("{{call: open, args: {{path: {:?}}}, expect: deny, check: arguments}}", gate.policy()),
        format!("{{call: open, args: {{path: {:?}}}, expect: deny, check: arguments}}", gate.state()),
    ];
    let tests = format!("tests: [{{name: links, cwd: /app, steps: [{}]}}]", steps.join(", "));
    std::fs::write(gate.policy(), format!("{FILES}{tests}")).unwrap();
    assert_eq!(gate.json(&["policy", "test", "policy.yaml", "--record", "calls.jsonl"])["ok"], true);
    let replayed = gate.json(&["replay", "calls.jsonl"]);
    assert_eq!((&replayed["calls"], &replayed["changed"]), (&json!(5), &json!([])));
}

#[test]
fn tests_and_explanations_use_the_sentence_model_or_do_not_run() {
    const WORDS: &str = "Reload the application server.";
    let office = include_str!("../../../daemon/tests/model/office.yaml");
    let tests =
        format!("tests: [{{name: paraphrase, task: {WORDS}, steps: [{{call: restart_server, expect: allow}}]}}]");
    let gate = Gate::stopped(&format!("{office}{tests}"));
    let tested = gate.run(&["policy", "test", "policy.yaml"]);
    let explained = gate.run(&["policy", "explain", "policy.yaml", "restart_server", "--task", WORDS]);
    for (ran, success) in [(tested, "1 of 1 test passed"), (explained, "Verdict: allow.")] {
        match cfg!(feature = "model") {
            true => assert!(ran.out.contains(success) && !ran.err.contains("intent.model"), "{}{}", ran.out, ran.err),
            false => assert!(ran.code == 1 && ran.err.contains("built without `--features model`"), "{}", ran.err),
        }
    }
}

#[test]
fn every_command_shows_a_window_of_a_long_line_with_its_true_column() {
    let long = "x".repeat(70_000);
    let gate = Gate::stopped(&format!("{SHOP}sets: {{a: [{long}], b: {{nott: [{long}]}}}}\n# {long}\n"));
    let serve = ["serve", "--listen", "127.0.0.1:0", "--policy"];
    for command in [&["policy", "check"][..], &["policy", "test"], &["replay", "--policy"], &serve] {
        let ran = gate.run(&[command, &["policy.yaml"]].concat());
        let parts = ["[policy.yaml:31:70019]", "xxx], b: {nott: [xxx", "did you mean `not`?"];
        assert!(
            ran.code == 1 && ran.err.len() < 1500 && parts.iter().all(|part| ran.err.contains(part)),
            "{}",
            ran.err
        );
    }
}
