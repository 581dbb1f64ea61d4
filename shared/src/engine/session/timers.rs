//! What happens by itself when time passes.

use crate::engine::active_policy::ActivePolicy;
use crate::engine::ids::{AgentNumber, CallKey};
use crate::engine::state::SharedState;
use crate::protocol::Ending;
use crate::record::Change;
use crate::time::Timestamp;

/// Timers that run out at the same time fire in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    /// Of the approval with this number.
    Lapse(u32),
    /// Of the call that was allowed at this time.
    Overdue(Timestamp),
    Expiry(AgentNumber),
    Idle,
}

pub(super) fn deadline(active: &ActivePolicy, state: &SharedState) -> Option<Timestamp> {
    next_timer(active, state).map(|(due, _)| due)
}

/// The event of the earliest timer that has run out. Applying that event removes the timer.
pub(super) fn due_change(active: &ActivePolicy, state: &SharedState, now: Timestamp) -> Option<Change> {
    let (_, timer) = next_timer(active, state).filter(|(due, _)| *due <= now)?;
    Some(match timer {
        Timer::Lapse(approval) => Change::Lapsed { approval },
        Timer::Overdue(allowed) => {
            let CallKey { agent, call } = state.calls.running_since(allowed)?.clone();
            Change::Overdue { agent: agent.0, call }
        }
        Timer::Expiry(agent) => Change::Ended { agent: agent.0, ending: Ending::Expired, by: None },
        Timer::Idle => Change::Ended { agent: AgentNumber::ROOT.0, ending: Ending::Idle, by: None },
    })
}

fn next_timer(active: &ActivePolicy, state: &SharedState) -> Option<(Timestamp, Timer)> {
    let limits = &active.policy.limits;
    let lapses = state.approvals.all().map(|(number, approval)| (approval.expires(), Timer::Lapse(number)));
    let overdue = state.calls.oldest_running().map(|allowed| (allowed + limits.in_flight, Timer::Overdue(allowed)));
    let expiry = state.agents.next_expiry().map(|(expires, agent)| (expires, Timer::Expiry(agent)));
    let idle = state.is_live().then(|| (state.last_used + limits.idle, Timer::Idle));
    lapses.chain(overdue).chain(expiry).chain(idle).min()
}
