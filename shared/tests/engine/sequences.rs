//! Calls that need another to have succeeded first.

use serde_json::json;

use crate::gate::{Agent, Call, Gate};

const RELEASES: &str = "
tools:
  test: {effect: read, args: {apps: {type: text, list: true}}}
  deploy: {effect: write, args: {apps: {type: text, list: true}}}
  edit: {effect: write, args: {apps: {type: text, list: true}}}
  upgrade: {effect: write}
";

fn with_rule(more: &str) -> Gate {
    Gate::new(&format!(
        "{RELEASES}sequences: [{{name: rule, call: {{action: deploy}}, needs: {{action: test}}, {more}}}]"
    ))
}

fn run<'a>(agent: &'a Agent, tool: &str, apps: &[&str]) -> Call<'a> {
    agent.call(tool, json!({"apps": apps}))
}

#[test]
fn only_a_call_reported_ok_meets_the_need() {
    let gate = with_rule("");
    let main = gate.main();
    run(&main, "test", &["web"]).failed();
    run(&main, "test", &["web"]).unknown();
    let running = run(&main, "test", &["web"]);
    run(&main, "deploy", &["web"]).is("deny sequence");
    running.ok();
    run(&main, "deploy", &["web"]).is("allow");
    run(&main, "deploy", &["api"]).is("allow");
    run(&gate.main(), "deploy", &["web"]).is("deny sequence");
}

#[test]
fn once_uses_one_up_for_each_allowed_call_even_if_that_fails() {
    let gate = with_rule("once: true");
    let main = gate.main();
    (0..2).for_each(|_| run(&main, "test", &["web"]).ok());
    main.call("deploy", json!({})).is("deny arguments");
    run(&main, "deploy", &["web"]).is("allow").again().is("allow").failed();
    run(&main, "deploy", &["web"]).is("allow");
    run(&main, "deploy", &["web"]).is("deny sequence");
}

#[test]
fn once_uses_up_the_call_that_would_expire_first() {
    let gate = with_rule("once: true, within: 10m");
    let main = gate.main();
    run(&main, "test", &["web"]).ok();
    gate.wait("6m");
    run(&main, "test", &["web"]).ok();
    run(&main, "deploy", &["web"]).is("allow");
    gate.wait("6m");
    run(&main, "deploy", &["web"]).is("allow");
}

#[test]
fn every_item_of_a_list_needs_its_own() {
    let gate = with_rule("same: [apps]");
    let main = gate.main();
    run(&main, "test", &["web"]).ok();
    run(&main, "deploy", &["web", "api"]).is("deny sequence");
    run(&main, "test", &["api", "jobs"]).ok();
    run(&main, "deploy", &["web", "api"]).is("allow");
}

#[test]
fn an_empty_list_meets_no_need() {
    let rule = "sequences: [{name: rule, call: {action: deploy}, needs: {action: test, apps: [web]}}]";
    let gate = Gate::new(&format!("{RELEASES}{rule}"));
    let main = gate.main();
    run(&main, "test", &[]).ok();
    run(&main, "deploy", &["web"]).is("deny sequence");
    run(&main, "test", &["web"]).ok();
    run(&main, "deploy", &["web"]).is("allow");
}

#[test]
fn until_forgets_as_soon_as_it_is_allowed_even_a_call_that_is_still_running() {
    let gate = with_rule("until: {action: edit}");
    let main = gate.main();
    run(&main, "test", &["web"]).ok();
    let stale = run(&main, "test", &["web"]);
    run(&main, "edit", &["web"]).failed();
    stale.ok();
    run(&main, "deploy", &["web"]).is("deny sequence");
    run(&main, "test", &["web"]).ok();
    run(&main, "deploy", &["web"]).is("allow");
}

#[test]
fn until_forgets_the_calls_that_agree_with_it_or_all_if_it_lacks_the_argument() {
    let gate = with_rule("same: [apps], until: {action: [edit, upgrade]}");
    let main = gate.main();
    run(&main, "test", &["web", "api"]).ok();
    run(&main, "edit", &["api"]).ok();
    run(&main, "deploy", &["api"]).is("deny sequence");
    run(&main, "deploy", &["web"]).is("allow");
    main.call("upgrade", json!({})).ok();
    run(&main, "deploy", &["web"]).is("deny sequence");
}

#[test]
fn a_need_may_be_met_in_another_session_for_a_while() {
    let gate = with_rule("across: subject, within: 1h, verdict: ask");
    run(&gate.main(), "test", &["web"]).ok();
    run(&gate.main(), "deploy", &["web"]).is("allow");
    run(&gate.open(json!({"role": "main", "subject": "other"})), "deploy", &["web"]).is("ask sequence");
    gate.wait("1h");
    run(&gate.main(), "deploy", &["web"]).is("ask sequence");
}

#[test]
fn once_does_not_use_up_a_call_that_until_has_already_forgotten() {
    let gate = with_rule("once: true, same: [apps], until: {action: upgrade}");
    let main = gate.main();
    run(&main, "test", &["web"]).ok();
    main.call("upgrade", json!({})).ok();
    run(&main, "test", &["web"]).ok();
    run(&main, "deploy", &["web"]).is("allow");
    run(&main, "deploy", &["web"]).is("deny sequence");
}
