//! Which payloads a record lacks, because they were erased, left out or cannot be decrypted.
//!
//! Replay asks each check which of its findings turn on them, and calls a verdict undetermined if it rests on one.

use foldhash::HashMap;

use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::ids::CallKey;
use crate::engine::secrets::is_about_a_secret;
use crate::engine::state::SharedState;
use crate::expression::Program;
use crate::policy::{Across, Policy, Rule, Step, Tool, Unless};
use crate::protocol::{Check, Finding, Mode, Verdict};
use crate::record::{Change, Decided, Event, Payload};
use crate::time::{Duration, Timestamp};

/// All that is missing from before a recorded call.
pub(crate) struct MissingHistory<'a> {
    pub(crate) session: &'a MissingPayloads,
    /// None where the ledger is taken as each decision read it.
    pub(crate) ledger: Option<&'a MissingFromLedger>,
    /// The ledger values that the call read have peppered fingerprints, which cannot be made again.
    pub(crate) lacks_pepper: bool,
    /// What the call was first decided under. Its findings still speak for what has not changed since.
    pub(crate) first_policy: &'a dyn Fn() -> Option<&'a ActivePolicy>,
}

/// What one session's record lacks.
#[derive(Debug, Default)]
pub(crate) struct MissingPayloads {
    pub(super) tools: HashMap<Text, MissingOfTool>,
    /// Some of the user's words are there only with their secrets masked.
    pub(super) words: bool,
}

/// Which payloads are missing for at least one call of a tool.
#[derive(Debug, Default)]
pub(super) struct MissingOfTool {
    pub(super) held_arguments: bool,
    pub(super) allowed_arguments: bool,
    pub(super) result: bool,
}

/// The calls that may have changed the ledger in ways that are not known.
#[derive(Debug, Default)]
pub(crate) struct MissingFromLedger {
    arguments: HashMap<Option<Text>, LastAllowed>,
    arguments_of_anyone: LastAllowed,
    results: HashMap<Option<Text>, LastAllowed>,
}

/// For each tool, when the last such call was allowed. Each subject has its own.
pub(super) type LastAllowed = HashMap<Text, Timestamp>;

impl MissingHistory<'_> {
    pub(crate) fn is_empty_for(&self, session: &SharedState) -> bool {
        let is_ledger_whole = self.ledger.is_none_or(|ledger| {
            ledger.arguments_of_anyone.is_empty() && !ledger.results.contains_key(&session.header.subject)
        });
        let has_words = !self.session.words && !session.words.lacks_proposal();
        self.session.tools.is_empty() && has_words && is_ledger_whole && !self.lacks_pepper
    }
}

impl MissingPayloads {
    /// Takes a recorded event, before `session` does.
    pub(crate) fn note(&mut self, ledger: &mut MissingFromLedger, session: &SharedState, event: &Event) {
        if !event.change.payload().is_some_and(Payload::is_incomplete) {
            return;
        }
        match &event.change {
            Change::Decided(was) if was.verdict == Verdict::Allow => {
                self.of(&was.tool).allowed_arguments = true;
                ledger.arguments.entry(session.header.subject.clone()).or_default().insert(was.tool.clone(), event.at);
                ledger.arguments_of_anyone.insert(was.tool.clone(), event.at);
            }
            Change::Decided(was) if was.verdict == Verdict::Ask => self.of(&was.tool).held_arguments = true,
            Change::Opened(_) | Change::Said { .. } => self.words = true,
            Change::Reported(report) => {
                if let Some(running) = session.calls.unreported(&CallKey::new(report.agent, &report.call)) {
                    self.of(&running.call.tool).result = true;
                    let of_subject = ledger.results.entry(session.header.subject.clone()).or_default();
                    let last = of_subject.entry(running.call.tool.clone()).or_default();
                    *last = running.call.at.max(*last);
                }
            }
            _ => {}
        }
    }

    /// The tools of `policy` that lack a payload.
    pub(super) fn tools_in<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = (&'a Tool, &'a MissingOfTool)> {
        self.tools.iter().filter_map(|(name, missing)| Some((policy.tool(name)?, missing)))
    }

    /// The kinds of value that a missing payload may have vouched for.
    pub(super) fn doubtful_kinds<'a>(&'a self, policy: &'a Policy) -> Vec<&'a Text> {
        let vouching = self.tools_in(policy).filter(|(_, missing)| missing.allowed_arguments || missing.result);
        vouching.flat_map(|(tool, _)| &tool.vouches).map(|vouch| &vouch.kind).collect()
    }

    fn of(&mut self, tool: &Text) -> &mut MissingOfTool {
        self.tools.entry(tool.clone()).or_default()
    }
}

/// Findings that might appear or vanish if nothing were missing.
#[derive(Clone)]
pub(crate) enum Doubt {
    /// All of one check's.
    Check(Check),
    /// Those of the rule with this name.
    Rule(Text),
    /// Those that say that a secret would leave.
    Secrets,
}

impl Doubt {
    /// This doubt alone, or none.
    pub(super) fn when(self, is_doubted: bool) -> Vec<Self> {
        if is_doubted { vec![self] } else { Vec::new() }
    }

    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        match self {
            Self::Check(check) => finding.check == *check,
            Self::Rule(name) => finding.rule.as_ref() == Some(name),
            Self::Secrets => is_about_a_secret(finding),
        }
    }
}

/// A recorded call that has been decided again. It has its own arguments, but some earlier payloads are missing.
pub(crate) struct ReplayedCall<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) tool: &'a Tool,
    /// The decision in the record.
    pub(super) was: &'a Decided,
    /// What the checks have found this time.
    pub(super) findings: &'a [Finding],
    pub(super) now: Timestamp,
    pub(super) missing: &'a MissingPayloads,
    /// None where the ledger is taken as each decision read it.
    pub(super) missing_from_ledger: Option<&'a MissingFromLedger>,
    pub(super) lacks_pepper: bool,
    /// The kinds of value that a missing payload may have vouched for.
    pub(super) doubtful_kinds: &'a [&'a Text],
    /// The policy that first decided the call, if it ran every check.
    pub(super) first_policy: &'a dyn Fn() -> Option<&'a ActivePolicy>,
}

impl ReplayedCall<'_> {
    /// Some of the user's words are missing, or the proposal that they have just said yes to.
    pub(super) fn lacks_words(&self) -> bool {
        self.missing.words || self.call.session.words.lacks_proposal()
    }

    /// The allowed calls whose arguments are missing: the subject's, or else anyone's.
    pub(super) fn missing_arguments(&self, by_subject: bool) -> Option<&LastAllowed> {
        let ledger = self.missing_from_ledger?;
        if by_subject {
            ledger.arguments.get(&self.call.session.header.subject)
        } else {
            Some(&ledger.arguments_of_anyone)
        }
    }

    /// Whether one of those calls, no older than `within`, is of a tool that is wanted.
    pub(super) fn has_recent(
        &self,
        calls: Option<&LastAllowed>,
        within: Option<Duration>,
        is_wanted: impl Fn(&Tool) -> bool,
    ) -> bool {
        let recent =
            calls.into_iter().flatten().filter(|(_, at)| within.is_none_or(|within| **at + within >= self.now));
        recent.filter_map(|(name, _)| self.call.active.policy.tool(name)).any(is_wanted)
    }

    /// Whether a missing payload may have given a fact that the expression reads.
    pub(super) fn lacks_facts_for(&self, program: &Program) -> bool {
        let mut lacking = self.missing.tools_in(&self.call.active.policy);
        let gives_one = |tool: &Tool| program.reads().kinds.iter().any(|kind| tool.gives(*kind));
        lacking.any(|(tool, missing)| (missing.allowed_arguments || missing.result) && gives_one(tool))
    }

    /// A rule is in doubt if a step asks about a doubtful kind. If it judges this call by earlier ones, it is also in
    /// doubt when one of those cannot be matched to its steps.
    pub(super) fn doubt_of_rule<'s>(
        &self,
        rule: &Rule,
        steps: impl Iterator<Item = &'s Step>,
        reads_history: bool,
    ) -> Option<Doubt> {
        let steps: Vec<&Step> = steps.collect();
        let is_doubted = steps.iter().any(|step| step.asks_about(self.doubtful_kinds))
            || self.may_be_excused(rule)
            || reads_history && self.may_have_unseen_step(rule, &steps);
        (is_doubted && rule.mode != Mode::Audit).then(|| Doubt::Rule(rule.name.clone()))
    }

    /// The words that are missing may have named the object of a deed that the rule now asks about.
    fn may_be_excused(&self, rule: &Rule) -> bool {
        let has_finding = || self.findings.iter().any(|finding| finding.rule.as_ref() == Some(&rule.name));
        self.lacks_words() && rule.unless != Unless::default() && has_finding()
    }

    fn may_have_unseen_step(&self, rule: &Rule, steps: &[&Step]) -> bool {
        let policy = &self.call.active.policy;
        let needs_arguments = |tool: &Tool| {
            let mut steps = steps.iter().filter(|step| step.tools().any(|index| index == tool.index));
            steps.any(|step| !rule.same.is_empty() || step.judges_arguments_of(tool))
        };
        let needs_result = |tool: &Tool| steps.iter().any(|step| step.judges_result_of(tool));
        if rule.across != Across::Subject {
            let mut lacking = self.missing.tools_in(policy);
            return lacking
                .any(|(tool, it)| it.allowed_arguments && needs_arguments(tool) || it.result && needs_result(tool));
        }
        let read_its_rows = || self.was.readings.iter().any(|reading| reading.row.family == rule.fingerprint);
        if self.lacks_pepper && !rule.same.is_empty() && read_its_rows() {
            return true;
        }
        let results = self.missing_from_ledger.and_then(|ledger| ledger.results.get(&self.call.session.header.subject));
        self.has_recent(self.missing_arguments(true), rule.within, needs_arguments)
            || self.has_recent(results, rule.within, needs_result)
    }
}
