//! Patterns of calls that must not be completed.

use serde_json::json;

use crate::gate::{Agent, Call, Gate};

const CLINIC: &str = "
tools:
  chart: {effect: read, tags: [private], args: {ward: {type: text, optional: true}}}
  zip: {effect: write}
  fax: {effect: send}
  scrub: {effect: delete}
roles:
  main: {root: true, tools: ['*'], delegates: {roles: [temp]}}
  temp: {tools: ['*']}
";

const LEAK: &str = "pattern: [{tag: private}, {effect: send}]";

fn with_rule(rule: &str) -> Gate {
    Gate::new(&format!("{CLINIC}compositions: [{{name: rule, {rule}}}]"))
}

fn run<'a>(agent: &'a Agent, tool: &str) -> Call<'a> {
    agent.call(tool, json!({}))
}

#[test]
fn steps_match_in_order_with_gaps() {
    let gate = with_rule("pattern: [{action: chart}, {action: zip}, {action: fax}]");
    let main = gate.main();
    for tool in ["zip", "chart", "fax", "scrub", "zip", "scrub"] {
        run(&main, tool).is("allow");
    }
    run(&main, "fax").is("deny composition");
    let causes: Vec<_> = gate.findings()[0].causes.iter().map(|cause| cause.call.clone()).collect();
    assert_eq!(causes, ["c2", "c5"]);
}

#[test]
fn an_unordered_pattern_takes_any_order_and_a_call_for_each_step() {
    let gate = with_rule(&format!("{LEAK}, ordered: false"));
    let main = gate.main();
    run(&main, "fax").is("allow");
    run(&main, "chart").is("deny composition");

    let gate = with_rule("pattern: [{action: '*'}, {action: fax}], ordered: false");
    let main = gate.main();
    run(&main, "fax").is("allow");
    run(&main, "fax").is("deny composition");
}

#[test]
fn a_call_counts_from_when_it_is_allowed_unless_it_fails() {
    let gate = with_rule(LEAK);
    let main = gate.main();
    let (first, second) = (run(&main, "chart"), run(&main, "chart"));
    run(&main, "fax").is("deny composition");
    second.failed();
    run(&main, "fax").is("deny composition");
    first.failed();
    run(&main, "fax").is("allow");
    run(&main, "chart").unknown();
    run(&main, "fax").is("deny composition");
}

#[test]
fn a_denied_call_does_not_count() {
    let gate = with_rule(LEAK);
    let main = gate.main();
    main.call("chart", json!({"ward": 4})).is("deny arguments");
    run(&main, "fax").is("allow");
}

#[test]
fn an_absent_argument_meets_a_step_under_not_too() {
    for matcher in ["[psychiatry]", "{not: [general]}"] {
        let gate = with_rule(&format!("pattern: [{{action: chart, ward: {matcher}}}, {{action: fax}}]"));
        let main = gate.main();
        main.call("chart", json!({"ward": "general"})).ok();
        run(&main, "fax").is("allow");
        run(&main, "chart").ok();
        run(&main, "fax").is("deny composition");
    }
}

#[test]
fn a_step_may_select_by_role_and_a_list_of_steps_by_any() {
    let gate = with_rule("pattern: [[{action: fax, role: temp}, {effect: delete}]]");
    let main = gate.main();
    run(&main, "fax").is("allow");
    run(&main, "scrub").is("deny composition");
    run(&main.delegate(json!({"role": "temp"})), "fax").is("deny composition");
}

#[test]
fn across_says_whose_calls_count() {
    for (across, reach) in [("agent", 1), ("session", 2), ("subject", 3)] {
        let gate = with_rule(&format!("{LEAK}, across: {across}, within: 1h"));
        let open = |subject| gate.open(json!({"role": "main", "subject": subject}));
        let main = open("east");
        let [reader, sibling] = [(); 2].map(|()| main.delegate(json!({"role": "temp"})));
        run(&reader, "chart").ok();
        for (distance, agent) in [reader, sibling, open("east"), open("west")].iter().enumerate() {
            run(agent, "fax").is(if distance < reach { "deny composition" } else { "allow" });
        }
    }
}

#[test]
fn within_forgets_each_call_at_its_own_time() {
    let gate = with_rule(&format!("{LEAK}, within: 10m"));
    let main = gate.main();
    run(&main, "chart").ok();
    gate.wait("6m");
    run(&main, "chart").ok();
    gate.wait("6m");
    run(&main, "fax").is("deny composition");
    gate.wait("4m");
    run(&main, "fax").is("allow");
}

#[test]
fn until_forgets_only_once_it_succeeds_and_only_what_came_before_it() {
    let gate = with_rule(&format!("{LEAK}, until: {{action: scrub}}"));
    let main = gate.main();
    run(&main, "chart").ok();
    run(&main, "scrub").unknown();
    let scrub = run(&main, "scrub");
    run(&main, "fax").is("deny composition");
    let meanwhile = run(&main, "chart");
    scrub.ok();
    run(&main, "fax").is("deny composition");
    meanwhile.failed();
    run(&main, "fax").is("allow");
}
