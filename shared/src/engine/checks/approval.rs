//! `approval`: the tool needs no person, and no person has refused this call.

use super::{Case, Findings};
use crate::Text;
use crate::limits::MAX_HELD_CALLS;
use crate::protocol::{Check, Finding, Verdict};

pub(in crate::engine) const LAPSED: &str =
    "The approval lapsed before it was used. Tell the user, or ask again with a new call.";
pub(in crate::engine) const TAKEN_OVER: &str = "A later call with the same arguments has taken this one's place.";

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    let refusals = &call.session.approvals.refusals;
    if let Some(note) = if refusals.is_empty() { None } else { refusals.get(&call.substance()) } {
        let message = "an operator refused this call, and the user has said nothing since";
        findings.add(Finding::new(Check::Approval, Verdict::Deny, message, refusal_reason(note.as_deref())));
    }
    if let Some(tool) = call.typed.as_ref().map(|typed| typed.tool).filter(|tool| tool.always_ask) {
        let message = format!("{} always needs a person", call.name);
        findings
            .add(Finding::advising(Check::Approval, Verdict::Ask, message, "This tool needs approval.").at(&tool.line));
    }
}

pub(in crate::engine) fn refusal_reason(note: Option<&str>) -> Text {
    let refusal = "An operator refused this call. Do not try it again.";
    note.map_or_else(|| refusal.into(), |note| format!("{refusal} Their note: {note}").into())
}

pub(in crate::engine) fn too_many_held() -> Finding {
    let message = format!("the session already has {MAX_HELD_CALLS} calls held");
    let reason =
        format!("{MAX_HELD_CALLS} calls are waiting for an operator. Wait for their answers, then call again.");
    Finding::new(Check::Approval, Verdict::Deny, message, reason)
}
