//! Deciding a call, and answering for one that was decided before. Nothing here records anything.

use super::requests::Request;
use crate::Text;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::approvals::{LAPSED, TooManyHeld};
use crate::engine::call::{Call, CallCache};
use crate::engine::charges::charges_of;
use crate::engine::checks::{
    CheckInput, Checks, MissingHistory, REUSED_ID, doubts, no_approver, obstacle, too_many_held,
};
use crate::engine::ids::{AgentNumber, CallKey};
use crate::engine::quorum::Quorum;
use crate::engine::session::Session;
use crate::engine::state::CallState;
use crate::ledger::{Ledger, LedgerError, Readings};
use crate::paraphrase::Paraphrase;
use crate::protocol::{Check, Decision, Verdict};
use crate::record::Decided;
use crate::time::Timestamp;

/// What one decision is made from.
pub(super) struct Decider<'a> {
    pub(super) active: &'a ActivePolicy,
    /// Mutable only so that the sentence model can catch up with the user's words.
    pub(super) session: &'a mut Session,
    pub(super) ledger: &'a mut dyn Ledger,
    pub(super) now: Timestamp,
    /// A score from the record, to use in place of the sentence model's.
    pub(super) recorded_score: Option<&'a Paraphrase>,
}

/// A decision that has not yet changed anything.
pub(crate) enum PendingDecision {
    /// It follows from what is on record, so there is nothing to add.
    Standing(Decision),
    New(Box<Decided>, CallCache),
}

/// Why the checks are run.
#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    NewId,
    /// The id belongs to another call, or to one that is over.
    ReusedId,
    /// The call was held, and its agent has come for the grant.
    Collection,
    /// The call is still held, and the policy or the lifts have changed.
    Review,
}

impl Decider<'_> {
    pub(super) fn decide(self, agent: AgentNumber, request: Request) -> Result<PendingDecision, LedgerError> {
        let state = self.session.state();
        let Some(caller) = state.agents.get(agent) else { return Ok(PendingDecision::unknown_agent()) };
        let key = CallKey { agent, call: request.call.clone() };
        let Some((_, earlier)) = state.calls.get(&key) else { return self.run_checks(agent, request, Occasion::NewId) };
        let content = || Call::read(self.active, state, caller, &request.tool, &request.input).content();
        if earlier.is_none_or(|earlier| earlier != content()) {
            return self.run_checks(agent, request, Occasion::ReusedId);
        }
        self.resume(&key)
    }

    /// Answers for a call that was sent before. The checks run again only if it has a grant to collect.
    pub(super) fn resume(self, key: &CallKey) -> Result<PendingDecision, LedgerError> {
        let state = self.session.state();
        let Some(caller) = state.agents.get(key.agent) else { return Ok(PendingDecision::unknown_agent()) };
        let latest = |number: &u32| state.approvals.get(*number).map(|approval| &approval.latest);
        Ok(PendingDecision::Standing(match (state.calls.state(key), obstacle(self.active, state, caller)) {
            // A pause leaves a held call waiting: the operator may have paused in order to think about it.
            (Some(CallState::Held(number)), _) if let Some(held) = latest(number) => held.decision(&state.header.id),
            (_, Some(finding)) => Decision::deny(Check::Identity, finding.reason),
            (Some(CallState::Granted(number)), _) if let Some(granted) = latest(number) => {
                let request = Request { call: key.call.clone(), ..Request::of(granted) };
                return self.run_checks(key.agent, request, Occasion::Collection);
            }
            (Some(CallState::Held(_) | CallState::Granted(_)), _) => Decision::deny(Check::Approval, LAPSED),
            (Some(CallState::Denied(decision)), _) => Decision::clone(decision),
            (Some(CallState::Running(_) | CallState::Overdue(_)), _) => Decision::ALLOW,
            (Some(CallState::Reported), _) => Decision::deny(Check::Idempotency, REUSED_ID),
            _ => Decision::deny(Check::Idempotency, "No call with this id was authorized. Authorize it first."),
        }))
    }

    /// Runs the checks on a call that is still held. Any other call is resumed.
    pub(super) fn review(self, key: &CallKey) -> Result<PendingDecision, LedgerError> {
        let state = self.session.state();
        match state.calls.state(key) {
            Some(CallState::Held(number)) if let Some(held) = state.approvals.get(*number) => {
                let request = Request::of(&held.latest);
                self.run_checks(key.agent, request, Occasion::Review)
            }
            _ => self.resume(key),
        }
    }

    fn run_checks(
        self,
        agent: AgentNumber,
        request: Request,
        occasion: Occasion,
    ) -> Result<PendingDecision, LedgerError> {
        let Self { active, session, ledger, now, recorded_score } = self;
        let paraphrase = session.paraphrase(active, &request.tool, recorded_score);
        let state = session.state();
        let Some(caller) = state.agents.get(agent) else { return Ok(PendingDecision::unknown_agent()) };
        let call = Call::read(active, state, caller, &request.tool, &request.input);
        let charges = charges_of(&call, now);
        let readings = ledger.read(&Checks::rows_to_decide(&call), now)?;
        let findings = session.checks().evaluate(&CheckInput {
            call: &call,
            charges: &charges,
            readings: Readings(&readings),
            is_id_reused: occasion == Occasion::ReusedId,
            is_review: occasion == Occasion::Review,
            now,
            paraphrase: paraphrase.as_ref(),
        });
        let acting = findings.iter().filter(|finding| !finding.audit);
        let mut decided = Decided {
            agent: agent.0,
            label: caller.view.label().clone(),
            call: request.call.clone(),
            tool: request.tool.clone(),
            input: request.input.clone(),
            policy: active.policy.hash,
            verdict: acting.map(|finding| finding.verdict).max().unwrap_or(Verdict::Allow),
            findings,
            approval: None,
            follows: None,
            collected: matches!(occasion, Occasion::Collection | Occasion::Review),
            host_asks: false,
            charges,
            readings,
            paraphrase,
        };
        if decided.verdict == Verdict::Ask && !Quorum::of(&active.policy, &decided).is_reachable {
            decided.verdict = Verdict::Deny;
            decided.findings.push(no_approver());
        }
        if let Err(TooManyHeld) = state.approvals.assign(&active.policy, &mut decided, || call.content()) {
            decided.findings.push(too_many_held());
        }
        if decided.verdict == Verdict::Deny {
            decided.charges.clear();
        }
        Ok(PendingDecision::New(Box::new(decided), call.into_cache()))
    }
}

impl PendingDecision {
    /// A recorded decision, taken as it is. `earlier` is the call whose approval it took over.
    pub(crate) fn as_recorded(session: &Session, was: &Decided, earlier: Option<&Text>) -> Self {
        Self::New(Box::new(session.state().approvals.renumbered(was, earlier)), CallCache::default())
    }

    fn unknown_agent() -> Self {
        Self::Standing(Decision::unknown_token())
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Standing(decision) => decision.verdict,
            Self::New(decided, _) => decided.verdict,
        }
    }

    pub(crate) fn check(&self) -> Option<Check> {
        match self {
            Self::Standing(decision) => decision.check,
            Self::New(decided, _) => decided.check(),
        }
    }

    pub(crate) fn decided(&self) -> Option<&Decided> {
        if let Self::New(decided, _) = self { Some(decided) } else { None }
    }

    /// Whether this decision on a recorded call would be the same whatever the missing payloads held. If it is a
    /// denial, it keeps only the findings that are sure.
    pub(crate) fn is_determined(
        &mut self,
        active: &ActivePolicy,
        session: &Session,
        was: &Decided,
        missing: &MissingHistory,
        now: Timestamp,
    ) -> bool {
        let (Self::New(decided, _), state) = (self, session.state()) else { return true };
        if !was.input.is_incomplete() && missing.is_empty_for(state) {
            return true;
        }
        let Some(agent) = state.agents.get(AgentNumber(was.agent)) else { return true };
        let call = Call::read(active, state, agent, &was.tool, &was.input);
        let doubts = doubts(&call, was, &decided.findings, missing, now);
        if doubts.is_empty() {
            return true;
        }
        decided.findings.retain(|finding| !doubts.iter().any(|doubt| doubt.covers(finding)));
        decided.verdict == Verdict::Deny && decided.cause().is_some()
    }
}
