//! A recording's calls, what a draft makes of each, and the gate as it stood after any one of them.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use remit_shared::digest::Fingerprint;
use remit_shared::engine::ActivePolicy;
use remit_shared::policy::SourceFile;
use remit_shared::protocol::{AgentDetail, Finding, SessionView, Verdict};
use remit_shared::record::{Change, Decided, Event};
use remit_shared::recording::Reader;
use remit_shared::replay::{Replay, Report};

use crate::source::Fetched;

/// A replay only runs forwards, so this many scenes are kept on the way to one, for stepping back through.
const KEPT_SCENES: usize = 100;

#[derive(Debug)]
pub struct Recording {
    /// What the header calls it.
    pub name: String,
    pub events: Vec<Event>,
    /// It holds every session of the record that it came from.
    pub complete: bool,
    /// A policy file to try, which is edited in place.
    pub draft: Option<PathBuf>,
}

/// A recording, with a step for each call.
#[derive(Debug)]
pub struct Tape {
    recording: Recording,
    /// Where each call stands among the events.
    steps: Vec<usize>,
}

#[derive(Debug)]
pub struct Run {
    pub tape: Arc<Tape>,
    /// The draft's hash, unless the policies as recorded were used.
    pub draft: Option<Fingerprint>,
    /// One for each step.
    pub rulings: Vec<Ruling>,
    /// The steps that have changed, in order.
    pub marked: Vec<usize>,
    pub report: Report,
}

/// What came of a call this time.
#[derive(Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Changed {
        follows: bool,
        assumed: bool,
    },
    /// It is still held, with a question that the operator was not asked.
    Reasked,
    /// Its verdict turns on a payload that is absent, so it counts as recorded.
    Undetermined,
}

/// A call's session and agent, just after it.
#[derive(Clone, Debug)]
pub struct Scene {
    pub step: usize,
    pub session: SessionView,
    pub agent: AgentDetail,
}

/// A replay that has stopped part of the way.
pub(super) struct Cursor {
    tape: Arc<Tape>,
    draft: Option<ActivePolicy>,
    replay: Replay,
    /// The next step to take.
    next: usize,
    scenes: BTreeMap<usize, Scene>,
}

impl Recording {
    pub(super) fn parse(name: String, text: &str) -> Fetched<Self> {
        let reader = Reader::new(text.as_bytes()).map_err(|error| error.to_string())?;
        let complete = reader.is_complete();
        let events = reader.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(Self { name, events, complete, draft: None })
    }
}

impl Tape {
    pub(super) fn new(recording: Recording) -> Self {
        let steps = recording.events.iter().enumerate().filter_map(|(at, event)| call_in(event).map(|_| at)).collect();
        Self { recording, steps }
    }

    pub fn name(&self) -> &str {
        &self.recording.name
    }

    pub fn call(&self, step: usize) -> Option<(&Event, &Decided)> {
        let event = self.recording.events.get(*self.steps.get(step)?)?;
        Some((event, call_in(event)?))
    }

    pub(super) fn last_policy(&self) -> &[SourceFile] {
        let mut changes = self.recording.events.iter().rev().map(|event| &event.change);
        let loaded = changes.find_map(|change| if let Change::PolicyLoaded(it) = change { Some(it) } else { None });
        loaded.map_or(&[], |loaded| &loaded.files)
    }
}

impl Run {
    /// Also gives the scene at step `shown`, which saves going through the recording twice.
    pub(super) fn new(tape: Arc<Tape>, draft: Option<ActivePolicy>, shown: usize) -> Fetched<(Self, Option<Scene>)> {
        let hash = draft.as_ref().map(|draft| draft.policy.hash);
        let (mut cursor, mut rulings, mut scene) = (Cursor::new(tape.clone(), draft), Vec::new(), None);
        while let Some(ruling) = cursor.advance()? {
            if rulings.len() == shown {
                scene = cursor.describe(shown);
            }
            rulings.push(ruling);
        }
        let report = cursor.replay.finish();
        let reasked: HashSet<_> = report.reasked.iter().map(|it| (&it.session, it.agent.number, &it.call)).collect();
        for (step, ruling) in rulings.iter_mut().enumerate().filter(|(_, ruling)| ruling.verdict == Verdict::Ask) {
            if tape.call(step).is_some_and(|(event, was)| reasked.contains(&(&event.session, was.agent, &was.call))) {
                ruling.mark.get_or_insert(Mark::Reasked);
            }
        }
        let marked = rulings.iter().enumerate().filter_map(|(step, ruling)| ruling.mark.map(|_| step)).collect();
        let mut undetermined = report.undetermined.iter().peekable();
        for (step, ruling) in rulings.iter_mut().enumerate().filter(|(_, ruling)| ruling.mark.is_none()) {
            let Some((event, was)) = tape.call(step) else { continue };
            let agent = event.session.agent(was.agent);
            let next = undetermined.next_if(|it| (&it.agent, &it.call, it.was) == (&agent, &was.call, was.verdict));
            ruling.mark = next.map(|_| Mark::Undetermined);
        }
        Ok((Self { tape, draft: hash, rulings, marked, report }, scene))
    }
}

impl Cursor {
    pub fn new(tape: Arc<Tape>, draft: Option<ActivePolicy>) -> Self {
        let mut replay = Replay::under(draft.clone()).keeping_ended();
        replay.begin_record(tape.recording.complete);
        Self { tape, draft, replay, next: 0, scenes: BTreeMap::new() }
    }

    pub fn scene(&mut self, step: usize) -> Fetched<Option<Scene>> {
        if step < self.next && !self.scenes.contains_key(&step) {
            *self = Self::new(self.tape.clone(), self.draft.take());
        }
        while self.next <= step && self.advance()?.is_some() {
            let taken = self.next - 1;
            if let Some(scene) = (step - taken < KEPT_SCENES).then(|| self.describe(taken)).flatten() {
                self.scenes.insert(taken, scene);
            }
            if self.scenes.len() > KEPT_SCENES {
                self.scenes.pop_first();
            }
        }
        Ok(self.scenes.get(&step).cloned())
    }

    /// Goes on through the next call, if there is one.
    fn advance(&mut self) -> Fetched<Option<Ruling>> {
        let Tape { recording, steps } = &*self.tape;
        let from = self.next.checked_sub(1).and_then(|last| steps.get(last)).map_or(0, |at| at + 1);
        for event in recording.events.get(from..).unwrap_or_default() {
            let changed = self.replay.add(event).map_err(|error| error.to_string())?;
            let Some(was) = call_in(event) else { continue };
            let verdict = changed.map_or(was.verdict, |changed| changed.now);
            let mark = changed.map(|changed| Mark::Changed { follows: changed.follows, assumed: changed.assumed });
            let mut calls = self.replay.latest_events().iter().filter_map(call_in);
            let now = calls.find(|now| (now.agent, &now.call) == (was.agent, &was.call));
            self.next += 1;
            return Ok(Some(Ruling {
                verdict,
                findings: now.map(|now| now.findings.clone()).unwrap_or_default(),
                mark,
            }));
        }
        Ok(None)
    }

    fn describe(&mut self, step: usize) -> Option<Scene> {
        let (event, was) = self.tape.call(step)?;
        let agent = self.replay.describe(&event.session.agent(was.agent))?;
        Some(Scene { step, session: self.replay.view(&event.session)?, agent })
    }
}

/// Collecting a grant is not another call.
fn call_in(event: &Event) -> Option<&Decided> {
    match &event.change {
        Change::Decided(decided) if !decided.collected => Some(decided),
        _ => None,
    }
}
