//! Recordings whose hashes are right and whose history is not.
#![cfg(test)]

use remit_shared::engine::MemoryEngine;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Delegate, OpenSession, Selection};
use remit_shared::record::{Change, Event};
use remit_shared::recording::{Reader, Writer};
use remit_shared::replay::Replay;

const POLICY: &str = "
version: 1
tools: {look: {effect: read}}
roles: {main: {root: true, tools: [look], delegates: {roles: [main]}}}
";

/// A root, its child and a call by the child, with the child's number and parent replaced.
fn history(agent: u32, parent: u32) -> Vec<Event> {
    let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", POLICY).unwrap());
    let root = gate.open(OpenSession { role: "main".into(), ..OpenSession::default() }).unwrap();
    let child = gate.delegate(&root, Delegate { role: "main".into(), ..Delegate::default() }).unwrap();
    gate.authorize(&child, "1", "look", remit_shared::json::Json::empty_object()).unwrap();
    let mut events = gate.take_events();
    let Change::Delegated { terms, .. } = events[2].change.clone() else { panic!("{events:?}") };
    events[2].change = Change::Delegated { agent, parent, terms };
    events
}

fn read_back(events: &[Event]) -> Result<usize, String> {
    let mut writer = Writer::new(Vec::new(), Selection::default()).unwrap();
    events.iter().for_each(|event| writer.add(event).unwrap());
    let recording = writer.finish().unwrap();
    let events: Result<Vec<Event>, _> = Reader::new(recording.as_slice()).unwrap().collect();
    events.map(|events| events.len()).map_err(|error| error.to_string())
}

#[test]
fn agents_that_form_no_tree_are_refused_at_their_line() {
    assert_eq!(read_back(&history(1, 0)), Ok(4));
    let mut opened_twice = history(1, 0);
    opened_twice[2] = opened_twice[1].clone();
    for events in [history(1, 1), history(1, 7), history(2, 1), history(0, 0), opened_twice] {
        let error = read_back(&events).unwrap_err();
        assert!(error.starts_with("line 4: this agent cannot have started here"), "{error}");
    }
}

#[test]
fn an_agent_that_is_its_own_parent_does_not_hang_the_engine() {
    let mut replay = Replay::new(None);
    history(1, 1).iter().for_each(|event| _ = replay.add(event).unwrap());
    assert_eq!(replay.finish().calls, 1);
}
