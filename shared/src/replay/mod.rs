//! Deciding recorded calls again, under the policies as recorded or under a draft.
//!
//! State is built from the new verdicts, so one change can cause others. `docs/replay.md` says what is assumed.

mod answers;
mod ledgers;
mod report;
mod session;

pub use report::{Changed, Group, Prompts, Report, Undetermined};

use foldhash::{HashMap, HashSet};

use self::ledgers::{LedgerVersion, LedgerView, Ledgers};
use self::session::{Difference, RecordedPolicy, ReplayContext, SessionReplay};
use crate::Text;
use crate::engine::{ActivePolicy, Call, Fault, MissingFromLedger, Pauses, Turn};
use crate::ids::{AgentId, SessionId};
use crate::policy::{Policy, PolicyError};
use crate::protocol::{AgentDetail, Explained, SessionView, Verdict};
use crate::record::{Change, Chosen, Decided, Event, GATE, Pepper, PolicyLoaded};
use crate::time::Timestamp;
use crate::value::{CATALOGUE_VERSION, Protected};

/// Takes a record's events in order, decides each call again, and gathers the differences in a [`Report`].
#[derive(Debug)]
pub struct Replay {
    /// None until the record's first policy, if there is no draft.
    active: Option<ActivePolicy>,
    has_draft: bool,
    pepper: Option<Pepper>,
    chosen: Chosen,
    keeps_ended: bool,
    sessions: HashMap<SessionId, SessionReplay>,
    /// The sessions that the record reopens, if that is known ahead. Other idle ones need not be kept.
    reopened: Option<HashSet<SessionId>>,
    ledgers: Ledgers,
    missing: MissingFromLedger,
    recorded: RecordedPolicy,
    /// Kept apart from the policy, since a recording may have a pause before its first policy.
    pauses: Pauses,
    now: Timestamp,
    /// What the last event added has led to this time.
    latest_events: Vec<Event>,
    /// The rules and budgets that have had a finding.
    fired: HashSet<Text>,
    report: Report,
}

/// Why a replay cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// There is no draft, and the record has not yet given a policy.
    #[error("the record has a session before any policy")]
    NoPolicy,
    /// This version of Remit cannot compile a policy in the record.
    #[error("a recorded policy does not load: {0}")]
    Policy(#[from] PolicyError),
    /// A call's payload is present, and holds no arguments.
    #[error("the arguments of a call cannot be read; `remit verify` says more")]
    BadArguments,
    /// The engine refused a request that it once took.
    #[error("a recorded request cannot be made again: {0}")]
    Engine(#[from] Fault),
}

impl Replay {
    /// Replays under `draft` or, without one, under the policies as recorded.
    pub fn new(draft: Option<Policy>) -> Self {
        Self::under(draft.map(|policy| ActivePolicy::new(policy, Protected::default())))
    }

    /// For a draft that is replayed more than once.
    pub fn under(draft: Option<ActivePolicy>) -> Self {
        Self {
            has_draft: draft.is_some(),
            active: draft,
            pepper: None,
            chosen: Chosen::default(),
            keeps_ended: false,
            sessions: HashMap::default(),
            reopened: None,
            ledgers: Ledgers::default(),
            missing: MissingFromLedger::default(),
            recorded: RecordedPolicy::default(),
            pauses: Pauses::default(),
            now: Timestamp::default(),
            latest_events: Vec::new(),
            fired: HashSet::default(),
            report: Report::default(),
        }
    }

    /// From here on it decides only these sessions again, and reports only their calls in the selection's period. The
    /// other sessions count as recorded.
    pub fn choose(&mut self, chosen: Chosen) {
        self.chosen = chosen;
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
        (self.reopened, self.ledgers, self.missing, self.recorded, self.pauses) = Default::default();
        self.ledgers.present = (!complete).then(HashSet::default);
        self.active = self.active.take().filter(|_| self.has_draft);
        self.active.iter_mut().for_each(|draft| draft.pauses = Pauses::default());
    }

    /// Says which sessions this record reopens, so that the others are dropped when they go idle.
    pub fn expect_reopened(&mut self, sessions: Vec<SessionId>) {
        self.reopened = Some(sessions.into_iter().collect());
    }

    /// Returns the change, if the event is a call whose verdict is now another.
    pub fn add(&mut self, event: &Event) -> Result<Option<&Changed>, ReplayError> {
        let last = self.latest_events.first().filter(|_| !self.has_draft);
        if let Some(replayed) = last.and_then(|last| self.sessions.get_mut(&last.session)) {
            replayed.remember(&mut self.latest_events);
        }
        self.latest_events.clear();
        self.now = event.at;
        match &event.change {
            Change::PolicyLoaded(loaded) => self.load(loaded)?,
            Change::Opened(_) => self.open(event),
            Change::Paused { .. } | Change::SubjectPaused { .. } if event.session == GATE => {
                self.pauses.apply(event);
                self.active.iter_mut().for_each(|active| active.pauses = self.pauses.clone());
                return Ok(None);
            }
            _ => {}
        }
        let active = self.active.as_ref().ok_or(ReplayError::NoPolicy)?;
        let Some(replayed) = self.sessions.get_mut(&event.session) else { return Ok(None) };
        let was = if let Change::Decided(was) = &event.change { Some(&**was) } else { None };
        if was.is_some_and(|was| !was.input.is_absent() && was.input.args().is_none()) {
            return Err(ReplayError::BadArguments);
        }
        let context =
            ReplayContext { active, recorded: &self.recorded, ledgers: &mut self.ledgers, missing: &mut self.missing };
        let difference = replayed.add(context, event, &mut self.latest_events)?;
        let is_in_period = self.chosen.selection.spans(event.at);
        if let Some(was) = was.filter(|_| replayed.is_selected() && is_in_period) {
            self.report.calls += u64::from(!was.collected);
            self.report.prompts.was += u64::from(was.prompts());
        }
        if !self.keeps_ended {
            replayed.drop_if_over(|| self.reopened.as_ref().is_none_or(|reopened| reopened.contains(&event.session)));
        }
        if !is_in_period {
            return Ok(None);
        }
        self.count_latest();
        match difference {
            Some(Difference::Changed(changed)) if changed.was == changed.now => self.report.reasked.push(changed),
            Some(Difference::Changed(changed)) => return Ok(Some(self.report.changed.push_mut(changed))),
            Some(Difference::Undetermined(call)) => self.report.undetermined.push(call),
            None => {}
        }
        Ok(None)
    }

    /// What the last event added has led to this time: nothing, its like, or several events.
    pub fn latest_events(&self) -> &[Event] {
        &self.latest_events
    }

    /// An agent as the replay now has it.
    pub fn describe(&mut self, agent: &AgentId) -> Option<AgentDetail> {
        let session = self.sessions.get_mut(&agent.session)?.session()?;
        let mut ledger_view = LedgerView { ledgers: &mut self.ledgers, version: LedgerVersion::Now, recorded: &[] };
        Turn::frozen(self.active.as_ref()?, session, &mut ledger_view, self.now, &mut Vec::new())
            .describe(agent.number)
            .ok()
    }

    /// The findings of a decision among the latest events, as an operator sees them.
    pub fn explain(&self, event: &Event) -> Vec<Explained> {
        let Change::Decided(decided) = &event.change else { return Vec::new() };
        match self.sessions.get(&event.session).and_then(SessionReplay::current).zip(self.active.as_ref()) {
            Some((session, active)) => session.explain(active, decided, event.at),
            None => decided.findings.iter().map(|finding| finding.explained(&decided.input)).collect(),
        }
    }

    /// A call among the latest events, as the policy reads it.
    pub(crate) fn read<'a>(&'a self, session: &SessionId, decided: &'a Decided) -> Option<Call<'a>> {
        self.sessions.get(session)?.current()?.read(self.active.as_ref()?, decided)
    }

    /// A session's tree as the replay now has it.
    pub fn view(&mut self, session: &SessionId) -> Option<SessionView> {
        Some(self.sessions.get_mut(session)?.session()?.view())
    }

    /// What was found in all the records that were added.
    pub fn finish(mut self) -> Report {
        if let Some(ActivePolicy { policy, .. }) = self.active.as_ref().filter(|_| self.has_draft) {
            let names = policy.rules().map(|rule| &rule.name).chain(policy.budgets.iter().map(|budget| &budget.name));
            self.report.unfired = names.filter(|name| !self.fired.contains(*name)).cloned().collect();
        }
        self.report
    }

    fn open(&mut self, event: &Event) {
        let (id, is_selected) = (&event.session, self.chosen.opens(event));
        self.ledgers.present.iter_mut().for_each(|present| _ = present.insert(id.clone()));
        let replayed = match (self.has_draft, is_selected) {
            (false, false) => return,
            (false, true) => SessionReplay::as_recorded(id),
            (true, false) => SessionReplay::left_out(id),
            // What absent sessions spent is told from what the present ones did, so that must be known from the start.
            (true, true) => SessionReplay::drafted(id, self.ledgers.present.is_some()),
        };
        self.sessions.insert(id.clone(), replayed);
    }

    fn load(&mut self, loaded: &PolicyLoaded) -> Result<(), ReplayError> {
        self.recorded = RecordedPolicy::new(loaded.clone());
        let is_new = |version: &Text| version != CATALOGUE_VERSION && !self.report.other_catalogues.contains(version);
        let other = loaded.catalogue.clone().filter(is_new);
        self.report.other_catalogues.extend(other);
        match &mut self.active {
            Some(active) if self.has_draft || active.policy.hash == loaded.hash => {
                active.protected = loaded.protected.clone()
            }
            earlier => {
                let mut active = ActivePolicy::recorded(loaded)?;
                active.pepper = self.pepper;
                active.pauses = self.pauses.clone();
                self.sessions.values_mut().for_each(|replayed| replayed.refold(&active));
                *earlier = Some(active);
            }
        }
        if let Some(active) = self.active.as_mut().filter(|_| !self.has_draft) {
            active.marked_secrets_only = !loaded.all_secrets;
        }
        Ok(())
    }

    fn count_latest(&mut self) {
        for event in &self.latest_events {
            let Change::Decided(now) = &event.change else { continue };
            self.report.prompts.now += u64::from(now.prompts());
            self.fired.extend(now.findings.iter().filter_map(|finding| finding.rule.clone()));
        }
    }
}

impl Decided {
    /// Whether it puts a new question to an operator.
    fn prompts(&self) -> bool {
        self.verdict == Verdict::Ask && self.approval != self.follows
    }
}
