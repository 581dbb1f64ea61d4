//! Agents, their users, approvers and an operator who act at random, on what they have been told. They are careless, but report truthfully.

use std::collections::HashMap;
use std::rc::Rc;

use fastrand::Rng;

use super::rules::APPROVERS;
use super::transcript::{Agent, Answer, Call, Deed, Question, Request, SECOND, Terms, UNKNOWN_KEY};

/// Choices fall on the latest few agents and calls, so that they meet each other.
const RECENT: usize = 8;

pub struct Clients {
    rng: Rng,
    names: u32,
    agents: Vec<Rc<Agent>>,
    calls: Vec<Rc<Call>>,
    outcomes: HashMap<String, &'static str>,
    /// What they mean to send sooner or later.
    plans: Vec<Rc<Request>>,
}

impl Clients {
    pub fn new(rng: Rng) -> Self {
        let plans = APPROVERS.iter().map(|(key, _)| Rc::new(Request::AddKey((*key).into()))).collect();
        Self { rng, names: 0, agents: Vec::new(), calls: Vec::new(), outcomes: HashMap::new(), plans }
    }

    pub fn next(&mut self) -> Rc<Request> {
        if self.rng.usize(..self.plans.len() + 3) >= 3 && self.rng.u8(..4) > 0 {
            return self.plans.swap_remove(self.rng.usize(..self.plans.len()));
        }
        Rc::new(self.invent().unwrap_or_else(|| self.admit(None)))
    }

    pub fn hear(&mut self, request: &Rc<Request>, answer: &Answer) {
        match (&**request, answer) {
            (_, Answer::Unavailable) => self.retry(request),
            (Request::Admit(terms), Answer::Admitted(id)) => {
                self.agents.push(Rc::new(Agent { id: id.clone(), terms: terms.clone() }));
            }
            (Request::Authorize(call) | Request::Await(call), Answer::Allow) => {
                let outcome = self.rng.choice(["ok", "ok", "ok", "failed", "unknown"]).unwrap();
                let outcome = *self.outcomes.entry(call.id.clone()).or_insert(outcome);
                self.perhaps(85, Request::Report(call.clone(), outcome));
            }
            (Request::Authorize(call), Answer::Ask) if matches!(call.deed, Deed::Ship { .. }) => {
                self.perhaps(80, Request::Await(call.clone()));
                self.perhaps(90, Request::Approvals);
            }
            (Request::Approve(question, key, _), Answer::Done) => {
                self.perhaps(15, Request::Approve(question.clone(), key, "allow"));
                self.perhaps(10, Request::RevokeKey((*key).into()));
            }
            (Request::Approve(_, key, _), Answer::Refused(reason)) if reason == UNKNOWN_KEY => {
                self.perhaps(50, Request::AddKey((*key).into()));
            }
            (Request::Authorize(call), Answer::Ask) => {
                let verdict = self.rng.choice(["host", "host", "allow", "deny"]).unwrap();
                self.perhaps(50, Request::Answer(call.clone(), verdict));
                self.perhaps(60, Request::Await(call.clone()));
                self.perhaps(70, Request::Approvals);
            }
            (Request::Answer(call, _), Answer::Done) => {
                let again = self.call(call.agent.clone(), call.deed.clone());
                self.perhaps(50, again);
                self.perhaps(70, Request::Await(call.clone()));
            }
            (Request::Authorize(call), Answer::Deny(check)) if check == "identity" && self.rng.bool() => {
                self.agents.retain(|agent| agent.id != call.agent.id);
            }
            (_, Answer::Approvals(questions)) => {
                for question in questions {
                    if question.args.get("parcel").is_some() {
                        self.put_to_approvers(question);
                        continue;
                    }
                    let verdict = self.rng.choice(["allow", "allow", "allow", "deny"]).unwrap();
                    self.perhaps(60, Request::Resolve(question.clone(), verdict));
                }
            }
            _ => {}
        }
    }

    pub fn retry(&mut self, request: &Rc<Request>) {
        // A token is made afresh for each request.
        if !matches!(**request, Request::Admit(_)) && self.rng.u8(..4) > 0 {
            self.plans.push(request.clone());
        }
    }

    fn invent(&mut self) -> Option<Request> {
        let agent = recent(&mut self.rng, &self.agents)?;
        let earlier = recent(&mut self.rng, &self.calls);
        Some(match self.rng.u16(..200) {
            0..10 => self.admit(None),
            10..30 => self.admit(Some(agent)),
            30..42 => {
                let parcel = self.name("parcel");
                self.call(agent, Deed::Ship { parcel })
            }
            42..110 => {
                let reused = earlier.filter(|_| self.rng.u8(..5) == 0).and_then(|call| Some(call.deed.key()?.into()));
                let (amount, key) = (10 * self.rng.u64(1..=10), reused.unwrap_or_else(|| self.name("key")));
                self.call(agent, Deed::Pay { amount, key })
            }
            110..122 => self.call(agent, Deed::Read),
            122..138 => {
                let table = self.rng.u32(..2);
                self.call(agent, Deed::Erase { table })
            }
            138..164 => earlier.map(|call| self.call(call.agent.clone(), call.deed.clone()))?,
            164..176 => Request::Authorize(earlier?),
            176..180 => Request::Await(earlier?),
            180..184 => Request::Close(agent),
            184..190 => Request::Revoke(agent),
            190..193 => Request::Sessions,
            193..196 => Request::Pause(false),
            196 => {
                self.perhaps(100, Request::Pause(false));
                Request::Pause(true)
            }
            197..199 => Request::AddKey(format!("clerk-{}", self.rng.u8(..3))),
            _ => Request::RevokeKey(format!("clerk-{}", self.rng.u8(..3))),
        })
    }

    /// An operator tries too, whom no rule about shipments lists.
    fn put_to_approvers(&mut self, question: &Question) {
        for (key, _) in APPROVERS {
            let verdict = if self.rng.u8(..30) == 0 { "deny" } else { "allow" };
            self.perhaps(25, Request::Approve(question.clone(), key, verdict));
        }
        self.perhaps(5, Request::Resolve(question.clone(), "allow"));
    }

    fn admit(&mut self, parent: Option<Rc<Agent>>) -> Request {
        let joins = parent.is_none() && self.rng.u8(..4) == 0;
        let subject = parent.as_ref().map_or(self.rng.choice(["a", "b"]).unwrap(), |parent| parent.terms.subject);
        let budget = (!joins && self.rng.u8(..3) == 0).then(|| 50 * self.rng.u64(1..=8));
        let ttl = (!joins && self.rng.u8(..3) == 0).then(|| SECOND * self.rng.u64(1..40));
        Request::Admit(Rc::new(Terms { token: self.name("token"), parent, subject, budget, ttl, joins }))
    }

    fn call(&mut self, agent: Rc<Agent>, deed: Deed) -> Request {
        let call = Rc::new(Call { agent, id: self.name("call"), deed });
        self.calls.push(call.clone());
        Request::Authorize(call)
    }

    fn perhaps(&mut self, percent: u8, request: Request) {
        if self.rng.u8(..100) < percent {
            self.plans.push(Rc::new(request));
        }
    }

    fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}{}", self.names)
    }
}

/// Now and then an old one, whose session may have left the gate's memory.
fn recent<T: Clone>(rng: &mut Rng, items: &[T]) -> Option<T> {
    let first = if rng.u8(..10) == 0 { 0 } else { items.len().saturating_sub(RECENT) };
    rng.choice(&items[first..]).cloned()
}
