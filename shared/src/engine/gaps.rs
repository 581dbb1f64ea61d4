//! What a record's absent payloads leave unknown, and which verdicts turn on it.

use foldhash::HashMap;

use super::call::{Call, Notes};
use super::leaks::is_outgoing;
use super::{ActivePolicy, Ruling, Session, Turn};
use crate::Text;
use crate::ledger::Seen;
use crate::policy::{Across, Rule, Step, Tool};
use crate::protocol::{Check, Finding, Mode, Verdict};
use crate::record::{Change, Decided, Event, Payload};
use crate::time::Timestamp;
use crate::value::ArgType;

/// What one session's record lacks.
#[derive(Debug, Default)]
pub(crate) struct Gaps {
    tools: HashMap<Text, Gap>,
    /// Some of the user's words are there only with their secrets masked.
    words: bool,
}

#[derive(Debug, Default)]
struct Gap {
    held_arguments: bool,
    allowed_arguments: bool,
    result: bool,
}

/// For each subject and tool, when a call whose arguments are absent was last allowed.
#[derive(Debug, Default)]
pub(crate) struct LedgerGaps(HashMap<Option<Text>, HashMap<Text, Timestamp>>);

/// All that is missing from before a call.
pub(crate) struct Missing<'a> {
    pub session: &'a Gaps,
    /// None where the ledger is taken as each decision read it.
    pub ledger: Option<&'a LedgerGaps>,
    /// The ledger values that the call read have peppered fingerprints, which cannot be made again.
    pub pepper: bool,
    /// What the call was first decided under. Its findings still speak for what has not changed since.
    pub recorded: &'a dyn Fn() -> Option<&'a ActivePolicy>,
}

impl Gaps {
    /// Takes a recorded event, before `session` does.
    pub fn note(&mut self, ledger: &mut LedgerGaps, session: &Session, event: &Event) {
        if !event.change.payload().is_some_and(Payload::is_incomplete) {
            return;
        }
        match &event.change {
            Change::Decided(was) if was.verdict == Verdict::Allow => {
                self.of(&was.tool).allowed_arguments = true;
                ledger.0.entry(session.subject.clone()).or_default().insert(was.tool.clone(), event.at);
            }
            Change::Decided(was) if was.verdict == Verdict::Ask => self.of(&was.tool).held_arguments = true,
            Change::Opened(_) | Change::Said { .. } => self.words = true,
            Change::Reported(report) => {
                let flight = session.life(report.agent, &report.call).and_then(|life| life.flight());
                flight.into_iter().for_each(|flight| self.of(&flight.call.tool).result = true);
            }
            _ => {}
        }
    }

    fn of(&mut self, tool: &Text) -> &mut Gap {
        self.tools.entry(tool.clone()).or_default()
    }
}

impl Turn<'_> {
    /// Whether `ruling`, on a recorded call, would be the same whatever the absent payloads held. If it is a denial, it
    /// keeps only the findings that are sure.
    pub(crate) fn is_determined(&self, ruling: &mut Ruling, was: &Decided, missing: &Missing) -> bool {
        let Ruling::New(now, _) = ruling else { return true };
        let ledger = missing.ledger.and_then(|ledger| ledger.0.get(&self.session.subject));
        let has_gaps = !missing.session.tools.is_empty() || missing.session.words || ledger.is_some();
        if !(was.input.is_incomplete() || has_gaps || missing.pepper) {
            return true;
        }
        let Some(agent) = self.session.agent(was.agent) else { return true };
        let call = Call::read(self.active, self.session, agent, &was.tool, &was.input);
        let doubts = Inquiry { call: &call, was, missing, ledger, now: self.now }.doubts(&now.findings);
        if doubts.is_empty() {
            return true;
        }
        now.findings.retain(|finding| !doubts.iter().any(|doubt| doubt.covers(finding)));
        now.verdict == Verdict::Deny && now.cause().is_some()
    }

    /// The recorded decision, with its approvals numbered as this session now numbers them. `earlier` is the call whose
    /// approval it took over or used.
    pub(crate) fn as_recorded(&self, was: &Decided, earlier: Option<&Text>) -> Ruling {
        let approvals = &self.session.approvals;
        let earlier = if was.collected { Some(&was.call) } else { earlier };
        let follows = earlier.and_then(|call| approvals.for_call(was.agent, call)).map(|(number, _)| number);
        let kept = follows.filter(|_| was.approval == was.follows);
        let approval = was.approval.map(|_| kept.unwrap_or(approvals.last + 1));
        Ruling::New(Box::new(Decided { approval, follows, ..was.clone() }), Notes::default())
    }
}

/// Findings that might appear or vanish if nothing were absent.
enum Doubt<'a> {
    Check(Check),
    Rule(&'a Text),
    Secrets,
}

impl Doubt<'_> {
    fn covers(&self, finding: &Finding) -> bool {
        match self {
            Self::Check(check) => finding.check == *check,
            Self::Rule(name) => finding.rule.as_ref() == Some(name),
            Self::Secrets => finding.is_about_a_secret(),
        }
    }
}

struct Inquiry<'a, 'm> {
    call: &'a Call<'a>,
    was: &'a Decided,
    missing: &'a Missing<'m>,
    ledger: Option<&'a HashMap<Text, Timestamp>>,
    now: Timestamp,
}

impl<'a> Inquiry<'a, '_> {
    fn doubts(&self, findings: &[Finding]) -> Vec<Doubt<'a>> {
        let (call, policy) = (self.call, &self.call.active.policy);
        if self.was.input.is_incomplete() {
            return Check::ALL.iter().filter(|check| **check > Check::Role).map(|check| Doubt::Check(*check)).collect();
        }
        let Some(tool) = call.typed.as_ref().map(|typed| typed.tool).filter(|_| policy.mode != Mode::Audit) else {
            return Vec::new();
        };
        let vouching = self.gaps().filter(|(_, gap)| gap.allowed_arguments || gap.result);
        let kinds: Vec<&Text> = vouching.flat_map(|(tool, _)| &tool.vouches).map(|vouch| &vouch.kind).collect();
        let is_unvouched = |finding: &Finding| {
            let spec = finding.argument.as_ref().and_then(|argument| tool.args.get(tool.arg(&argument.name)?));
            let is_target = spec.is_some_and(|spec| spec.targets.iter().any(|target| kinds.contains(&&target.kind)));
            finding.check == Check::Intent && !finding.audit && (is_target || self.missing.session.words)
        };
        let mut limits = call.session.lineage(self.was.agent).flat_map(|agent| {
            agent.role.iter().map(|role| &role.args).chain(agent.scope.iter().map(|scope| &scope.args))
        });
        let checks = [
            (Check::Arguments, tool.args.iter().any(|spec| spec.bounds.asks_about(&kinds))),
            (Check::Scope, limits.any(|limits| limits.asks_about(call.name, &kinds))),
            (Check::Idempotency, self.doubts_key(tool)),
            (Check::Intent, findings.iter().any(is_unvouched)),
            (Check::Approval, self.missing.session.tools.get(call.name).is_some_and(|gap| gap.held_arguments)),
        ];
        let checks = checks.into_iter().filter(|(_, doubted)| *doubted).map(|(check, _)| Doubt::Check(check));
        let rules = self.doubted_rules(tool, &kinds).into_iter().map(|rule| Doubt::Rule(&rule.name));
        checks.chain(rules).chain(self.doubts_secrets(tool).then_some(Doubt::Secrets)).collect()
    }

    fn gaps(&self) -> impl Iterator<Item = (&'a Tool, &'a Gap)> {
        let policy = &self.call.active.policy;
        self.missing.session.tools.iter().filter_map(|(name, gap)| Some((policy.tool(name)?, gap)))
    }

    /// The policy that first decided the call, if it got as far as the checks that read history.
    fn recorded(&self) -> Option<&ActivePolicy> {
        (self.missing.recorded)().filter(|_| self.was.findings.iter().all(|finding| finding.check > Check::Tool))
    }

    /// An absent call may have used the key, unless the record shows that nothing had.
    fn doubts_key(&self, tool: &Tool) -> bool {
        let (active, name) = (self.call.active, self.call.name);
        let Some(family) = active.key_family(tool) else { return false };
        let last = self.ledger.and_then(|ledger| ledger.get(name));
        let was_used = self.was.readings.iter().any(|it| matches!(&it.value, Seen::Uses(by) if !by.all().is_empty()));
        let was_looked_up = || self.recorded().and_then(|it| it.key_family(it.policy.tool(name)?)) == Some(family);
        let is_remembered = last.is_some_and(|last| *last + active.policy.limits.keys > self.now);
        (was_used && (is_remembered || self.missing.pepper)) || (is_remembered && !was_looked_up())
    }

    /// The call may hold a secret from an absent payload, unless it was searched for the same ones and held none.
    fn doubts_secrets(&self, tool: &Tool) -> bool {
        let marks = |tool: &Tool, gap: &Gap| {
            let arguments = tool.args.iter().filter(|spec| spec.secret && gap.allowed_arguments).map(|spec| &spec.name);
            (arguments.cloned().collect::<Vec<_>>(), if gap.result { tool.secret.clone() } else { Vec::new() })
        };
        let was_clear = |recorded: &ActivePolicy| {
            let is_alike = |(name, gap)| {
                let marks_under =
                    |active: &ActivePolicy| active.policy.tool(Text::as_str(name)).map(|tool| marks(tool, gap));
                marks_under(recorded) == marks_under(self.call.active)
            };
            let outlets = |tool: &Tool| {
                let urls = tool.args.iter().filter(|spec| spec.kind == ArgType::Url);
                (tool.effect, urls.map(|spec| spec.name.clone()).collect::<Vec<_>>())
            };
            recorded.policy.tool(self.call.name).map(outlets) == Some(outlets(tool))
                && self.missing.session.tools.iter().all(is_alike)
                && !self.was.findings.iter().any(|finding| Doubt::Secrets.covers(finding))
        };
        is_outgoing(tool)
            && self.gaps().any(|(tool, gap)| marks(tool, gap) != Default::default())
            && !self.recorded().is_some_and(was_clear)
    }

    /// The rules that could stop this call, and whose progress an absent payload may have moved.
    fn doubted_rules(&self, tool: &Tool, kinds: &[&Text]) -> Vec<&'a Rule> {
        let (policy, Some(candidate)) = (&self.call.active.policy, self.call.candidate()) else { return Vec::new() };
        let compositions = tool.compositions.iter().filter_map(|index| policy.compositions.get(*index)).map(|it| {
            let closing = it.pattern.iter().skip(if it.ordered { it.pattern.len().saturating_sub(1) } else { 0 });
            let remembers = it.pattern.len() > 1 && closing.clone().any(|step| step.prohibits(&candidate));
            (&it.rule, it.steps().collect::<Vec<_>>(), remembers)
        });
        let sequences = tool.sequences.iter().filter_map(|index| policy.sequences.get(*index));
        let sequences = sequences.map(|it| (&it.rule, it.steps().collect(), it.call.prohibits(&candidate)));
        let is_doubted = |(rule, steps, remembers): &(&Rule, Vec<&Step>, bool)| {
            steps.iter().any(|step| step.asks_about(kinds)) || *remembers && self.has_unseen_step(rule, steps)
        };
        let rules = compositions.chain(sequences).filter(|(rule, ..)| rule.mode != Mode::Audit);
        rules.filter(is_doubted).map(|(rule, ..)| rule).collect()
    }

    fn has_unseen_step(&self, rule: &Rule, steps: &[&Step]) -> bool {
        let needs_arguments = |tool: &Tool| {
            let mut steps = steps.iter().filter(|step| step.tools().any(|index| index == tool.index));
            steps.any(|step| !rule.same.is_empty() || step.judges_arguments_of(tool))
        };
        if rule.across != Across::Subject {
            return self.gaps().any(|(tool, gap)| gap.allowed_arguments && needs_arguments(tool));
        }
        if self.missing.pepper
            && !rule.same.is_empty()
            && self.was.readings.iter().any(|it| it.row.family == rule.fingerprint)
        {
            return true;
        }
        let is_recent = |at: Timestamp| rule.within.is_none_or(|within| at + within >= self.now);
        let recent = self.ledger.into_iter().flatten().filter(|(_, at)| is_recent(**at));
        recent.filter_map(|(name, _)| self.call.active.policy.tool(name)).any(needs_arguments)
    }
}
