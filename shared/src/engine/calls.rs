//! A session's calls by id. One that is over shrinks to what it takes to answer for it if its id comes again.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::life::{CallState, Flight, Happening, Life};
use crate::Text;
use crate::digest::Fingerprint;
use crate::limits::MAX_DENIAL_REASONS;
use crate::protocol::{Check, Decision};

const DENIED_BEFORE: &str = "This call was denied when it was first sent.";

/// An agent's number and a call id of its own.
pub(super) type CallKey = (u32, Text);

/// Stands for the key of a call that is over. If two keys ever share one, the later call is taken for a reuse.
type Tag = u64;

#[derive(Clone, Debug, Default)]
pub(super) struct Calls {
    unfinished: HashMap<CallKey, CallState>,
    reported: HashSet<Tag>,
    denied: HashMap<Tag, (Fingerprint, Arc<Life>)>,
    /// Most denials are alike, so they share one copy.
    denials: HashMap<(Option<Check>, Option<Text>), Arc<Life>>,
    /// The weight of the calls that may still be reported.
    unreported_bytes: usize,
}

impl Calls {
    pub fn count(&self) -> usize {
        self.unfinished.len() + self.reported.len() + self.denied.len()
    }

    pub fn unreported_bytes(&self) -> usize {
        self.unreported_bytes
    }

    /// A call's life, and its content unless it was reported.
    pub fn get(&self, key: &CallKey) -> Option<(&Life, Option<Fingerprint>)> {
        if let Some(call) = self.unfinished.get(key) {
            return Some((&call.life, Some(call.content)));
        }
        let tag = tag_of(key);
        if self.reported.contains(&tag) {
            return Some((&Life::Reported, None));
        }
        self.denied.get(&tag).map(|(content, life)| (&**life, Some(*content)))
    }

    pub fn flight(&self, key: &CallKey) -> Option<&Flight> {
        self.unfinished.get(key)?.life.flight()
    }

    /// The id must be new.
    pub fn begin(&mut self, key: CallKey, content: Fingerprint) {
        self.unfinished.insert(key, CallState { content, life: Life::New });
    }

    /// Moves a call on, and gives up its flight if a report ended it.
    pub fn advance(&mut self, key: &CallKey, happening: Happening) -> Option<Box<Flight>> {
        let life = &mut self.unfinished.get_mut(key)?.life;
        self.unreported_bytes -= weight_of(life);
        let landed = life.advance(happening);
        self.unreported_bytes += weight_of(life);
        if matches!(life, Life::Reported | Life::Denied(_)) {
            self.retire(key);
        }
        landed
    }

    pub fn forget(&mut self, key: &CallKey) {
        self.unreported_bytes -= self.unfinished.remove(key).map_or(0, |call| weight_of(&call.life));
        let tag = tag_of(key);
        self.reported.remove(&tag);
        self.denied.remove(&tag);
    }

    fn retire(&mut self, key: &CallKey) {
        let Some(CallState { content, life }) = self.unfinished.remove(key) else { return };
        match life {
            Life::Denied(decision) => {
                let denial = self.shared(*decision);
                self.denied.insert(tag_of(key), (content, denial));
            }
            _ => _ = self.reported.insert(tag_of(key)),
        }
    }

    fn shared(&mut self, mut decision: Decision) -> Arc<Life> {
        // A reason can quote an argument's name, so an agent can make any number of them. It has already been told
        // this one, unless it is an operator's answer.
        let is_spare = self.denials.len() >= MAX_DENIAL_REASONS && decision.check != Some(Check::Approval);
        if is_spare && !self.denials.contains_key(&(decision.check, decision.reason.clone())) {
            decision.reason = Some(Text::new_static(DENIED_BEFORE));
        }
        let denial = self.denials.entry((decision.check, decision.reason.clone()));
        denial.or_insert_with(|| Arc::new(Life::Denied(Box::new(decision)))).clone()
    }
}

fn tag_of(key: &CallKey) -> Tag {
    FixedState::default().hash_one(key)
}

fn weight_of(life: &Life) -> usize {
    life.flight().map_or(0, |flight| flight.weight)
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
        gate.turn(&full.session, |turn| Ok(std::mem::replace(&mut turn.session.calls, earlier))).unwrap();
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
        let calls = gate.turn(&agent.session, |turn| Ok(turn.session.calls.clone())).unwrap();
        assert_eq!((calls.unfinished.len(), calls.unreported_bytes, calls.denials.len()), (0, 0, 1));
        assert_eq!(calls.count(), 100);
    }
}
