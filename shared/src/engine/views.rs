//! A session's state as an operator sees it.

use super::agent::Agent;
use super::approvals::Approval;
use super::rules::{Group, Track, composition};
use super::{ActivePolicy, Fault, Session, Turn, refused};
use crate::Text;
use crate::amount::Amount;
use crate::ledger::{LedgerError, Readings, RowKey};
use crate::policy::Limit;
use crate::protocol::{AgentDetail, ApprovalView, Charge, Gauge, Hop, RuleProgress, SessionView};
use crate::record::excerpt;

impl Session {
    pub fn view(&self) -> SessionView {
        SessionView {
            session: self.id.clone(),
            subject: self.subject.clone(),
            task: self.words.first().map(|task| excerpt(&self.masked(task))),
            paused: self.paused,
            agents: self.agents.iter().map(|agent| agent.view.clone()).collect(),
        }
    }

    fn shown_words(&self) -> Vec<Text> {
        self.words.said().iter().map(|said| self.masked(said)).collect()
    }

    /// From the root down to the agent.
    fn chain(&self, agent: u32) -> Vec<&Agent> {
        let mut chain: Vec<&Agent> = self.lineage(agent).collect();
        chain.reverse();
        chain
    }
}

impl Turn<'_> {
    pub fn describe(&mut self, number: u32) -> Result<AgentDetail, Fault> {
        let (budgets, rules) = (self.gauges(number, None)?, self.progress(number)?);
        let session = &*self.session;
        let Some(agent) = session.agent(number) else {
            return refused(format!("there is no agent {}", session.id.agent(number)));
        };
        let (chain, tools) = narrowing(self.active, &session.chain(number));
        let mut lifts: Vec<_> = session.approvals.lifts.values().cloned().collect();
        lifts.sort_by_key(|lifted| (lifted.at, lifted.lift.id));
        let words = session.shown_words();
        Ok(AgentDetail { agent: agent.view.clone(), words, chain, tools, budgets, rules, lifts })
    }

    /// The approvals that wait. Their findings' origins are left for the caller to search the record for.
    pub fn approvals(&mut self) -> Result<Vec<ApprovalView>, LedgerError> {
        let waiting = self.session.approvals.waiting();
        let costs: Vec<_> = waiting.map(|(_, held)| (held.question.agent, held.question.charges.clone())).collect();
        let gauges = costs.iter().map(|(agent, charges)| self.gauges(*agent, Some(charges)));
        let gauges: Vec<Vec<Gauge>> = gauges.collect::<Result<_, _>>()?;
        let waiting = self.session.approvals.waiting().zip(gauges);
        Ok(waiting.map(|((number, approval), budgets)| self.card(number, approval, budgets)).collect())
    }

    fn card(&self, number: u32, approval: &Approval, budgets: Vec<Gauge>) -> ApprovalView {
        let (session, question, policy) = (&*self.session, &approval.question, &self.active.policy);
        ApprovalView {
            approval: session.id.approval(number),
            session: session.id.clone(),
            agent: session.id.agent(question.agent),
            call: approval.call.clone(),
            tool: question.tool.clone(),
            effect: policy.tool(&question.tool).map(|tool| tool.effect),
            args: question.input.shown().args().cloned().unwrap_or_default(),
            cwd: question.input.shown().cwd().or(session.cwd.as_ref()).cloned(),
            links: question.input.shown().links().cloned(),
            findings: question.questions().map(|finding| finding.explained(&question.input)).collect(),
            asked: approval.asked,
            expires: approval.asked + policy.approval_timeout,
            subject: session.subject.clone(),
            words: session.shown_words(),
            chain: session.chain(question.agent).iter().map(|agent| agent.view.label().clone()).collect(),
            budgets,
        }
    }

    /// Every budget that binds an agent or, given a call's charges, those that it would draw on.
    fn gauges(&mut self, agent: u32, charges: Option<&[Charge]>) -> Result<Vec<Gauge>, LedgerError> {
        let cost_on = |meter: &Text| charges?.iter().find(|charge| charge.meter == *meter).map(|charge| charge.amount);
        let is_wanted = |meter: &Text| charges.is_none() || cost_on(meter).is_some();
        let gauge = |Limit { meter, limit, per, .. }: &Limit, owner: &Text, lasting, spent: Amount| {
            let (meter, owner, cost) = (meter.clone(), owner.clone(), cost_on(meter));
            Gauge { meter, owner, lasting, spent, limit: *limit, per: *per, tightest: false, cost }
        };
        let mut gauges = Vec::new();
        for agent in self.session.lineage(agent) {
            let accounts = agent.accounts.iter().filter(|account| is_wanted(&account.limit.meter));
            gauges.extend(accounts.map(|own| gauge(&own.limit, agent.view.label(), false, own.window.spent(self.now))));
        }
        for (budget, row) in self.session.lasting_budgets(self.active, is_wanted) {
            let spent = Readings(&self.ledger.read(&[row], self.now)?).spent(row);
            gauges.push(gauge(&budget.limit, &budget.name, true, spent));
        }
        gauges.sort_by(|left, right| left.meter.cmp(&right.meter));
        for on_one_meter in gauges.chunk_by_mut(|left, right| left.meter == right.meter) {
            let tightest = on_one_meter.iter_mut().min_by_key(|gauge| gauge.limit - gauge.spent);
            tightest.into_iter().for_each(|gauge| gauge.tightest = true);
        }
        Ok(gauges)
    }

    fn progress(&mut self, agent: u32) -> Result<Vec<RuleProgress>, LedgerError> {
        let compositions = self.active.policy.compositions.iter().filter(|composition| composition.pattern.len() > 1);
        let tracks = compositions
            .map(|found| (found, Track { rule: &found.rule, active: self.active, session: self.session, agent }));
        let rows: Vec<RowKey> = tracks.clone().filter_map(|(_, track)| track.row(Group::All)).collect();
        let readings = self.ledger.read(&rows, self.now)?;
        let progress = tracks.map(|(found, track)| {
            let lane = track.lane(Group::All, Readings(&readings));
            let armed_by = lane.map(|lane| composition::progress(found, lane, track.horizon(self.now)));
            RuleProgress {
                rule: found.rule.name.clone(),
                steps: found.pattern.len() as u32,
                armed_by: armed_by.unwrap_or_default(),
            }
        });
        Ok(progress.collect())
    }
}

/// What each agent of a chain takes away, and the tools that are left at its end.
fn narrowing(active: &ActivePolicy, chain: &[&Agent]) -> (Vec<Hop>, Vec<Text>) {
    let mut tools: Vec<Text> = active.policy.tools.iter().map(|tool| tool.name.clone()).collect();
    let hops = chain.iter().enumerate().map(|(depth, agent)| {
        let goes_on = |tool: &str| if depth + 1 < chain.len() { agent.passes_down(tool) } else { agent.may_use(tool) };
        let withholds = tools.extract_if(.., |tool| !(goes_on(tool) && agent.scope_has(tool))).collect();
        let limits = agent.role.iter().map(|role| &role.args).chain(agent.scope.iter().map(|scope| &scope.args));
        Hop {
            agent: agent.view.agent.clone(),
            label: agent.view.label().clone(),
            role: agent.view.role.clone(),
            task: agent.terms.task.clone().filter(|_| depth > 0),
            withholds,
            limits: limits.flat_map(|limits| limits.describe()).collect(),
            expires: agent.expires(),
        }
    });
    (hops.collect(), tools)
}
