//! What an adapter asks about tools before it has a call to authorize: `role.tools` and `command.paths`.

use remit_shared::Text;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::policy::Policy;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{CommandPaths, Mode, PathWords, RoleTools, Usable};
use tokio::task::spawn_blocking;

use crate::gate::{Scope, Task, execute};
use crate::rpc::access::AgentKey;
use crate::rpc::handler::{Handler, Plan, query};

const MAX_TOOLS_ASKED: usize = 10_000;

impl Handler for RoleTools {
    type Caller = AgentKey;

    fn plan(self, AgentKey(key): AgentKey) -> Result<impl Plan<Usable>, RpcError> {
        if key.roles.as_ref().is_some_and(|allowed| !allowed.contains(&self.role)) {
            return Err(RpcError::new(FORBIDDEN, format!("the key {} may not use this role", key.name)));
        }
        if self.tools.len() > MAX_TOOLS_ASKED || self.tools.iter().any(|tool| tool.len() > MAX_NAME_BYTES) {
            let limit = format!("`tools` may hold {MAX_TOOLS_ASKED} names of up to {MAX_NAME_BYTES} bytes");
            return Err(RpcError::invalid_params(limit));
        }
        Ok(Task::new(Scope::Read, move |state| {
            execute::require_current_policy(state)?;
            Ok(usable(&self, &state.policy.active().policy)?)
        }))
    }
}

fn usable(RoleTools { role, tools }: &RoleTools, policy: &Policy) -> Result<Usable, RpcError> {
    let role = policy.role(role).ok_or_else(|| RpcError::refused("the policy has no such role"))?;
    let is_usable =
        |tool: &&Text| policy.mode == Mode::Audit || (role.tools.contains(tool) && policy.tool(tool).is_some());
    Ok(Usable { tools: tools.iter().filter(is_usable).cloned().collect() })
}

impl Handler for CommandPaths {
    type Caller = AgentKey;

    fn plan(self, _: AgentKey) -> Result<impl Plan<PathWords>, RpcError> {
        Ok(query(|_| async { spawn_blocking(move || self.words()).await.map_err(RpcError::refused)? }))
    }
}
