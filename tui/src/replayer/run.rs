//! A recording's calls, what a draft makes of each, and the gate as it stood after any one of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use remit_shared::digest::Fingerprint;
use remit_shared::engine::ActivePolicy;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{AgentDetail, Explained, SessionView, Verdict};
use remit_shared::record::{CallOutcome, Change, Decided, Event, Outcomes, PolicyLoaded};
use remit_shared::recording::{Reader, RecordingError};
use remit_shared::replay::{Replay, ReplayError, Report};

/// A replay only runs forwards, so this many states are kept on the way to one, for stepping back through.
const KEPT_STATES: usize = 100;

/// A recording that has been read whole, to replay in the console.
#[derive(Debug)]
pub struct Recording {
    /// What the header calls it.
    pub name: String,
    /// In the order recorded.
    pub events: Vec<Event>,
    /// It holds every session of the record that it came from.
    pub complete: bool,
    /// A policy file to try, which is edited in place.
    pub draft: Option<PathBuf>,
}

/// A recording, with a step for each call.
#[derive(Debug)]
pub struct IndexedRecording {
    name: String,
    events: Vec<Event>,
    complete: bool,
    /// Where each call stands among the events.
    steps: Vec<usize>,
    outcomes: HashMap<SessionId, Outcomes>,
}

/// One replay of a whole recording.
#[derive(Debug)]
pub struct Run {
    pub recording: Arc<IndexedRecording>,
    /// The draft's hash, unless the policies as recorded were used.
    pub draft: Option<Fingerprint>,
    /// One for each step.
    pub calls: Vec<ReplayedCall>,
    /// The steps that have changed, in order.
    pub marked: Vec<usize>,
    pub report: Report,
}

/// What came of a call this time.
#[derive(Debug)]
pub struct ReplayedCall {
    pub verdict: Verdict,
    pub findings: Vec<Explained>,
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
pub struct GateState {
    pub step: usize,
    pub session: SessionView,
    pub agent: AgentDetail,
}

/// A replay that has stopped part of the way.
pub(super) struct Cursor {
    recording: Arc<IndexedRecording>,
    draft: Option<ActivePolicy>,
    replay: Replay,
    /// The next step to take.
    next: usize,
    states: BTreeMap<usize, GateState>,
}

impl Recording {
    pub(super) fn parse(name: String, text: &str) -> Result<Self, RecordingError> {
        let reader = Reader::new(text.as_bytes())?;
        let complete = reader.is_complete();
        let events = reader.collect::<Result<_, _>>()?;
        Ok(Self { name, events, complete, draft: None })
    }
}

impl IndexedRecording {
    pub(super) fn new(Recording { name, events, complete, .. }: Recording) -> Self {
        let steps = events.iter().enumerate().filter_map(|(at, event)| call_in(event).map(|_| at)).collect();
        let mut outcomes: HashMap<SessionId, Outcomes> = HashMap::new();
        events.iter().for_each(|event| outcomes.entry(event.session.clone()).or_default().add(event));
        Self { name, events, complete, steps, outcomes }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn call(&self, step: usize) -> Option<(&Event, &Decided)> {
        let event = self.events.get(*self.steps.get(step)?)?;
        Some((event, call_in(event)?))
    }

    /// The last step at which the agent made a call with this id.
    pub fn step_of(&self, agent: &AgentId, call: &str) -> Option<usize> {
        let is_it = |(event, it): (&Event, &Decided)| event.session.agent(it.agent) == *agent && it.call == call;
        (0..self.steps.len()).rfind(|step| self.call(*step).is_some_and(is_it))
    }

    /// Who answered the call, and what came of it, as recorded.
    pub fn outcome(&self, step: usize) -> CallOutcome {
        let outcome = |(event, decided): (&Event, _)| Some(self.outcomes.get(&event.session)?.of(decided));
        self.call(step).and_then(outcome).unwrap_or_default()
    }

    pub(super) fn last_policy(&self) -> Option<&PolicyLoaded> {
        let mut changes = self.events.iter().rev().map(|event| &event.change);
        changes.find_map(|change| if let Change::PolicyLoaded(it) = change { Some(&**it) } else { None })
    }
}

impl Run {
    /// Also gives the state at step `shown`, which saves going through the recording twice.
    pub(super) fn new(
        recording: Arc<IndexedRecording>,
        draft: Option<ActivePolicy>,
        shown: usize,
    ) -> Result<(Self, Option<GateState>), ReplayError> {
        let hash = draft.as_ref().map(|draft| draft.policy.hash);
        let (mut cursor, mut calls, mut state) = (Cursor::new(recording.clone(), draft), Vec::new(), None);
        while let Some(replayed) = cursor.advance()? {
            if calls.len() == shown {
                state = cursor.describe(shown);
            }
            calls.push(replayed);
        }
        let report = cursor.replay.finish();
        let reasked: HashSet<_> = report.reasked.iter().map(|it| (&it.session, it.agent.number, &it.call)).collect();
        for (step, replayed) in calls.iter_mut().enumerate().filter(|(_, replayed)| replayed.verdict == Verdict::Ask) {
            if recording
                .call(step)
                .is_some_and(|(event, was)| reasked.contains(&(&event.session, was.agent, &was.call)))
            {
                replayed.mark.get_or_insert(Mark::Reasked);
            }
        }
        let marked = calls.iter().enumerate().filter_map(|(step, replayed)| replayed.mark.map(|_| step)).collect();
        let mut undetermined = report.undetermined.iter().peekable();
        for (step, replayed) in calls.iter_mut().enumerate().filter(|(_, replayed)| replayed.mark.is_none()) {
            let Some((event, was)) = recording.call(step) else { continue };
            let agent = event.session.agent(was.agent);
            let next = undetermined.next_if(|it| (&it.agent, &it.call, it.was) == (&agent, &was.call, was.verdict));
            replayed.mark = next.map(|_| Mark::Undetermined);
        }
        Ok((Self { recording, draft: hash, calls, marked, report }, state))
    }
}

impl Cursor {
    pub fn new(recording: Arc<IndexedRecording>, draft: Option<ActivePolicy>) -> Self {
        let mut replay = Replay::under(draft.clone()).keeping_ended();
        replay.begin_record(recording.complete);
        Self { recording, draft, replay, next: 0, states: BTreeMap::new() }
    }

    pub fn state(&mut self, step: usize) -> Result<Option<GateState>, ReplayError> {
        if step < self.next && !self.states.contains_key(&step) {
            *self = Self::new(self.recording.clone(), self.draft.take());
        }
        while self.next <= step && self.advance()?.is_some() {
            let taken = self.next - 1;
            if let Some(state) = (step - taken < KEPT_STATES).then(|| self.describe(taken)).flatten() {
                self.states.insert(taken, state);
            }
            if self.states.len() > KEPT_STATES {
                self.states.pop_first();
            }
        }
        Ok(self.states.get(&step).cloned())
    }

    /// Goes on through the next call, if there is one.
    fn advance(&mut self) -> Result<Option<ReplayedCall>, ReplayError> {
        let IndexedRecording { events, steps, .. } = &*self.recording;
        let from = self.next.checked_sub(1).and_then(|last| steps.get(last)).map_or(0, |at| at + 1);
        for event in events.get(from..).unwrap_or_default() {
            let changed = self.replay.add(event)?;
            let Some(was) = call_in(event) else { continue };
            let verdict = changed.map_or(was.verdict, |changed| changed.now);
            let mark = changed.map(|changed| Mark::Changed { follows: changed.follows, assumed: changed.assumed });
            let is_same_call = |now: &Decided| (now.agent, &now.call) == (was.agent, &was.call);
            let now = self.replay.latest_events().iter().find(|event| call_in(event).is_some_and(is_same_call));
            self.next += 1;
            return Ok(Some(ReplayedCall {
                verdict,
                findings: now.map(|now| self.replay.explain(now)).unwrap_or_default(),
                mark,
            }));
        }
        Ok(None)
    }

    fn describe(&mut self, step: usize) -> Option<GateState> {
        let (event, was) = self.recording.call(step)?;
        let agent = self.replay.describe(&event.session.agent(was.agent))?;
        Some(GateState { step, session: self.replay.view(&event.session)?, agent })
    }
}

/// Collecting a grant is not another call.
fn call_in(event: &Event) -> Option<&Decided> {
    match &event.change {
        Change::Decided(decided) if !decided.collected => Some(decided),
        _ => None,
    }
}
