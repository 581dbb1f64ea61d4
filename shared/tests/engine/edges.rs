//! Verdicts on either side of a boundary.

use serde_json::json;

use crate::gate::Gate;

const TARGETS: &str = "
tools:
  browse: {effect: read, args: {url: {type: url, target: {site: page}}}}
  fetch: {effect: read, args: {url: {type: url, target: page}}}
  view: {effect: read, args: {file: {type: path, target: file}}}
intent: {mode: enforce}
";

#[test]
fn a_lasting_budget_counts_calls_that_cost_nothing_else() {
    let gate = Gate::new("tools: {look: {effect: read}}\nbudgets: [{name: few, meter: calls, limit: 1, by: all}]");
    gate.main().call("look", json!({})).is("allow");
    gate.main().call("look", json!({})).is("deny budget");
}

#[test]
fn a_key_is_forgotten_at_the_end_of_its_time_and_no_sooner() {
    let tool = "{effect: write, args: {key: {type: text}}, idempotency_key: key}";
    let gate = Gate::new(&format!("tools: {{save: {tool}}}\nlimits: {{keys: 1ms}}"));
    let main = gate.main();
    // Each turn takes a microsecond.
    main.call("save", json!({"key": "a"})).is("allow").ok();
    (2..1000).for_each(|_| _ = main.call("save", json!({"key": "a"})).is("deny idempotency"));
    main.call("save", json!({"key": "a"})).is("allow");
}

#[test]
fn audit_mode_stops_a_malformed_argument_only_if_it_could_hide_the_gates_files() {
    let gate =
        Gate::new("tools: {view: {effect: read, args: {file: {type: path}, pages: {type: integer}}}}\nmode: audit");
    let main = gate.main();
    main.call("view", json!({"file": "/a", "pages": "all"})).is("allow");
    for (count, verdict) in [(64, "allow"), (65, "deny arguments"), (66, "deny arguments")] {
        main.call("view", json!({"file": vec!["/a"; count], "pages": 1})).is(verdict);
    }
}

#[test]
fn a_target_is_found_as_the_user_wrote_it() {
    let gate = Gate::new(TARGETS);
    let main = gate.open(json!({"role": "main", "cwd": "/desk", "task": "See notes.txt and wiki.example/plan today."}));
    main.call("view", json!({"file": "notes.txt"})).is("allow");
    main.call("fetch", json!({"url": "https://wiki.example/plan"})).is("allow");
    main.call("fetch", json!({"url": "https://wiki.example/plan/b"})).is("ask intent");
}

#[test]
fn a_site_may_end_in_a_slash_and_be_eight_segments_deep() {
    let gate = Gate::new(TARGETS);
    for (path, verdict) in [("/docs/", "allow"), (&"/a".repeat(8), "allow"), (&"/a".repeat(9), "ask intent")] {
        let main = gate.open(json!({"role": "main", "task": format!("Read wiki.example{path} today.")}));
        let url = format!("https://wiki.example{}/page", path.trim_end_matches('/'));
        main.call("browse", json!({"url": url})).is(verdict);
    }
}
