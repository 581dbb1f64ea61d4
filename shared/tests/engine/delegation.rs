//! Roles, scopes, depth and `join`.

use serde_json::json;

use crate::gate::{Gate, assert_rejected, params};

const NEWSROOM: &str = "
tools:
  search: {effect: read}
  publish: {effect: send, args: {desk: {type: text, optional: true}}}
  buy_photo: {effect: pay, args: {price: {type: money, max: 900}}}
  retract: {effect: delete}
roles:
  editor:
    root: true
    tools: [search, retract]
    delegates: {roles: [reporter], tools: [search, publish, buy_photo]}
    args: {buy_photo: {price: {max: 300}}}
  reporter: {tools: ['*'], delegates: {roles: [reporter, intern]}}
  intern: {tools: [search, buy_photo], args: {buy_photo: {price: {max: 600}}}}
limits: {depth: 3}
";

#[test]
fn only_a_root_role_opens_a_session_and_only_listed_roles_are_given() {
    let gate = Gate::new(NEWSROOM);
    assert_rejected(gate.try_open(json!({"role": "reporter"})), "root: true");
    assert_rejected(gate.try_open(json!({"role": "owner"})), "root: true");
    let editor = gate.open(json!({"role": "editor"}));
    assert_rejected(editor.try_delegate(json!({"role": "intern"})), "may not delegate");
    let intern = editor.delegate(json!({"role": "reporter"})).delegate(json!({"role": "intern"}));
    assert_rejected(intern.try_delegate(json!({"role": "intern"})), "may not delegate");
}

#[test]
fn using_a_tool_and_passing_it_down_are_separate() {
    let gate = Gate::new(NEWSROOM);
    let editor = gate.open(json!({"role": "editor"}));
    let reporter = editor.delegate(json!({"role": "reporter"}));
    editor.call("publish", json!({})).is("deny role");
    reporter.call("publish", json!({})).is("allow");
    editor.call("retract", json!({})).is("allow");
    reporter.call("retract", json!({})).is("deny scope");
}

#[test]
fn a_distant_ancestors_limit_binds_and_is_named() {
    let gate = Gate::new(NEWSROOM);
    let editor = gate.open(json!({"role": "editor"}));
    let scope = json!({"args": {"buy_photo": {"price": {"max": 900}}}});
    let intern = editor.delegate(json!({"role": "reporter"})).delegate(json!({"role": "intern", "scope": scope}));
    intern.call("buy_photo", json!({"price": 300})).is("allow");
    intern.call("buy_photo", json!({"price": 300.01})).is("deny scope");
    assert_eq!(gate.findings()[0].ancestor.as_ref(), Some(&editor.id));
}

#[test]
fn a_scope_binds_its_own_agent_and_cannot_be_widened_below() {
    let gate = Gate::new(NEWSROOM);
    let editor = gate.open(json!({"role": "editor"}));
    let narrow = editor.delegate(json!({"role": "reporter", "scope": {"tools": ["search"]}}));
    let greedy = narrow.delegate(json!({"role": "reporter", "scope": {"tools": ["*"]}}));
    for agent in [narrow, greedy] {
        agent.call("search", json!({})).is("allow");
        agent.call("publish", json!({})).is("deny scope");
    }
    editor.delegate(json!({"role": "reporter", "scope": {"tools": []}})).call("search", json!({})).is("deny scope");
}

#[test]
fn leaving_out_a_limited_argument_does_not_escape_the_limit() {
    let gate = Gate::new(NEWSROOM);
    let scope = json!({"args": {"publish": {"desk": {"not_in": ["front-page"]}}}});
    let reporter = gate.open(json!({"role": "editor"})).delegate(json!({"role": "reporter", "scope": scope}));
    reporter.call("publish", json!({"desk": "sport"})).is("allow");
    reporter.call("publish", json!({})).is("deny scope");
    reporter.call("publish", json!({"desk": null})).is("deny scope");
}

#[test]
fn a_scope_or_budget_with_a_typo_is_refused() {
    let gate = Gate::new(NEWSROOM);
    let editor = gate.open(json!({"role": "editor"}));
    for scope in [json!({"tool": []}), json!({"tools": ["serch"]}), json!({"args": {"publish": {"dsk": {"in": []}}}})] {
        assert_rejected(editor.try_delegate(json!({"role": "reporter", "scope": scope})), "bad `scope`");
    }
    for budget in [json!({"call": 1}), json!({"calls": -1}), json!({"calls": {"limit": 1, "per": "often"}})] {
        assert_rejected(gate.try_open(json!({"role": "editor", "budget": budget})), "bad `budget`");
    }
}

#[test]
fn the_root_is_at_depth_zero() {
    let gate = Gate::new(NEWSROOM);
    let deepest = (0..3).fold(gate.open(json!({"role": "editor"})), |up, _| up.delegate(json!({"role": "reporter"})));
    deepest.call("search", json!({})).is("allow");
    assert_rejected(deepest.try_delegate(json!({"role": "reporter"})), "limits.depth");
}

#[test]
fn a_join_name_gives_the_same_live_agent_for_the_same_role_and_parent() {
    let gate = Gate::new(NEWSROOM);
    let parent = gate.open(json!({"role": "editor"})).delegate(json!({"role": "reporter"}));
    let request = json!({"role": "reporter", "join": "night", "ttl": "1m"});
    let first = parent.delegate(request.clone());
    assert_eq!(parent.delegate(request.clone()).id, first.id);
    assert_ne!(parent.delegate(json!({"role": "reporter", "join": "day"})).id, first.id);
    assert_ne!(parent.delegate(json!({"role": "intern", "join": "night"})).id, first.id);
    assert_ne!(first.delegate(request.clone()).id, first.id);
    gate.wait("1m");
    assert_ne!(parent.delegate(request).id, first.id);
}

#[test]
fn joining_with_another_scope_or_budget_is_refused() {
    let gate = Gate::new(NEWSROOM);
    let opening = json!({"role": "editor", "join": "night", "budget": {"calls": 5}});
    let editor = gate.open(opening.clone());
    let join = |request| editor.turn(|turn| turn.open(params(&request), &"adapter".into()));
    join(opening).unwrap();
    assert_rejected(join(json!({"role": "editor", "join": "night"})), "different scope or budget");

    editor.delegate(json!({"role": "reporter", "join": "night"}));
    let narrower = json!({"role": "reporter", "join": "night", "scope": {"tools": ["search"]}});
    assert_rejected(editor.try_delegate(narrower), "different scope or budget");
}
