//! Deciding recorded calls again, under the policies as recorded or under a draft.
//!
//! State is built from the new verdicts, so one change can cause others. `docs/replay.md` says what is assumed.

mod answers;
mod books;
mod report;
mod rerun;

pub use report::{Changed, Group, Prompts, Report, Undetermined};

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use self::books::{Books, Page, Side};
use self::rerun::{Difference, Rerun, Setting};
use crate::Text;
use crate::engine::{ActivePolicy, Fault, LedgerGaps, Turn};
use crate::ids::{AgentId, SessionId};
use crate::policy::{Policy, PolicyError};
use crate::protocol::{AgentDetail, SessionView, Verdict};
use crate::record::{Change, Decided, Event, GATE, Pepper, PolicyLoaded};
use crate::recording::Selection;
use crate::time::Timestamp;
use crate::value::Protected;

/// Takes a record's events in order.
#[derive(Debug)]
pub struct Replay {
    /// None until the record's first policy, if there is no draft.
    active: Option<ActivePolicy>,
    has_draft: bool,
    pepper: Option<Pepper>,
    selection: Selection,
    keeps_ended: bool,
    sessions: HashMap<SessionId, Rerun>,
    /// The sessions that the record reopens, if that is known ahead. Other idle ones need not be kept.
    reopened: Option<HashSet<SessionId>>,
    books: Books,
    gaps: LedgerGaps,
    recorded: Recorded,
    now: Timestamp,
    happened: Vec<Event>,
    fired: HashSet<Text>,
    report: Report,
}

/// The policy that the record has in force. It is compiled only if an absent payload makes it matter.
#[derive(Debug, Default)]
struct Recorded {
    loaded: Option<PolicyLoaded>,
    active: OnceLock<Option<ActivePolicy>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("the record has a session before any policy")]
    NoPolicy,
    #[error("a recorded policy does not load: {0}")]
    Policy(#[from] PolicyError),
    #[error("the arguments of a call cannot be read; `remit verify` says more")]
    BadArguments,
    #[error("a recorded request cannot be made again: {0}")]
    Engine(#[from] Fault),
}

impl Replay {
    pub fn new(draft: Option<Policy>) -> Self {
        Self::under(draft.map(|policy| ActivePolicy::new(policy, Protected::default())))
    }

    /// For a draft that is replayed more than once.
    pub fn under(draft: Option<ActivePolicy>) -> Self {
        Self {
            has_draft: draft.is_some(),
            active: draft,
            pepper: None,
            selection: Selection::default(),
            keeps_ended: false,
            sessions: HashMap::default(),
            reopened: None,
            books: Books::default(),
            gaps: LedgerGaps::default(),
            recorded: Recorded::default(),
            now: Timestamp::default(),
            happened: Vec::new(),
            fired: HashSet::default(),
            report: Report::default(),
        }
    }

    /// Decides only these sessions again. The others count as recorded.
    pub fn selecting(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Gives it the pepper of a stored record.
    pub fn set_pepper(&mut self, pepper: Option<Pepper>) {
        self.pepper = pepper;
        self.active.iter_mut().for_each(|draft| draft.pepper = pepper);
    }

    /// Keeps sessions that have ended, so that they can still be described.
    pub fn keeping_ended(self) -> Self {
        Self { keeps_ended: true, ..self }
    }

    /// Starts on another record, which shares no state with the last. It is `complete` unless it lacks sessions.
    pub fn begin_record(&mut self, complete: bool) {
        self.sessions.clear();
        (self.reopened, self.books, self.gaps, self.recorded) = Default::default();
        self.books.present = (!complete).then(HashSet::default);
        self.active = self.active.take().filter(|_| self.has_draft);
        self.active.iter_mut().for_each(|draft| draft.paused = false);
    }

    /// Says which sessions this record reopens, so that the others are let go when they go idle.
    pub fn expect_reopened(&mut self, sessions: Vec<SessionId>) {
        self.reopened = Some(sessions.into_iter().collect());
    }

    /// Returns the change, if the event is a call whose verdict is now another.
    pub fn add(&mut self, event: &Event) -> Result<Option<&Changed>, ReplayError> {
        let last = self.happened.first().filter(|_| !self.has_draft);
        if let Some(rerun) = last.and_then(|last| self.sessions.get_mut(&last.session)) {
            rerun.remember(&mut self.happened);
        }
        self.happened.clear();
        self.now = event.at;
        match &event.change {
            Change::PolicyLoaded(loaded) => self.load(loaded)?,
            Change::Opened(_) => self.open(event),
            _ => {}
        }
        let active = self.active.as_mut().ok_or(ReplayError::NoPolicy)?;
        if let (Change::Paused { paused, .. }, true) = (&event.change, event.session == GATE) {
            active.paused = *paused;
        }
        let Some(rerun) = self.sessions.get_mut(&event.session) else { return Ok(None) };
        let was = if let Change::Decided(was) = &event.change { Some(&**was) } else { None };
        if was.is_some_and(|was| !was.input.is_absent() && was.input.args().is_none()) {
            return Err(ReplayError::BadArguments);
        }
        let setting = Setting { active, recorded: &self.recorded, books: &mut self.books, gaps: &mut self.gaps };
        let difference = rerun.add(setting, event, &mut self.happened)?;
        if let Some(was) = was.filter(|_| rerun.is_selected()) {
            self.report.calls += u64::from(!was.collected);
            self.report.prompts.was += u64::from(was.prompts());
        }
        if !self.keeps_ended {
            rerun.retire(|| self.reopened.as_ref().is_none_or(|reopened| reopened.contains(&event.session)));
        }
        self.count_happened();
        match difference {
            Some(Difference::Changed(changed)) if changed.was == changed.now => self.report.reasked.push(changed),
            Some(Difference::Changed(changed)) => return Ok(Some(self.report.changed.push_mut(changed))),
            Some(Difference::Undetermined(call)) => self.report.undetermined.push(call),
            None => {}
        }
        Ok(None)
    }

    /// What the last event added has led to this time: nothing, its like, or several events.
    pub fn happened(&self) -> &[Event] {
        &self.happened
    }

    /// An agent as the replay now has it.
    pub fn describe(&mut self, agent: &AgentId) -> Option<AgentDetail> {
        let session = self.sessions.get_mut(&agent.session)?.session()?;
        let mut page = Page { books: &mut self.books, side: Side::Now, recorded: &[] };
        Turn::frozen(self.active.as_ref()?, session, &mut page, self.now, &mut Vec::new()).describe(agent.number).ok()
    }

    /// A session's tree as the replay now has it.
    pub fn view(&mut self, session: &SessionId) -> Option<SessionView> {
        Some(self.sessions.get_mut(session)?.session()?.view())
    }

    pub fn finish(mut self) -> Report {
        if let Some(ActivePolicy { policy, .. }) = self.active.as_ref().filter(|_| self.has_draft) {
            let rules = policy.compositions.iter().map(|c| &c.rule).chain(policy.sequences.iter().map(|s| &s.rule));
            let names = rules.map(|rule| &rule.name).chain(policy.budgets.iter().map(|budget| &budget.name));
            self.report.unfired = names.filter(|name| !self.fired.contains(*name)).cloned().collect();
        }
        self.report
    }

    fn open(&mut self, event: &Event) {
        let (id, is_selected) = (&event.session, self.selection.opens(event));
        self.books.present.iter_mut().for_each(|present| _ = present.insert(id.clone()));
        let rerun = match (self.has_draft, is_selected) {
            (false, false) => return,
            (false, true) => Rerun::as_recorded(id),
            (true, false) => Rerun::left_out(id),
            // What absent sessions spent is told from what the present ones did, so that must be known from the start.
            (true, true) => Rerun::drafted(id, self.books.present.is_some()),
        };
        self.sessions.insert(id.clone(), rerun);
    }

    fn load(&mut self, loaded: &PolicyLoaded) -> Result<(), ReplayError> {
        self.recorded = Recorded { loaded: Some(loaded.clone()), active: OnceLock::new() };
        match &mut self.active {
            Some(active) if self.has_draft || active.policy.hash == loaded.hash => {
                active.protected = loaded.protected.clone()
            }
            earlier => {
                let mut active = ActivePolicy::recorded(loaded)?;
                active.pepper = self.pepper;
                active.paused = earlier.as_ref().is_some_and(|earlier| earlier.paused);
                self.sessions.values_mut().for_each(|rerun| rerun.refold(&active));
                *earlier = Some(active);
            }
        }
        if let Some(active) = self.active.as_mut().filter(|_| !self.has_draft) {
            active.marked_secrets_only = !loaded.all_secrets;
        }
        Ok(())
    }

    fn count_happened(&mut self) {
        for event in &self.happened {
            let Change::Decided(now) = &event.change else { continue };
            self.report.prompts.now += u64::from(now.prompts());
            self.fired.extend(now.findings.iter().filter_map(|finding| finding.rule.clone()));
        }
    }
}

impl Recorded {
    fn is_peppered(&self) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.pepper.is_some())
    }

    fn active(&self) -> Option<&ActivePolicy> {
        self.active.get_or_init(|| ActivePolicy::recorded(self.loaded.as_ref()?).ok()).as_ref()
    }
}

impl Decided {
    /// Whether it puts a new question to an operator.
    fn prompts(&self) -> bool {
        self.verdict == Verdict::Ask && self.approval != self.follows
    }
}
