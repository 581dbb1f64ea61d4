//! What the gate does of its own accord. Of gates that share a store, whichever comes first does it.

use std::collections::BTreeSet;

use remit_shared::ids::SessionId;
use remit_shared::time::{Duration, Timestamp};

use super::execute;
use super::job::{Halt, StoreFailure};
use super::state::State;
use super::topology::Topology;
use crate::store::{Claim, StoreError};

/// How long timers rest after the store has failed, so that they do not spin on it.
const BACKOFF: Duration = Duration::from_secs(1);
/// The most sessions whose timers share a commit.
const MAX_DUE: usize = 128;
/// About how many held calls are decided again in one step, so that requests get their turn in between.
const MAX_REVIEWED: usize = 256;

#[derive(Default)]
pub struct Timers {
    rest_until: Timestamp,
}

impl Timers {
    /// When there is next something to do.
    pub fn deadline(&self, state: &State, topology: &dyn Topology) -> Option<Timestamp> {
        let recovery = state.is_uncertain().then(|| state.now());
        let sessions = state.sessions.deadline().filter(|_| !state.policy.is_outdated());
        let due = [sessions, state.store.seal_due(), topology.poll_due(), recovery].into_iter().flatten().min();
        due.map(|due| due.max(self.rest_until))
    }

    pub fn back_off(&mut self, now: Timestamp) {
        self.rest_until = now + BACKOFF;
    }

    /// Does what is due, which may be only a part of a long review. There must be nothing uncommitted, and it leaves nothing so.
    pub fn fire(&self, state: &mut State, topology: &mut dyn Topology) -> Result<(), StoreFailure> {
        let now = state.now();
        if now < self.rest_until {
            return Ok(());
        }
        let is_due = |due: Option<Timestamp>| due.is_some_and(|due| due <= now);
        topology.recover(state)?;
        if is_due(topology.poll_due()) {
            topology.claim(state, Claim::Nothing)?;
        }
        if is_due(state.store.seal_due()) {
            seal_if(state, topology, is_due)?;
        }
        state.sessions.retry_loads(now);
        let mut reviewed = 0;
        while !state.policy.is_outdated() && reviewed < MAX_REVIEWED {
            let due: BTreeSet<_> = std::iter::from_fn(|| state.sessions.next_due(now)).take(MAX_DUE).collect();
            if due.is_empty() {
                break;
            }
            let turned = give_turns(state, topology, &due);
            // Those that did not get their turn must get it later.
            due.iter().for_each(|id| state.sessions.update(id, state.policy.active(), now));
            reviewed += turned?;
            state.commit()?;
            topology.after_commit(state)?;
        }
        Ok(())
    }
}

/// Seals the sessions' heads, if that is still wanted once other gates' seals are known. `is_wanted` is told when the
/// next seal is due. There must be nothing uncommitted.
pub fn seal_if(
    state: &mut State,
    topology: &mut dyn Topology,
    is_wanted: impl FnOnce(Option<Timestamp>) -> bool,
) -> Result<(), StoreError> {
    topology.claim(state, Claim::Everything)?;
    if is_wanted(state.store.seal_due()) { state.record_seal() } else { state.commit() }
}

/// A turn fires its session's timers before it does anything else. Returns how many held calls were decided again.
fn give_turns(
    state: &mut State,
    topology: &mut dyn Topology,
    due: &BTreeSet<SessionId>,
) -> Result<usize, StoreFailure> {
    topology.claim(state, Claim::Sessions(due.clone(), BTreeSet::new()))?;
    let (mut reviewed, mut calls, mut rows) = (BTreeSet::new(), 0, Vec::new());
    for session in due.iter().filter_map(|id| state.sessions.table().get(id)) {
        let outdated = session.calls_to_review(state.policy.active());
        if outdated > 0 && calls < MAX_REVIEWED {
            calls += outdated;
            rows.extend(session.rows_to_review(state.policy.active()));
            reviewed.insert(session.id().clone());
        }
    }
    // Taken together and in order, the rows cannot deadlock with another gate's.
    state.store.fetch(rows)?;
    for id in due {
        let turned = execute::turn(state, id, |turn| if reviewed.contains(id) { Ok(turn.review()?) } else { Ok(()) });
        if let Err(Halt::Failed(failure)) = turned {
            return Err(failure);
        }
    }
    Ok(calls)
}
