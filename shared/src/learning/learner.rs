//! Gathers the findings' edits, tries each, and keeps the narrowest that cover the calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::answers::{self, Said};
use super::possible_edit::{PossibleEdit, Reach, Unchosen};
use super::trial::{self, CallNumber, Findings, Recorded, Stopped, Topic};
use super::{arguments, exceptions, known, phrases, vouches};
use crate::Text;
use crate::definition::difference;
use crate::digest::Fingerprint;
use crate::ids::{ApprovalId, SessionId};
use crate::policy::edit::{Edit, EditError};
use crate::policy::{Policy, PolicyError, SourceFile};
use crate::policy_tests;
use crate::protocol::{Calls, Check, Finding, PolicyFile, RecordedCall, Splice, Suggestion, Suggestions};
use crate::record::{Change, Decided, Event, preview};
use crate::replay::ReplayError;
use crate::value::Protected;

/// Each costs a replay.
const MAX_TRIED: usize = 500;
const MAX_LISTED_CALLS: usize = 20;

/// Learns for one policy from some records.
pub struct Learner<'a> {
    base: PolicyFile,
    included: &'a [SourceFile],
    /// What the policy's tests run with.
    protected: Protected,
    records: &'a [Recorded],
    said: HashMap<CallNumber, Said>,
}

/// What was learned.
pub struct Learned {
    /// Each by itself.
    pub suggestions: Suggestions,
    /// The root file with all of them.
    pub text: String,
}

/// Why nothing can be learned.
#[derive(Debug, thiserror::Error)]
pub enum LearningError {
    /// The policy to be edited does not load.
    #[error(transparent)]
    Policy(#[from] PolicyError),
    /// A record cannot be decided again.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// The record has no such approval.
    #[error("no call was held under this approval")]
    NoSuchCall,
}

/// The findings that call for one edit.
struct Support {
    title: String,
    reach: Reach,
    findings: HashSet<(CallNumber, Topic)>,
    calls: BTreeSet<CallNumber>,
    instances: HashSet<Text>,
}

/// How things stand before any edit.
struct Baseline {
    findings: Findings,
    /// Those with findings. An edit only loosens, so it changes no other.
    sessions: HashSet<(usize, SessionId)>,
    /// The calls that are learned from.
    examples: HashSet<CallNumber>,
    failed_tests: Vec<Text>,
}

#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error("the policy would not load: {0}")]
    Load(#[from] PolicyError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error("it would bear on a call that a person refused")]
    Refused,
    #[error("the test \"{0}\" would fail")]
    Test(Text),
}

impl<'a> Learner<'a> {
    /// `base` is the policy's root file, and `included` are its others.
    pub fn new(base: PolicyFile, included: &'a [SourceFile], protected: Protected, records: &'a [Recorded]) -> Self {
        Self { base, included, protected, records, said: answers::of(records) }
    }

    /// Learns from the chosen calls that a person approved or, if they are all `honest`, that nobody refused.
    pub fn suggest(&self, honest: bool) -> Result<Learned, LearningError> {
        let chosen = self.chosen_sessions();
        let is_example = |number: CallNumber| {
            let (said, selection) = (self.said(number), self.records.get(number.record).map(|it| &it.chosen.selection));
            let is_chosen = |event: &Event| {
                chosen.contains(&(number.record, &event.session)) && selection.is_some_and(|it| it.spans(event.at))
            };
            (said == Said::Yes || honest && said == Said::Nothing) && self.event(number).is_some_and(is_chosen)
        };
        let mut supports = BTreeMap::<Edit, Support>::new();
        let baseline = self.baseline(is_example, |stopped, finding| {
            for possible in edits_for(stopped, finding) {
                let support = supports.entry(possible.edit.clone()).or_insert_with(|| Support::of(&possible));
                support.findings.insert((stopped.number, Topic::of(finding)));
                support.calls.insert(stopped.number);
                support.instances.insert(possible.instance);
            }
        })?;
        let mut supports: Vec<_> = supports.into_iter().filter(|(_, support)| support.is_enough()).collect();
        supports.sort_by_key(|(_, it)| (Reverse((it.instances.len().max(1), it.calls.len())), it.reach));
        Ok(self.choose(&baseline, supports))
    }

    /// The one edit that stops the questions about a held call's like. There is none if it would stop none.
    pub fn suggest_for(&self, approval: &ApprovalId) -> Result<Suggestions, LearningError> {
        let held = self.held_under(approval).ok_or(LearningError::NoSuchCall)?;
        let (mut edits, mut titles) = (Vec::new(), Vec::new());
        let baseline = self.baseline(
            |number| number == held,
            |stopped, finding| {
                let mut likes = edits_for(stopped, finding);
                likes.retain(|it| matches!(it.reach, Reach::HarmlessLike | Reach::LikeOfSubject | Reach::Like));
                let narrowest = likes.iter().map(|it| it.reach).min();
                for PossibleEdit { edit, title, .. } in likes.into_iter().filter(|it| Some(it.reach) == narrowest) {
                    if !edits.contains(&edit) {
                        edits.push(edit);
                        titles.push(title);
                    }
                }
            },
        )?;
        let (suggestions, note) = match self.attempt(&baseline, &edits) {
            Ok((text, findings)) if findings.get(&held) != baseline.findings.get(&held) => {
                (vec![self.describe(&baseline, titles.join(" "), &text, &findings)], None)
            }
            Ok(_) => (Vec::new(), Some("No line of the policy can stand for this answer and no more.".into())),
            Err(why) => (Vec::new(), Some(format!("It cannot be made to last, as {why}.").into())),
        };
        let notes = note.into_iter().chain(self.unchecked()).collect();
        Ok(Suggestions { base: self.base.clone(), suggestions, notes })
    }

    fn baseline(
        &self,
        is_example: impl Fn(CallNumber) -> bool,
        mut visit: impl FnMut(&Stopped, &Finding),
    ) -> Result<Baseline, LearningError> {
        let mut examples = HashSet::default();
        let all = trial::run(self.load(&self.base.text)?, self.records, None, |stopped| {
            if is_example(stopped.number) && !stopped.call.input.is_incomplete() {
                examples.insert(stopped.number);
                stopped.findings.iter().for_each(|finding| visit(&stopped, finding));
            }
        })?;
        let sessions = all.keys().filter_map(|it| Some((it.record, self.event(*it)?.session.clone()))).collect();
        // Without the other sessions the ledger is another, so edits are compared with a replay like their own.
        let findings = trial::run(self.load(&self.base.text)?, self.records, Some(&sessions), |_| {})?;
        Ok(Baseline { findings, sessions, examples, failed_tests: self.failed_tests(&self.base.text)? })
    }

    /// Takes the edits in turn, and passes over one whose findings the earlier ones have all taken away.
    fn choose(&self, baseline: &Baseline, supports: Vec<(Edit, Support)>) -> Learned {
        let (mut suggestions, mut notes, mut edits) = (Vec::new(), Vec::from_iter(self.unchecked()), Vec::new());
        let (mut text, mut left, mut tried) = (self.base.text.to_string(), baseline.findings.clone(), 0);
        for (edit, support) in supports {
            let still_has = |findings: &Findings| {
                support
                    .findings
                    .iter()
                    .filter(|(call, topic)| findings.get(call).is_some_and(|it| it.contains(topic)))
                    .count()
            };
            if still_has(&left) == 0 {
                continue;
            }
            tried += 1;
            if tried > MAX_TRIED {
                notes.push(format!("Only {MAX_TRIED} edits were tried. Apply some, and ask again for more.").into());
                break;
            }
            let alone = self.attempt(baseline, std::slice::from_ref(&edit));
            edits.push(edit);
            match alone.and_then(|alone| Ok((alone, self.attempt(baseline, &edits)?))) {
                Ok(((own_text, own), (all_text, all))) if still_has(&all) < still_has(&left) => {
                    suggestions.push(self.describe(baseline, support.title, &own_text, &own));
                    (text, left) = (all_text, all);
                }
                outcome => {
                    edits.pop();
                    notes.extend(outcome.err().map(|why| format!("Left out, as {why}: {}", support.title).into()));
                }
            }
        }
        suggestions.sort_by_key(|it| Reverse((it.saves.count, it.eases.count)));
        Learned { suggestions: Suggestions { base: self.base.clone(), suggestions, notes }, text }
    }

    /// A refused call must keep every finding, so that no number of edits together can allow it.
    fn attempt(&self, baseline: &Baseline, edits: &[Edit]) -> Result<(String, Findings), Unfit> {
        let text = Edit::apply_all(&self.base.text, edits)?;
        let findings = trial::run(self.load(&text)?, self.records, Some(&baseline.sessions), |_| {})?;
        let mut refused = baseline.findings.iter().filter(|(call, _)| self.said(**call) == Said::No);
        if refused.any(|(call, had)| had.iter().any(|topic| findings.get(call).is_none_or(|has| !has.contains(topic))))
        {
            return Err(Unfit::Refused);
        }
        match self.failed_tests(&text)?.into_iter().find(|name| !baseline.failed_tests.contains(name)) {
            Some(name) => Err(Unfit::Test(name)),
            None => Ok((text, findings)),
        }
    }

    fn describe(&self, baseline: &Baseline, title: String, text: &str, findings: &Findings) -> Suggestion {
        let [mut saves, mut eases, mut also_allows] = <[Calls; 3]>::default();
        for (number, had) in baseline.findings.iter().filter(|(number, _)| self.said(**number) != Said::Repeat) {
            let calls = match (baseline.examples.contains(number), findings.get(number)) {
                (true, None) => &mut saves,
                (true, Some(has)) if has.len() < had.len() => &mut eases,
                (false, None) => &mut also_allows,
                _ => continue,
            };
            calls.count += 1;
            let listed = (calls.first.len() < MAX_LISTED_CALLS).then(|| self.recorded_call(*number));
            calls.first.extend(listed.flatten());
        }
        Suggestion {
            id: Fingerprint::of(&[title.as_bytes()]),
            title: title.into(),
            difference: difference(&self.base.text, text),
            splice: Splice::between(&self.base.text, text),
            saves,
            eases,
            also_allows,
        }
    }

    /// Says so if some refusals cannot be held against an edit.
    fn unchecked(&self) -> Option<Text> {
        let refused = self.said.iter().filter(|(_, said)| **said == Said::No);
        let erased =
            refused.filter(|(number, _)| self.decided(**number).is_some_and(|it| it.input.is_absent())).count();
        (erased > 0)
            .then(|| format!("Of the refused calls, {erased} could not be checked: the arguments are gone.").into())
    }

    fn chosen_sessions(&self) -> HashSet<(usize, &SessionId)> {
        let of_record = |(record, Recorded { events, chosen, .. }): (usize, &'a Recorded)| {
            events.iter().filter(|event| chosen.opens(event)).map(move |event| (record, &event.session))
        };
        self.records.iter().enumerate().flat_map(of_record).collect()
    }

    /// The first decision of the call that waited on the approval.
    fn held_under(&self, approval: &ApprovalId) -> Option<CallNumber> {
        let calls =
            self.said.keys().filter(|it| self.event(**it).is_some_and(|event| event.session == approval.session));
        let events = self.records.iter().flat_map(|record| &record.events).filter(|it| it.session == approval.session);
        let held = events.filter_map(decision).find(|decided| decided.approval == Some(approval.number))?;
        let is_held = |it: &Decided| (it.agent, &it.call) == (held.agent, &held.call);
        calls.copied().filter(|number| self.decided(*number).is_some_and(is_held)).min()
    }

    fn load(&self, text: &str) -> Result<Policy, PolicyError> {
        let root = SourceFile { name: self.base.path.clone(), text: text.into() };
        Policy::from_edited_files(&[&[root], self.included].concat())
    }

    fn failed_tests(&self, text: &str) -> Result<Vec<Text>, PolicyError> {
        let tested = policy_tests::run(self.load(text)?, self.protected.clone());
        Ok(tested.into_iter().filter(|test| test.failure.is_some()).map(|test| test.name).collect())
    }

    fn said(&self, number: CallNumber) -> Said {
        self.said.get(&number).copied().unwrap_or_default()
    }

    fn event(&self, number: CallNumber) -> Option<&'a Event> {
        self.records.get(number.record)?.events.get(number.event)
    }

    fn decided(&self, number: CallNumber) -> Option<&'a Decided> {
        decision(self.event(number)?)
    }

    fn recorded_call(&self, number: CallNumber) -> Option<RecordedCall> {
        let (event, Decided { agent, call, tool, input, .. }) = self.event(number).zip(self.decided(number))?;
        let preview = input.shown().args().map(preview).unwrap_or_default();
        Some(RecordedCall { agent: event.session.agent(*agent), call: call.clone(), tool: tool.clone(), preview })
    }
}

impl Support {
    fn of(PossibleEdit { title, reach, .. }: &PossibleEdit) -> Self {
        let (findings, calls, instances) = Default::default();
        Self { title: title.clone(), reach: *reach, findings, calls, instances }
    }

    fn is_enough(&self) -> bool {
        let (calls, instances) = self.reach.needs();
        self.calls.len() >= calls && self.instances.len() >= instances
    }
}

fn edits_for(Stopped { call, earlier, .. }: &Stopped, finding: &Finding) -> Vec<PossibleEdit> {
    match finding.check {
        Check::Arguments => Vec::from_iter(arguments::edits_for(call, finding)),
        _ if !call.may_lift(finding) => Vec::new(),
        _ if let Some(unchosen) = Unchosen::of(call, finding) => {
            known::edits_for(call, &unchosen).into_iter().chain(vouches::edits_for(call, &unchosen, earlier)).collect()
        }
        Check::Intent if finding.score.is_some() => {
            phrases::edits_for(call).into_iter().chain(exceptions::edits_for(call, finding)).collect()
        }
        _ => exceptions::edits_for(call, finding),
    }
}

fn decision(event: &Event) -> Option<&Decided> {
    if let Change::Decided(decided) = &event.change { Some(decided) } else { None }
}
