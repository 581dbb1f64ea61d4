//! One session, run again from its record.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::answers;
use super::ledgers::{LedgerVersion, LedgerView, Ledgers};
use super::report::{Changed, Undetermined};
use crate::engine::{
    ActivePolicy, Fault, MissingFromLedger, MissingHistory, MissingPayloads, PendingDecision, Session, Turn,
};
use crate::ids::SessionId;
use crate::ledger::Ledger;
use crate::protocol::{Outcome, Verdict};
use crate::record::{Change, Decided, Event, PolicyLoaded};

#[derive(Debug, Default)]
pub(super) struct SessionReplay {
    /// As the new verdicts leave it. A session that is left out has none, nor has one that is over.
    now: Option<Box<Session>>,
    /// As the recorded verdicts left it. It is made when the two first differ.
    was: Option<Box<Session>>,
    /// Under the policies as recorded: what has happened this time, for when the policy changes.
    history: Option<Vec<Event>>,
    /// The questions that the operator was asked, by approval, each with the call that waited on it last.
    asked: HashMap<u32, Decided>,
    missing: MissingPayloads,
    is_left_out: bool,
    ended_as_recorded: bool,
}

/// What the sessions of a replay share.
pub(super) struct ReplayContext<'a> {
    pub active: &'a ActivePolicy,
    pub recorded: &'a RecordedPolicy,
    pub ledgers: &'a mut Ledgers,
    pub missing: &'a mut MissingFromLedger,
}

/// The policy that the record has in force. It is compiled only if an absent payload makes it matter.
#[derive(Debug, Default)]
pub(super) struct RecordedPolicy {
    loaded: Option<PolicyLoaded>,
    active: OnceLock<Option<ActivePolicy>>,
}

pub(super) enum Difference {
    /// The call's verdict or question is now another.
    Changed(Changed),
    Undetermined(Undetermined),
}

impl SessionReplay {
    pub fn as_recorded(id: &SessionId) -> Self {
        Self { history: Some(Vec::new()), ..Self::drafted(id, false) }
    }

    pub fn drafted(id: &SessionId, has_diverged: bool) -> Self {
        let fresh = || Box::new(Session::replayed(id.clone()));
        Self { now: Some(fresh()), was: has_diverged.then(fresh), ..Self::default() }
    }

    pub fn left_out(id: &SessionId) -> Self {
        Self { now: None, is_left_out: true, ..Self::drafted(id, true) }
    }

    pub fn is_selected(&self) -> bool {
        !self.is_left_out
    }

    pub fn current(&self) -> Option<&Session> {
        self.now.as_deref()
    }

    pub fn session(&mut self) -> Option<&mut Session> {
        self.now.as_deref_mut()
    }

    pub fn add(
        &mut self,
        mut context: ReplayContext,
        event: &Event,
        latest_events: &mut Vec<Event>,
    ) -> Result<Option<Difference>, Fault> {
        if let Some(session) = self.now.as_ref().or(self.was.as_ref()) {
            self.missing.note(context.missing, session.state(), event);
        }
        match event.change {
            Change::Ended { agent: 0, .. } => self.ended_as_recorded = true,
            Change::Reopened { .. } => self.ended_as_recorded = false,
            _ => {}
        }
        let difference = match &event.change {
            Change::Decided(was) => self.decide(&mut context, event, was, latest_events)?,
            _ => self.follow(context.active, context.ledgers, event, latest_events).map(|()| None)?,
        };
        let ReplayContext { active, ledgers, .. } = context;
        if let Some(was) = &mut self.was {
            let version = if self.is_left_out { LedgerVersion::Both } else { LedgerVersion::Was };
            LedgerView { ledgers, version, recorded: &[] }.post(was.apply(active, event.at, &event.change))?;
        }
        Ok(difference)
    }

    /// Takes what an event led to, once nobody else needs it.
    pub fn remember(&mut self, latest_events: &mut Vec<Event>) {
        self.history.iter_mut().for_each(|history| history.append(latest_events));
    }

    fn version(&self) -> LedgerVersion {
        match (&self.history, &self.was) {
            (Some(_), _) => LedgerVersion::AsRead,
            (None, Some(_)) => LedgerVersion::Now,
            (None, None) => LedgerVersion::Both,
        }
    }

    fn decide(
        &mut self,
        ReplayContext { active, recorded: first, ledgers, missing }: &mut ReplayContext,
        event: &Event,
        was: &Decided,
        latest_events: &mut Vec<Event>,
    ) -> Result<Option<Difference>, Fault> {
        let (version, recorded, at) = (self.version(), was.readings.as_slice(), event.at);
        let Some(session) = self.now.as_deref_mut() else { return Ok(None) };
        let earlier = was.follows.and_then(|approval| self.asked.remove(&approval));
        if let Some(approval) = was.approval {
            let shown = earlier.as_ref().filter(|_| was.follows == was.approval).unwrap_or(was);
            self.asked.insert(approval, Decided { call: was.call.clone(), ..shown.clone() });
        }

        let mut ledger_view = LedgerView { ledgers, version, recorded };
        let mut turn = Turn::begin(active, session, &mut ledger_view, at, latest_events)?;
        turn.reopen_for(was.agent)?;
        // The two were one request sent twice, so if the first is now allowed it must not be paid for again.
        let earlier = earlier.map(|earlier| earlier.call);
        let replaced = earlier.clone().filter(|replaced| *replaced != was.call);
        if let Some(replaced) = replaced.filter(|replaced| turn.session().awaits_report(was.agent, replaced)) {
            turn.report(was.agent, replaced, Outcome::Failed, None, None)?;
        }
        let mut pending = turn.decide_again(was)?;
        let missing = MissingHistory {
            session: &self.missing,
            ledger: Some(&**missing).filter(|_| version != LedgerVersion::AsRead),
            lacks_pepper: active.pepper.is_none() && first.is_peppered() && !recorded.is_empty(),
            first_policy: &|| first.active(),
        };
        if !pending.is_determined(active, turn.session(), was, &missing, at) {
            turn.record_decision(PendingDecision::as_recorded(turn.session(), was, earlier.as_ref()))?;
            return Ok((!was.collected).then(|| Difference::Undetermined(undetermined(&event.session, was))));
        }
        let now = pending.verdict();
        let mut changed = change(&event.session, was, &pending);
        if let Some((changed, decided)) = changed.as_mut().zip(pending.decided()) {
            let mut findings = turn.session().explain(active, decided, at).into_iter();
            let cause = findings.find(|it| Some(&it.finding.message) == changed.message.as_ref());
            changed.operands = cause.map(|cause| cause.operands).unwrap_or_default();
        }

        if now != was.verdict && version != LedgerVersion::AsRead {
            let unchanged = self.was.get_or_insert_with(|| Box::new(session.clone()));
            ledger_view.version = LedgerVersion::Was;
            let verdict =
                Turn::frozen(active, unchanged, &mut ledger_view, at, &mut Vec::new()).decide_again(was)?.verdict();
            changed.iter_mut().for_each(|changed| changed.follows = verdict == was.verdict);
            ledger_view.version = LedgerVersion::Now;
        }

        let mut turn = Turn::frozen(active, session, &mut ledger_view, at, latest_events);
        turn.record_decision(pending)?;
        match (was.verdict, now) {
            (Verdict::Allow, Verdict::Ask) => answers::assume_approved(&mut turn, was.agent, &was.call)?,
            (Verdict::Deny, Verdict::Ask | Verdict::Allow) => answers::give_up(&mut turn, was.agent, &was.call)?,
            _ => {}
        }
        Ok(changed.map(Difference::Changed))
    }

    /// Takes any event but a decision.
    fn follow(
        &mut self,
        active: &ActivePolicy,
        ledgers: &mut Ledgers,
        event: &Event,
        latest_events: &mut Vec<Event>,
    ) -> Result<(), Fault> {
        let mut ledger_view = LedgerView { ledgers, version: self.version(), recorded: &[] };
        let Some(session) = self.now.as_deref_mut() else { return Ok(()) };
        let mut turn = Turn::begin(active, session, &mut ledger_view, event.at, latest_events)?;
        match &event.change {
            Change::Answered(answer) => answers::reuse(&mut turn, answer, self.asked.get(&answer.approval)),
            Change::PartlyApproved(yes) => answers::reuse_partial(&mut turn, yes, self.asked.get(&yes.approval)),
            Change::Settled { agent, call, .. } => answers::settle(&mut turn, *agent, call),
            Change::Lapsed { approval } => match self.asked.remove(approval) {
                Some(was) => answers::give_up(&mut turn, was.agent, &was.call),
                None => Ok(()),
            },
            // A call that is now denied has no report, and the turn's own timers say what is overdue.
            Change::Reported(report) if !turn.session().awaits_report(report.agent, &report.call) => Ok(()),
            Change::Overdue { .. } => Ok(()),
            Change::Reopened { .. } => Ok(turn.reopen()?),
            Change::Ended { agent, ending, by } => turn.end(*agent, *ending, by.clone()),
            // A delegation that the policy would now refuse still stands, and `scope` denies the child's calls.
            other => Ok(turn.record(other.clone())?),
        }
    }

    pub fn refold(&mut self, active: &ActivePolicy) {
        let Some(session) = self.now.as_deref_mut() else { return };
        *session = Session::replayed(session.id().clone());
        self.history.iter().flatten().for_each(|event| _ = session.apply(active, event.at, &event.change));
    }

    /// Frees the state of a session that is over. Under any policy its later calls are denied, as they were.
    pub fn drop_if_over(&mut self, may_reopen: impl Fn() -> bool) {
        let is_over = |session: &Session| session.is_finished() && !(session.can_reopen() && may_reopen());
        if self.ended_as_recorded && [&self.now, &self.was].into_iter().flatten().all(|session| is_over(session)) {
            *self = Self { is_left_out: self.is_left_out, ..Self::default() };
        }
    }
}

impl RecordedPolicy {
    pub fn new(loaded: PolicyLoaded) -> Self {
        Self { loaded: Some(loaded), active: OnceLock::new() }
    }

    fn is_peppered(&self) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.pepper.is_some())
    }

    fn active(&self) -> Option<&ActivePolicy> {
        self.active.get_or_init(|| ActivePolicy::recorded(self.loaded.as_ref()?).ok()).as_ref()
    }
}

fn undetermined(session: &SessionId, was: &Decided) -> Undetermined {
    let (agent, call, tool) = (session.agent(was.agent), was.call.clone(), was.tool.clone());
    Undetermined { session: session.clone(), agent, call, tool, was: was.verdict }
}

fn change(session: &SessionId, was: &Decided, pending: &PendingDecision) -> Option<Changed> {
    let (now, decided) = (pending.verdict(), pending.decided());
    let new_question = decided.and_then(|now| now.questions().find(|question| !was.covers([*question].into_iter())));
    let cause = match now {
        _ if was.collected => return None,
        Verdict::Ask if was.verdict == Verdict::Ask => Some(new_question?),
        _ if now == was.verdict => return None,
        Verdict::Allow => was.cause(),
        _ => decided.and_then(Decided::cause),
    };
    Some(Changed {
        session: session.clone(),
        agent: session.agent(was.agent),
        call: was.call.clone(),
        tool: was.tool.clone(),
        was: was.verdict,
        now,
        check: cause.map(|finding| finding.check).or(pending.check()),
        rule: cause.and_then(|finding| finding.rule.clone()),
        line: cause.and_then(|finding| finding.line.clone()),
        message: cause.map(|finding| finding.message.clone()),
        operands: Vec::new(),
        follows: false,
        assumed: (was.verdict, now) == (Verdict::Allow, Verdict::Ask),
    })
}
