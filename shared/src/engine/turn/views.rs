//! A session's agents and approvals as an operator sees them.

use crate::Text;
use crate::amount::Amount;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::approvals::Approval;
use crate::engine::call::Call;
use crate::engine::checks::{Checks, explained};
use crate::engine::ids::AgentNumber;
use crate::engine::pools::{pools_of, shown_limit_for};
use crate::engine::quorum::groups_of;
use crate::engine::rules::{CallGroup, RuleLocator};
use crate::engine::state::{Agent, SharedState};
use crate::ledger::{Ledger, LedgerError, Readings, RowKey};
use crate::policy::{Aim, ArgSpec, Composition, Limit, Policy};
use crate::protocol::{AgentDetail, AgentView, ApprovalView, Confirmation, Gauge, Group, Hop, RuleProgress};
use crate::record::Decided;
use crate::time::Timestamp;

pub(super) struct Viewer<'a> {
    pub(super) active: &'a ActivePolicy,
    pub(super) session: &'a SharedState,
    pub(super) checks: &'a Checks,
    pub(super) ledger: &'a mut dyn Ledger,
    pub(super) now: Timestamp,
}

impl<'a> Viewer<'a> {
    pub(super) fn describe(&mut self, agent: AgentView) -> Result<AgentDetail, LedgerError> {
        let number = AgentNumber(agent.agent.number);
        let (budgets, rules) = (self.gauges(number, None)?, self.progress(number)?);
        let (chain, tools) = narrowing(self.active, &self.chain(number));
        let mut lifts: Vec<_> = self.session.approvals.lifts().all().cloned().collect();
        lifts.sort_by_key(|lifted| (lifted.at, lifted.lift.id));
        let confirmations = self.masked_confirmations().collect();
        Ok(AgentDetail { agent, words: self.masked_words(), confirmations, chain, tools, budgets, rules, lifts })
    }

    pub(super) fn approvals(&mut self) -> Result<Vec<ApprovalView>, LedgerError> {
        self.session.approvals.waiting().map(|(number, approval)| self.approval(number, approval)).collect()
    }

    fn approval(&mut self, number: u32, approval: &Approval) -> Result<ApprovalView, LedgerError> {
        let (header, question, policy) = (&self.session.header, &approval.question, &self.active.policy);
        let (agent, shown) = (AgentNumber(question.agent), question.input.shown());
        let mut findings = explained(self.active, self.session, question, approval.asked);
        findings.retain(|explained| question.questions().any(|asked| *asked == explained.finding));
        if approval.quorum.needs_several() {
            findings.iter_mut().for_each(|explained| explained.finding.lift = None);
        }
        let mut approvers = groups_of(&approval.unmet());
        approvers.retain(|group| *group != Group::User || !approval.has_yes_from(None));
        Ok(ApprovalView {
            approval: header.id.approval(number),
            session: header.id.clone(),
            agent: header.id.agent(question.agent),
            call: approval.latest.call.clone(),
            tool: question.tool.clone(),
            effect: policy.tool(&question.tool).map(|tool| tool.effect),
            args: shown.args().cloned().unwrap_or_default(),
            cwd: shown.cwd().or(header.cwd.as_ref()).cloned(),
            links: shown.links().cloned(),
            findings,
            tested: tested_arguments(policy, question),
            targets: target_arguments(policy, question),
            approvers,
            needs: approval.quorum.tally(&approval.yeses),
            yeses: approval.yeses.iter().map(|yes| yes.answer.view(yes.at)).collect(),
            asked: approval.asked,
            expires: approval.expires(),
            subject: header.subject.clone(),
            words: self.masked_words(),
            confirmations: self.masked_confirmations().filter(|it| it.stands).collect(),
            chain: self.chain(agent).iter().map(|agent| agent.view.label().clone()).collect(),
            budgets: self.gauges(agent, Some(question))?,
        })
    }

    fn masked_words(&self) -> Vec<Text> {
        self.session.words.said().iter().map(|said| self.session.secrets.masked(said)).collect()
    }

    fn masked_confirmations(&self) -> impl Iterator<Item = Confirmation> {
        let SharedState { words, secrets, .. } = self.session;
        words.confirmations().map(|it| Confirmation { proposal: secrets.masked(&it.proposal), ..it.clone() })
    }

    /// From the root down to the agent.
    fn chain(&self, agent: AgentNumber) -> Vec<&'a Agent> {
        let mut chain: Vec<&Agent> = self.session.agents.lineage(agent).collect();
        chain.reverse();
        chain
    }

    /// Every budget that binds an agent or, given a held call, those that it would draw on.
    fn gauges(&mut self, agent: AgentNumber, held: Option<&Decided>) -> Result<Vec<Gauge>, LedgerError> {
        let charges = held.map(|held| &held.charges);
        let cost_on = |meter: &Text| charges?.iter().find(|charge| charge.meter == *meter).map(|charge| charge.amount);
        let is_wanted = |meter: &Text| charges.is_none() || cost_on(meter).is_some();
        let gauge = |Limit { meter, limit, per, .. }: &Limit, owner: &Text, lasting, spent: Amount| {
            let (meter, owner, cost) = (meter.clone(), owner.clone(), cost_on(meter));
            Gauge { meter, owner, lasting, by: Vec::new(), spent, limit: *limit, per: *per, tightest: false, cost }
        };
        let mut gauges = Vec::new();
        for agent in self.session.agents.lineage(agent) {
            let accounts = self.checks.budget.accounts(agent).filter(|account| is_wanted(&account.limit.meter));
            gauges.extend(accounts.map(|own| gauge(&own.limit, agent.view.label(), false, own.spent(self.now))));
        }
        for (budget, row, limit) in self.active.lasting_budgets(self.session.header.subject.as_ref(), is_wanted) {
            let spent = Readings(&self.ledger.read(&[row], self.now)?).spent(row);
            gauges.push(gauge(&budget.limited_to(limit), &budget.name, true, spent));
        }
        for (index, rows, limit) in self.pools(held) {
            let Some(budget) = self.active.policy.budgets.get(index) else { continue };
            let readings = self.ledger.read(&rows, self.now)?;
            let spent = rows.iter().map(|row| Readings(&readings).spent(*row)).max().unwrap_or_default();
            let by = budget.argument_names().cloned().collect();
            gauges.push(Gauge { by, ..gauge(&budget.limited_to(limit), &budget.name, true, spent) });
        }
        gauges.sort_by(|left, right| left.meter.cmp(&right.meter));
        for on_one_meter in gauges.chunk_by_mut(|left, right| left.meter == right.meter) {
            let tightest = on_one_meter.iter_mut().min_by_key(|gauge| gauge.limit - gauge.spent);
            tightest.into_iter().for_each(|gauge| gauge.tightest = true);
        }
        Ok(gauges)
    }

    /// For each budget that depends on the call: its index, the pools to show, and their limit.
    fn pools(&self, held: Option<&Decided>) -> Vec<(usize, Vec<RowKey>, Amount)> {
        let Some(held) = held else {
            return self.checks.budget.latest_pools().map(|(index, row, limit)| (index, vec![row], limit)).collect();
        };
        let Some(agent) = self.session.agents.get(AgentNumber(held.agent)) else { return Vec::new() };
        let call = Call::read(self.active, self.session, agent, &held.tool, &held.input);
        pools_of(&call)
            .filter_map(|pools| Some((pools.index, pools.rows?, shown_limit_for(&call, pools.budget, self.now)?)))
            .collect()
    }

    /// How far each composition of several steps has got.
    fn progress(&mut self, agent: AgentNumber) -> Result<Vec<RuleProgress>, LedgerError> {
        let (active, subject) = (self.active, self.session.header.subject.as_ref());
        let locator = |composition: &'a Composition| RuleLocator { rule: &composition.rule, active, subject, agent };
        let compositions = active.policy.compositions.iter().filter(|composition| composition.pattern.len() > 1);
        let rows: Vec<RowKey> =
            compositions.clone().filter_map(|it| locator(it).address(CallGroup::All).row()).collect();
        let readings = self.ledger.read(&rows, self.now)?;
        let progress = compositions.map(|composition| RuleProgress {
            rule: composition.rule.name.clone(),
            steps: composition.pattern.len() as u32,
            armed_by: self.checks.composition.progress(
                composition,
                locator(composition),
                Readings(&readings),
                self.now,
            ),
        });
        Ok(progress.collect())
    }
}

fn tested_arguments(policy: &Policy, question: &Decided) -> Vec<Text> {
    let Some(tool) = policy.tool(&question.tool) else { return Vec::new() };
    let rules = || question.questions().filter_map(|finding| finding.rule.as_ref());
    let names = tool.args.iter().map(|spec| &spec.name);
    names.filter(|name| rules().any(|rule| policy.rule_looks_at(rule, tool, name))).cloned().collect()
}

fn target_arguments(policy: &Policy, question: &Decided) -> Vec<Text> {
    let is_target = |spec: &&ArgSpec| spec.targets.iter().any(|target| matches!(target.aim, Aim::Value | Aim::Site));
    let specs = policy.tool(&question.tool).into_iter().flat_map(|tool| &tool.args);
    specs.filter(is_target).map(|spec| spec.name.clone()).collect()
}

/// What each agent of a chain takes away, and the tools that are left at its end.
fn narrowing(active: &ActivePolicy, chain: &[&Agent]) -> (Vec<Hop>, Vec<Text>) {
    let mut tools: Vec<Text> = active.policy.tools.iter().map(|tool| tool.name.clone()).collect();
    let hops = chain.iter().enumerate().map(|(depth, agent)| {
        let goes_on = |tool: &str| if depth + 1 < chain.len() { agent.passes_down(tool) } else { agent.may_use(tool) };
        let withholds = tools.extract_if(.., |tool| !(goes_on(tool) && agent.scope_has(tool))).collect();
        Hop {
            agent: agent.view.agent.clone(),
            label: agent.view.label().clone(),
            role: agent.view.role.clone(),
            task: agent.terms.task.clone().filter(|_| depth > 0),
            withholds,
            limits: agent.argument_limits().flat_map(|limits| limits.describe()).collect(),
            expires: agent.expires(),
        }
    });
    (hops.collect(), tools)
}
