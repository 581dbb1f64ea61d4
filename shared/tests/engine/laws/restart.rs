//! Deciding a recorded call again, in an engine that has only the record before it.

use std::collections::HashMap;

use remit_shared::engine::{ActivePolicy, Request, Session, Turn};
use remit_shared::ledger::Rows;
use remit_shared::protocol::Decision;
use remit_shared::record::{Change, Decided, Event};

/// A decision in a record.
pub struct Scene<'a> {
    before: &'a [Event],
    pub event: &'a Event,
    pub decided: &'a Decided,
}

pub fn scenes(events: &[Event]) -> impl Iterator<Item = Scene<'_>> {
    events.iter().enumerate().filter_map(|(index, event)| match &event.change {
        Change::Decided(decided) => Some(Scene { before: &events[..index], event, decided }),
        _ => None,
    })
}

/// The event as a store gives it back.
pub fn stored(event: &Event) -> Event {
    let mut change: Change = serde_json::from_str(&serde_json::to_string(&event.change).unwrap()).unwrap();
    if let Some((salt, text)) = event.change.payload().and_then(|payload| payload.content()) {
        change.payload_mut().unwrap().attach(salt, text.into());
    }
    Event { change, ..event.clone() }
}

impl Scene<'_> {
    pub fn active(&self) -> ActivePolicy {
        let loaded = self.before.iter().rev().find_map(|event| match &event.change {
            Change::PolicyLoaded(loaded) => Some(loaded),
            _ => None,
        });
        ActivePolicy::recorded(loaded.unwrap()).unwrap()
    }

    pub fn parent(&self) -> Option<u32> {
        self.before.iter().filter(|event| event.session == self.event.session).find_map(|event| match event.change {
            Change::Delegated { agent, parent, .. } if agent == self.decided.agent => Some(parent),
            _ => None,
        })
    }

    /// What `agent` would have been told under `active`, had it sent this call, and what would have been recorded.
    pub fn decide_again(&self, active: &ActivePolicy, agent: u32) -> (Decision, Decided) {
        let (mut sessions, mut rows, mut events) = (HashMap::new(), Rows::default(), Vec::new());
        for Event { session, at, change } in self.before {
            let session = sessions.entry(session).or_insert_with(|| Session::new(session.clone()));
            session.apply(active, *at, change).into_iter().for_each(|posting| rows.enter(posting));
        }
        let session = sessions.get_mut(&self.event.session).unwrap();
        let Decided { call, tool, input, .. } = self.decided.clone();
        let mut turn = Turn::begin(active, session, &mut rows, self.event.at, &mut events).unwrap();
        let decision = turn.authorize(agent, Request { call, tool, input }).unwrap();
        (decision, scenes(&events).last().expect("the call was not decided afresh").decided.clone())
    }
}
