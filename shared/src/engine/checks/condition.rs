//! `condition`: what the policy requires of the call's arguments, the session's facts and the time is true.

use std::cell::LazyCell;

use super::approval::explain_change;
use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::Text;
use crate::digest::Hasher;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::evaluation::{Evaluation, Failure};
use crate::engine::ids::AgentNumber;
use crate::engine::state::SharedState;
use crate::ledger::RowKey;
use crate::policy::{Condition, Rule};
use crate::protocol::{Check, Explained, Finding, Mode, Operand, Verdict};
use crate::record::Decided;
use crate::secrets::MASK;
use crate::time::Timestamp;

#[derive(Clone, Debug, Default)]
pub(crate) struct ConditionCheck;

impl Checker for ConditionCheck {
    const NAME: Check = Check::Condition;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, &CheckInput { call, now, .. }: &CheckInput, findings: &mut Findings) {
        let evaluation = LazyCell::new(|| Evaluation::new(call, now));
        for condition in concerning(call) {
            let Some(candidate) = call.candidate().filter(|it| condition.call.prohibits(it)) else { continue };
            if evaluation.holds(&condition.require) {
                continue;
            }
            // A deed that is only possible never denies.
            let verdict = if condition.call.counts(&candidate) { condition.rule.verdict } else { Verdict::Ask };
            let mut failures = evaluation.failures(&condition.require);
            // One clause is enough to deny, but whoever approves must see every one that they waive.
            if verdict == Verdict::Deny {
                failures.truncate(1);
            }
            for failure in failures {
                let finding = finding(&condition.rule, verdict, failure);
                findings.add(liftable(finding, condition, call, &evaluation));
            }
        }
    }

    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        let Some(candidate) = replayed.call.candidate() else { return Vec::new() };
        let doubt = |Condition { rule, call, require }: &Condition| {
            let lacks_facts =
                rule.mode != Mode::Audit && call.prohibits(&candidate) && replayed.lacks_facts_for(require);
            let of_facts = lacks_facts.then(|| Doubt::Rule(rule.name.clone()));
            of_facts.or_else(|| replayed.doubt_of_rule(rule, [call].into_iter(), false))
        };
        concerning(replayed.call).filter_map(doubt).collect()
    }
}

/// A decision's findings with the text that they point at. The values in a condition's clause are worked out again, and
/// are given only if that leads to the same finding from the same results. `at` is when the call was decided.
pub(crate) fn explained(
    active: &ActivePolicy,
    state: &SharedState,
    decided: &Decided,
    at: Timestamp,
) -> Vec<Explained> {
    let mut all: Vec<Explained> = decided.findings.iter().map(|finding| finding.explained(&decided.input)).collect();
    explain_change(&active.policy, decided, &mut all);
    let is_wanted = !decided.input.is_incomplete() && decided.findings.iter().any(Finding::may_have_operands);
    let Some(agent) = state.agents.get(AgentNumber(decided.agent)).filter(|_| is_wanted) else { return all };
    let call = Call::read(active, state, agent, &decided.tool, &decided.input);
    let has_finding = |it: &&Condition| decided.findings.iter().any(|found| found.rule.as_ref() == Some(&it.rule.name));
    for Condition { rule, require, .. } in concerning(&call).filter(has_finding) {
        for (failure, operands) in Evaluation::new(&call, at).failures_with_values(require) {
            let message = message(rule, &failure);
            let same = all.iter_mut().find(|it| it.finding.message == message && it.finding.causes == failure.causes);
            same.into_iter().for_each(|explained| explained.operands.clone_from(&operands));
        }
    }
    all.iter_mut()
        .filter(|it| it.finding.check == Check::Budget)
        .for_each(|it| it.operands.extend(limit(&call, &it.finding, at)));
    all
}

/// The value of the computed limit that a finding is about, if the session still has the facts that gave it.
fn limit(call: &Call, finding: &Finding, at: Timestamp) -> Option<Operand> {
    let budget = call.active.policy.budgets.iter().find(|budget| finding.rule.as_ref() == Some(&budget.name))?;
    let (program, evaluation) = (budget.expression()?, Evaluation::new(call, at));
    evaluation.number(program).filter(|_| evaluation.sources_of(program) == finding.causes)?;
    let value = evaluation.shown_number(program).map_or(MASK.into(), |limit| limit.normalize().to_string().into());
    Some(Operand { expression: program.source().trim().into(), value })
}

/// The conditions whose step could select the call's tool.
fn concerning<'a>(call: &Call<'a>) -> impl Iterator<Item = &'a Condition> {
    let indices = call.tool().into_iter().flat_map(|tool| &tool.conditions);
    indices.filter_map(|index| call.active.policy.conditions.get(*index))
}

/// The model is told no value and no clause: it may not have seen the one, and could probe the other.
fn finding(rule: &Rule, verdict: Verdict, failure: Failure) -> Finding {
    let message = message(rule, &failure);
    let cause = rule.reason.as_ref().map_or_else(|| cause(rule, &failure), Text::to_string);
    let finding = match &failure.mend {
        Some(mend) if verdict == Verdict::Deny => {
            Finding::new(Check::Condition, verdict, message, format!("{cause} {mend}"))
        }
        Some(mend) => {
            let reason = format!("{cause} {mend} Otherwise wait for the operator, who has been asked.");
            Finding::new(Check::Condition, verdict, message, reason)
        }
        _ if rule.reason.is_some() && verdict == rule.verdict => {
            Finding::new(Check::Condition, verdict, message, cause)
        }
        _ => Finding::advising(Check::Condition, verdict, message, &cause),
    };
    let finding = failure.arguments.iter().take(1).fold(finding, |finding, name| finding.about(name, None));
    let (audit, name) = (rule.mode == Mode::Audit, Some(rule.name.clone()));
    Finding { audit, rule: name, causes: failure.causes, ..finding }.at(&rule.line)
}

fn message(rule: &Rule, failure: &Failure) -> String {
    format!("{}: {}", rule.name, failure.message)
}

fn cause(Rule { name, .. }: &Rule, failure: &Failure) -> String {
    match failure.arguments.as_slice() {
        _ if failure.mend.is_some() => format!("The rule `{name}` needs a record that this session does not have."),
        [] => format!("This call does not meet the rule `{name}`."),
        [argument] => format!("This `{argument}` does not meet the rule `{name}`."),
        [others @ .., last] => {
            format!("This call's `{}` and `{last}` do not meet the rule `{name}`.", others.join("`, `"))
        }
    }
}

/// A yes for the session covers this clause for the same tool, while all that the condition reads stays as it is, the
/// time apart.
fn liftable(
    finding: Finding,
    Condition { rule, require, .. }: &Condition,
    call: &Call,
    evaluation: &Evaluation,
) -> Finding {
    if finding.verdict != Verdict::Ask {
        return finding;
    }
    let (reads, arguments) = (require.reads(), evaluation.arguments_read_by(require));
    let mut hasher = Hasher::default();
    for part in [call.session.header.id.as_str(), Check::Condition.word(), &finding.message, call.name, &arguments] {
        hasher.part(part);
    }
    finding.causes.iter().for_each(|cause| _ = hasher.part(cause.at.0.to_le_bytes()));
    let has_marked_argument = call.tool().is_some_and(|tool| tool.args.iter().any(|spec| spec.secret));
    let is_secret = has_marked_argument || call.secrets().is_in(&arguments);
    let id = if is_secret { call.active.peppered(hasher.finish()) } else { hasher.finish() };

    let mut same: Vec<&str> = reads.arguments.iter().map(Text::as_str).collect();
    if reads.all_arguments {
        same = vec!["arguments"];
    }
    same.extend((!reads.kinds.is_empty()).then_some("facts"));
    let same = if same.is_empty() { String::new() } else { format!(" with the same {}", same.join(" and ")) };
    finding.lifted_by(call, id, format!("the rule {} for {}{same}", rule.name, call.name))
}
