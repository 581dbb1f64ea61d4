//! `identity`: the agent is live, and nothing is paused.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::state::{Agent, SharedState};
use crate::ledger::RowKey;
use crate::protocol::{Check, Decision, Ending, Finding, Verdict};

#[derive(Clone, Debug, Default)]
pub(crate) struct IdentityCheck;

impl Checker for IdentityCheck {
    const NAME: Check = Check::Identity;
    const STOPS_LATER_CHECKS: bool = true;
    const READS_ARGUMENTS: bool = false;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        if let Some(finding) = obstacle(call.active, call.session, call.agent) {
            findings.add_enforced(finding);
        }
    }

    fn doubts(_: &ReplayedCall) -> Vec<Doubt> {
        Vec::new()
    }
}

/// Why the agent can do nothing now, if it cannot.
///
/// Ending an agent ends all below it at once, so its own state speaks for its ancestors'.
pub(crate) fn obstacle(active: &ActivePolicy, session: &SharedState, agent: &Agent) -> Option<Finding> {
    let Some(ending) = agent.view.ended else {
        let message = match &session.header.subject {
            _ if active.pauses.all => "every session is paused",
            Some(subject) if active.pauses.subjects.contains(subject) => "the session's subject is paused",
            _ if session.paused => "the session is paused",
            _ => return None,
        };
        let reason = "An operator has paused this work. Wait a little, then make the call again.";
        return Some(Finding::new(Check::Identity, Verdict::Deny, message, reason));
    };
    let cause = match ending {
        Ending::Closed => "was closed",
        Ending::Revoked => "was revoked",
        Ending::Expired => "is past its ttl",
        Ending::Idle => "went unused for too long",
    };
    let top = session.agents.lineage(agent.number()).take_while(|above| above.view.ended == Some(ending)).last()?;
    let reason =
        format!("This agent can make no more calls, because it or one above it {cause}. Stop, and tell the user.");
    let finding = Finding::new(Check::Identity, Verdict::Deny, format!("{} {cause}", top.view.label()), reason);
    Some(Finding { ancestor: Some(top.view.agent.clone()), ..finding })
}

impl Decision {
    /// For a token that names no agent.
    pub fn unknown_token() -> Self {
        Self::deny(Check::Identity, "The gate does not know this agent. Stop, and tell the user.")
    }
}
