//! A call's life: `call.authorize`, `call.await`, `call.answer` and `call.report`.

use std::time::Duration;

use remit_shared::Text;
use remit_shared::digest::{Digest, Hash};
use remit_shared::engine::{ActivePolicy, Fault, Request, Session};
use remit_shared::json::Json;
use remit_shared::ledger::RowKey;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{AnswerCall, Authorize, Await, Decision, Done, Outcome, Report};
use remit_shared::record::Payload;

use crate::gate::execute::{self, Call, Decide};
use crate::gate::{Halt, Job, Operation, Scope, State, Ticket};
use crate::keys::hash_of;
use crate::monitor::Monitor;
use crate::rpc::access::{Agent, AgentKey};
use crate::rpc::handler::{Handler, Plan, Work};

impl Handler for Authorize {
    type Caller = Agent;

    fn plan(self, _: Agent) -> Result<impl Plan<Decision>, RpcError> {
        let token = hash_of(&self.token);
        let request = Request::new(self, Hash(rand::random())).map_err(|fault| match fault {
            Fault::Rejected(error) => error,
            Fault::Ledger(error) => RpcError::refused(error),
        })?;
        request.input.prepare();
        Ok(Decide::new(token, Call::New(request)))
    }

    fn measure(decision: &Decision, monitor: &Monitor, took: Duration) {
        monitor.decided(decision, Some(took));
    }
}

impl Handler for Await {
    type Caller = Agent;

    const WAITS_LONG: bool = true;

    fn plan(self, _: Agent) -> Result<impl Plan<Decision>, RpcError> {
        check_id(&self.call)?;
        Ok(Decide::new(hash_of(&self.token), Call::Held(self.call)))
    }

    fn measure(decision: &Decision, monitor: &Monitor, _: Duration) {
        monitor.decided(decision, None);
    }
}

impl Handler for AnswerCall {
    type Caller = AgentKey;

    fn plan(self, AgentKey(key): AgentKey) -> Result<impl Plan<Done>, RpcError> {
        check_id(&self.call)?;
        let token = hash_of(&self.token);
        Ok(RecordAnswer { scope: Scope::Agent(token), token, request: self, key: key.name.clone() })
    }
}

impl Handler for Report {
    type Caller = Agent;

    /// A result is stored and not judged.
    const BYTES_PER_COST: usize = 16;

    fn plan(self, _: Agent) -> Result<impl Plan<Done>, RpcError> {
        let Self { token, call, outcome, result, unread, cost } = self;
        let result = result.or(unread.then_some(Json::Null));
        let result = result.map(|result| Payload::reported(result, unread, Hash(rand::random())));
        result.iter().for_each(Payload::prepare);
        let token = hash_of(&token);
        Ok(Reporting(RecordOutcome { scope: Scope::Agent(token), token, call, outcome, result, cost }))
    }
}

struct Reporting(RecordOutcome);

impl Plan<Done> for Reporting {
    fn into_work(self, key: Option<Digest>, ticket: impl Ticket<Done>) -> Work {
        match self.0.result.clone() {
            Some(result) => Work::Report(Job::new(self.0, key, ticket), result),
            None => self.0.into_work(key, ticket),
        }
    }
}

fn check_id(call: &str) -> Result<(), RpcError> {
    if call.len() > MAX_NAME_BYTES {
        return Err(RpcError::invalid_params(format!("`call` may be at most {MAX_NAME_BYTES} bytes long")));
    }
    Ok(())
}

struct RecordAnswer {
    scope: Scope,
    token: Digest,
    request: AnswerCall,
    /// The name of the caller's.
    key: Text,
}

impl Operation for RecordAnswer {
    type Reply = Done;

    fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The answer `host` decides the call again.
    fn rows(&self, session: &Session, active: &ActivePolicy, agent: u32) -> Vec<RowKey> {
        session.rows_to_resume(active, agent, &self.request.call)
    }

    fn execute(&self, state: &mut State) -> Result<Done, Halt> {
        let agent = execute::agent_of(state, &self.token)?;
        execute::await_embeddings(state, &agent.session, Session::has_words_to_embed)?;
        execute::turn(state, &agent.session, |turn| turn.answer(agent.number, &self.request, &self.key))?;
        Ok(Done {})
    }
}

struct RecordOutcome {
    scope: Scope,
    token: Digest,
    call: Text,
    outcome: Outcome,
    result: Option<Payload>,
    cost: Option<Json>,
}

impl Operation for RecordOutcome {
    type Reply = Done;

    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn rows(&self, session: &Session, active: &ActivePolicy, agent: u32) -> Vec<RowKey> {
        let changes_cost = self.outcome == Outcome::Failed || self.cost.is_some();
        session.rows_to_report(active, agent, &self.call, changes_cost)
    }

    fn execute(&self, state: &mut State) -> Result<Done, Halt> {
        let agent = execute::agent_of(state, &self.token)?;
        execute::turn(state, &agent.session, |turn| {
            turn.report(agent.number, self.call.clone(), self.outcome, self.result.clone(), self.cost.as_ref())
        })?;
        Ok(Done {})
    }
}
