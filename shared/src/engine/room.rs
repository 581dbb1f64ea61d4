//! The limits on a session's memory. At one, the session takes on nothing more, and so never has to forget.
//!
//! Weights are estimates in bytes. They follow from the events alone, so a restart moves no limit.

use super::rules::Stake;
use super::{Fault, Session, refused};
use crate::json::Json;
use crate::limits::{
    MAX_AGENTS, MAX_ALL_BOUNDS_BYTES, MAX_ALL_TASKS_BYTES, MAX_CALLS, MAX_RULE_PROGRESS, MAX_UNFINISHED_BYTES,
};
use crate::record::{Payload, Terms};

/// A running call's names, its charges and its places in the session's tables.
const FLIGHT_BYTES: usize = 512;
const STAKE_BYTES: usize = 80;
/// A parsed value, apart from its text.
const VALUE_BYTES: usize = 32;
const SESSION_BYTES: usize = 2048;
const AGENT_BYTES: usize = 768;
/// What is kept of any call, with the spare room of its table.
const CALL_BYTES: usize = 64;
/// A call that a rule remembers.
const MARK_BYTES: usize = 256;
/// How many times larger a scope is once compiled.
const BOUNDS_GROWTH: usize = 100;

/// What a session's sub-agents were started with, in all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delegations {
    task_bytes: usize,
    /// Of scopes and budgets, which take far more room once compiled.
    bounds_bytes: usize,
    /// The root's count towards no limit of the session's.
    root_bounds_bytes: usize,
}

impl Session {
    /// About how many bytes it takes in memory.
    pub fn weight(&self) -> usize {
        let Delegations { task_bytes, bounds_bytes, root_bounds_bytes } = self.delegations;
        SESSION_BYTES
            + self.agents.len() * AGENT_BYTES
            + task_bytes
            + (bounds_bytes + root_bounds_bytes) * BOUNDS_GROWTH
            + self.calls.count() * CALL_BYTES
            + self.unfinished_bytes()
            + self.rule_progress * MARK_BYTES
            + self.words.weight()
            + self.provenance.weight()
            + self.secrets.weight()
    }

    fn unfinished_bytes(&self) -> usize {
        self.calls.unreported_bytes() + self.approvals.all().map(|(_, approval)| approval.weight).sum::<usize>()
    }

    pub(super) fn check_room_for_call(&self) -> Result<(), Fault> {
        if self.calls.count() >= MAX_CALLS {
            return refused(format!("a session may make {MAX_CALLS} calls; open a new one"));
        }
        if self.unfinished_bytes() >= MAX_UNFINISHED_BYTES {
            let limit = MAX_UNFINISHED_BYTES >> 20;
            return refused(format!(
                "a session may keep {limit} MiB for calls that are held or unreported; finish them, or open a new one"
            ));
        }
        if self.rule_progress >= MAX_RULE_PROGRESS {
            return refused(format!("a session's rules may remember {MAX_RULE_PROGRESS} calls; open a new one"));
        }
        Ok(())
    }

    pub(super) fn check_room_for_agent(&self, terms: &Terms) -> Result<(), Fault> {
        if self.agents.len() >= MAX_AGENTS {
            return refused(format!("a session may have {MAX_AGENTS} agents"));
        }
        let Delegations { task_bytes, bounds_bytes, .. } = self.delegations.with(terms);
        for (what, bytes, limit) in
            [("tasks", task_bytes, MAX_ALL_TASKS_BYTES), ("scopes and budgets", bounds_bytes, MAX_ALL_BOUNDS_BYTES)]
        {
            if bytes > limit {
                return refused(format!("the {what} of a session's sub-agents may come to {} MiB", limit >> 20));
            }
        }
        Ok(())
    }
}

impl Delegations {
    pub fn under(root: &Terms) -> Self {
        Self { root_bounds_bytes: bounds_bytes(root), ..Self::default() }
    }

    pub fn with(self, terms: &Terms) -> Self {
        Self {
            task_bytes: self.task_bytes + terms.task.as_ref().map_or(0, |task| task.len()),
            bounds_bytes: self.bounds_bytes + bounds_bytes(terms),
            ..self
        }
    }
}

fn bounds_bytes(terms: &Terms) -> usize {
    terms.scope.iter().chain(&terms.budget).map(|json| json.to_string().len()).sum()
}

pub(super) fn flight_weight(input: Option<&Payload>, stakes: &[Stake]) -> usize {
    FLIGHT_BYTES + stakes.len() * STAKE_BYTES + input.map_or(0, payload_weight)
}

/// It is kept both as text and parsed.
pub(super) fn payload_weight(payload: &Payload) -> usize {
    payload.content().map_or(0, |(_, text)| 2 * text.len()) + payload.json().map_or(0, values_in) * VALUE_BYTES
}

fn values_in(json: &Json) -> usize {
    1 + match json {
        Json::List(items) => items.iter().map(values_in).sum(),
        other => other.members().iter().map(|(_, value)| 1 + values_in(value)).sum::<usize>(),
    }
}
