//! Who may give which answer to a held call. Nothing here records anything.

use super::requests::check_note;
use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::approvals::Approval;
use crate::engine::checks::obstacle;
use crate::engine::fault::{Fault, invalid, refused};
use crate::engine::ids::CallKey;
use crate::engine::state::{CallState, SharedState};
use crate::protocol::{Answer, AnswerCall, Extent, Group, Need, Resolve, is_subject};
use crate::record::{Answered, Change};

/// An answer that may be recorded.
pub(super) struct Accepted {
    answer: Answered,
    /// What the call needs after it. A no leaves nothing.
    unmet: Vec<Need>,
}

impl Accepted {
    /// Its event, and what the call still needs. Only an answer that leaves no need ends the wait.
    pub(super) fn into_change(self) -> (Change, Vec<Need>) {
        let change = if self.unmet.is_empty() { Change::Answered } else { Change::PartlyApproved };
        (change(Box::new(self.answer)), self.unmet)
    }
}

/// The answer of the key named `by`, which answers for `groups`.
pub(super) fn of_key(state: &SharedState, request: Resolve, by: &Text, groups: &[Group]) -> Result<Accepted, Fault> {
    let (waiting, approval) = (find(state, &request)?, &request.approval);
    let asked = waiting.quorum.groups();
    let is_operator = groups.contains(&Group::Operators);
    let is_asked = groups.iter().any(|group| asked.contains(group));
    let needs = || waiting.unmet().iter().map(Need::to_string).collect::<Vec<_>>().join(", and ");
    let unmet = match request.verdict {
        Answer::Deny if is_asked || is_operator => Vec::new(),
        _ if !is_asked && is_operator => {
            let rule = format!("the policy's `approvers` do not let an operator approve {approval}, only deny it");
            return refused(format!("{rule}; it has {}", needs()));
        }
        _ if !is_asked => return refused(format!("{approval} is not put to a group of {by}; it has {}", needs())),
        _ if is_subject(by, state.header.subject.as_ref()) => {
            return refused(format!("{by} may not approve {approval}, since its session works for {by}"));
        }
        _ => match waiting.unmet_after(Some(by), groups) {
            Some(unmet) => unmet,
            None if waiting.has_yes_from(Some(by)) => {
                return refused(format!("{by} has already approved {approval}; it has {}", needs()));
            }
            None => {
                return refused(format!("{approval} needs no further yes from a group of {by}; it has {}", needs()));
            }
        },
    };
    // The answer is shown under a group that was asked.
    let mut groups = groups.to_vec();
    groups.sort_by_key(|group| !asked.contains(group));
    Ok(Accepted { answer: resolved(waiting, request, groups, by), unmet })
}

/// The answer of someone who is in every group that was asked.
pub(super) fn of_stand_in(state: &SharedState, request: Resolve, by: &Text) -> Result<Accepted, Fault> {
    let waiting = find(state, &request)?;
    let groups: Vec<Group> = waiting.quorum.groups().into_iter().rev().collect();
    let unmet = waiting.unmet_after(Some(by), &groups).filter(|_| request.verdict != Answer::Deny).unwrap_or_default();
    Ok(Accepted { answer: resolved(waiting, request, groups, by), unmet })
}

/// The user's answer, which comes through the key that opened the session.
pub(super) fn of_user(
    active: &ActivePolicy,
    state: &SharedState,
    agent: u32,
    AnswerCall { call, verdict, extent, .. }: &AnswerCall,
    by: &Text,
) -> Result<Accepted, Fault> {
    let key = CallKey::new(agent, call);
    let (number, waiting) = match state.calls.state(&key) {
        Some(CallState::Held(number)) if let Some(waiting) = state.approvals.get(*number) => (*number, waiting),
        _ => return refused("this call is not held: it never was, it was answered, it lapsed, or its agent ended"),
    };
    if !waiting.quorum.groups().contains(&Group::User) {
        return refused("the policy's `approvers` do not let the user answer this call");
    }
    let unmet = match (verdict, waiting.unmet_after(None, &[Group::User])) {
        (Answer::Deny, _) => Vec::new(),
        (_, None) => return refused("this call needs no further yes from the user, and waits for others"),
        (Answer::Host, Some(unmet)) if !unmet.is_empty() => {
            return refused("the user's yes is not enough for this call, so it cannot be left to the host");
        }
        (_, Some(unmet)) => unmet,
    };
    // The grant could not be collected now, and a retry would later use it with nobody asked.
    let stopped = state.agents.get(key.agent).and_then(|agent| obstacle(active, state, agent));
    if let Some(finding) = stopped.filter(|_| *verdict == Answer::Host) {
        return refused(finding.reason);
    }
    Ok(Accepted { answer: answered(number, waiting, *verdict, *extent, vec![Group::User], by), unmet })
}

fn find<'a>(state: &'a SharedState, Resolve { approval, verdict, note, .. }: &Resolve) -> Result<&'a Approval, Fault> {
    check_note(note.as_deref())?;
    if *verdict == Answer::Host {
        return invalid("`verdict` must be `allow` or `deny`; only `call.answer` takes `host`");
    }
    match state.approvals.get(approval.number).filter(|approval| approval.is_waiting()) {
        Some(waiting) => Ok(waiting),
        None => refused(format!("approval {approval} is not waiting: it was answered, it lapsed, or its agent ended")),
    }
}

fn resolved(waiting: &Approval, request: Resolve, groups: Vec<Group>, by: &Text) -> Answered {
    let Resolve { approval, verdict, note, extent } = request;
    let note = note.filter(|note| !note.trim().is_empty());
    Answered { note, ..answered(approval.number, waiting, verdict, extent, groups, by) }
}

fn answered(
    approval: u32,
    waiting: &Approval,
    verdict: Answer,
    extent: Option<Extent>,
    groups: Vec<Group>,
    by: &Text,
) -> Answered {
    // Recorded as it was sent, it would begin to lift under a later policy that needs fewer yeses.
    let extent = extent.filter(|_| !waiting.quorum.needs_several()).unwrap_or(Extent::Once);
    let CallKey { agent, call } = waiting.waiting_call();
    let mut groups = groups.into_iter();
    let (group, other_groups) = (groups.next().unwrap_or_default(), groups.collect());
    Answered { approval, agent: agent.0, call, verdict, extent, note: None, group, other_groups, by: by.clone() }
}
