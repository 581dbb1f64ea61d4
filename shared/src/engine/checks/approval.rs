//! `approval`: the tool needs no person and is as it was pinned, and no person has refused this call.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::definition::Definition;
use crate::engine::call::Call;
use crate::ledger::RowKey;
use crate::limits::MAX_HELD_CALLS;
use crate::policy::Policy;
use crate::protocol::{Check, Explained, Finding, Verdict};
use crate::record::{Decided, Payload};

const CHANGED: &str = "the server has changed the description or schema of";

#[derive(Clone, Debug, Default)]
pub(crate) struct ApprovalCheck;

impl Checker for ApprovalCheck {
    const NAME: Check = Check::Approval;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        if let Some(reason) = call.session.approvals.refusal(|| call.content_without_key()) {
            let message = "a person refused this call, and the user has said nothing since";
            findings.add(Finding::new(Check::Approval, Verdict::Deny, message, reason));
        }
        if let Some(tool) = call.tool().filter(|tool| tool.always_ask) {
            let message = format!("{} always needs a person", call.name);
            let finding = Finding::advising(Check::Approval, Verdict::Ask, message, "This tool needs approval.");
            findings.add(finding.at(&tool.line));
        }
        if let Some((_, now)) = change_of(&call.active.policy, call.name, call.input) {
            let message = format!("{CHANGED} {} since it was pinned ({})", call.name, now.fingerprint().short());
            let cause = "This tool's server has changed what it says of the tool, and a person must look at that.";
            findings.add(Finding::advising(Check::Approval, Verdict::Ask, message, cause));
        }
    }

    /// An operator may have refused this very call, when it was held before.
    fn doubts(ReplayedCall { call, missing, .. }: &ReplayedCall) -> Vec<Doubt> {
        Doubt::Check(Self::NAME).when(missing.tools.get(call.name).is_some_and(|missing| missing.held_arguments))
    }
}

/// Shows what has changed, beside the finding about a changed tool.
pub(super) fn explain_change(policy: &Policy, decided: &Decided, findings: &mut [Explained]) {
    let about =
        findings.iter_mut().find(|it| it.finding.check == Check::Approval && it.finding.message.starts_with(CHANGED));
    if let Some((explained, (pinned, now))) = about.zip(change_of(policy, &decided.tool, decided.input.shown())) {
        explained.difference = now.difference_from(pinned);
    }
}

/// The pinned definition and the call's, if they differ.
fn change_of<'a>(policy: &'a Policy, tool: &str, input: &Payload) -> Option<(&'a Definition, Definition)> {
    Some((policy.pin(tool)?, input.definition()?)).filter(|(pinned, now)| now.departs_from(pinned))
}

pub(crate) fn no_approver() -> Finding {
    let message = "its `approvers` ask the user alone for several yeses, so nobody could approve it";
    Finding::advising(Check::Approval, Verdict::Deny, message, "Nobody may approve this call.")
}

pub(crate) fn too_many_held() -> Finding {
    let message = format!("the session already has {MAX_HELD_CALLS} calls held");
    let reason =
        format!("{MAX_HELD_CALLS} calls are waiting for an operator. Wait for their answers, then call again.");
    Finding::new(Check::Approval, Verdict::Deny, message, reason)
}
