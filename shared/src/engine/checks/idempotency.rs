//! `idempotency`: the call's id and its key are new.

use super::{Case, Findings};
use crate::ledger::Use;
use crate::policy::Argument;
use crate::protocol::{Check, Finding, Outcome, Verdict};

pub(in crate::engine) const REUSED_ID: &str = "This call id has been used. Each call needs an id of its own.";

pub(super) fn check(case: &Case, findings: &mut Findings) {
    let call = case.call;
    if case.reused {
        findings.add(Finding::new(Check::Idempotency, Verdict::Deny, "the call id was used before", REUSED_ID));
    }
    let Some((spec, key)) = call.key().filter(|(_, key)| !matches!(key, Argument::Invalid)) else { return };
    let mut add = |finding: Finding| findings.add(finding.about(&spec.name, None).at(&spec.line));
    let Some(row) = call.key_row() else {
        let reason = format!("This call needs one idempotency key in `{}`. Give one, and call again.", spec.name);
        let fault = if matches!(key, Argument::Many(_)) { "inside a list" } else { "missing or blank" };
        return add(Finding::new(Check::Idempotency, Verdict::Deny, format!("the idempotency key is {fault}"), reason));
    };
    let remembered = |made: &&Use| made.call.at + call.active.policy.limits.keys > case.now;
    let uses = case.readings.uses(row).iter().filter(remembered).map(|made| judge(case, made));
    uses.max_by_key(|finding| finding.verdict).into_iter().for_each(add);
}

fn judge(case: &Case, made: &Use) -> Finding {
    // The other session's timer may not have fired yet.
    let is_overdue = made.call.at + case.call.active.policy.limits.in_flight <= case.now;
    // Its content was stored peppered if the call's session knew it to hold a secret.
    let is_same = |content| made.content == content || made.content == case.call.active.peppered(content);
    let used = "This idempotency key was used, so the action is done or under way. Do not repeat it with a new key.";
    let finding = match made.outcome.or(is_overdue.then_some(Outcome::Unknown)) {
        None => Finding::new(Check::Idempotency, Verdict::Deny, "the key belongs to a call in flight", used),
        Some(Outcome::Unknown) if is_same(case.call.content()) => {
            let message = "this call was made before and its outcome is unknown, so it could happen twice";
            Finding::advising(Check::Idempotency, Verdict::Ask, message, "An earlier attempt may have gone through.")
        }
        Some(Outcome::Unknown) => {
            let message = "the key belongs to a call with other arguments, whose outcome is unknown";
            Finding::new(Check::Idempotency, Verdict::Deny, message, used)
        }
        Some(_) => Finding::new(Check::Idempotency, Verdict::Deny, "the key belongs to a call that succeeded", used),
    };
    Finding { causes: vec![made.call.clone()], ..finding }
}
