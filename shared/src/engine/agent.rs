//! One agent of a session: what it was given, and what it has spent.

use std::sync::Arc;

use crate::digest::{Fingerprint, Hasher};
use crate::ids::SessionId;
use crate::json::Json;
use crate::ledger::Window;
use crate::policy::{Limit, Policy, Role, Scope};
use crate::protocol::{AgentView, Ending};
use crate::record::Terms;
use crate::time::Timestamp;

#[derive(Clone, Debug)]
pub(super) struct Agent {
    pub view: AgentView,
    pub terms: Terms,
    /// None if the policy in force no longer has it.
    pub role: Option<Arc<Role>>,
    pub scope: Option<Box<Scope>>,
    /// Its role's limits and those requested. Each counts the whole subtree.
    pub accounts: Box<[Account]>,
    pub children: Vec<u32>,
    /// When its running calls were allowed, among some that have finished since.
    pub launches: Vec<Timestamp>,
}

#[derive(Clone, Debug)]
pub(super) struct Account {
    pub limit: Limit,
    pub window: Window,
}

impl Agent {
    pub fn new(policy: &Policy, view: AgentView, terms: &Terms) -> Self {
        let role = policy.role(&terms.role).cloned();
        let requested = terms.budget.iter().flat_map(|budget| policy.restore_budget(budget));
        let limits = role.iter().flat_map(|role| role.budget.iter().cloned()).chain(requested);
        Self {
            view,
            terms: terms.clone(),
            scope: terms.scope.as_ref().map(|scope| Box::new(policy.restore_scope(scope))),
            accounts: limits.map(|limit| Account { window: Window::new(limit.per), limit }).collect(),
            role,
            children: Vec::new(),
            launches: Vec::new(),
        }
    }

    pub fn number(&self) -> u32 {
        self.view.agent.number
    }

    /// Always an earlier agent, so that a walk upwards ends even in a damaged record.
    pub fn parent(&self) -> Option<u32> {
        self.view.parent.as_ref().map(|parent| parent.number).filter(|parent| *parent < self.number())
    }

    pub fn is_live(&self) -> bool {
        self.view.ended.is_none()
    }

    pub fn is_idle(&self) -> bool {
        self.view.ended == Some(Ending::Idle)
    }

    /// An agent that went idle could come back, so it can still be ended for good.
    pub fn can_end(&self, ending: Ending) -> bool {
        self.is_live() || (self.is_idle() && ending != Ending::Idle)
    }

    pub fn expires(&self) -> Option<Timestamp> {
        self.terms.ttl.map(|ttl| self.view.started + ttl)
    }

    /// Whether it was started with this scope and budget.
    pub fn has_bounds(&self, scope: &Option<Json>, budget: &Option<Json>) -> bool {
        let fingerprint = |parts: [&Option<Json>; 2]| -> Fingerprint {
            let parts = parts.map(|part| part.as_ref().unwrap_or(&Json::Null));
            parts.into_iter().fold(&mut Hasher::default(), Hasher::json).finish()
        };
        fingerprint([&self.terms.scope, &self.terms.budget]) == fingerprint([scope, budget])
    }

    pub fn may_delegate_to(&self, role: &str) -> bool {
        self.role.as_ref().is_some_and(|own| own.delegate_roles.iter().any(|allowed| allowed == role))
    }

    pub fn may_use(&self, tool: &str) -> bool {
        self.role.as_ref().is_some_and(|role| role.tools.contains(tool))
    }

    pub fn passes_down(&self, tool: &str) -> bool {
        self.role.as_ref().is_some_and(|role| role.passes_down.contains(tool))
    }

    pub fn scope_has(&self, tool: &str) -> bool {
        self.scope.as_ref().and_then(|scope| scope.tools.as_ref()).is_none_or(|tools| tools.contains(tool))
    }
}

impl AgentView {
    /// An agent as it starts.
    pub(crate) fn new(
        session: &SessionId,
        number: u32,
        parent: Option<u32>,
        terms: &Terms,
        started: Timestamp,
    ) -> Self {
        Self {
            agent: session.agent(number),
            parent: parent.map(|parent| session.agent(parent)),
            role: terms.role.clone(),
            name: terms.name.clone(),
            started,
            ended: None,
            allowed: 0,
            denied: 0,
            last: None,
        }
    }
}
