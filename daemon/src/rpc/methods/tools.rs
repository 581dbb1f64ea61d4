//! What an adapter asks about tools before it has a call to authorize: `role.tools` and `command.paths`.

use std::sync::Arc;

use remit_shared::Text;
use remit_shared::definition::{Definition, MAX_DEFINITION_BYTES};
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::policy::Policy;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{CommandPaths, Mode, PathWords, RoleTools, Usable};
use tokio::task::spawn_blocking;

use crate::gate::{Operation, Scope, Task, execute};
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
        Ok(query(|services| async move {
            let current = Task::new(Scope::Read, |state| {
                execute::require_current_policy(state)?;
                Ok(state.policy.active().policy.clone())
            });
            let (policy, request) = (services.gate.submit(current).await?, Arc::new(self));
            if request.definitions.is_empty() {
                return usable(&request, &policy);
            }
            // Comparing definitions takes too long for the gate's thread, or for this one.
            let asked = request.clone();
            let usable = spawn_blocking(move || usable(&asked, &policy)).await.map_err(RpcError::refused)??;
            services.gate.submit(note_changes(request, usable.clone())).await?;
            Ok(usable)
        }))
    }
}

fn usable(RoleTools { role, tools, definitions }: &RoleTools, policy: &Policy) -> Result<Usable, RpcError> {
    let role = policy.role(role).ok_or_else(|| RpcError::refused("the policy has no such role"))?;
    let has_changed =
        |tool: &Text| definitions.get(tool).zip(policy.pin(tool)).is_some_and(|(now, pin)| now.departs_from(pin));
    let select = |is_wanted: &dyn Fn(&Text) -> bool| tools.iter().filter(|tool| is_wanted(tool)).cloned().collect();
    let changed: Vec<Text> = select(&has_changed);
    let is_usable = |tool: &Text| role.tools.contains(tool) && policy.tool(tool).is_some() && !changed.contains(tool);
    Ok(Usable {
        tools: select(&|tool| policy.mode == Mode::Audit || is_usable(tool)),
        pinned: select(&|tool| policy.pin(tool).is_some()),
        policy: Some(policy.hash),
        changed,
    })
}

fn note_changes(request: Arc<RoleTools>, usable: Usable) -> impl Operation<Reply = ()> {
    Task::new(Scope::Read, move |state| {
        if usable.policy != Some(state.policy.status().hash) {
            return Ok(());
        }
        for (tool, now) in usable.pinned.iter().filter_map(|tool| request.definitions.get_key_value(tool)) {
            // Of one that is too large to show, only the fact is kept.
            let now = if now.0.len() > MAX_DEFINITION_BYTES { &Definition(Text::default()) } else { now };
            state.policy.note_change(tool, usable.changed.contains(tool).then_some(now));
        }
        Ok(())
    })
}

impl Handler for CommandPaths {
    type Caller = AgentKey;

    fn plan(self, _: AgentKey) -> Result<impl Plan<PathWords>, RpcError> {
        Ok(query(|_| async { spawn_blocking(move || self.words()).await.map_err(RpcError::refused)? }))
    }
}
