//! The held calls. There may be tens of thousands, so the feed builds this away from the thread that takes keys.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use remit_shared::ids::{AgentId, ApprovalId};
use remit_shared::protocol::ApprovalView;

use super::HeldCall;

#[derive(Debug, Default)]
pub struct Queue {
    /// Oldest first.
    calls: Vec<Arc<HeldCall>>,
    /// Like calls, in the order of the oldest of each.
    groups: Vec<Vec<Arc<HeldCall>>>,
    places: HashMap<ApprovalId, usize>,
    callers: HashSet<AgentId>,
}

impl Queue {
    /// `calls` are oldest first.
    pub fn new(calls: Vec<Arc<HeldCall>>) -> Self {
        let (mut groups, mut group_of) = (Vec::<Vec<_>>::new(), HashMap::new());
        for call in &calls {
            let place = *group_of.entry(&call.likeness).or_insert(groups.len());
            match groups.get_mut(place) {
                Some(group) => group.push(call.clone()),
                None => groups.push(vec![call.clone()]),
            }
        }
        let places = calls.iter().enumerate().map(|(place, call)| (call.approval.clone(), place)).collect();
        let callers = calls.iter().map(|call| call.agent.clone()).collect();
        Self { calls, groups, places, callers }
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<HeldCall>> {
        self.calls.iter()
    }

    pub fn groups(&self) -> &[Vec<Arc<HeldCall>>] {
        &self.groups
    }

    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn get(&self, id: &ApprovalId) -> Option<&Arc<HeldCall>> {
        self.calls.get(*self.places.get(id)?)
    }

    /// Whether a call of this agent is held.
    pub fn holds(&self, agent: &AgentId) -> bool {
        self.callers.contains(agent)
    }
}

impl From<Vec<ApprovalView>> for Queue {
    fn from(views: Vec<ApprovalView>) -> Self {
        Self::new(views.into_iter().map(|view| Arc::new(HeldCall::new(view))).collect())
    }
}
