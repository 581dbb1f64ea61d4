//! The limits on a session's memory. At one, the session takes on nothing more, and so never has to forget.

use crate::engine::checks::Checks;
use crate::engine::fault::{Fault, refused};
use crate::engine::state::{Agents, SharedState};
use crate::engine::weight::SESSION_BYTES;
use crate::limits::{
    MAX_AGENTS, MAX_ALL_BOUNDS_BYTES, MAX_ALL_TASKS_BYTES, MAX_CALLS, MAX_RULE_PROGRESS, MAX_UNFINISHED_BYTES,
};
use crate::record::Terms;

pub(super) fn weight(state: &SharedState, checks: &Checks) -> usize {
    SESSION_BYTES
        + state.agents.weight()
        + state.calls.weight()
        + state.approvals.weight()
        + state.words.weight()
        + state.provenance.weight()
        + state.facts.weight()
        + state.secrets.weight()
        + checks.weight()
}

pub(super) fn check_for_call(state: &SharedState, checks: &Checks) -> Result<(), Fault> {
    if state.calls.count() >= MAX_CALLS {
        return refused(format!("a session may make {MAX_CALLS} calls; open a new one"));
    }
    if state.calls.unreported_bytes() + state.approvals.weight() >= MAX_UNFINISHED_BYTES {
        let limit = MAX_UNFINISHED_BYTES >> 20;
        return refused(format!(
            "a session may keep {limit} MiB for calls that are held or unreported; finish them, or open a new one"
        ));
    }
    if checks.sequence.remembered_calls() + checks.composition.remembered_calls() >= MAX_RULE_PROGRESS {
        return refused(format!("a session's rules may remember {MAX_RULE_PROGRESS} calls; open a new one"));
    }
    Ok(())
}

pub(super) fn check_for_agent(agents: &Agents, terms: &Terms) -> Result<(), Fault> {
    if agents.all().len() >= MAX_AGENTS {
        return refused(format!("a session may have {MAX_AGENTS} agents"));
    }
    let size = agents.delegated_with(terms);
    let sizes = [
        ("tasks", size.task_bytes, MAX_ALL_TASKS_BYTES),
        ("scopes and budgets", size.bounds_bytes, MAX_ALL_BOUNDS_BYTES),
    ];
    match sizes.into_iter().find(|(_, bytes, limit)| bytes > limit) {
        Some((what, _, limit)) => {
            refused(format!("the {what} of a session's sub-agents may come to {} MiB", limit >> 20))
        }
        None => Ok(()),
    }
}
