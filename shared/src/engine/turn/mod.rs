//! A turn: one request against one session. Every request enters the engine here.

mod answers;
mod decide;
mod question;
mod requests;
mod views;

use self::answers::Accepted;
use self::decide::Decider;
pub(crate) use self::decide::PendingDecision;
pub use self::requests::Request;
use self::requests::{check_joinable, check_terms, counts_as_new, read_cost, read_opening};
use self::views::Viewer;
use super::active_policy::ActivePolicy;
use super::call::CallCache;
use super::checks::obstacle;
use super::fault::{Fault, refused};
use super::ids::{AgentNumber, CallKey};
use super::quorum::Yes;
use super::session::Session;
use super::state::{Agent, CallState, SharedState};
use crate::Text;
use crate::digest::Fingerprint;
use crate::json::Json;
use crate::ledger::{Ledger, LedgerError};
use crate::limits::{MAX_PROPOSAL_CHARS, MAX_TERMS_BYTES, MAX_WORDS_BYTES};
use crate::protocol::rpc::{FORBIDDEN, RpcError};
use crate::protocol::{
    AgentDetail, Answer, AnswerCall, ApprovalView, Check, Decision, Delegate, Ending, Group, Need, OpenSession,
    Outcome, Resolve, Verdict,
};
use crate::record::{Change, Decided, Event, Opened, Payload, Reported, Salt, Terms};
use crate::time::Timestamp;

const ROOT: u32 = AgentNumber::ROOT.0;

/// One request against one session, at one time. It applies the events that follow, and adds them to its caller's list.
///
/// An `agent` is a number within the session, and `by` is the name of the caller's key.
pub struct Turn<'a> {
    active: &'a ActivePolicy,
    session: &'a mut Session,
    ledger: &'a mut dyn Ledger,
    now: Timestamp,
    events: &'a mut Vec<Event>,
}

/// Time, and recording events.
impl<'a> Turn<'a> {
    /// Starts a turn by firing the session's timers, so that no verdict depends on how promptly they run.
    ///
    /// `now` must be later than that of every turn before, in any session: it is what orders calls.
    pub fn begin(
        active: &'a ActivePolicy,
        session: &'a mut Session,
        ledger: &'a mut dyn Ledger,
        now: Timestamp,
        events: &'a mut Vec<Event>,
    ) -> Result<Self, LedgerError> {
        session.prefetch();
        let mut turn = Self::frozen(active, session, ledger, now, events);
        turn.fire_timers()?;
        Ok(turn)
    }

    /// A turn that fires no timer, for looking at a session.
    pub fn frozen(
        active: &'a ActivePolicy,
        session: &'a mut Session,
        ledger: &'a mut dyn Ledger,
        now: Timestamp,
        events: &'a mut Vec<Event>,
    ) -> Self {
        Self { active, session, ledger, now, events }
    }

    /// The session, with this turn's events so far applied.
    pub fn session(&self) -> &Session {
        self.session
    }

    /// For when the gate cannot tell how long it was stopped: ends the approvals and the `ttl`s that began before
    /// `stopped`, and that would have run out by `latest`.
    pub fn expire_by(&mut self, stopped: Timestamp, latest: Timestamp) -> Result<(), LedgerError> {
        let state = self.state();
        let lapsed = state.approvals.all().filter(|(_, it)| it.since() <= stopped && it.expires() <= latest);
        let lapsed: Vec<u32> = lapsed.map(|(number, _)| number).collect();
        // Those that went idle too, which the request may be about to reopen.
        let has_expired = |it: &&Agent| it.view.started <= stopped && it.expires().is_some_and(|due| due <= latest);
        let expired: Vec<AgentNumber> = state.agents.all().iter().filter(has_expired).map(Agent::number).collect();
        lapsed.into_iter().try_for_each(|approval| self.record(Change::Lapsed { approval }))?;
        for agent in expired {
            if self.state().agents.get(agent).is_some_and(|agent| agent.can_end(Ending::Expired)) {
                self.record(Change::Ended { agent: agent.0, ending: Ending::Expired, by: None })?;
            }
        }
        Ok(())
    }

    fn fire_timers(&mut self) -> Result<(), LedgerError> {
        while let Some(change) = self.session.due_change(self.active, self.now) {
            self.record(change)?;
        }
        Ok(())
    }

    pub(crate) fn record(&mut self, change: Change) -> Result<(), LedgerError> {
        self.record_cached(change, CallCache::default())
    }

    /// The only way that a turn changes anything. `cache` spares a decision's call being read again.
    fn record_cached(&mut self, mut change: Change, cache: CallCache) -> Result<(), LedgerError> {
        let postings = self.session.apply_new(self.active, self.now, &mut change, cache);
        self.events.push(Event { session: self.session.id().clone(), at: self.now, change });
        self.ledger.post(postings)
    }

    fn state(&self) -> &SharedState {
        self.session.state()
    }

    #[cfg(test)]
    pub(super) fn state_mut(&mut self) -> &mut SharedState {
        self.session.state_mut()
    }
}

/// Calls.
impl Turn<'_> {
    /// Decides a call, and records the decision. A call that is sent again gets the decision that it now has.
    pub fn authorize(&mut self, agent: u32, request: Request) -> Result<Decision, Fault> {
        self.reopen_for(agent)?;
        let pending = self.decider(None).decide(AgentNumber(agent), request)?;
        // A grant's call is already counted, and an agent that has ended needs no memory to be told so.
        if pending.decided().is_some_and(|new| !new.collected && new.check() != Some(Check::Identity)) {
            self.session.check_capacity_for_call()?;
        }
        let decision = self.record_decision(pending)?;
        Ok(self.with_question(decision))
    }

    /// The decision on a call as it now stands, which is `ask` while it is held. A grant is collected.
    pub fn resume(&mut self, agent: u32, call: &Text) -> Result<Decision, Fault> {
        let pending = self.decider(None).resume(&CallKey::new(agent, call))?;
        let decision = self.record_decision(pending)?;
        Ok(self.with_question(decision))
    }

    /// Takes an allowed call's outcome. An agent that has ended may still report, since a late `failed` frees a key and
    /// a lasting budget.
    pub fn report(
        &mut self,
        agent: u32,
        call: Text,
        outcome: Outcome,
        result: Option<Payload>,
        cost: Option<&Json>,
    ) -> Result<(), Fault> {
        let cost = cost.map_or(Ok(Vec::new()), |cost| read_cost(&self.active.policy, cost))?;
        match self.state().calls.state(&CallKey::new(agent, &call)) {
            Some(CallState::Running(_) | CallState::Overdue(_)) => {
                let unread = result.as_ref().is_some_and(Payload::is_partial);
                Ok(self.record(Change::Reported(Box::new(Reported { agent, call, outcome, result, unread, cost })))?)
            }
            Some(CallState::Reported) => Ok(()),
            _ => refused("only a call that was allowed can be reported"),
        }
    }

    /// Decides a recorded call again, and records nothing.
    pub(crate) fn decide_again(&mut self, was: &Decided) -> Result<PendingDecision, LedgerError> {
        let decider = self.decider(Some(was));
        if was.collected {
            return decider.review(&CallKey::new(was.agent, &was.call));
        }
        decider.decide(AgentNumber(was.agent), Request::of(was))
    }

    pub(crate) fn record_decision(&mut self, pending: PendingDecision) -> Result<Decision, LedgerError> {
        match pending {
            PendingDecision::Standing(decision) => Ok(decision),
            PendingDecision::New(decided, cache) => {
                let decision = decided.decision(self.session.id());
                self.record_cached(Change::Decided(decided), cache).map(|()| decision)
            }
        }
    }

    fn decider<'a>(&'a mut self, recorded: Option<&'a Decided>) -> Decider<'a> {
        let recorded_score = recorded.and_then(|was| was.paraphrase.as_ref());
        Decider { active: self.active, session: self.session, ledger: self.ledger, now: self.now, recorded_score }
    }
}

/// Starting and ending agents, and the user's words.
impl Turn<'_> {
    /// Opens a session that has no events yet or, if it has, joins its root.
    pub fn open(&mut self, request: OpenSession, by: &Text) -> Result<(), Fault> {
        self.open_or_join(read_opening(&self.active.policy, request, by)?)
    }

    /// Joins the session, if it is live or can be reopened, and says whether it did.
    ///
    /// In place of a revoked session the request would get a new one, with no prohibitions and a whole budget. So a
    /// conversation that goes on gets the old one back.
    pub fn join(&mut self, request: OpenSession, by: &Text) -> Result<bool, Fault> {
        let is_wanted = self.session.ending() == Some(Ending::Idle) || request.reopen;
        let fits = |root: &Agent| root.has_bounds(&request.scope, &request.budget);
        let reopens = is_wanted && self.session.can_reopen() && self.state().agents.root().is_some_and(fits);
        if !reopens && !self.session.is_live() {
            return Ok(false);
        }
        // Before the session is reopened, since a request that is refused must change nothing.
        let opened = read_opening(&self.active.policy, request, by)?;
        self.reopen()?;
        if self.session.is_live() { self.open_or_join(opened).map(|()| true) } else { Ok(false) }
    }

    /// Starts a child of `parent`, or finds the live one with the same role and `join` name. Returns its number.
    pub fn delegate(&mut self, parent: u32, request: Delegate) -> Result<u32, Fault> {
        let Delegate { role, task, name, scope, budget, ttl, join, .. } = request;
        let terms = Terms { role, name, task, scope, budget, ttl, join };
        self.reopen_for(parent)?;
        let (delegator, agents) = (self.live_agent(parent)?, &self.state().agents);
        if let Some(finding) = obstacle(self.active, self.state(), delegator) {
            return refused(finding.reason);
        }
        // Only now, since it compiles the scope, and an agent that has ended is owed no work.
        check_terms(&self.active.policy, &terms, MAX_TERMS_BYTES)?;
        if !delegator.may_delegate_to(&terms.role) {
            return refused(format!("the role {:?} may not delegate to {:?}", delegator.view.role, terms.role));
        }
        if let Some(child) = agents.joinable(delegator.number(), &terms) {
            return check_joinable(child, &terms).map(|()| child.number().0);
        }
        let limit = self.active.policy.limits.depth;
        if agents.lineage(delegator.number()).count() > limit as usize {
            return refused(format!("delegation may go {limit} levels deep (`limits.depth`); do the work yourself"));
        }
        self.session.check_capacity_for_agent(&terms)?;
        let AgentNumber(agent) = agents.next_number();
        self.record(Change::Delegated { agent, parent, terms: Box::new(terms) })?;
        Ok(agent)
    }

    /// Adds to the user's words, which only the root may do.
    pub fn say(&mut self, agent: u32, text: Text, by: &Text) -> Result<(), Fault> {
        self.reopen_for(agent)?;
        if self.live_agent(agent)?.parent().is_some() {
            return refused("only the root agent's token carries the user's words");
        }
        if text.len() > MAX_WORDS_BYTES {
            return refused(format!("one message may hold {MAX_WORDS_BYTES} bytes of the user's words"));
        }
        if text.trim().is_empty() {
            return Ok(());
        }
        Ok(self.record(Change::Said { text, whole: None, by: by.clone() })?)
    }

    /// Records what the root has just shown the user, in the place of any earlier proposal.
    pub fn propose(&mut self, agent: u32, text: &Text, salt: Salt, by: &Text) -> Result<(), Fault> {
        self.reopen_for(agent)?;
        if self.live_agent(agent)?.parent().is_some() {
            return refused("only the root agent's token carries a proposal, since only the root speaks to the user");
        }
        // To refuse a long one would leave the one before it for the user's yes.
        let can_be_confirmed = text.chars().nth(MAX_PROPOSAL_CHARS).is_none() && !text.trim().is_empty();
        let text = can_be_confirmed.then(|| Payload::new(Json::Text(text.clone()), salt));
        Ok(self.record(Change::Proposed { text, by: by.clone() })?)
    }

    /// Ends an agent and all below it. Ending it again does nothing.
    pub fn end(&mut self, agent: u32, ending: Ending, by: Option<Text>) -> Result<(), Fault> {
        if self.agent(agent)?.can_end(ending) {
            self.record(Change::Ended { agent, ending, by })?;
        }
        Ok(())
    }

    /// Has a session go idle before its time. An agent that could not come back is closed.
    pub fn leave(&mut self, agent: u32) -> Result<(), Fault> {
        if agent != ROOT || !self.session.can_come_back_from_idle() {
            return self.end(agent, Ending::Closed, None);
        }
        // Another process may be at work in it.
        let is_busy = self.state().calls.oldest_running().is_some() || !self.state().approvals.is_empty();
        if is_busy { Ok(()) } else { self.end(ROOT, Ending::Idle, None) }
    }

    /// Opens an ended session again, if it can be. The model still holds all that it read, so its history still binds.
    pub(crate) fn reopen(&mut self) -> Result<(), LedgerError> {
        if !self.session.can_reopen() {
            return Ok(());
        }
        self.record(Change::Reopened { was_revoked: self.session.ending() == Some(Ending::Revoked) })?;
        // A `ttl` has been running meanwhile.
        self.fire_timers()
    }

    /// Reopens the session for one of its agents, if it was opened with `reopen`.
    pub(crate) fn reopen_for(&mut self, agent: u32) -> Result<(), LedgerError> {
        let went_idle = || self.state().agents.get(AgentNumber(agent)).is_some_and(Agent::is_idle);
        if self.state().header.reopens_on_use && went_idle() { self.reopen() } else { Ok(()) }
    }

    fn open_or_join(&mut self, opened: Opened) -> Result<(), Fault> {
        let Some(root) = self.state().agents.root() else { return Ok(self.record(Change::Opened(Box::new(opened)))?) };
        check_joinable(root, &opened.terms)?;
        let words = &self.state().words;
        match opened.terms.task {
            Some(task) if counts_as_new(self.active, words, &task) => self.say(ROOT, task, &opened.by),
            // It may be the user's answer, so a later yes must not be taken for that.
            Some(_) if words.awaits_answer() => Ok(self.record(Change::Proposed { text: None, by: opened.by })?),
            _ => Ok(()),
        }
    }

    fn agent(&self, number: u32) -> Result<&Agent, Fault> {
        let found = self.state().agents.get(AgentNumber(number));
        found.map_or_else(|| refused(format!("there is no agent {}", self.session.id().agent(number))), Ok)
    }

    fn live_agent(&self, number: u32) -> Result<&Agent, Fault> {
        let agent = self.agent(number)?;
        if agent.is_live() { Ok(agent) } else { refused(format!("agent {} has ended", agent.view.agent)) }
    }
}

/// Answers to held calls. A call that is granted runs once its agent collects the grant.
impl Turn<'_> {
    /// Gives an operator's answer.
    pub fn resolve(&mut self, request: Resolve, by: &Text) -> Result<(), Fault> {
        self.resolve_as(request, by, &[Group::Operators]).map(drop)
    }

    /// Gives the answer of a key that answers for `groups`, and says what the call still needs.
    pub fn resolve_as(&mut self, request: Resolve, by: &Text, groups: &[Group]) -> Result<Vec<Need>, Fault> {
        self.record_answer(answers::of_key(self.state(), request, by, groups)?)
    }

    /// As `resolve`, for a test, an evaluation or a replay, whose answer stands for all who must approve.
    pub fn stand_in(&mut self, request: Resolve, by: &Text) -> Result<(), Fault> {
        let mut name = by.clone();
        for next in 2.. {
            if self.record_answer(answers::of_stand_in(self.state(), request.clone(), &name)?)?.is_empty() {
                break;
            }
            name = format!("{by} {next}").into();
        }
        Ok(())
    }

    /// Gives the user's answer. The token is not read.
    pub fn answer(&mut self, agent: u32, request: &AnswerCall, by: &Text) -> Result<(), Fault> {
        if self.state().header.owner != *by {
            return Err(RpcError::new(FORBIDDEN, format!("the key {by} did not open this session")).into());
        }
        self.record_answer(answers::of_user(self.active, self.state(), agent, request, by)?)?;
        // Nobody has said yes yet, so no grant may be left for another call to use.
        if request.verdict == Answer::Host { self.resume(agent, &request.call).map(drop) } else { Ok(()) }
    }

    fn record_answer(&mut self, accepted: Accepted) -> Result<Vec<Need>, Fault> {
        let (change, unmet) = accepted.into_change();
        self.record(change)?;
        Ok(unmet)
    }

    fn with_question(&self, decision: Decision) -> Decision {
        let (state, policy) = (self.state(), &self.active.policy);
        let Some(held) = decision.approval.as_ref().and_then(|id| state.approvals.get(id.number)) else {
            return decision;
        };
        Decision { question: question::for_user(policy, &state.secrets, held).map(Box::new), ..decision }
    }
}

/// What becomes of held calls when the policy, the lifts or the keys change.
impl Turn<'_> {
    /// Decides again the held calls that a policy edit, or an approval for the session, may have changed. One that
    /// comes out as it was adds nothing to the record.
    pub fn review(&mut self) -> Result<(), LedgerError> {
        loop {
            let Some((approval, held)) = self.state().approvals.outdated().next() else { return Ok(()) };
            let key = held.waiting_call();
            self.session.mark_reviewed(approval);
            let pending = self.decider(None).review(&key)?;
            let Some((now, held)) = pending.decided().zip(self.state().approvals.get(approval)) else { continue };
            let is_same = now.approval == Some(approval) && now.covers(held.question.questions());
            // It is not allowed here, since its agent may have gone, and it would be charged and never run.
            if now.verdict == Verdict::Allow || is_same && held.unmet().is_empty() {
                self.record(Change::Settled { approval, agent: key.agent.0, call: key.call })?;
            } else if !is_same {
                self.record_decision(pending)?;
            }
        }
    }

    /// Takes back the yeses of the keys that are no longer in force, as far as no call has run on them. A grant that
    /// rests on one lapses. `is_in_force` is given a key's name and the time of its yes.
    pub fn withdraw_yeses(&mut self, is_in_force: impl Fn(&Text, Timestamp) -> bool) -> Result<(), LedgerError> {
        let revoked = |yes: &Yes| yes.key().filter(|key| !is_in_force(key, yes.at)).cloned();
        let approvals = &self.state().approvals;
        let mut withdrawn: Vec<_> =
            approvals.yeses().filter_map(|yes| Some((yes.answer.approval, revoked(yes)?))).collect();
        withdrawn.sort();
        withdrawn.dedup();
        for (approval, key) in withdrawn {
            if self.state().approvals.get(approval).is_some_and(|approval| !approval.is_waiting()) {
                self.record(Change::Lapsed { approval })?;
            }
            self.record(Change::YesWithdrawn { approval, key })?;
        }
        Ok(())
    }
}

/// What else operators do.
impl Turn<'_> {
    /// Pauses a live session, or lets it go on. Doing so again does nothing.
    pub fn pause(&mut self, paused: bool, by: &Text) -> Result<(), Fault> {
        self.live_agent(ROOT)?;
        if self.state().paused != paused {
            self.record(Change::Paused { paused, by: by.clone() })?;
        }
        Ok(())
    }

    /// Takes back an approval for the session, so that its finding asks again.
    pub fn revoke_lift(&mut self, lift: Fingerprint, by: &Text) -> Result<(), Fault> {
        if !self.state().approvals.lifts().contains(&lift) {
            return refused(format!("session {} has no lift {lift}", self.session.id()));
        }
        Ok(self.record(Change::LiftRevoked { lift, by: by.clone() })?)
    }

    /// What an agent may do, what it has spent and how far its rules have got.
    pub fn describe(&mut self, agent: u32) -> Result<AgentDetail, Fault> {
        let agent = self.agent(agent)?.view.clone();
        Ok(self.viewer().describe(agent)?)
    }

    /// The approvals that wait. Their findings' origins are left for the caller to search the record for.
    pub fn approvals(&mut self) -> Result<Vec<ApprovalView>, LedgerError> {
        self.viewer().approvals()
    }

    fn viewer(&mut self) -> Viewer<'_> {
        let (session, checks) = (self.session.state(), self.session.checks());
        Viewer { active: self.active, session, checks, ledger: self.ledger, now: self.now }
    }
}
