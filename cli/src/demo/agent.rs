//! A scripted agent, with the adapter that a real one would have.

use std::cell::Cell;
use std::time::Duration;

use remit_client::{Client, Error, StateDir};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::{
    AddKey, Authorize, Await, Close, Delegate, Group, KeyKind, OpenSession, Outcome, Report, Verdict,
};
use serde_json::Value;

/// The name of the scripted approver's key.
const APPROVER: &str = "finance-desk";

/// What every scripted agent runs with.
pub struct Context {
    pub client: Client,
    /// It has an approver key of the group `finance`.
    pub approver: Client,
    /// How long an agent waits before each step.
    pub step: Duration,
}

pub struct Agent<'a> {
    context: &'a Context,
    token: Text,
    calls: Cell<u32>,
}

impl Context {
    pub async fn new(state: &StateDir, step: Duration) -> Result<Self, Error> {
        let (name, groups) = (APPROVER.into(), vec![Group::Named("finance".into())]);
        let request = AddKey { name, kind: KeyKind::Approver, roles: None, subjects: None, groups };
        let key = Client::operator(state).request(&request).await?.key;
        Ok(Self { client: Client::agent(state), approver: Client::operator(state).with_key(&key), step })
    }

    pub async fn open(&self, role: &str, name: &str, task: &str) -> Result<Agent<'_>, Error> {
        let (role, name, task) = (role.into(), Some(name.into()), Some(task.into()));
        let opened = self.client.request(&OpenSession { role, name, task, ..OpenSession::default() }).await?;
        Ok(Agent { context: self, token: opened.token, calls: Cell::new(0) })
    }
}

impl<'a> Agent<'a> {
    pub async fn delegate(&self, role: &str, name: &str, task: &str) -> Result<Agent<'a>, Error> {
        self.wait(1).await;
        let (token, role, name, task) = (self.token.clone(), role.into(), Some(name.into()), Some(task.into()));
        let child = self.context.client.request(&Delegate { token, role, name, task, ..Delegate::default() }).await?;
        Ok(Agent { context: self.context, token: child.token, calls: Cell::new(0) })
    }

    /// Asks to call a tool, and waits if the call is held. If it may run, `result` is what the tool returns.
    pub async fn call(&self, tool: &str, args: Value, result: Value) -> Result<bool, Error> {
        self.wait(1).await;
        self.calls.set(self.calls.get() + 1);
        let (client, token, call) =
            (&self.context.client, self.token.clone(), Text::from(self.calls.get().to_string()));
        let (tool, args) = (tool.into(), exact(&args)?);
        let mut decision = client
            .authorize(&Authorize { token: token.clone(), call: call.clone(), tool, args, ..Authorize::default() })
            .await;
        if decision.verdict == Verdict::Ask {
            decision = client.wait(&Await { token: token.clone(), call: call.clone() }).await;
        }
        if decision.verdict == Verdict::Allow {
            client
                .request(&Report {
                    token,
                    call,
                    outcome: Outcome::Ok,
                    result: Some(exact(&result)?),
                    unread: false,
                    cost: None,
                })
                .await?;
        }
        Ok(decision.verdict == Verdict::Allow)
    }

    /// Lets the time of that many steps pass.
    pub async fn wait(&self, steps: u32) {
        tokio::time::sleep(self.context.step * steps).await;
    }

    pub async fn close(self) -> Result<(), Error> {
        self.context.client.request(&Close { token: self.token, idle: false }).await.map(drop)
    }
}

fn exact(value: &Value) -> serde_json::Result<Json> {
    serde_json::from_str(&value.to_string())
}
