//! `composition`: the call does not complete a prohibited pattern, or send out a secret.

use std::sync::Arc;

use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::deeds::{Grounds, Objection};
use super::findings::Findings;
use super::missing_payloads::{Doubt, MissingOfTool, ReplayedCall};
use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::rules::{
    CallGroup, DeferredChange, Likeness, OnReport, RuleLocator, RuleStates, anchors, ended_by, groups,
};
use crate::engine::secrets::{Disclosure, Leak, Remembered, Unknown, is_about_a_secret, is_outgoing, leaks};
use crate::engine::state::RunningCall;
use crate::ledger::{Keep, Posting, Readings, RowKey, RuleStateChange};
use crate::policy::{Candidate, Composition, Rule, Step, Tool};
use crate::protocol::{CallRef, Check, Finding, Verdict};
use crate::time::Timestamp;
use crate::value::ArgType;

#[derive(Clone, Debug, Default)]
pub(crate) struct CompositionCheck {
    states: RuleStates,
}

impl Checker for CompositionCheck {
    const NAME: Check = Check::Composition;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(call: &Call, rows: &mut Vec<RowKey>) {
        let Some(candidate) = call.candidate() else { return };
        concerning(call)
            .for_each(|composition| call.locator(&composition.rule).add_rows(&candidate, Likeness::Loose, rows));
    }

    fn evaluate(&self, input: &CheckInput, findings: &mut Findings) {
        let call = input.call;
        for composition in concerning(call) {
            let mut objection = None;
            for (step, causes) in self.completions(composition, input) {
                let objection = objection.get_or_insert_with(|| Objection::new(Self::NAME, &composition.rule, call));
                let earlier = if causes.is_empty() { String::new() } else { format!(", after {}", listed(&causes)) };
                let grounds = Grounds { causes: &causes, message: &earlier, cause: cause(&causes), mend: None };
                objection.add(step, &grounds, || completed(&composition.rule, call, &causes), findings);
            }
        }
        for (argument, leak) in leaks(call.secrets(), &call.session.words) {
            findings.add(leaking(call, leak).about(argument, None));
        }
    }

    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        let Some(candidate) = replayed.call.candidate() else { return Vec::new() };
        let doubt = |composition: &Composition| {
            let reads_history =
                composition.pattern.len() > 1 && closing_steps(composition, &candidate).next().is_some();
            replayed.doubt_of_rule(&composition.rule, composition.steps(), reads_history)
        };
        concerning(replayed.call)
            .filter_map(doubt)
            .chain(Doubt::Secrets.when(may_hold_missing_secret(replayed)))
            .collect()
    }

    fn apply(&mut self, event: &mut CheckEvent, _: FoldContext, postings: &mut Vec<Posting>) {
        match event {
            CheckEvent::CallAllowed { call, running, .. } => {
                concerning(call).for_each(|composition| self.advance(composition, call, running, postings));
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

impl CompositionCheck {
    pub(crate) fn remembered_calls(&self) -> usize {
        self.states.size()
    }

    pub(crate) fn prefetch(&self) {
        self.states.prefetch();
    }

    /// The longest part of the pattern that has happened, whatever the `same` arguments.
    pub(crate) fn progress(
        &self,
        composition: &Composition,
        locator: RuleLocator,
        readings: Readings,
        now: Timestamp,
    ) -> Vec<CallRef> {
        let Some(state) = self.states.reader(locator, readings).state(CallGroup::All) else { return Vec::new() };
        let (steps, since) = (composition.pattern.len(), locator.horizon(now));
        if composition.ordered {
            return (1..steps).rev().find_map(|length| state.chain(length, since)).unwrap_or_default();
        }
        let mut covered = Vec::new();
        for step in 0..steps {
            covered.push(step);
            if covered.len() == steps || state.cover(&covered, since).is_none() {
                covered.pop();
            }
        }
        state.cover(&covered, since).unwrap_or_default()
    }

    /// Each step at which the call would complete the pattern, with the earlier calls that it would do so with.
    fn completions<'a>(&self, composition: &'a Composition, input: &CheckInput) -> Vec<(&'a Step, Vec<CallRef>)> {
        let Composition { rule, pattern, ordered } = composition;
        let Some((candidate, last)) = input.call.candidate().zip(pattern.len().checked_sub(1)) else {
            return Vec::new();
        };
        let earlier_calls = |closing: usize| {
            if last == 0 {
                return Some(Vec::new());
            }
            let reader = self.states.reader(input.call.locator(rule), input.readings);
            let since = || reader.since(input.now);
            let earlier_in = |group| {
                let state = reader.state(group)?;
                if *ordered {
                    return state.chain(last, since());
                }
                state.cover(&(0..=last).filter(|step| *step != closing).collect::<Vec<_>>(), since())
            };
            if rule.same.is_empty() {
                return earlier_in(CallGroup::All);
            }
            // A call that cannot be compared, this one or an earlier, might agree with any other.
            let unlike = anchors(rule, &candidate).into_iter().map(|own| CallGroup::Anchored { absolute: !own });
            let vague = unlike.chain([CallGroup::Vague]).any(|group| reader.has_call(group, since()));
            let own = groups(rule, &candidate, Likeness::Loose).filter(|_| !vague);
            own.unwrap_or_else(|| vec![CallGroup::All]).into_iter().find_map(earlier_in)
        };
        let completion = |closing| Some((pattern.get(closing)?, earlier_calls(closing)?));
        closing_steps(composition, &candidate).filter_map(completion).collect()
    }

    /// Takes in an allowed call, which counts at each step that it meets, and may end the rule's memory.
    fn advance(
        &mut self,
        composition: &Composition,
        call: &Call,
        running: &mut RunningCall,
        postings: &mut Vec<Posting>,
    ) {
        let Composition { rule, pattern, ordered } = composition;
        let Some(last) = pattern.len().checked_sub(1).filter(|last| *last > 0) else { return };
        let Some(candidate) = &call.candidate() else { return };
        let locator = call.locator(rule);
        let mut mark = |group, step, keep| {
            let (address, call) = (locator.address(group), running.call.clone());
            self.states.change(address, RuleStateChange::Mark { step, call, settled: false, keep }, postings);
            running.defer(Self::NAME, DeferredChange { address, on_report: OnReport::Confirm(keep), expected: None });
        };
        let (remembered, keep) = if *ordered { (last, Keep::Chain) } else { (last + 1, Keep::Latest(last)) };
        for (step, _) in pattern.iter().enumerate().take(remembered).filter(|(_, step)| step.counts(candidate)) {
            mark(CallGroup::All, step, keep);
            if rule.same.is_empty() {
                continue;
            }
            for absolute in anchors(rule, candidate) {
                mark(CallGroup::Anchored { absolute }, 0, Keep::Latest(1));
            }
            match groups(rule, candidate, Likeness::Loose) {
                Some(groups) => groups.into_iter().for_each(|group| mark(group, step, keep)),
                None => mark(CallGroup::Vague, 0, Keep::Latest(1)),
            }
        }
        if let Some(until) = rule.until.as_ref().filter(|until| until.permits(candidate)) {
            let expected = until.expected_result(candidate).map(Arc::new);
            for group in ended_by(rule, candidate, Likeness::Loose).unwrap_or_default() {
                let (address, expected) = (locator.address(group), expected.clone());
                running.defer(Self::NAME, DeferredChange { address, on_report: OnReport::Forget, expected });
            }
        }
    }
}

/// The compositions with a step that could select the call's tool.
fn concerning<'a>(call: &Call<'a>) -> impl Iterator<Item = &'a Composition> {
    let indices = call.tool().into_iter().flat_map(|tool| &tool.compositions);
    indices.filter_map(|index| call.active.policy.compositions.get(*index))
}

/// The steps that the call meets, among those that could complete the pattern.
fn closing_steps(composition: &Composition, call: &Candidate) -> impl Iterator<Item = usize> {
    let first = if composition.ordered { composition.pattern.len().saturating_sub(1) } else { 0 };
    let steps = composition.pattern.iter().enumerate().skip(first);
    steps.filter(|(_, step)| step.prohibits(call)).map(|(index, _)| index)
}

fn completed(rule: &Rule, call: &Call, causes: &[CallRef]) -> Finding {
    let message = match (causes, &rule.reason) {
        ([], Some(reason)) => format!("{}: {reason}", rule.name),
        ([], None) => format!("{}: the call matches this rule", rule.name),
        _ => format!("{}: it follows {}", rule.name, listed(causes)),
    };
    Finding { causes: causes.to_vec(), ..Finding::of_rule(Check::Composition, rule, call, message, cause(causes)) }
}

fn cause(causes: &[CallRef]) -> &'static str {
    if causes.is_empty() {
        "A rule restricts this call."
    } else {
        "A rule restricts this call because of earlier ones."
    }
}

fn listed(causes: &[CallRef]) -> String {
    causes.iter().map(|cause| format!("{} by {}", cause.tool, cause.label)).collect::<Vec<_>>().join(", then ")
}

/// Only a marked value gets the policy's verdict. In the other cases the gate cannot be sure, so a person decides.
fn leaking(call: &Call, leak: Leak) -> Finding {
    let (topic, doubt, source) = match leak {
        Leak::Credential(credential) => return leaking_credential(call, credential),
        Leak::Marked(source) => ("secret", None, source),
        Leak::Possible(source) => ("possible secret", Some("part of it is like what that call had"), source),
        Leak::Unknown(Unknown::TooMany, source) => ("untracked secret", Some("there were too many to track"), source),
        Leak::Unknown(Unknown::Unread, source) => ("unread secret", Some("the gate could not read them all"), source),
        Leak::Unknown(Unknown::Unreported, source) => ("unread secret", Some("that call was not reported"), source),
    };
    let Disclosure { call: source, field, line } = source;
    let secret = format!("the secret `{field}` from {} by {}", source.tool, source.label);
    let (verdict, message, cause) = match doubt {
        None => (call.active.policy.secrets_verdict, format!("it holds {secret}"), "This holds a secret value."),
        Some(doubt) => (Verdict::Ask, format!("it may hold {secret}: {doubt}"), "This may hold a secret value."),
    };
    let about = format!("`{field}` from {} in {}", source.tool, call.name);
    let finding = Finding::advising(Check::Composition, verdict, message, cause);
    let finding = finding.liftable(call, &[topic, &source.tool, field, call.name], about);
    Finding { causes: vec![CallRef::clone(source)], ..finding }.at(line)
}

fn leaking_credential(call: &Call, Remembered { name, id, call: source }: Remembered) -> Finding {
    let origin = source.as_ref().map(|source| format!(" from {} by {}", source.tool, source.label));
    let message = format!("it holds {name}{}, which the user did not give for this", origin.unwrap_or_default());
    let finding = Finding::advising(Check::Composition, Verdict::Ask, message, "This holds a credential.");
    let id = call.active.peppered(id).to_string();
    let finding = finding.liftable(call, &["credential", &id, call.name], format!("this credential in {}", call.name));
    Finding { causes: source.as_deref().cloned().into_iter().collect(), ..finding }
}

/// The call may hold a secret from a missing payload, unless it was searched for the same ones and held none.
fn may_hold_missing_secret(ReplayedCall { call, tool, was, missing, first_policy, .. }: &ReplayedCall) -> bool {
    let marked_fields = |tool: &Tool, missing: &MissingOfTool| {
        let arguments = tool.args.iter().filter(|spec| spec.secret && missing.allowed_arguments);
        let arguments: Vec<Text> = arguments.map(|spec| spec.name.clone()).collect();
        (arguments, if missing.result { tool.secret.clone() } else { Vec::new() })
    };
    let ways_out = |tool: &Tool| {
        let urls = tool.args.iter().filter(|spec| spec.arg_type == ArgType::Url);
        (tool.effect, urls.map(|spec| spec.name.clone()).collect::<Vec<_>>())
    };
    let was_clear = |first: &ActivePolicy| {
        let is_marked_alike = |(name, missing): (&Text, &MissingOfTool)| {
            let under = |active: &ActivePolicy| active.policy.tool(name).map(|tool| marked_fields(tool, missing));
            under(first) == under(call.active)
        };
        first.policy.tool(call.name).map(ways_out) == Some(ways_out(tool))
            && missing.tools.iter().all(is_marked_alike)
            && !was.findings.iter().any(is_about_a_secret)
    };
    let mut lacking = missing.tools_in(&call.active.policy);
    is_outgoing(tool)
        && lacking.any(|(tool, missing)| marked_fields(tool, missing) != Default::default())
        && !first_policy().is_some_and(was_clear)
}
