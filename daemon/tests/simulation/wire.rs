//! Stands in for connections: it has the real methods plan their work with no randomness, and reads their replies.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use remit_shared::digest::Hash;
use remit_shared::engine;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{
    Admitted, AnswerCall, ApprovalView, Await, Close, Decision, KeyKind, KeyView, PauseGate, Report, Resolve, Revoke,
    RevokeKey, Verdict,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::rules::APPROVERS;
use super::sabotage::Sabotage;
use super::transcript::{Answer, Question, Request, Terms, UNKNOWN_KEY};
use crate::gate::execute::{Call, Decide};
use crate::gate::{self, Input, Prepared};
use crate::keys::hash_of;
use crate::rpc::handler::{Handler, Plan, Work};
use crate::rpc::methods::{agent, key, session};
use crate::rpc::views::{held_calls, live_sessions};
use crate::rpc::{Agent, AgentKey, Approver, Operator};

#[derive(Default)]
pub struct Wire {
    /// Every one of the run, by its number.
    exchanges: Vec<Exchange>,
    /// Each approval with the keys that have answered it.
    yeses: HashSet<(String, &'static str)>,
    answers: Arc<Mutex<Vec<(usize, Answer)>>>,
}

/// A request as its client sees it.
#[derive(Clone)]
pub struct Exchange {
    pub request: Rc<Request>,
    is_closed: Arc<AtomicBool>,
}

/// The gate's end of an exchange.
struct Line {
    number: usize,
    is_closed: Arc<AtomicBool>,
    answers: Arc<Mutex<Vec<(usize, Answer)>>>,
}

/// A line, and how to read the reply that comes by it.
struct Ticket<R>(Line, fn(R) -> Answer);

impl Wire {
    /// `serial` differs for each request of a run, and `keys` are those in force. A request with no key is answered at once.
    pub fn request(
        &mut self,
        exchange: Exchange,
        serial: usize,
        keys: &[KeyView],
        sabotage: Option<Sabotage>,
    ) -> Option<Input> {
        let request = exchange.request.clone();
        let line = self.connect(exchange);
        Some(match &*request {
            Request::Admit(terms) => line.admit(terms, serial),
            Request::Authorize(call) => {
                let params = json!({"token": "", "call": call.id, "tool": call.deed.tool(), "args": call.deed.args()});
                let request = engine::Request::new(read(params), Hash::default()).unwrap();
                line.job(Decide::new(hash_of(&call.agent.terms.token), Call::New(request)), decision)
            }
            Request::Await(call) => {
                let request: Await = read(json!({"token": call.agent.terms.token, "call": call.id}));
                line.job(request.plan(Agent).unwrap(), decision)
            }
            Request::Answer(call, verdict) => {
                let verdict =
                    if (sabotage, *verdict) == (Some(Sabotage::TakesHostForYes), "host") { "allow" } else { *verdict };
                let params = json!({"token": call.agent.terms.token, "call": call.id, "verdict": verdict});
                line.call::<AnswerCall>(AgentKey(key_view("agent", KeyKind::Agent)), params)
            }
            Request::Report(call, outcome) => line
                .call::<Report>(Agent, json!({"token": call.agent.terms.token, "call": call.id, "outcome": outcome})),
            Request::Close(agent) => line.call::<Close>(Agent, json!({"token": agent.terms.token})),
            Request::Revoke(agent) => line.call::<Revoke>(operator(), json!({"agent": agent.id})),
            Request::Sessions => line.job(live_sessions(), done),
            Request::Approvals => {
                line.job(held_calls(Default::default()), |held| Answer::Approvals(held.iter().map(question).collect()))
            }
            Request::Resolve(question, verdict) => {
                line.resolve(key_view("operator", KeyKind::Operator), question, verdict)
            }
            Request::Approve(question, name, verdict) => {
                let is_second = !self.yeses.insert((question.approval.clone(), *name));
                let name = if is_second && sabotage == Some(Sabotage::CountsAKeyTwice) { "fin-2" } else { *name };
                let Some(key) = keys.iter().find(|key| key.name == name) else {
                    line.answer(Ok(Answer::Refused(UNKNOWN_KEY.into())));
                    return None;
                };
                line.resolve(Arc::new(key.clone()), question, verdict)
            }
            Request::Pause(paused) => line.call::<PauseGate>(operator(), json!({"paused": paused})),
            Request::AddKey(name) => {
                let request = read(match APPROVERS.iter().find(|(key, _)| key == name) {
                    Some((_, groups)) => json!({"name": name, "kind": "approver", "groups": groups}),
                    None => json!({"name": name, "kind": "viewer"}),
                });
                line.job(key::add(request, format!("secret{serial}").into(), "operator".into()), done)
            }
            Request::RevokeKey(name) => line.call::<RevokeKey>(operator(), json!({"name": name})),
            Request::Reload => panic!("a policy does not come by a connection"),
        })
    }

    pub fn reload(&mut self, prepared: Prepared) -> Input {
        let line = self.connect(Exchange::new(Rc::new(Request::Reload)));
        Input::Policy(Box::new(prepared), Box::new(|result| line.answer(result.map(done).map_err(RpcError::refused))))
    }

    /// Those that were sent since this was last asked, in order.
    pub fn take_answers(&mut self) -> Vec<(Exchange, Answer)> {
        self.answers
            .lock()
            .unwrap()
            .drain(..)
            .map(|(number, answer)| (self.exchanges[number].clone(), answer))
            .collect()
    }

    fn connect(&mut self, exchange: Exchange) -> Line {
        let (number, is_closed) = (self.exchanges.len(), exchange.is_closed.clone());
        self.exchanges.push(exchange);
        Line { number, is_closed, answers: self.answers.clone() }
    }
}

impl Exchange {
    pub fn new(request: Rc<Request>) -> Self {
        Self { request, is_closed: Arc::default() }
    }

    /// It was answered, or its connection was dropped.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }
}

impl Line {
    fn admit(self, terms: &Terms, serial: usize) -> Input {
        let admitted = |admitted: Admitted| Answer::Admitted(admitted.agent.to_string());
        let mut params = json!({"budget": terms.budget.map(|usd| json!({"usd": usd})), "ttl": terms.ttl.map(|ttl| format!("{ttl}ms"))});
        let token = terms.token.as_str().into();
        if let Some(parent) = &terms.parent {
            (params["token"], params["role"]) = (json!(parent.terms.token), json!("worker"));
            return self.job(agent::delegate(read(params), token), admitted);
        }
        (params["role"], params["subject"]) = (json!("lead"), json!(terms.subject));
        params["join"] = json!(terms.joins.then_some("shared"));
        self.job(session::open(read(params), "agent".into(), format!("s{serial}").as_str().into(), token), admitted)
    }

    fn resolve(self, key: Arc<KeyView>, question: &Question, verdict: &str) -> Input {
        self.call::<Resolve>(Approver(key), json!({"approval": question.approval, "verdict": verdict}))
    }

    fn call<M: Handler>(self, caller: M::Caller, params: Value) -> Input {
        self.job(read::<M>(params).plan(caller).unwrap(), done)
    }

    fn job<R: 'static>(self, plan: impl Plan<R>, read_reply: fn(R) -> Answer) -> Input {
        let Work::Job(job) = plan.into_work(None, Ticket(self, read_reply)) else { panic!("it is not for the gate") };
        Input::Job(job)
    }

    fn answer(self, reply: Result<Answer, RpcError>) {
        let answer = match reply {
            Ok(answer) => answer,
            Err(error) if names_the_store(&error.message) => Answer::Unavailable,
            Err(error) => Answer::Refused(error.message),
        };
        self.answers.lock().unwrap().push((self.number, answer));
    }
}

impl<R: 'static> gate::Ticket<R> for Ticket<R> {
    fn is_abandoned(&self) -> bool {
        self.0.is_closed.load(Ordering::Relaxed)
    }

    fn send(self, reply: Result<R, RpcError>) {
        self.0.answer(reply.map(self.1));
    }
}

fn decision(decision: Decision) -> Answer {
    match decision {
        Decision { verdict: Verdict::Allow, .. } => Answer::Allow,
        Decision { verdict: Verdict::Ask, .. } => Answer::Ask,
        Decision { reason: Some(reason), .. } if names_the_store(&reason) => Answer::Unavailable,
        Decision { check, .. } => Answer::Deny(check.unwrap().to_string()),
    }
}

fn done<R>(_: R) -> Answer {
    Answer::Done
}

fn names_the_store(reason: &str) -> bool {
    reason.contains("cannot keep its record")
}

fn question(ApprovalView { approval, agent, args, .. }: &ApprovalView) -> Question {
    Question { approval: approval.to_string(), agent: agent.to_string(), args: args.to_string().parse().unwrap() }
}

fn operator() -> Operator {
    Operator(key_view("operator", KeyKind::Operator))
}

fn key_view(name: &str, kind: KeyKind) -> Arc<KeyView> {
    Arc::new(KeyView { name: name.into(), kind, roles: None, subjects: None, groups: Vec::new(), added: None })
}

fn read<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}
