//! The one fold that the live gate, a restart, a reload and replay share.
//!
//! It tells each part of the session what an event means for that part.

use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::approvals::{ApprovalEvent, Release};
use crate::engine::call::{Call, CallCache};
use crate::engine::checks::{CheckEvent, Checks, FoldContext};
use crate::engine::facts::AllowedCall;
use crate::engine::ids::{AgentNumber, CallKey};
use crate::engine::state::{Agent, CallEvent, CallState, Header, RunningCall, SharedState};
use crate::intent::Proposal;
use crate::json::Json;
use crate::ledger::Posting;
use crate::protocol::{Check, Decision, Ending, LastCall, Outcome, Verdict};
use crate::record::{Change, Decided, Opened, Payload, Reported, Terms};
use crate::time::Timestamp;
use crate::value::Place;

/// One event on its way into a session.
pub(super) struct Fold<'a> {
    active: &'a ActivePolicy,
    state: &'a mut SharedState,
    checks: &'a mut Checks,
    at: Timestamp,
    postings: Vec<Posting>,
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        active: &'a ActivePolicy,
        state: &'a mut SharedState,
        checks: &'a mut Checks,
        at: Timestamp,
    ) -> Self {
        Self { active, state, checks, at, postings: Vec::new() }
    }

    /// Returns what the event does to the ledger.
    pub(super) fn apply(mut self, change: &Change, cache: CallCache) -> Vec<Posting> {
        if is_use(change) {
            self.state.last_used = self.at;
        }
        change.denies().into_iter().for_each(|approval| self.count_denial(approval));
        match change {
            Change::Opened(opened) => self.opened(opened),
            Change::Delegated { parent, terms, .. } => self.started(Some(AgentNumber(*parent)), terms),
            Change::Said { text, whole, .. } => self.said(text, whole.as_ref()),
            Change::Proposed { text, .. } => self.proposed(text.as_ref()),
            Change::Decided(decided) => self.decided(decided, cache),
            Change::Reported(report) => self.reported(report),
            Change::Overdue { agent, call } => self.overdue(&CallKey::new(*agent, call)),
            Change::Answered(answer) => self.tell_approvals(ApprovalEvent::Answered(answer)),
            Change::PartlyApproved(answer) => self.tell_approvals(ApprovalEvent::PartlyApproved(answer)),
            Change::YesWithdrawn { key, .. } => self.tell_approvals(ApprovalEvent::YesesWithdrawn(key)),
            Change::Settled { approval, .. } => self.tell_approvals(ApprovalEvent::Settled(*approval)),
            Change::Lapsed { approval } => self.tell_approvals(ApprovalEvent::Lapsed(*approval)),
            Change::LiftRevoked { lift, .. } => self.tell_approvals(ApprovalEvent::LiftRevoked(lift)),
            Change::Ended { agent, ending, .. } => self.ended(AgentNumber(*agent), *ending),
            Change::Reopened { was_revoked } => self.reopened(*was_revoked),
            Change::Paused { paused, .. } => self.state.paused = *paused,
            Change::PolicyLoaded(_)
            | Change::PolicyPublished { .. }
            | Change::SubjectPaused { .. }
            | Change::KeyAdded { .. }
            | Change::KeyRevoked { .. }
            | Change::Sealed { .. }
            | Change::Erased { .. }
            | Change::Pruned { .. } => {}
        }
        self.postings
    }

    /// A refusal or a lapse is among its agent's denials, as it is in the list of decisions.
    fn count_denial(&mut self, approval: u32) {
        let Some(held) = self.state.approvals.get(approval).map(|approval| &approval.latest) else { return };
        let last = LastCall { tool: held.tool.clone(), verdict: Verdict::Deny, at: self.at };
        self.state.agents.count_call(AgentNumber(held.agent), last);
    }

    fn opened(&mut self, opened: &Opened) {
        self.state.header = Header::new(self.state.header.id.clone(), opened);
        if let Some(task) = &opened.terms.task {
            self.said(task, opened.whole.as_ref());
        }
        if let Some(known) = &opened.known {
            self.state.provenance.declare(&self.active.policy, known, &self.state.header.place());
        }
        self.started(None, &opened.terms);
    }

    fn started(&mut self, parent: Option<AgentNumber>, terms: &Terms) {
        let number = self.state.agents.next_number();
        self.state.agents.start(&self.active.policy, &self.state.header.id, parent, terms, self.at);
        let Some(agent) = self.state.agents.get(number) else { return };
        let context = FoldContext { active: self.active, session: self.state, at: self.at };
        self.checks.apply(CheckEvent::AgentStarted(agent), context, &mut self.postings);
    }

    /// `whole` is the form of the words with their secrets, if they have any.
    fn said(&mut self, text: &Text, whole: Option<&Payload>) {
        match whole.and_then(|whole| Some((whole.json()?.scalar()?, whole))) {
            Some((said, whole)) => {
                self.state.words.add(said);
                self.state.secrets.note_words(self.active, said, whole);
            }
            None => self.state.words.add(text),
        }
        self.tell_approvals(ApprovalEvent::UserSpoke);
    }

    fn proposed(&mut self, text: Option<&Payload>) {
        let text_of = |payload: &Payload| payload.json().and_then(Json::scalar).cloned().unwrap_or_default();
        let proposal = text.filter(|_| self.active.policy.intent.confirmations).map(|text| Proposal {
            text: text_of(text),
            shown: text_of(text.shown()),
            is_incomplete: text.is_incomplete(),
        });
        self.state.words.propose(proposal);
    }

    fn decided(&mut self, decided: &Decided, cache: CallCache) {
        let key = CallKey::new(decided.agent, &decided.call);
        self.state.secrets.note_decision(self.active, decided);
        let last = LastCall { tool: decided.tool.clone(), verdict: decided.verdict, at: self.at };
        self.state.agents.count_call(key.agent, last);
        let is_known = self.state.calls.get(&key).is_some();
        let is_reused = is_known && !decided.collected;
        // Neither touches the id: a paused agent may send its call again, and the first call with an id keeps it.
        if decided.verdict == Verdict::Deny && (is_reused || decided.check() == Some(Check::Identity)) {
            return;
        }
        let Some(agent) = self.state.agents.get(key.agent) else { return };
        let call = Call::read_cached(cache, self.active, self.state, agent, &decided.tool, &decided.input);
        let content = call.content();
        let event = match (decided.verdict, decided.approval) {
            (Verdict::Allow, _) => {
                let mut running = Box::new(running_call(&call, decided, self.at));
                let allowed = CheckEvent::CallAllowed { call: &call, content, running: &mut running };
                let context = FoldContext { active: self.active, session: self.state, at: self.at };
                self.checks.apply(allowed, context, &mut self.postings);
                let SharedState { agents, calls, secrets, facts, .. } = &mut *self.state;
                agents.note_allowed(key.agent, self.at, |earlier| calls.running_since(*earlier).is_some());
                secrets.note_allowed(self.active, &running.call, &decided.input);
                facts.note_allowed(&self.active.policy, allowed_call(&running));
                CallEvent::Allowed(running)
            }
            (Verdict::Ask, Some(number)) => {
                let content_without_key = call.content_without_key();
                self.tell_approvals(ApprovalEvent::Asked { number, decided, content, content_without_key });
                CallEvent::Held(number)
            }
            _ => CallEvent::Denied(decided.decision(&self.state.header.id)),
        };
        self.tell_approvals(ApprovalEvent::Decided(decided));
        if is_reused {
            self.displace(&key);
        }
        if is_reused || !is_known {
            self.state.calls.begin(key.clone(), content);
        }
        self.state.calls.advance(&key, event);
    }

    /// Only audit mode lets an id be used again. The earlier call can then no longer be reported or approved.
    fn displace(&mut self, key: &CallKey) {
        if let Some(number) = self.state.calls.state(key).and_then(CallState::approval) {
            self.tell_approvals(ApprovalEvent::Displaced(number));
        }
        self.overdue(key);
        self.state.calls.forget(key);
    }

    fn reported(&mut self, report: &Reported) {
        let key = CallKey::new(report.agent, &report.call);
        let Some(running) = self.state.calls.advance(&key, CallEvent::Reported) else { return };
        self.tell_approvals(ApprovalEvent::Reported(report));
        self.state.secrets.note_report(self.active, &running.call, report);
        let context = FoldContext { active: self.active, session: self.state, at: self.at };
        self.checks.apply(CheckEvent::CallReported { running: &running, report }, context, &mut self.postings);
        self.state.facts.note_report(&self.active.policy, allowed_call(&running), report, self.at);

        // Only a call whose result can vouch, or give facts, keeps its input.
        let Some(input) = running.input.as_ref().filter(|_| report.outcome == Outcome::Ok) else { return };
        if let Some(result) = report.result.as_ref().filter(|result| !report.unread && !result.is_faulty_json()) {
            let place = Place { links: None, ..self.state.header.place_of(input) };
            self.state.provenance.learn_from(&self.active.policy, &running.call.tool, input, result, &place);
        }
    }

    fn overdue(&mut self, key: &CallKey) {
        self.state.calls.advance(key, CallEvent::TimedOut);
        let Some(running) = self.state.calls.unreported(key) else { return };
        let context = FoldContext { active: self.active, session: self.state, at: self.at };
        self.checks.apply(CheckEvent::CallOverdue(running), context, &mut self.postings);
        self.state.facts.note_overdue(&self.active.policy, allowed_call(running), self.at);
        self.state.secrets.note_overdue(running.call.at);
    }

    /// The agents' approvals lapse, and their running calls are overdue at once.
    fn ended(&mut self, top: AgentNumber, ending: Ending) {
        let SharedState { agents, calls, approvals, .. } = &mut *self.state;
        let running: Vec<CallKey> =
            agents.end(top, ending).into_iter().filter_map(|at| calls.running_since(at)).cloned().collect();
        let has_ended = |agent: u32| !agents.get(AgentNumber(agent)).is_some_and(Agent::is_live);
        let lapsed = approvals.all().filter(|(_, approval)| has_ended(approval.question.agent));
        for number in lapsed.map(|(number, _)| number).collect::<Vec<_>>() {
            self.tell_approvals(ApprovalEvent::Lapsed(number));
        }
        running.iter().for_each(|key| self.overdue(key));
    }

    fn reopened(&mut self, was_revoked: bool) {
        if was_revoked {
            self.tell_approvals(ApprovalEvent::AllLiftsRevoked);
        }
        self.state.agents.reopen();
    }

    /// Changes the approvals, and then the call that waited on one.
    fn tell_approvals(&mut self, event: ApprovalEvent) {
        let (key, event) = match self.state.approvals.apply(&self.active.policy, self.at, event) {
            Some(Release::Granted(key)) => (key, CallEvent::Granted),
            Some(Release::Denied(key, reason)) => (key, CallEvent::Denied(Decision::deny(Check::Approval, reason))),
            None => return,
        };
        self.state.calls.advance(&key, event);
    }
}

/// What the gate does of its own accord does not keep a session from going idle.
fn is_use(change: &Change) -> bool {
    use Change::{Ended, Lapsed, Overdue, Settled, YesWithdrawn};
    !matches!(change, Overdue { .. } | Lapsed { .. } | Ended { .. } | Settled { .. } | YesWithdrawn { .. })
}

fn allowed_call(running: &RunningCall) -> AllowedCall<'_> {
    AllowedCall { call: &running.call, input: running.input.as_ref() }
}

fn running_call(call: &Call, decided: &Decided, at: Timestamp) -> RunningCall {
    let is_read_later = call.tool().is_some_and(|tool| !tool.vouches.is_empty() || !tool.facts.is_empty());
    let reference = decided.reference(&call.session.header.id, at);
    RunningCall::new(reference, is_read_later.then(|| decided.input.clone()), decided.charges.clone())
}
