//! `identity`: the agent is live, and nothing is paused.

use super::{Case, Findings};
use crate::engine::agent::Agent;
use crate::engine::{ActivePolicy, Session};
use crate::protocol::{Check, Decision, Ending, Finding, Verdict};

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    obstacle(call.active, call.session, call.agent).into_iter().for_each(|finding| findings.insist(finding));
}

/// Ending an agent ends all below it at once, so its own state speaks for its ancestors'.
pub(in crate::engine) fn obstacle(active: &ActivePolicy, session: &Session, agent: &Agent) -> Option<Finding> {
    let Some(ending) = agent.view.ended else {
        let message = if active.paused { "every session is paused" } else { "the session is paused" };
        let reason = "An operator has paused this work. Wait a little, then make the call again.";
        return (active.paused || session.paused)
            .then(|| Finding::new(Check::Identity, Verdict::Deny, message, reason));
    };
    let cause = match ending {
        Ending::Closed => "was closed",
        Ending::Revoked => "was revoked",
        Ending::Expired => "is past its ttl",
        Ending::Idle => "went unused for too long",
    };
    let top = session.lineage(agent.number()).take_while(|above| above.view.ended == Some(ending)).last()?;
    let reason =
        format!("This agent can make no more calls, because it or one above it {cause}. Stop, and tell the user.");
    let finding = Finding::new(Check::Identity, Verdict::Deny, format!("{} {cause}", top.view.label()), reason);
    Some(Finding { ancestor: Some(top.view.agent.clone()), ..finding })
}

impl Decision {
    pub fn unknown_token() -> Self {
        Self::deny(Check::Identity, "The gate does not know this agent. Stop, and tell the user.")
    }
}
