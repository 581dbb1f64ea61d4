//! Starting and ending agents, and taking the user's words.

use super::agent::Agent;
use super::checks::identity;
use super::{Fault, Turn, check_folder, check_length, invalid, refused};
use crate::Text;
use crate::intent::Words;
use crate::json::Json;
use crate::limits::{MAX_KNOWN_VALUES, MAX_NAME_BYTES, MAX_TERMS_BYTES, MAX_WORDS_BYTES};
use crate::protocol::{Delegate, Ending, OpenSession};
use crate::record::{Change, Opened, Terms};

impl Turn<'_> {
    /// Opens a session that has no events yet or, if it has, joins its root. `by` is the name of the caller's key.
    pub fn open(&mut self, request: OpenSession, by: &Text) -> Result<(), Fault> {
        self.check_opening(&request)?;
        let OpenSession { role, task, name, scope, budget, ttl, join, subject, cwd, home, known, reopen } = request;
        let terms = Terms { role, name, task, scope, budget, ttl, join };
        let Some(root) = self.session.agent(0) else {
            return Ok(self.record(Change::Opened(Box::new(Opened {
                terms,
                whole: None,
                subject,
                cwd,
                home,
                known,
                reopen,
                by: by.clone(),
            })))?);
        };
        check_joinable(root, &terms)?;
        match terms.task.filter(|task| !self.session.words.said().contains(task) || self.refuses_anew(task)) {
            Some(task) => self.say(0, task, by),
            None => Ok(()),
        }
    }

    pub(super) fn check_opening(&self, request: &OpenSession) -> Result<(), Fault> {
        let OpenSession { role, task, name, scope, budget, ttl, join, subject, cwd, home, known, .. } = request.clone();
        let terms = Terms { role, name, task, scope, budget, ttl, join };
        self.check_terms(&terms, MAX_WORDS_BYTES)?;
        check_length("subject", subject.as_deref(), MAX_NAME_BYTES)?;
        check_folder("cwd", cwd.as_deref())?;
        check_folder("home", home.as_deref())?;
        known.iter().try_for_each(|known| self.check_known(known))?;
        if !self.active.policy.role(&terms.role).is_some_and(|role| role.root) {
            return refused(format!("the policy has no role {:?} with `root: true`", terms.role));
        }
        Ok(())
    }

    /// Whether words that were said before forbid what has been asked for since. Only then are they heard again, since a
    /// process that restarts with its old task must not undo a refusal.
    fn refuses_anew(&self, text: &Text) -> bool {
        let words = &self.session.words;
        if words.said().last() == Some(text) {
            return false;
        }
        let mut alone = Words::default();
        alone.add(text);
        let mut all = self.active.policy.tools.iter().filter_map(|tool| self.active.phrases(tool));
        all.any(|phrases| alone.forbids(phrases) && alone.score(phrases).score < words.score(phrases).score)
    }

    /// Returns the child's number.
    pub fn delegate(&mut self, parent: u32, request: Delegate) -> Result<u32, Fault> {
        let Delegate { role, task, name, scope, budget, ttl, join, .. } = request;
        let terms = Terms { role, name, task, scope, budget, ttl, join };
        self.reopen_for(parent)?;
        let delegator = self.live_agent(parent)?;
        if let Some(finding) = identity::obstacle(self.active, self.session, delegator) {
            return refused(finding.reason);
        }
        // Only now, since it compiles the scope, and an agent that has ended is owed no work.
        self.check_terms(&terms, MAX_TERMS_BYTES)?;
        if !delegator.may_delegate_to(&terms.role) {
            return refused(format!("the role {:?} may not delegate to {:?}", delegator.view.role, terms.role));
        }
        let joined = terms.join.clone().and_then(|join| self.session.joins.get(&(parent, terms.role.clone(), join)));
        if let Some(child) = joined.and_then(|child| self.session.agent(*child)).filter(|child| child.is_live()) {
            return check_joinable(child, &terms).map(|()| child.number());
        }
        let limit = self.active.policy.limits.depth;
        if self.session.lineage(parent).count() > limit as usize {
            return refused(format!("delegation may go {limit} levels deep (`limits.depth`); do the work yourself"));
        }
        self.session.check_room_for_agent(&terms)?;
        let agent = self.session.agents.len() as u32;
        self.record(Change::Delegated { agent, parent, terms: Box::new(terms) })?;
        Ok(agent)
    }

    pub fn say(&mut self, agent: u32, text: Text, by: &Text) -> Result<(), Fault> {
        self.reopen_for(agent)?;
        if self.live_agent(agent)?.parent().is_some() {
            return refused("only the root agent's token carries the user's words");
        }
        if text.len() > MAX_WORDS_BYTES {
            return refused(format!("one message may hold {MAX_WORDS_BYTES} bytes of the user's words"));
        }
        if text.trim().is_empty() {
            return Ok(());
        }
        Ok(self.record(Change::Said { text, whole: None, by: by.clone() })?)
    }

    /// Ends an agent and all below it. Ending it again does nothing.
    pub fn end(&mut self, agent: u32, ending: Ending, by: Option<Text>) -> Result<(), Fault> {
        match self.session.agent(agent) {
            None => refused(format!("there is no agent {}", self.session.id.agent(agent))),
            Some(known) if known.can_end(ending) => Ok(self.record(Change::Ended { agent, ending, by })?),
            Some(_) => Ok(()),
        }
    }

    pub(super) fn live_agent(&self, number: u32) -> Result<&Agent, Fault> {
        match self.session.agent(number) {
            Some(agent) if agent.is_live() => Ok(agent),
            Some(agent) => refused(format!("agent {} has ended", agent.view.agent)),
            None => refused(format!("there is no agent {}", self.session.id.agent(number))),
        }
    }

    fn check_terms(&self, terms: &Terms, task_limit: usize) -> Result<(), Fault> {
        for (name, text) in [("role", Some(&terms.role)), ("name", terms.name.as_ref()), ("join", terms.join.as_ref())]
        {
            check_length(name, text.map(Text::as_str), MAX_NAME_BYTES)?;
        }
        check_length("task", terms.task.as_deref(), task_limit)?;
        if let Some(scope) = &terms.scope {
            check_length("scope", Some(&scope.to_string()), MAX_TERMS_BYTES)?;
            self.active.policy.scope(scope).or_else(|cause| invalid(format!("bad `scope`: {cause}")))?;
        }
        if let Some(budget) = &terms.budget {
            check_length("budget", Some(&budget.to_string()), MAX_TERMS_BYTES)?;
            self.active.policy.budget(budget).or_else(|cause| invalid(format!("bad `budget`: {cause}")))?;
        }
        Ok(())
    }

    fn check_known(&self, known: &Json) -> Result<(), Fault> {
        if !known.maps_to_texts() {
            return invalid("`known` must map each kind to a value or a list of values");
        }
        if let Some((kind, _)) = known.members().iter().find(|(kind, _)| self.active.policy.kind_types(kind).is_none())
        {
            return invalid(format!("bad `known`: the policy declares no kind {kind:?}"));
        }
        let mut count = 0;
        known.each_at("*", &mut |_| count += 1);
        if count > MAX_KNOWN_VALUES {
            return invalid(format!("`known` may hold {MAX_KNOWN_VALUES} values"));
        }
        Ok(())
    }
}

/// A process that asked for less must not be handed an agent that holds more.
fn check_joinable(agent: &Agent, asked: &Terms) -> Result<(), Fault> {
    if agent.has_bounds(&asked.scope, &asked.budget) {
        return Ok(());
    }
    refused("the agent with this `join` name has a different scope or budget")
}
