//! `budget`: the cost fits the agent, every ancestor and every lasting budget.

mod wording;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use self::wording::{lasting_overdraft, overdraft, without_cost, without_limit, without_pool};
use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::Text;
use crate::amount::Amount;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::ids::AgentNumber;
use crate::engine::pools::{Pools, limit_for, pools_of, shown_limit_for};
use crate::engine::state::{Agent, RunningCall};
use crate::ledger::{Posting, RowChange, RowKey, Spending, Window};
use crate::policy::{CALLS, LastingBudget, Limit, Policy};
use crate::prefetch::prefetch;
use crate::protocol::{Charge, Check, Finding, Mode, Outcome};
use crate::record::Reported;
use crate::time::Timestamp;

/// The lasting budgets are in the ledger.
#[derive(Clone, Debug, Default)]
pub(crate) struct BudgetCheck {
    /// In the order of their agents, and together since a call is charged to many. Their weight is counted with the
    /// agents'.
    accounts: Vec<Account>,
    /// Where each agent's are, by its number.
    places: Vec<Range<usize>>,
    /// For each budget that depends on the call, by its index, the pool that the session was last charged to, and the
    /// limit then if that may be shown.
    latest_pools: BTreeMap<usize, (RowKey, Option<Amount>)>,
}

/// What an agent and all below it have spent against one limit.
#[derive(Clone, Debug)]
pub(crate) struct Account {
    pub(crate) limit: Limit,
    window: Window,
}

impl Checker for BudgetCheck {
    const NAME: Check = Check::Budget;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    /// They do not depend on the charges, since a fact may change those between locking the rows and deciding.
    fn rows_to_decide(call: &Call, rows: &mut Vec<RowKey>) {
        let is_charged = |meter: &Text| meter == CALLS || call.tool().is_some_and(|tool| tool.is_charged_on(meter));
        rows.extend(call.active.lasting_budgets(call.subject(), is_charged).map(|(_, row, _)| row));
        rows.extend(pools_of(call).filter_map(|pools| pools.rows).flatten());
    }

    fn evaluate(&self, input: &CheckInput, findings: &mut Findings) {
        let CheckInput { call, charges, readings, now, .. } = input;
        if let Some(tool) = call.tool() {
            let uncharged = tool.computed_costs().filter(|(meter, _)| charges.iter().all(|it| it.meter != **meter));
            uncharged.for_each(|(meter, cost)| findings.add(without_cost(input, meter, cost).at(&tool.line)));
        }
        // What is free takes nothing, even from a budget that an estimate has overrun.
        let charges = || charges.iter().filter(|charge| charge.estimate || charge.amount > Amount::ZERO);
        for charge in charges() {
            for agent in call.lineage() {
                for account in self.accounts(agent).filter(|account| account.limit.meter == charge.meter) {
                    let spent = account.spent(*now);
                    if spent + charge.amount > account.limit.limit {
                        let finding = overdraft(&account.limit, spent, charge.amount, agent.view.label());
                        findings.add(Finding { ancestor: Some(agent.view.agent.clone()), ..finding });
                    }
                }
            }
            for (budget, row, limit) in call.active.lasting_budgets(call.subject(), |meter| *meter == charge.meter) {
                if readings.spent(row) + charge.amount > limit {
                    findings.add(lasting_overdraft(input, budget, limit, readings.spent(row), charge.amount));
                }
            }
        }
        for Pools { budget, rows, .. } in pools_of(call) {
            let Some(charge) = charges().find(|charge| charge.meter == budget.meter) else { continue };
            let Some(spent) = rows.and_then(|rows| rows.into_iter().map(|row| readings.spent(row)).max()) else {
                findings.add(without_pool(call, budget));
                continue;
            };
            match limit_for(call, budget, *now) {
                Some(limit) if spent + charge.amount <= limit => {}
                Some(limit) => findings.add(lasting_overdraft(input, budget, limit, spent, charge.amount)),
                None => findings.add(without_limit(input, budget)),
            }
        }
    }

    /// What an earlier call cost is in its events. Its pools are only in its arguments, and facts only in results.
    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        if replayed.tool.computed_costs().any(|(_, cost)| replayed.lacks_facts_for(cost)) {
            return vec![Doubt::Check(Self::NAME)];
        }
        let lacks_facts = |budget: &LastingBudget| budget.expression().is_some_and(|it| replayed.lacks_facts_for(it));
        let enforced = pools_of(replayed.call).filter(|pools| pools.budget.mode != Mode::Audit);
        let doubted = enforced.filter(|pools| lacks_facts(pools.budget) || may_have_unseen_charge(replayed, pools));
        doubted.map(|pools| Doubt::Rule(pools.budget.name.clone())).collect()
    }

    fn apply(&mut self, event: &mut CheckEvent, context: FoldContext, postings: &mut Vec<Posting>) {
        match event {
            CheckEvent::AgentStarted(agent) => {
                let first = self.accounts.len();
                self.accounts.extend(new_accounts(&context.active.policy, agent));
                self.places.push(first..self.accounts.len());
            }
            CheckEvent::CallAllowed { call, running, .. } => {
                for Pools { index, budget, rows, .. } in pools_of(call) {
                    let limit = shown_limit_for(call, budget, context.at);
                    for row in rows.into_iter().flatten() {
                        running.add_pool(index, row);
                        self.latest_pools.insert(index, (row, limit));
                    }
                }
                for Charge { meter, amount, .. } in &running.charges {
                    let spending = Spending::Charge(context.at, *amount);
                    self.spend(call.agent.number(), running, meter, spending, context, postings);
                }
            }
            CheckEvent::CallReported { running, report } => self.correct_charges(running, report, context, postings),
            _ => {}
        }
    }

    fn rows_to_report(ReportedCall { active, session, running, changes_cost }: &ReportedCall, rows: &mut Vec<RowKey>) {
        let is_changed = |meter: &Text| *changes_cost && running.charges.iter().any(|charge| charge.meter == *meter);
        rows.extend(active.lasting_budgets(session.header.subject.as_ref(), is_changed).map(|(_, row, _)| row));
        rows.extend(charged_pools(active, running, is_changed).map(|(_, row)| row));
    }
}

impl BudgetCheck {
    pub(crate) fn accounts(&self, agent: &Agent) -> impl Iterator<Item = &Account> {
        self.accounts.get(self.place_of(agent)).unwrap_or_default().iter()
    }

    pub(crate) fn prefetch(&self) {
        prefetch(self.places.as_slice());
        prefetch(self.accounts.as_slice());
    }

    fn place_of(&self, agent: &Agent) -> Range<usize> {
        self.places.get(agent.number().index()).cloned().unwrap_or_default()
    }

    /// For each budget that depends on the call and that the session has drawn on: its index, last pool and limit.
    pub(crate) fn latest_pools(&self) -> impl Iterator<Item = (usize, RowKey, Amount)> {
        self.latest_pools.iter().filter_map(|(index, (row, limit))| Some((*index, *row, (*limit)?)))
    }

    /// Corrects the charges of a call that failed, or whose report states what an estimate came to.
    fn correct_charges(
        &mut self,
        running: &RunningCall,
        report: &Reported,
        context: FoldContext,
        postings: &mut Vec<Posting>,
    ) {
        for charge in running.charges.iter().filter(|charge| charge.meter != CALLS) {
            let stated = report.cost.iter().find(|cost| charge.estimate && cost.meter == charge.meter);
            let actual = if report.outcome == Outcome::Failed { Amount::ZERO } else { stated.unwrap_or(charge).amount };
            let spending = match actual.cmp(&charge.amount) {
                Ordering::Less => Spending::Refund(running.call.at, charge.amount - actual),
                Ordering::Equal => continue,
                // Charged now, since the window of a slow call may have passed.
                Ordering::Greater => Spending::Charge(context.at, actual - charge.amount),
            };
            self.spend(AgentNumber(report.agent), running, &charge.meter, spending, context, postings);
        }
    }

    /// Enters spending in the accounts of an agent and of all its ancestors, and in the lasting budgets.
    fn spend(
        &mut self,
        agent: AgentNumber,
        running: &RunningCall,
        meter: &Text,
        spending: Spending,
        FoldContext { active, session, .. }: FoldContext,
        postings: &mut Vec<Posting>,
    ) {
        for agent in session.agents.lineage(agent) {
            let place = self.place_of(agent);
            let accounts = self.accounts.get_mut(place).unwrap_or_default().iter_mut();
            accounts.filter(|account| account.limit.meter == *meter).for_each(|account| account.window.add(spending));
        }
        let (first, is_wanted) = (postings.len(), |counted: &Text| counted == meter);
        let plain = active.lasting_budgets(session.header.subject.as_ref(), is_wanted).map(|(it, row, _)| (it, row));
        for (budget, row) in plain.chain(charged_pools(active, running, is_wanted)) {
            // Budgets that differ only in their limits share a row.
            if postings.iter().skip(first).all(|posting| posting.row != row) {
                postings.push(Posting { row, change: RowChange::Spend { per: budget.per, spending } });
            }
        }
    }
}

impl Account {
    pub(crate) fn spent(&self, now: Timestamp) -> Amount {
        self.window.spent(now)
    }
}

/// One for each limit of the agent's role, and for each that was requested.
fn new_accounts(policy: &Policy, agent: &Agent) -> Vec<Account> {
    let requested = agent.terms.budget.iter().flat_map(|budget| policy.restore_budget(budget));
    let limits = agent.role.iter().flat_map(|role| role.budget.iter().cloned()).chain(requested);
    limits.map(|limit| Account { window: Window::new(limit.per), limit }).collect()
}

/// The pools that a running call was charged to in budgets that depend on the call, on the meters that are `wanted`.
fn charged_pools<'a>(
    active: &'a ActivePolicy,
    running: &RunningCall,
    wanted: impl Fn(&Text) -> bool,
) -> impl Iterator<Item = (&'a LastingBudget, RowKey)> {
    let pools = running.pools().iter().filter_map(|(index, row)| Some((active.policy.budgets.get(*index)?, *row)));
    pools.filter(move |(budget, _)| wanted(&budget.meter))
}

/// A call whose arguments are missing may have drawn on the same pools, unless the record shows that nothing had.
fn may_have_unseen_charge(replayed: &ReplayedCall, Pools { budget, family, .. }: &Pools) -> bool {
    // More spending could only confirm a denial.
    let has_objected = replayed.findings.iter().any(|finding| finding.rule.as_ref() == Some(&budget.name));
    if has_objected || !budget.is_by_argument() {
        return false;
    }
    let within = budget.per.map(Window::longest_stay);
    let is_missing = replayed.has_recent(replayed.missing_arguments(budget.by_subject), within, |it| budget.counts(it));
    if replayed.was.readings.iter().any(|reading| reading.row.family == *family) {
        return is_missing || replayed.lacks_pepper;
    }
    let had_the_pools = |first: &ActivePolicy| {
        let tool = first.policy.tool(replayed.call.name);
        first.budgets_with_families().any(|(it, own)| own == *family && tool.is_some_and(|tool| it.counts(tool)))
    };
    is_missing && !(replayed.first_policy)().is_some_and(had_the_pools)
}
