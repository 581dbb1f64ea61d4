//! How agents and calls are named within one session.

use crate::Text;

/// An agent's place in the order in which its session's agents started. Events and requests carry the bare number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AgentNumber(pub(crate) u32);

impl AgentNumber {
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A call's id is its agent's own choice, so it takes both to name a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallKey {
    pub(crate) agent: AgentNumber,
    pub(crate) call: Text,
}

impl CallKey {
    pub(crate) fn new(agent: u32, call: &Text) -> Self {
        Self { agent: AgentNumber(agent), call: call.clone() }
    }
}
