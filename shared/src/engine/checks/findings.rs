//! Making findings, and collecting those of one call.

use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::call::Call;
use crate::engine::quorum::approvers_of;
use crate::limits::MAX_FINDINGS;
use crate::policy::{ArgSpec, Breach, CallDeed, Occasion, Rule};
use crate::protocol::{ArgumentRef, Check, Finding, Lift, Mode, PolicyLine, Verdict};
use crate::time::Timestamp;

/// Ends the reason of a denial that no retry will change.
const TELL_THE_USER: &str = "Do not try to work around this; tell the user what you could not do.";
const WAIT_FOR_AN_OPERATOR: &str = "An operator has been asked; wait for the answer.";

/// What the checks have found wrong with one call so far.
pub(crate) struct Findings<'a> {
    call: &'a Call<'a>,
    now: Timestamp,
    found: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(call: &'a Call<'a>, now: Timestamp) -> Self {
        Self { call, now, found: Vec::new() }
    }

    /// Adds a finding, unless an exception or one of its approvers has lifted it. In audit mode it does not act.
    pub(super) fn add(&mut self, finding: Finding) {
        if !self.is_excepted(&finding, None) {
            self.add_unexcepted(finding);
        }
    }

    /// Whether an exception lifts the finding, which is about `deed` if there is one.
    pub(super) fn is_excepted(&self, finding: &Finding, deed: Option<&CallDeed>) -> bool {
        let (call, policy) = (self.call, &self.call.active.policy);
        let mut lifting = policy.exceptions.iter().filter(|it| it.lifts == finding.rule).peekable();
        if lifting.peek().is_none() || !call.may_except(finding) {
            return false;
        }
        let Some((candidate, written)) = call.candidate().zip(call.input.args()) else { return false };
        let occasion = Occasion { call: &candidate, written, subject: call.subject(), now: self.now, deed };
        lifting.any(|exception| exception.covers(&occasion))
    }

    /// As `add`, for a caller that has looked for an exception.
    pub(super) fn add_unexcepted(&mut self, finding: Finding) {
        let approvers = || approvers_of(&self.call.active.policy, self.call.name, &finding);
        let lifts = self.call.session.approvals.lifts();
        let is_lifted = finding.lift.as_ref().is_some_and(|lift| lifts.covers(&lift.id, approvers));
        let audit = finding.audit || self.call.active.policy.mode == Mode::Audit;
        let is_alike = |it: &&Finding| (it.check, it.verdict, it.audit) == (finding.check, finding.verdict, audit);
        let listed = self.found.iter().filter(is_alike).count();
        if is_lifted || listed > MAX_FINDINGS {
            return;
        }
        if listed < MAX_FINDINGS {
            return self.found.push(Finding { audit, ..finding });
        }
        // A grant lifts only what the operator was shown, so they must be shown that there is more.
        let message = format!("there are more findings than the {MAX_FINDINGS} listed; read the arguments whole");
        self.found.push(Finding { audit, ..Finding::new(finding.check, finding.verdict, message, finding.reason) });
    }

    /// Adds a finding that acts even in audit mode.
    pub(super) fn add_enforced(&mut self, finding: Finding) {
        self.found.push(finding);
    }

    pub(super) fn has_one_of(&self, check: Check) -> bool {
        self.found.iter().any(|finding| finding.check == check)
    }

    /// The findings, fit to be stored.
    pub(super) fn finish(mut self) -> Vec<Finding> {
        self.call.secrets().mask_argument_names(&mut self.found);
        self.found
    }
}

impl Call<'_> {
    /// Whether one person's yes could switch the finding off for a session. Nothing less may be switched off for good.
    pub(crate) fn may_lift(&self, finding: &Finding) -> bool {
        finding.lift.is_some() && approvers_of(&self.active.policy, self.name, finding).count == 1
    }

    /// Whether an exception can lift the finding. None lifts a denial, or outweighs the user's own refusal.
    pub(crate) fn may_except(&self, finding: &Finding) -> bool {
        let is_forbidden = || {
            let phrases = self.tool().and_then(|tool| self.active.phrases(tool));
            phrases.is_some_and(|phrases| self.session.words.forbids(phrases))
        };
        self.may_lift(finding)
            && match &finding.rule {
                Some(name) => self.active.policy.rules().any(|it| it.name == *name && it.verdict == Verdict::Ask),
                None => finding.score.is_some() && !is_forbidden(),
            }
    }
}

impl Finding {
    /// `message` is for the operator, and `reason` for the model.
    pub(super) fn new(check: Check, verdict: Verdict, message: impl Into<Text>, reason: impl Into<Text>) -> Self {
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
    pub(super) fn advising(check: Check, verdict: Verdict, message: impl Into<Text>, cause: &str) -> Self {
        let advice = if verdict == Verdict::Ask { WAIT_FOR_AN_OPERATOR } else { TELL_THE_USER };
        Self::new(check, verdict, message, format!("{cause} {advice}"))
    }

    /// As `advising` for a denial, unless there is advice that fits better.
    pub(super) fn denying(check: Check, message: impl Into<Text>, cause: &str, advice: Option<&str>) -> Self {
        Self::new(check, Verdict::Deny, message, format!("{cause} {}", advice.unwrap_or(TELL_THE_USER)))
    }

    /// The model is given the rule's own `reason` or, if it has none, `cause`.
    pub(super) fn of_rule(check: Check, rule: &Rule, call: &Call, message: String, cause: &str) -> Self {
        let finding = match &rule.reason {
            Some(reason) => Self::new(check, rule.verdict, message, reason.clone()),
            None => Self::advising(check, rule.verdict, message, cause),
        };
        let about = format!("the rule {} for {}", rule.name, call.name);
        let finding = finding.liftable(call, &[check.word(), &rule.name, call.name], about);
        Self { audit: rule.mode == Mode::Audit, rule: Some(rule.name.clone()), ..finding }.at(&rule.line)
    }

    /// The operator is told which limit was broken. The model is not, or it could probe for what passes.
    pub(super) fn of_breach(check: Check, spec: &ArgSpec, breach: Breach, fault: &str) -> Self {
        let message = format!("{} {}", spec.name, breach.message);
        let cause = format!("This value of `{}` {fault}.", spec.name);
        let finding = Self::denying(check, message, &cause, breach.advice).about(&spec.name, breach.item);
        finding.at(breach.line.as_ref().unwrap_or(&spec.line))
    }

    /// Lets an operator lift this question for the session. `parts` tell it from every other.
    pub(super) fn liftable(self, call: &Call, parts: &[&str], about: String) -> Self {
        let session = call.session.header.id.as_str();
        let parts: Vec<&[u8]> = [session].iter().chain(parts).map(|part| part.as_bytes()).collect();
        self.lifted_by(call, Fingerprint::of(&parts), about)
    }

    /// As `liftable`, for a caller that has made the lift's id.
    pub(super) fn lifted_by(self, call: &Call, id: Fingerprint, about: String) -> Self {
        let is_liftable = self.verdict == Verdict::Ask && call.tool().is_some_and(|tool| tool.for_session);
        let lift = is_liftable.then(|| Lift { id, about: about.into() });
        Self { lift, ..self }
    }

    pub(super) fn at(self, line: &PolicyLine) -> Self {
        Self { line: Some(line.clone()), ..self }
    }

    pub(super) fn about(self, name: &Text, item: Option<u32>) -> Self {
        Self { argument: Some(ArgumentRef { name: name.clone(), item, span: None }), ..self }
    }
}
