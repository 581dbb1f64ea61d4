//! A session's tree of agents, and what each was given.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::engine::ids::AgentNumber;
use crate::engine::weight::{AGENT_BYTES, BOUNDS_GROWTH};
use crate::ids::SessionId;
use crate::json::Json;
use crate::policy::{ArgLimits, Arguments, Policy, Role, Scope, Tool};
use crate::protocol::{AgentView, Ending, LastCall};
use crate::record::{Payload, Terms};
use crate::time::Timestamp;
use crate::value::Place;

#[derive(Clone, Debug, Default)]
pub(crate) struct Agents {
    /// By number.
    all: Vec<Agent>,
    /// The latest agent of each parent, role and `join` name.
    joins: HashMap<(AgentNumber, Text, Text), AgentNumber>,
    /// When each live agent with a `ttl` runs out.
    expiries: BTreeSet<(Timestamp, AgentNumber)>,
    /// What the sub-agents were started with, in all.
    delegated: TermsSize,
    /// The root's count towards no limit of the session's.
    root_bounds_bytes: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TermsSize {
    pub(crate) task_bytes: usize,
    /// Of scopes and budgets, which take far more memory once compiled.
    pub(crate) bounds_bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Agent {
    pub(crate) view: AgentView,
    /// Boxed, since a decision walks the agents and reads none of this.
    pub(crate) terms: Box<Terms>,
    /// None if the policy in force no longer has it.
    pub(crate) role: Option<Arc<Role>>,
    pub(crate) scope: Option<Box<Scope>>,
    children: Vec<AgentNumber>,
    /// When its running calls were allowed, among some that have finished since.
    allowed_at: Vec<Timestamp>,
}

impl Agents {
    pub(crate) fn get(&self, number: AgentNumber) -> Option<&Agent> {
        self.all.get(number.index())
    }

    /// None until the session has opened.
    pub(crate) fn root(&self) -> Option<&Agent> {
        self.all.first()
    }

    /// By number.
    pub(crate) fn all(&self) -> &[Agent] {
        &self.all
    }

    pub(crate) fn next_number(&self) -> AgentNumber {
        AgentNumber(self.all.len() as u32)
    }

    /// An agent, then its parent, and so on up to the root.
    pub(crate) fn lineage(&self, number: AgentNumber) -> impl Iterator<Item = &Agent> {
        std::iter::successors(self.get(number), |agent| self.get(agent.parent()?))
    }

    /// The live child of `parent` that has the role and the `join` name of `terms`.
    pub(crate) fn joinable(&self, parent: AgentNumber, terms: &Terms) -> Option<&Agent> {
        let child = self.joins.get(&(parent, terms.role.clone(), terms.join.clone()?))?;
        self.get(*child).filter(|child| child.is_live())
    }

    pub(crate) fn next_expiry(&self) -> Option<(Timestamp, AgentNumber)> {
        self.expiries.first().copied()
    }

    /// What the terms of the sub-agents would come to with one more.
    pub(crate) fn delegated_with(&self, terms: &Terms) -> TermsSize {
        TermsSize {
            task_bytes: self.delegated.task_bytes + terms.task.as_ref().map_or(0, |task| task.len()),
            bounds_bytes: self.delegated.bounds_bytes + bounds_bytes(terms),
        }
    }

    pub(crate) fn weight(&self) -> usize {
        let TermsSize { task_bytes, bounds_bytes } = self.delegated;
        self.all.len() * AGENT_BYTES + task_bytes + (bounds_bytes + self.root_bounds_bytes) * BOUNDS_GROWTH
    }

    /// Adds the agent with the next number. Without a `parent`, it is the root.
    pub(crate) fn start(
        &mut self,
        policy: &Policy,
        session: &SessionId,
        parent: Option<AgentNumber>,
        terms: &Terms,
        at: Timestamp,
    ) {
        let number = self.next_number();
        let mut view = terms.view(session, number.0, parent.map(|parent| parent.0), at);
        if parent.is_none() {
            self.root_bounds_bytes = bounds_bytes(terms);
        }
        if let Some(parent) = parent.and_then(|parent| self.all.get_mut(parent.index())) {
            parent.children.push(number);
            // Under an edited policy, a replayed parent can end before a child that it was recorded to have.
            view.ended = parent.view.ended;
            self.joins.extend(terms.join.clone().map(|join| ((parent.number(), terms.role.clone(), join), number)));
            self.delegated = self.delegated_with(terms);
        }
        let agent = Agent {
            view,
            terms: Box::new(terms.clone()),
            role: policy.role(&terms.role).cloned(),
            scope: terms.scope.as_ref().map(|scope| Box::new(policy.restore_scope(scope))),
            children: Vec::new(),
            allowed_at: Vec::new(),
        };
        self.expiries.extend(agent.expires().filter(|_| agent.is_live()).map(|expires| (expires, number)));
        self.all.push(agent);
    }

    pub(crate) fn count_call(&mut self, number: AgentNumber, call: LastCall) {
        if let Some(agent) = self.all.get_mut(number.index()) {
            agent.view.count(call);
        }
    }

    /// Notes that a call of the agent's was allowed `at` this time. `is_running` says which earlier ones still run.
    pub(crate) fn note_allowed(
        &mut self,
        number: AgentNumber,
        at: Timestamp,
        is_running: impl FnMut(&Timestamp) -> bool,
    ) {
        let Some(Agent { allowed_at, .. }) = self.all.get_mut(number.index()) else { return };
        // Just before it would grow, so that it follows the running calls and not their history.
        if allowed_at.len() == allowed_at.capacity() {
            allowed_at.retain(is_running);
            allowed_at.reserve(allowed_at.len());
        }
        allowed_at.push(at);
    }

    /// Ends an agent and all below it. Returns when the calls that they may have running were allowed, oldest first.
    pub(crate) fn end(&mut self, top: AgentNumber, ending: Ending) -> Vec<Timestamp> {
        let (mut remaining, mut allowed_at) = (vec![top], Vec::new());
        while let Some(number) = remaining.pop() {
            let Some(agent) = self.all.get_mut(number.index()).filter(|agent| agent.can_end(ending)) else { continue };
            allowed_at.append(&mut agent.allowed_at);
            agent.view.ended = Some(ending);
            if let Some(expires) = agent.expires() {
                self.expiries.remove(&(expires, number));
            }
            remaining.extend(&agent.children);
        }
        allowed_at.sort_unstable();
        allowed_at
    }

    /// Makes the root live again, and every agent that went idle.
    pub(crate) fn reopen(&mut self) {
        for agent in self.all.iter_mut().filter(|agent| agent.is_idle() || agent.parent().is_none()) {
            agent.view.ended = None;
            self.expiries.extend(agent.expires().map(|expires| (expires, agent.number())));
        }
    }
}

impl Agent {
    pub(crate) fn number(&self) -> AgentNumber {
        AgentNumber(self.view.agent.number)
    }

    /// Always an earlier agent, so that a walk upwards ends even in a damaged record.
    pub(crate) fn parent(&self) -> Option<AgentNumber> {
        self.view.parent.as_ref().map(|parent| AgentNumber(parent.number)).filter(|parent| *parent < self.number())
    }

    pub(crate) fn is_live(&self) -> bool {
        self.view.ended.is_none()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.view.ended == Some(Ending::Idle)
    }

    /// An agent that went idle could come back, so it can still be ended for good.
    pub(crate) fn can_end(&self, ending: Ending) -> bool {
        self.is_live() || (self.is_idle() && ending != Ending::Idle)
    }

    pub(crate) fn expires(&self) -> Option<Timestamp> {
        self.terms.ttl.map(|ttl| self.view.started + ttl)
    }

    /// Whether it was started with this scope and budget.
    pub(crate) fn has_bounds(&self, scope: &Option<Json>, budget: &Option<Json>) -> bool {
        let fingerprint = |parts: [&Option<Json>; 2]| -> Fingerprint {
            let parts = parts.map(|part| part.as_ref().unwrap_or(&Json::Null));
            parts.into_iter().fold(&mut Hasher::default(), Hasher::json).finish()
        };
        fingerprint([&self.terms.scope, &self.terms.budget]) == fingerprint([scope, budget])
    }

    pub(crate) fn may_delegate_to(&self, role: &str) -> bool {
        self.role.as_ref().is_some_and(|own| own.delegate_roles.iter().any(|allowed| allowed == role))
    }

    pub(crate) fn may_use(&self, tool: &str) -> bool {
        self.role.as_ref().is_some_and(|role| role.tools.contains(tool))
    }

    pub(crate) fn passes_down(&self, tool: &str) -> bool {
        self.role.as_ref().is_some_and(|role| role.passes_down.contains(tool))
    }

    pub(crate) fn scope_has(&self, tool: &str) -> bool {
        self.scope.as_ref().and_then(|scope| scope.tools.as_ref()).is_none_or(|tools| tools.contains(tool))
    }

    /// The limits that its role and its scope put on arguments.
    pub(crate) fn argument_limits(&self) -> impl Iterator<Item = &ArgLimits> {
        self.role.iter().map(|role| &role.args).chain(self.scope.iter().map(|scope| &scope.args))
    }

    /// Types the arguments that it sent. That can be slow, so it is not done for an agent that has ended for good,
    /// which is denied whatever it sends.
    pub(crate) fn read_arguments(&self, tool: &Tool, input: &Payload, place: &Place) -> Arguments {
        let given = input.args().filter(|_| self.is_live() || self.is_idle());
        given.map_or_else(|| Arguments::unreadable(tool), |args| tool.read(args, place))
    }
}

fn bounds_bytes(terms: &Terms) -> usize {
    terms.scope.iter().chain(&terms.budget).map(|json| json.to_string().len()).sum()
}
