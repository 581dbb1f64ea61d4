//! `idempotency`: the call's id and its key are new.

use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::call::{Call, key_part};
use crate::engine::state::RunningCall;
use crate::ledger::{Posting, RowChange, RowKey, RowValue, Use};
use crate::policy::{ArgSpec, Argument};
use crate::protocol::{CallRef, Check, Finding, Outcome, Verdict};

pub(crate) const REUSED_ID: &str = "This call id has been used. Each call needs an id of its own.";

/// Its state is all in the ledger, where each key has a row.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdempotencyCheck;

impl Checker for IdempotencyCheck {
    const NAME: Check = Check::Idempotency;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(call: &Call, rows: &mut Vec<RowKey>) {
        rows.extend(call.key_row());
    }

    fn evaluate(&self, input: &CheckInput, findings: &mut Findings) {
        let call = input.call;
        if input.is_id_reused {
            findings.add(Finding::new(Check::Idempotency, Verdict::Deny, "the call id was used before", REUSED_ID));
        }
        let Some(row) = call.key_row() else {
            // The check `arguments` has found those that are invalid.
            let faulty = call.key().filter(|(_, key)| !matches!(key, Argument::Invalid) && key_part(key).is_none());
            return faulty.for_each(|(spec, key)| findings.add(unusable(spec, key)));
        };
        let Some((spec, _)) = call.key().next() else { return };
        let add = |finding: Finding| findings.add(finding.about(&spec.name, None).at(&spec.line));
        let remembered = |made: &&Use| made.call.at + call.active.policy.limits.keys > input.now;
        let uses = input.readings.uses(row).iter().filter(remembered).map(|made| judge(input, made));
        uses.max_by_key(|finding| finding.verdict).into_iter().for_each(add);
    }

    /// A call whose arguments are missing may have used the key, unless the record shows that nothing had.
    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        let ReplayedCall { call, tool, was, now, .. } = replayed;
        let Some(family) = call.active.key_family(tool) else { return Vec::new() };
        let by_subject = tool.idempotency_key.as_ref().is_some_and(|key| key.by_subject);
        let last = replayed.missing_arguments(by_subject).and_then(|last_allowed| last_allowed.get(call.name));
        let is_remembered = last.is_some_and(|last| *last + call.active.policy.limits.keys > *now);
        let was_used = was.readings.iter().any(|it| matches!(&it.value, RowValue::Uses(by) if !by.all().is_empty()));
        let first_family =
            || (replayed.first_policy)().and_then(|first| first.key_family(first.policy.tool(call.name)?));
        let is_doubted =
            (was_used && (is_remembered || replayed.lacks_pepper)) || (is_remembered && first_family() != Some(family));
        Doubt::Check(Self::NAME).when(is_doubted)
    }

    fn apply(&mut self, event: &mut CheckEvent, FoldContext { active, .. }: FoldContext, postings: &mut Vec<Posting>) {
        match event {
            CheckEvent::CallAllowed { call, content, running } => {
                running.key_row = call.key_row();
                let Some(row) = running.key_row else { return };
                let content = if call.input.is_secret() { active.peppered(*content) } else { *content };
                let made = Use { call: CallRef::clone(&running.call), content, outcome: None };
                postings.push(Posting { row, change: RowChange::Use(made) });
            }
            CheckEvent::CallOverdue(running) => postings.extend(settlement(running, Outcome::Unknown)),
            CheckEvent::CallReported { running, report } => postings.extend(settlement(running, report.outcome)),
            _ => {}
        }
    }

    fn rows_to_report(reported: &ReportedCall, rows: &mut Vec<RowKey>) {
        rows.extend(reported.running.key_row);
    }
}

fn unusable(spec: &ArgSpec, key: &Argument) -> Finding {
    let reason = format!("This call needs one idempotency key in `{}`. Give one, and call again.", spec.name);
    let fault = if matches!(key, Argument::Many(_)) { "inside a list" } else { "missing or blank" };
    let message = format!("the idempotency key is {fault}");
    Finding::new(Check::Idempotency, Verdict::Deny, message, reason).about(&spec.name, None).at(&spec.line)
}

fn judge(input: &CheckInput, made: &Use) -> Finding {
    // The other session's timer may not have fired yet.
    let is_overdue = made.call.at + input.call.active.policy.limits.in_flight <= input.now;
    // Its content was stored peppered if the call's session knew it to hold a secret.
    let is_same = |content| made.content == content || made.content == input.call.active.peppered(content);
    let used = "This idempotency key was used, so the action is done or under way. Do not repeat it with a new key.";
    let finding = match made.outcome.or(is_overdue.then_some(Outcome::Unknown)) {
        None => Finding::new(Check::Idempotency, Verdict::Deny, "the key belongs to a call in flight", used),
        Some(Outcome::Unknown) if is_same(input.call.content()) => {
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

fn settlement(running: &RunningCall, outcome: Outcome) -> Option<Posting> {
    running.key_row.map(|row| Posting { row, change: RowChange::Settle { at: running.call.at, outcome } })
}
