//! A session's calls by id. One that is over shrinks to what it takes to answer for it if its id comes again.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::call_state::{CallEvent, CallState, RunningCall};
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::ids::CallKey;
use crate::engine::weight::CALL_BYTES;
use crate::ids::SessionId;
use crate::limits::MAX_DENIAL_REASONS;
use crate::protocol::{CallRef, Check, Decision};
use crate::record::Decided;
use crate::time::Timestamp;

const DENIED_BEFORE: &str = "This call was denied when it was first sent.";

#[derive(Clone, Debug, Default)]
pub(crate) struct Calls {
    unfinished: HashMap<CallKey, Unfinished>,
    /// The calls that are running and not yet overdue, by when they were allowed.
    running: BTreeMap<Timestamp, CallKey>,
    reported: HashSet<Tag>,
    denied: HashMap<Tag, (Fingerprint, Arc<CallState>)>,
    /// Most denials are alike, so they share one copy.
    denials: HashMap<(Option<Check>, Option<Text>), Arc<CallState>>,
    /// The weight of the calls that may still be reported.
    unreported_bytes: usize,
}

#[derive(Clone, Debug)]
struct Unfinished {
    /// Of its tool and typed arguments, to tell a call sent again from an id used again.
    content: Fingerprint,
    state: CallState,
}

/// Stands for the key of a call that is over. If two keys ever share one, the later call is taken for a reuse.
type Tag = u64;

impl Calls {
    /// A call's state, and its content unless it was reported.
    pub(crate) fn get(&self, key: &CallKey) -> Option<(&CallState, Option<Fingerprint>)> {
        if let Some(call) = self.unfinished.get(key) {
            return Some((&call.state, Some(call.content)));
        }
        let tag = tag_of(key);
        if self.reported.contains(&tag) {
            return Some((&CallState::Reported, None));
        }
        self.denied.get(&tag).map(|(content, state)| (&**state, Some(*content)))
    }

    pub(crate) fn state(&self, key: &CallKey) -> Option<&CallState> {
        self.get(key).map(|(state, _)| state)
    }

    /// The call, if it was allowed and has not been reported. It may be overdue.
    pub(crate) fn unreported(&self, key: &CallKey) -> Option<&RunningCall> {
        self.unfinished.get(key)?.state.unreported()
    }

    /// The call that was allowed `at` this time, unless it has been reported or is overdue.
    pub(crate) fn running_since(&self, at: Timestamp) -> Option<&CallKey> {
        self.running.get(&at)
    }

    /// When the call that has been running longest was allowed.
    pub(crate) fn oldest_running(&self) -> Option<Timestamp> {
        self.running.keys().next().copied()
    }

    pub(crate) fn count(&self) -> usize {
        self.unfinished.len() + self.reported.len() + self.denied.len()
    }

    pub(crate) fn unreported_bytes(&self) -> usize {
        self.unreported_bytes
    }

    pub(crate) fn weight(&self) -> usize {
        self.count() * CALL_BYTES + self.unreported_bytes
    }

    /// The id must be new.
    pub(crate) fn begin(&mut self, key: CallKey, content: Fingerprint) {
        self.unfinished.insert(key, Unfinished { content, state: CallState::New });
    }

    /// Moves a call on, and gives it up if a report ended it.
    pub(crate) fn advance(&mut self, key: &CallKey, event: CallEvent) -> Option<Box<RunningCall>> {
        let state = &mut self.unfinished.get_mut(key)?.state;
        let was_running = running_since(state);
        self.unreported_bytes -= weight_of(state);
        let finished = state.advance(event);
        self.unreported_bytes += weight_of(state);
        match (was_running, running_since(state)) {
            (None, Some(allowed)) => _ = self.running.insert(allowed, key.clone()),
            (Some(allowed), None) => _ = self.running.remove(&allowed),
            _ => {}
        }
        if matches!(state, CallState::Reported | CallState::Denied(_)) {
            self.retire(key);
        }
        finished
    }

    /// Frees the id for another call.
    pub(crate) fn forget(&mut self, key: &CallKey) {
        if let Some(Unfinished { state, .. }) = self.unfinished.remove(key) {
            self.unreported_bytes -= weight_of(&state);
            running_since(&state).and_then(|allowed| self.running.remove(&allowed));
        }
        let tag = tag_of(key);
        self.reported.remove(&tag);
        self.denied.remove(&tag);
    }

    fn retire(&mut self, key: &CallKey) {
        let Some(Unfinished { content, state }) = self.unfinished.remove(key) else { return };
        match state {
            CallState::Denied(decision) => {
                let denial = self.shared_denial(*decision);
                self.denied.insert(tag_of(key), (content, denial));
            }
            _ => _ = self.reported.insert(tag_of(key)),
        }
    }

    fn shared_denial(&mut self, mut decision: Decision) -> Arc<CallState> {
        // A reason can quote an argument's name, so an agent can make any number of them. It has already been told
        // this one, unless it is an operator's answer.
        let is_spare = self.denials.len() >= MAX_DENIAL_REASONS && decision.check != Some(Check::Approval);
        if is_spare && !self.denials.contains_key(&(decision.check, decision.reason.clone())) {
            decision.reason = Some(Text::new_static(DENIED_BEFORE));
        }
        let denial = self.denials.entry((decision.check, decision.reason.clone()));
        denial.or_insert_with(|| Arc::new(CallState::Denied(Box::new(decision)))).clone()
    }
}

impl Decided {
    /// What the agent is told.
    pub fn decision(&self, session: &SessionId) -> Decision {
        Decision {
            verdict: self.verdict,
            check: self.check(),
            reason: self.cause().map(|finding| finding.reason.clone()),
            approval: self.approval.map(|number| session.approval(number)),
            question: None,
        }
    }

    /// How findings and ledger rows refer to the call, which was decided `at` this time.
    pub fn reference(&self, session: &SessionId, at: Timestamp) -> CallRef {
        let Self { agent, label, call, tool, .. } = self;
        CallRef { agent: session.agent(*agent), label: label.clone(), call: call.clone(), tool: tool.clone(), at }
    }
}

fn tag_of(key: &CallKey) -> Tag {
    FixedState::default().hash_one(key)
}

fn running_since(state: &CallState) -> Option<Timestamp> {
    if let CallState::Running(running) = state { Some(running.call.at) } else { None }
}

fn weight_of(state: &CallState) -> usize {
    state.unreported().map_or(0, RunningCall::weight)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Fault, MemoryEngine};
    use crate::json::Json;
    use crate::limits::MAX_CALLS;
    use crate::policy::Policy;
    use crate::protocol::{OpenSession, Outcome};

    const POLICY: &str = "{version: 1, tools: {look: {effect: read}}, roles: {main: {root: true, tools: [look]}}}";

    #[test]
    fn a_session_that_has_made_its_last_call_still_answers_for_the_others() {
        let mut gate = MemoryEngine::new(Policy::parse("p.yaml", POLICY).unwrap());
        let [full, other] = [(); 2].map(|()| gate.open(OpenSession { role: "main".into(), ..Default::default() }));
        let (full, other) = (full.unwrap(), other.unwrap());
        let earlier = Calls { reported: (1..MAX_CALLS as u64).collect(), ..Calls::default() };
        gate.turn(&full.session, |turn| Ok(std::mem::replace(&mut turn.state_mut().calls, earlier))).unwrap();
        let mut look = |agent, call| gate.authorize(agent, call, "look", Json::empty_object());

        assert_eq!(look(&full, "last").unwrap(), Decision::ALLOW);
        let Err(Fault::Rejected(error)) = look(&full, "next") else { panic!("it was not refused") };
        assert!(error.message.contains("1000000 calls"), "{error}");
        assert_eq!(look(&full, "last").unwrap(), Decision::ALLOW);
        assert_eq!(look(&other, "next").unwrap(), Decision::ALLOW);
        gate.report(&full, "last", Outcome::Ok, None).unwrap();
    }

    #[test]
    fn a_call_that_is_over_keeps_only_its_tag_and_a_shared_denial() {
        let mut gate = MemoryEngine::new(Policy::parse("p.yaml", POLICY).unwrap());
        let agent = gate.open(OpenSession { role: "main".into(), ..Default::default() }).unwrap();
        for number in 0..50 {
            let (allowed, denied) = (format!("a{number}"), format!("d{number}"));
            gate.authorize(&agent, &allowed, "look", Json::empty_object()).unwrap();
            gate.report(&agent, &allowed, Outcome::Ok, None).unwrap();
            gate.authorize(&agent, &denied, "leap", Json::empty_object()).unwrap();
        }
        let calls = gate.turn(&agent.session, |turn| Ok(turn.state_mut().calls.clone())).unwrap();
        assert_eq!((calls.unfinished.len(), calls.unreported_bytes, calls.denials.len()), (0, 0, 1));
        assert_eq!(calls.count(), 100);
    }
}
