//! `agent.delegate`, `agent.close`, `agent.revoke` and `agent.describe`.

use remit_shared::Text;
use remit_shared::ids::AgentId;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Admitted, AgentDetail, Close, Delegate, DescribeAgent, Done, Ending, Revoke};

use crate::gate::{Operation, Scope, State, Task, execute};
use crate::keys::{hash_of, new_secret};
use crate::rpc::access::{Agent, Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::{Growth, agent_turn, session_turn};
use crate::store::Write;

impl Handler for Delegate {
    type Caller = Agent;

    fn plan(self, _: Agent) -> Result<impl Plan<Admitted>, RpcError> {
        Ok(delegate(self, new_secret("token")))
    }
}

/// `token` is for the child.
pub fn delegate(request: Delegate, token: Text) -> impl Operation<Reply = Admitted> {
    let parent_token = hash_of(&request.token);
    Task::new(Scope::Agent(parent_token), move |state| {
        let AgentId { session, number } = execute::agent_of(state, &parent_token)?;
        state.sessions.table().check_room(&session)?;
        let child = execute::turn(state, &session, |turn| turn.delegate(number, request.clone()))?;
        Ok(admit(state, session.agent(child), &token))
    })
}

/// Gives an agent a token.
pub(super) fn admit(state: &mut State, agent: AgentId, token: &Text) -> Admitted {
    state.store.stage(Write::Token { hash: hash_of(token), agent: agent.clone() });
    Admitted { session: agent.session.clone(), agent, token: token.clone() }
}

impl Handler for Close {
    type Caller = Agent;

    fn plan(self, _: Agent) -> Result<impl Plan<Done>, RpcError> {
        let Self { token, idle } = self;
        Ok(agent_turn(&token, Growth::None, move |turn, agent| {
            if idle { turn.leave(agent) } else { turn.end(agent, Ending::Closed, None) }
        }))
    }
}

impl Handler for Revoke {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        let AgentId { session, number } = self.agent;
        Ok(session_turn(session, move |turn| turn.end(number, Ending::Revoked, Some(key.name.clone()))))
    }
}

impl Handler for DescribeAgent {
    type Caller = Viewer;

    /// Only the gate knows the answer, but it may be large, so a query asks for it.
    fn plan(self, viewer: Viewer) -> Result<impl Plan<AgentDetail>, RpcError> {
        let AgentId { session, number } = self.agent;
        let describe = Task::new(Scope::Read, move |state| {
            state.keyring.expect(&viewer.hash)?;
            execute::inspect(state, &session, |turn| turn.describe(number))
        });
        Ok(query(|services| services.gate.submit(describe)))
    }
}
