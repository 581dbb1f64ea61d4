//! The twelve checks. Each is a file, and `CHECKS` orders them.

pub(super) mod approval;
mod arguments;
mod budget;
mod ceiling;
mod composition;
pub(super) mod idempotency;
pub(super) mod identity;
mod intent;
mod role;
mod scope;
mod sequence;
mod tool;

use super::approvals::Approvals;
use super::call::Call;
use super::rules;
use crate::Text;
use crate::digest::Fingerprint;
use crate::ledger::{Readings, RowKey};
use crate::limits::MAX_FINDINGS;
use crate::paraphrase::Paraphrase;
use crate::policy::Rule;
use crate::protocol::{ArgumentRef, Charge, Check, Finding, Lift, Mode, PolicyLine, Verdict};
use crate::time::Timestamp;

const CHECKS: [fn(&Case, &mut Findings); 12] = [
    identity::check,
    tool::check,
    role::check,
    arguments::check,
    ceiling::check,
    scope::check,
    idempotency::check,
    budget::check,
    sequence::check,
    composition::check,
    intent::check,
    approval::check,
];

/// Everything that a check may look at.
pub(super) struct Case<'a> {
    pub call: &'a Call<'a>,
    pub charges: &'a [Charge],
    /// The values of the rows that `rows` named.
    pub readings: Readings<'a>,
    /// The call's id belongs to another call.
    pub reused: bool,
    pub now: Timestamp,
    pub paraphrase: &'a Option<Paraphrase>,
}

/// The ledger rows that the checks need.
pub(super) fn rows(call: &Call, charges: &[Charge]) -> Vec<RowKey> {
    let is_charged = |meter: &Text| charges.iter().any(|charge| charge.meter == *meter);
    let budgets = call.session.lasting_budgets(call.active, is_charged).map(|(_, row)| row);
    let mut rows: Vec<RowKey> = call.key_row().into_iter().chain(budgets).collect();
    rules::rows(call, &mut rows);
    rows
}

pub(super) fn run(case: &Case) -> Vec<Finding> {
    let audit = case.call.active.policy.mode == Mode::Audit;
    let mut findings = Findings { found: Vec::new(), audit, approvals: &case.call.session.approvals };
    for check in CHECKS {
        check(case, &mut findings);
        // Without an agent or a tool, the later checks would only say so again.
        if findings.found.first().is_some_and(|finding| finding.check <= Check::Tool) {
            break;
        }
    }
    case.call.conceal_names(&mut findings.found);
    findings.found
}

struct Findings<'a> {
    found: Vec<Finding>,
    /// The whole policy is in audit mode.
    audit: bool,
    approvals: &'a Approvals,
}

impl Findings<'_> {
    /// Adds a finding, unless an operator has lifted it.
    fn add(&mut self, finding: Finding) {
        let is_lifted = finding.lift.as_ref().is_some_and(|lift| self.approvals.lifts.contains_key(&lift.id));
        let alike = |other: &&Finding| {
            (other.check, other.verdict, other.audit) == (finding.check, finding.verdict, finding.audit || self.audit)
        };
        let (listed, audit) = (self.found.iter().filter(alike).count(), finding.audit || self.audit);
        if is_lifted || listed > MAX_FINDINGS {
            return;
        }
        if listed < MAX_FINDINGS {
            return self.insist(Finding { audit, ..finding });
        }
        // A grant lifts only what the operator was shown, so they must be shown that there is more.
        let message = format!("there are more findings than the {MAX_FINDINGS} listed; read the arguments whole");
        self.insist(Finding { audit, ..Finding::new(finding.check, finding.verdict, message, finding.reason) });
    }

    /// Adds a finding that acts even in audit mode.
    fn insist(&mut self, finding: Finding) {
        self.found.push(finding);
    }
}

/// Ends the reason of a denial that no retry will change.
const TELL_THE_USER: &str = "Do not try to work around this; tell the user what you could not do.";
const WAIT_FOR_AN_OPERATOR: &str = "An operator has been asked; wait for the answer.";

impl Finding {
    fn new(check: Check, verdict: Verdict, message: impl Into<Text>, reason: impl Into<Text>) -> Self {
        Self {
            check,
            verdict,
            audit: false,
            message: message.into(),
            reason: reason.into(),
            rule: None,
            line: None,
            ancestor: None,
            argument: None,
            causes: Vec::new(),
            score: None,
            lift: None,
        }
    }

    /// A finding whose reason is `cause`, and then what a model should do about such a verdict.
    fn advising(check: Check, verdict: Verdict, message: impl Into<Text>, cause: &str) -> Self {
        let advice = if verdict == Verdict::Ask { WAIT_FOR_AN_OPERATOR } else { TELL_THE_USER };
        Self::new(check, verdict, message, format!("{cause} {advice}"))
    }

    fn of_rule(check: Check, rule: &Rule, call: &Call, message: String, cause: &str) -> Self {
        let finding = match &rule.reason {
            Some(reason) => Self::new(check, rule.verdict, message, reason.clone()),
            None => Self::advising(check, rule.verdict, message, cause),
        };
        let about = format!("the rule {} for {}", rule.name, call.name);
        let finding = finding.liftable(call, &[check.word(), &rule.name, call.name], about);
        Self { audit: rule.mode == Mode::Audit, rule: Some(rule.name.clone()), ..finding }.at(&rule.line)
    }

    /// Lets an operator lift this question for the session. `parts` tell it from every other.
    fn liftable(self, call: &Call, parts: &[&str], about: String) -> Self {
        let parts: Vec<&[u8]> = [call.session.id.as_str()].iter().chain(parts).map(|part| part.as_bytes()).collect();
        let is_liftable = self.verdict == Verdict::Ask && call.typed.as_ref().is_some_and(|it| it.tool.for_session);
        let lift = is_liftable.then(|| Lift { id: Fingerprint::of(&parts), about: about.into() });
        Self { lift, ..self }
    }

    fn at(self, line: &PolicyLine) -> Self {
        Self { line: Some(line.clone()), ..self }
    }

    fn about(self, name: &Text, item: Option<u32>) -> Self {
        Self { argument: Some(ArgumentRef { name: name.clone(), item, span: None }), ..self }
    }
}
