//! The one fold that the live gate, a restart, a reload and replay share.

use std::sync::Arc;

use super::agent::Agent;
use super::approvals::Approval;
use super::call::{Call, Notes};
use super::calls::CallKey;
use super::checks::approval::{LAPSED, TAKEN_OVER, refusal_reason};
use super::life::{Flight, Happening, Life};
use super::room::{Delegations, flight_weight, payload_weight};
use super::rules::Moves;
use super::{ActivePolicy, Session};
use crate::Text;
use crate::amount::Amount;
use crate::ledger::{Entry, Posting, RowKey, Spending, Use};
use crate::policy::CALLS;
use crate::protocol::{
    AgentView, Answer, CallRef, Check, Decision, Ending, Extent, LastCall, Lifted, Outcome, Verdict,
};
use crate::record::{Answered, Change, Decided, Opened, Reported, Terms};
use crate::time::Timestamp;
use crate::value::Place;

impl Session {
    /// Folds one event in, and returns what it does to the ledger. A caller that is only rebuilding the session drops
    /// that, since the ledger has it already.
    pub fn apply(&mut self, active: &ActivePolicy, at: Timestamp, change: &Change) -> Vec<Posting> {
        self.apply_with(Notes::default(), active, at, change)
    }

    pub(super) fn apply_with(
        &mut self,
        notes: Notes,
        active: &ActivePolicy,
        at: Timestamp,
        change: &Change,
    ) -> Vec<Posting> {
        let mut fold = Fold { session: self, active, at, postings: Vec::new() };
        fold.apply(change, notes);
        fold.postings
    }
}

struct Fold<'a> {
    session: &'a mut Session,
    active: &'a ActivePolicy,
    at: Timestamp,
    postings: Vec<Posting>,
}

impl Fold<'_> {
    fn apply(&mut self, change: &Change, notes: Notes) {
        if !matches!(change, Change::Overdue { .. } | Change::Lapsed { .. } | Change::Ended { .. }) {
            self.session.last_used = self.at;
        }
        match change {
            Change::Opened(opened) => self.opened(opened),
            Change::Delegated { parent, terms, .. } => self.started(Some(*parent), terms),
            Change::Said { text, whole, .. } => {
                self.session.note_words(self.active, text, whole.as_ref());
                self.session.approvals.refusals.clear();
            }
            Change::Decided(decided) => self.decided(decided, notes),
            Change::Reported(reported) => self.reported(reported),
            Change::Overdue { agent, call } => self.overdue(&(*agent, call.clone())),
            Change::Answered(answered) => self.answered(answered),
            Change::Lapsed { approval } => _ = self.dismiss(*approval, LAPSED.into()),
            Change::LiftRevoked { lift, .. } => _ = self.session.approvals.lifts.remove(lift),
            Change::Ended { agent, ending, .. } => self.ended(*agent, *ending),
            Change::Reopened { was_revoked } => self.reopened(*was_revoked),
            Change::Paused { paused, .. } => self.session.paused = *paused,
            Change::PolicyLoaded(_)
            | Change::PolicyPublished { .. }
            | Change::KeyAdded { .. }
            | Change::KeyRevoked { .. }
            | Change::Sealed { .. }
            | Change::Erased { .. }
            | Change::Pruned { .. } => {}
        }
    }

    fn opened(&mut self, opened: &Opened) {
        let session = &mut *self.session;
        (session.subject, session.cwd, session.home) =
            (opened.subject.clone(), opened.cwd.clone(), opened.home.clone());
        (session.owner, session.reopens_on_use) = (opened.by.clone(), opened.reopen);
        opened.terms.task.iter().for_each(|task| session.note_words(self.active, task, opened.whole.as_ref()));
        let place = Place { session_cwd: opened.cwd.as_deref(), home: opened.home.as_deref(), ..Place::default() };
        opened.known.iter().for_each(|known| session.provenance.declare(&self.active.policy, known, &place));
        session.delegations = Delegations::under(&opened.terms);
        self.started(None, &opened.terms);
    }

    fn started(&mut self, parent: Option<u32>, terms: &Terms) {
        let session = &mut *self.session;
        let number = session.agents.len() as u32;
        let mut view = AgentView::new(&session.id, number, parent, terms, self.at);
        if let Some(parent) = parent.and_then(|parent| session.agents.get_mut(parent as usize)) {
            parent.children.push(number);
            session.delegations = session.delegations.with(terms);
            // Under an edited policy, a replayed parent can end before a child that it was recorded to have.
            view.ended = parent.view.ended;
            session.joins.extend(terms.join.clone().map(|join| ((parent.number(), terms.role.clone(), join), number)));
        }
        let agent = Agent::new(&self.active.policy, view, terms);
        session.expiries.extend(agent.expires().filter(|_| agent.is_live()).map(|expires| (expires, number)));
        session.agents.push(agent);
    }

    fn decided(&mut self, decided: &Decided, notes: Notes) {
        self.session.note_masks(self.active, decided);
        let Some(agent) = self.session.agents.get_mut(decided.agent as usize) else { return };
        agent.view.count(LastCall { tool: decided.tool.clone(), verdict: decided.verdict, at: self.at });
        let key = (decided.agent, decided.call.clone());
        let known = self.session.calls.get(&key).is_some();
        let reused = known && !decided.collected;
        // Neither touches the id: a paused agent may send its call again, and the first call with an id keeps it.
        if decided.verdict == Verdict::Deny && (reused || decided.check() == Some(Check::Identity)) {
            return;
        }
        let Some(agent) = self.session.agent(decided.agent) else { return };
        let call = Call::read_with(notes, self.active, self.session, agent, &decided.tool, &decided.input);
        let content = call.content();
        let happening = match (decided.verdict, decided.approval) {
            (Verdict::Allow, _) => {
                let reference = Arc::new(decided.reference(&self.session.id, self.at));
                let (moves, key) = (Moves::of(&call, &reference), call.key_row());
                let content = if decided.input.is_secret() { self.active.peppered(content) } else { content };
                let made = || Entry::Use(Use { call: CallRef::clone(&reference), content, outcome: None });
                self.postings.extend(key.map(|row| Posting { row, entry: made() }));
                Happening::Allowed(self.launch(decided, reference, moves, key))
            }
            (Verdict::Ask, Some(number)) => {
                let (substance, asked) = (call.substance(), self.at);
                let approvals = &mut self.session.approvals;
                approvals.last = approvals.last.max(number);
                let (question, call) = (decided.clone(), decided.call.clone());
                approvals.open.entry(number).or_insert(Approval {
                    question,
                    call,
                    latest: decided.clone(),
                    content,
                    substance,
                    asked,
                    granted: None,
                    weight: 2 * payload_weight(&decided.input),
                });
                Happening::Held(number)
            }
            _ => Happening::Denied(decided.decision(&self.session.id)),
        };
        self.follow(decided);
        if reused {
            // Only audit mode lets an id be used again. The earlier call can no longer be reported or approved.
            if let Some(Life::Held(number) | Life::Granted(number)) = self.session.life(key.0, &key.1) {
                self.dismiss(*number, TAKEN_OVER.into());
            }
            self.overdue(&key);
            self.session.calls.forget(&key);
        }
        if reused || !known {
            self.session.calls.begin(key.clone(), content);
        }
        self.happen(&key, happening);
    }

    fn launch(&mut self, decided: &Decided, call: Arc<CallRef>, moves: Moves, key: Option<RowKey>) -> Box<Flight> {
        for charge in &decided.charges {
            self.spend(decided.agent, &charge.meter, Spending::Charge(self.at, charge.amount));
        }
        moves.now.into_iter().for_each(|change| self.session.change_lane(change, &mut self.postings));
        self.session.note_launch(self.at, (decided.agent, decided.call.clone()));
        self.session.note_secrets_of_call(self.active, &call, &decided.input);
        let vouches = self.active.policy.tool(&decided.tool).is_some_and(|tool| !tool.vouches.is_empty());
        let (input, stakes) = (vouches.then(|| decided.input.clone()), moves.stakes);
        let weight = flight_weight(input.as_ref(), &stakes);
        Box::new(Flight { call, input, charges: decided.charges.clone(), key, stakes, weight })
    }

    /// Hands over or closes the approval that the same request had before.
    fn follow(&mut self, decided: &Decided) {
        let open = &mut self.session.approvals.open;
        let Some(approval) = decided.follows.and_then(|number| open.get_mut(&number)) else { return };
        let earlier = std::mem::replace(&mut approval.call, decided.call.clone());
        approval.latest = decided.clone();
        approval.weight = payload_weight(&approval.question.input) + payload_weight(&decided.input);
        open.retain(|number, _| Some(*number) != decided.follows || Some(*number) == decided.approval);
        if earlier != decided.call {
            self.happen(&(decided.agent, earlier), Happening::Denied(Decision::deny(Check::Approval, TAKEN_OVER)));
        }
    }

    fn reported(&mut self, reported: &Reported) {
        self.session.note_secrets_of_report(self.active, reported);
        let Some(flight) = self.happen(&(reported.agent, reported.call.clone()), Happening::Reported) else { return };
        let (allowed, outcome) = (flight.call.at, reported.outcome);
        self.session.in_flight.remove(&allowed);
        for charge in flight.charges.iter().filter(|charge| charge.meter != CALLS) {
            let stated = reported.cost.iter().find(|cost| charge.estimate && cost.meter == charge.meter);
            let actual = if outcome == Outcome::Failed { Amount::ZERO } else { stated.unwrap_or(charge).amount };
            if actual < charge.amount {
                self.spend(reported.agent, &charge.meter, Spending::Refund(allowed, charge.amount - actual));
            } else if actual > charge.amount {
                // Charged now, since the window of a slow call may have passed.
                self.spend(reported.agent, &charge.meter, Spending::Charge(self.at, actual - charge.amount));
            }
        }
        self.postings.extend(flight.key.map(|row| Posting { row, entry: Entry::Settle { at: allowed, outcome } }));
        for change in flight.stakes.iter().filter_map(|stake| stake.settled(&flight.call, outcome)) {
            self.session.change_lane(change, &mut self.postings);
        }
        let result = reported.result.as_ref().filter(|_| outcome == Outcome::Ok && !reported.unread);
        // Only a call whose result can vouch keeps its input.
        if let Some(result) = result.filter(|result| flight.input.is_some() && !result.is_faulty_json()) {
            self.session.learn_from(self.active, &flight, result);
        }
    }

    fn overdue(&mut self, key: &CallKey) {
        self.happen(key, Happening::TimedOut);
        let Some(flight) = self.session.calls.flight(key) else { return };
        let entry = Entry::Settle { at: flight.call.at, outcome: Outcome::Unknown };
        self.postings.extend(flight.key.map(|row| Posting { row, entry }));
        self.session.in_flight.remove(&flight.call.at);
        self.session.secrets.note_overdue(flight.call.at);
    }

    fn answered(&mut self, answered: &Answered) {
        if answered.verdict == Answer::Deny {
            if let Some(approval) = self.dismiss(answered.approval, refusal_reason(answered.note.as_deref())) {
                self.session.approvals.refusals.insert(approval.substance, answered.note.clone());
            }
            return;
        }
        let approvals = &mut self.session.approvals;
        let Some(approval) = approvals.open.get_mut(&answered.approval) else { return };
        approval.granted = Some(self.at);
        for finding in approval.question.questions().filter(|_| answered.extent == Extent::Session) {
            let (by, value) = (answered.by.clone(), finding.value_in(&approval.question.input));
            approvals.lifts.extend(finding.lift.clone().map(|lift| (lift.id, Lifted { lift, value, by, at: self.at })));
        }
        let key = (approval.question.agent, approval.call.clone());
        self.happen(&key, Happening::Granted);
    }

    /// Closes an approval, and denies the call that waited on it.
    fn dismiss(&mut self, number: u32, reason: Text) -> Option<Approval> {
        let approval = self.session.approvals.open.remove(&number)?;
        let key = (approval.question.agent, approval.call.clone());
        self.happen(&key, Happening::Denied(Decision::deny(Check::Approval, reason)));
        Some(approval)
    }

    fn ended(&mut self, top: u32, ending: Ending) {
        let session = &mut *self.session;
        let (mut remaining, mut launches) = (vec![top], Vec::new());
        while let Some(number) = remaining.pop() {
            let Some(agent) = session.agents.get_mut(number as usize).filter(|it| it.can_end(ending)) else { continue };
            launches.append(&mut agent.launches);
            agent.view.ended = Some(ending);
            agent.expires().map(|expires| session.expiries.remove(&(expires, number)));
            remaining.extend(&agent.children);
        }
        let has_ended = |agent: u32| !session.agent(agent).is_some_and(Agent::is_live);
        let open = session.approvals.all().filter(|(_, approval)| has_ended(approval.question.agent));
        let withdrawn: Vec<u32> = open.map(|(number, _)| number).collect();
        launches.sort_unstable();
        let stranded: Vec<CallKey> = launches.iter().filter_map(|at| session.in_flight.get(at)).cloned().collect();
        withdrawn.into_iter().for_each(|number| _ = self.dismiss(number, LAPSED.into()));
        stranded.iter().for_each(|key| self.overdue(key));
    }

    fn reopened(&mut self, was_revoked: bool) {
        if was_revoked {
            self.session.approvals.lifts.clear();
        }
        for agent in self.session.agents.iter_mut().filter(|agent| agent.is_idle() || agent.parent().is_none()) {
            agent.view.ended = None;
            self.session.expiries.extend(agent.expires().map(|expires| (expires, agent.number())));
        }
    }

    fn happen(&mut self, key: &CallKey, happening: Happening) -> Option<Box<Flight>> {
        self.session.calls.advance(key, happening)
    }

    /// Enters spending in the accounts of an agent and of all its ancestors, and in the lasting budgets.
    fn spend(&mut self, agent: u32, meter: &Text, spending: Spending) {
        let mut next = Some(agent);
        while let Some(agent) = next.and_then(|number| self.session.agents.get_mut(number as usize)) {
            let accounts = agent.accounts.iter_mut().filter(|account| account.limit.meter == *meter);
            accounts.for_each(|account| account.window.add(spending));
            next = agent.parent();
        }
        let first = self.postings.len();
        for (budget, row) in self.session.lasting_budgets(self.active, |counted| counted == meter) {
            // Budgets that differ only in their limits share a row.
            if self.postings.iter().skip(first).all(|posting| posting.row != row) {
                self.postings.push(Posting { row, entry: Entry::Spend { per: budget.limit.per, spending } });
            }
        }
    }
}
