//! Who may give which answer to a held call. Nothing here records anything.

use super::approvers;
use super::requests::check_note;
use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::approvals::Approval;
use crate::engine::checks::obstacle;
use crate::engine::fault::{Fault, invalid, refused};
use crate::engine::ids::CallKey;
use crate::engine::state::{CallState, SharedState};
use crate::protocol::{Answer, AnswerCall, Extent, Group, Resolve};
use crate::record::Answered;

/// The event for an answer that names its approval. With `group: None` it stands in for whoever may approve.
pub(super) fn to_approval(
    active: &ActivePolicy,
    state: &SharedState,
    Resolve { approval, verdict, note, extent }: Resolve,
    group: Option<Group>,
    by: &Text,
) -> Result<Answered, Fault> {
    check_note(note.as_deref())?;
    if verdict == Answer::Host {
        return invalid("`verdict` must be `allow` or `deny`; only `call.answer` takes `host`");
    }
    let Some((number, waiting)) = state.approvals.waiting().find(|(number, _)| *number == approval.number) else {
        return refused(format!("approval {approval} is not waiting: it was answered, it lapsed, or its agent ended"));
    };
    let listed = approvers::groups(&active.policy, &waiting.question);
    if verdict == Answer::Allow && group.is_some_and(|group| !listed.contains(&group)) {
        return refused(format!("the policy's `approvers` do not let an operator approve {approval}, only deny it"));
    }
    let (group, note) = (group.or(listed.last().copied()), note.filter(|note| !note.trim().is_empty()));
    Ok(Answered { note, ..answered(number, waiting, verdict, extent, group.unwrap_or_default(), by) })
}

/// The event for the user's answer, which comes through the key that opened the session.
pub(super) fn of_user(
    active: &ActivePolicy,
    state: &SharedState,
    agent: u32,
    AnswerCall { call, verdict, extent, .. }: &AnswerCall,
    by: &Text,
) -> Result<Answered, Fault> {
    let key = CallKey::new(agent, call);
    let (number, waiting) = match state.calls.state(&key) {
        Some(CallState::Held(number)) if let Some(waiting) = state.approvals.get(*number) => (*number, waiting),
        _ => return refused("this call is not held: it never was, it was answered, it lapsed, or its agent ended"),
    };
    if !approvers::groups(&active.policy, &waiting.question).contains(&Group::User) {
        return refused("the policy's `approvers` do not let the user answer this call");
    }
    // The grant could not be collected now, and a retry would later use it with nobody asked.
    let stopped = state.agents.get(key.agent).and_then(|agent| obstacle(active, state, agent));
    if let Some(finding) = stopped.filter(|_| *verdict == Answer::Host) {
        return refused(finding.reason);
    }
    Ok(answered(number, waiting, *verdict, *extent, Group::User, by))
}

fn answered(
    approval: u32,
    waiting: &Approval,
    verdict: Answer,
    extent: Option<Extent>,
    group: Group,
    by: &Text,
) -> Answered {
    let (CallKey { agent, call }, extent) = (waiting.waiting_call(), extent.unwrap_or(Extent::Once));
    Answered { approval, agent: agent.0, call, verdict, extent, note: None, group, by: by.clone() }
}
