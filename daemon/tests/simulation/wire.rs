//! Stands in for a connection: it makes the gate's commands with no randomness, and reads its replies.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use remit_shared::digest::Hash;
use remit_shared::engine;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{ApprovalView, Decision, KeyKind, KeyView, Verdict};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::transcript::{Agent, Answer, Question, Request, Terms};
use crate::gate::{self, Action, Command, Order, Reply};
use crate::keys::hash_of;

#[derive(Clone)]
pub struct Ticket {
    pub request: Rc<Request>,
    /// It was answered, or its connection was dropped.
    pub is_closed: Rc<Cell<bool>>,
}

impl gate::Ticket for Ticket {
    fn is_abandoned(&self) -> bool {
        self.is_closed.get()
    }
}

/// `serial` differs for each request of a run.
pub fn command(request: &Request, serial: usize) -> Command {
    match request {
        Request::Admit(terms) => admit(terms, serial),
        Request::Authorize(call) => {
            let params = json!({"token": "", "call": call.id, "tool": call.deed.tool(), "args": call.deed.args()});
            as_agent(&call.agent, Action::Authorize(engine::Request::new(read(params), Hash::default()).unwrap()))
        }
        Request::Await(call) => as_agent(&call.agent, Action::Await(call.id.as_str().into())),
        Request::Report(call, outcome) => as_agent(
            &call.agent,
            Action::Report { call: call.id.as_str().into(), outcome: read(json!(outcome)), result: None, cost: None },
        ),
        Request::Close(agent) => as_agent(agent, Action::Close),
        Request::Revoke(agent) => as_operator(Order::Revoke(agent.id.parse().unwrap())),
        Request::Sessions => Command::Sessions,
        Request::Approvals => Command::Approvals,
        Request::Resolve(question, verdict) => {
            as_operator(Order::Resolve(read(json!({"approval": question.approval, "verdict": verdict}))))
        }
        Request::Pause(paused) => as_operator(Order::PauseGate(*paused)),
        Request::AddKey(name) => as_operator(Order::AddKey {
            request: read(json!({"name": name, "kind": "viewer"})),
            secret: format!("secret{serial}").into(),
        }),
        Request::RevokeKey(name) => as_operator(Order::RevokeKey(name.as_str().into())),
        Request::Reload => panic!("a policy does not come by a connection"),
    }
}

pub fn answer(reply: Result<Reply, RpcError>) -> Answer {
    let names_the_store = |reason: &str| reason.contains("cannot keep its record");
    match reply {
        Ok(Reply::Admitted(admitted)) => Answer::Admitted(admitted.agent.to_string()),
        Ok(Reply::Decision(Decision { verdict: Verdict::Allow, .. })) => Answer::Allow,
        Ok(Reply::Decision(Decision { verdict: Verdict::Ask, .. })) => Answer::Ask,
        Ok(Reply::Decision(Decision { reason: Some(reason), .. })) if names_the_store(&reason) => Answer::Unavailable,
        Ok(Reply::Decision(Decision { check, .. })) => Answer::Deny(check.unwrap().to_string()),
        Ok(Reply::Approvals(approvals)) => Answer::Approvals(approvals.iter().map(question).collect()),
        Ok(_) => Answer::Done,
        Err(error) if names_the_store(&error.message) => Answer::Unavailable,
        Err(error) => Answer::Refused(error.message),
    }
}

fn question(ApprovalView { approval, agent, args, .. }: &ApprovalView) -> Question {
    Question { approval: approval.to_string(), agent: agent.to_string(), args: args.to_string().parse().unwrap() }
}

fn admit(terms: &Terms, serial: usize) -> Command {
    let mut params =
        json!({"budget": terms.budget.map(|usd| json!({"usd": usd})), "ttl": terms.ttl.map(|ttl| format!("{ttl}ms"))});
    let token = terms.token.as_str().into();
    if let Some(parent) = &terms.parent {
        (params["token"], params["role"]) = (json!(""), json!("worker"));
        return as_agent(parent, Action::Delegate { request: read(params), token });
    }
    (params["role"], params["subject"]) = (json!("lead"), json!(terms.subject));
    params["join"] = json!(terms.joins.then_some("shared"));
    Command::Open { request: read(params), session: format!("s{serial}").as_str().into(), token, by: "agent".into() }
}

fn as_agent(agent: &Agent, action: Action) -> Command {
    Command::Agent { token: hash_of(&agent.terms.token), action }
}

fn as_operator(order: Order) -> Command {
    let key = KeyView { name: "operator".into(), kind: KeyKind::Operator, roles: None, subjects: None, added: None };
    Command::Operator { key: Arc::new(key), order }
}

fn read<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}
