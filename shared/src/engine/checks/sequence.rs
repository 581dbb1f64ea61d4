//! `sequence`: what the call needs has happened.

use std::sync::Arc;

use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::deeds::{Grounds, Objection};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::call::Call;
use crate::engine::rules::{
    CallGroup, DeferredChange, Likeness, OnReport, PENDING_UNTIL, RuleStates, ended_by, groups,
};
use crate::engine::state::RunningCall;
use crate::ledger::{Keep, Posting, RowKey, RuleStateChange};
use crate::policy::Sequence;
use crate::protocol::{Check, Finding, Verdict};

/// How many unused prerequisites a `once` rule remembers for each value of its `same` arguments.
const MAX_UNUSED: usize = 1024;
/// Unlike other denials, this one the model can put right.
const MEND: &str = "Take that step, then call again.";

#[derive(Clone, Debug, Default)]
pub(crate) struct SequenceCheck {
    states: RuleStates,
}

impl Checker for SequenceCheck {
    const NAME: Check = Check::Sequence;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(call: &Call, rows: &mut Vec<RowKey>) {
        let Some(candidate) = call.candidate() else { return };
        concerning(call).for_each(|sequence| call.locator(&sequence.rule).add_rows(&candidate, Likeness::Strict, rows));
    }

    fn evaluate(&self, input: &CheckInput, findings: &mut Findings) {
        for sequence in concerning(input.call).filter(|sequence| self.is_unmet(sequence, input)) {
            let (rule, call) = (&sequence.rule, input.call);
            let grounds = Grounds {
                causes: &[],
                message: &format!(", and {}", lack(sequence)),
                cause: &cause(sequence),
                mend: Some(MEND),
            };
            Objection::new(Self::NAME, rule, call).add(&sequence.call, &grounds, || unmet(sequence, call), findings);
        }
    }

    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        let Some(candidate) = replayed.call.candidate() else { return Vec::new() };
        let doubt = |it: &Sequence| replayed.doubt_of_rule(&it.rule, it.steps(), it.call.prohibits(&candidate));
        concerning(replayed.call).filter_map(doubt).collect()
    }

    fn apply(&mut self, event: &mut CheckEvent, _: FoldContext, postings: &mut Vec<Posting>) {
        match event {
            CheckEvent::CallAllowed { call, running, .. } => {
                concerning(call).for_each(|sequence| self.advance(sequence, call, running, postings));
            }
            CheckEvent::CallReported { running, report } => {
                self.states.apply_deferred(running.deferred_by(Self::NAME), &running.call, report, postings);
            }
            _ => {}
        }
    }

    fn rows_to_report(reported: &ReportedCall, rows: &mut Vec<RowKey>) {
        rows.extend(reported.running.deferred_by(Self::NAME).filter_map(|change| change.address.row()));
    }

    fn weight(&self) -> usize {
        self.states.weight()
    }
}

impl SequenceCheck {
    pub(crate) fn prefetch(&self) {
        self.states.prefetch();
    }

    pub(crate) fn remembered_calls(&self) -> usize {
        self.states.size()
    }

    /// Whether the rule governs this call, and what it needs has not happened.
    fn is_unmet(&self, sequence: &Sequence, CheckInput { call, readings, now, .. }: &CheckInput) -> bool {
        let Some(candidate) = call.candidate().filter(|it| sequence.call.prohibits(it)) else { return false };
        let reader = self.states.reader(call.locator(&sequence.rule), *readings);
        let since = reader.since(*now).max(reader.suspended_before(CallGroup::All));
        let is_met = |group| reader.has_call(group, since.max(reader.suspended_before(group)));
        !groups(&sequence.rule, &candidate, Likeness::Strict).is_some_and(|groups| groups.into_iter().all(is_met))
    }

    /// Takes in an allowed call, which may use a prerequisite up, end the rule's memory, or be a prerequisite.
    fn advance(&mut self, sequence: &Sequence, call: &Call, running: &mut RunningCall, postings: &mut Vec<Posting>) {
        let Some(candidate) = &call.candidate() else { return };
        let Sequence { rule, needs, once, .. } = sequence;
        let (locator, at) = (call.locator(rule), running.call.at);
        let addresses =
            || groups(rule, candidate, Likeness::Strict).into_iter().flatten().map(|it| locator.address(it));
        if *once && sequence.call.counts(candidate) {
            // The oldest is the best to use up, as it expires first. But a state with `same` values does not hear of an
            // `until` that concerned them all, and there only the newest is sure to count. So it is while an `until`
            // awaits its result.
            let sure = rule.until.as_ref().is_none_or(|until| rule.same.is_empty() && !until.has_result());
            let change = if sure {
                RuleStateChange::UseOldest { since: locator.horizon(at) }
            } else {
                RuleStateChange::UseNewest
            };
            addresses().for_each(|address| self.states.change(address, change.clone(), postings));
        }
        let keep = Keep::Latest(if *once { MAX_UNUSED } else { 1 });
        if let Some(until) = rule.until.as_ref().filter(|until| until.permits(candidate)) {
            let expected = until.expected_result(candidate).map(Arc::new);
            for group in ended_by(rule, candidate, Likeness::Strict).unwrap_or_else(|| vec![CallGroup::All]) {
                let (address, expected) = (locator.address(group), expected.clone());
                if expected.is_none() {
                    self.states.change(address, RuleStateChange::Forget { before: at }, postings);
                    continue;
                }
                let mark =
                    RuleStateChange::Mark { step: PENDING_UNTIL, call: running.call.clone(), settled: false, keep };
                self.states.change(address, mark, postings);
                running
                    .defer(Self::NAME, DeferredChange { address, on_report: OnReport::ForgetUnlessRuledOut, expected });
            }
        }
        if needs.permits(candidate) {
            let (on_report, expected) = (OnReport::Count(keep), needs.expected_result(candidate).map(Arc::new));
            for address in addresses() {
                running.defer(Self::NAME, DeferredChange { address, on_report, expected: expected.clone() });
            }
        }
    }
}

/// The sequences with a step that could select the call's tool.
fn concerning<'a>(call: &Call<'a>) -> impl Iterator<Item = &'a Sequence> {
    let indices = call.tool().into_iter().flat_map(|tool| &tool.sequences);
    indices.filter_map(|index| call.active.policy.sequences.get(*index))
}

fn unmet(sequence: &Sequence, call: &Call) -> Finding {
    let (rule, cause) = (&sequence.rule, cause(sequence));
    let mut finding =
        Finding::of_rule(Check::Sequence, rule, call, format!("{}: {}", rule.name, lack(sequence)), &cause);
    if rule.reason.is_none() && rule.verdict == Verdict::Deny {
        finding.reason = format!("{cause} {MEND}").into();
    }
    finding
}

fn lack(sequence: &Sequence) -> String {
    format!("what must come first{} has not succeeded{}", for_the_same(sequence), with_result(sequence))
}

fn cause(sequence: &Sequence) -> String {
    let (name, same, result) = (&sequence.rule.name, for_the_same(sequence), with_result(sequence));
    format!("The rule `{name}` needs another step{same} to succeed first{result}.")
}

fn for_the_same(Sequence { rule, .. }: &Sequence) -> String {
    if rule.same.is_empty() { String::new() } else { format!(" for the same {}", rule.same.join(" and ")) }
}

fn with_result(sequence: &Sequence) -> &'static str {
    if sequence.needs.has_result() { " with the right result" } else { "" }
}
