//! `budget`: the cost fits the agent, every ancestor and every lasting budget.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::Text;
use crate::amount::Amount;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::ids::AgentNumber;
use crate::engine::pools::{Pools, pools_of, unusable_argument};
use crate::engine::state::{Agent, RunningCall};
use crate::ledger::{Posting, RowChange, RowKey, Spending, Window};
use crate::policy::{CALLS, LastingBudget, Limit, Policy};
use crate::protocol::{Charge, Check, Finding, Mode, Outcome, Verdict};
use crate::record::Reported;
use crate::time::Timestamp;

/// The lasting budgets are in the ledger.
#[derive(Clone, Debug, Default)]
pub(crate) struct BudgetCheck {
    /// By the agent's number. Their weight is counted with the agent's.
    accounts: Vec<Box<[Account]>>,
    /// For each budget by an argument, by its index, the pool that the session was last charged to.
    latest_pools: BTreeMap<usize, RowKey>,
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

    fn rows_to_decide(call: &Call, charges: &[Charge], rows: &mut Vec<RowKey>) {
        let is_charged = |meter: &Text| charges.iter().any(|charge| charge.meter == *meter);
        rows.extend(call.active.lasting_budgets(call.subject(), is_charged).map(|(_, row)| row));
        rows.extend(pools_of(call).filter_map(|pools| pools.rows).flatten());
    }

    fn evaluate(&self, CheckInput { call, charges, readings, now, .. }: &CheckInput, findings: &mut Findings) {
        // What is free takes nothing, even from a budget that an estimate has overrun.
        let charges = || charges.iter().filter(|charge| charge.estimate || charge.amount > Amount::ZERO);
        for charge in charges() {
            for agent in call.lineage() {
                for account in self.accounts(agent).filter(|account| account.limit.meter == charge.meter) {
                    let spent = account.spent(*now);
                    if let Some(finding) = overdraft(&account.limit, spent, charge.amount, agent.view.label()) {
                        findings.add(Finding { ancestor: Some(agent.view.agent.clone()), ..finding });
                    }
                }
            }
            for (budget, row) in call.active.lasting_budgets(call.subject(), |meter| *meter == charge.meter) {
                if let Some(finding) = overdraft(&budget.limit, readings.spent(row), charge.amount, &budget.name) {
                    findings.add(of_budget(budget, finding));
                }
            }
        }
        for Pools { budget, rows, .. } in pools_of(call) {
            let Some(charge) = charges().find(|charge| charge.meter == budget.limit.meter) else { continue };
            let finding = match rows.and_then(|rows| rows.into_iter().map(|row| readings.spent(row)).max()) {
                Some(spent) => overdraft_of_pool(budget, spent, charge.amount),
                None => unusable_argument(call, budget).map(|name| without_pool(budget, name)),
            };
            finding.into_iter().for_each(|finding| findings.add(of_budget(budget, finding)));
        }
    }

    /// What a call cost is in its events. Which pools it drew on is only in its arguments.
    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        let doubted = pools_of(replayed.call).filter(|pools| may_have_unseen_charge(replayed, pools));
        doubted.map(|pools| Doubt::Rule(pools.budget.name.clone())).collect()
    }

    fn apply(&mut self, event: &mut CheckEvent, context: FoldContext, postings: &mut Vec<Posting>) {
        match event {
            CheckEvent::AgentStarted(agent) => self.accounts.push(new_accounts(&context.active.policy, agent)),
            CheckEvent::CallAllowed { call, running, .. } => {
                for Pools { index, rows, .. } in pools_of(call) {
                    for row in rows.into_iter().flatten() {
                        running.add_pool(index, row);
                        self.latest_pools.insert(index, row);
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
        rows.extend(active.lasting_budgets(session.header.subject.as_ref(), is_changed).map(|(_, row)| row));
        rows.extend(charged_pools(active, running, is_changed).map(|(_, row)| row));
    }
}

impl BudgetCheck {
    pub(crate) fn accounts(&self, agent: &Agent) -> impl Iterator<Item = &Account> {
        self.accounts.get(agent.number().index()).into_iter().flatten()
    }

    /// For each budget by an argument that the session has drawn on, its index and the last pool.
    pub(crate) fn latest_pools(&self) -> impl Iterator<Item = (usize, RowKey)> {
        self.latest_pools.iter().map(|(index, row)| (*index, *row))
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
            let accounts = self.accounts.get_mut(agent.number().index()).into_iter().flatten();
            accounts.filter(|account| account.limit.meter == *meter).for_each(|account| account.window.add(spending));
        }
        let (first, is_wanted) = (postings.len(), |counted: &Text| counted == meter);
        let undivided = active.lasting_budgets(session.header.subject.as_ref(), is_wanted);
        for (budget, row) in undivided.chain(charged_pools(active, running, is_wanted)) {
            // Budgets that differ only in their limits share a row.
            if postings.iter().skip(first).all(|posting| posting.row != row) {
                postings.push(Posting { row, change: RowChange::Spend { per: budget.limit.per, spending } });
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
fn new_accounts(policy: &Policy, agent: &Agent) -> Box<[Account]> {
    let requested = agent.terms.budget.iter().flat_map(|budget| policy.restore_budget(budget));
    let limits = agent.role.iter().flat_map(|role| role.budget.iter().cloned()).chain(requested);
    limits.map(|limit| Account { window: Window::new(limit.per), limit }).collect()
}

/// The pools by an argument that a running call was charged to, on the meters that are `wanted`.
fn charged_pools<'a>(
    active: &'a ActivePolicy,
    running: &RunningCall,
    wanted: impl Fn(&Text) -> bool,
) -> impl Iterator<Item = (&'a LastingBudget, RowKey)> {
    let pools = running.pools().iter().filter_map(|(index, row)| Some((active.policy.budgets.get(*index)?, *row)));
    pools.filter(move |(budget, _)| wanted(&budget.limit.meter))
}

/// A call whose arguments are missing may have drawn on the same pools, unless the record shows that nothing had.
fn may_have_unseen_charge(replayed: &ReplayedCall, Pools { budget, family, .. }: &Pools) -> bool {
    // More spending could only confirm a denial.
    let has_objected = replayed.findings.iter().any(|finding| finding.rule.as_ref() == Some(&budget.name));
    if has_objected || budget.mode == Mode::Audit {
        return false;
    }
    let within = budget.limit.per.map(Window::longest_stay);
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

fn of_budget(budget: &LastingBudget, finding: Finding) -> Finding {
    Finding { audit: budget.mode == Mode::Audit, rule: Some(budget.name.clone()), ..finding }
}

fn without_pool(budget: &LastingBudget, argument: &Text) -> Finding {
    let message = format!("{} counts by {argument}, which is missing or cannot be compared", budget.name);
    let reason = format!(
        "A budget is kept for each `{argument}`, and this call has none that can be read. Give one, and call again."
    );
    let finding = Finding::new(Check::Budget, Verdict::Deny, message, reason).about(argument, None);
    Finding { line: budget.limit.line.clone(), ..finding }
}

fn overdraft_of_pool(budget: &LastingBudget, spent: Amount, cost: Amount) -> Option<Finding> {
    let names: Vec<&str> = budget.argument_names().map(Text::as_str).collect();
    let owner = format!("{} for this {}", budget.name, names.join(" and "));
    Some(overdraft(&budget.limit, spent, cost, &owner)?.about(budget.argument_names().next()?, None))
}

fn overdraft(Limit { meter, limit, per, line }: &Limit, spent: Amount, cost: Amount, owner: &str) -> Option<Finding> {
    if spent + cost <= *limit {
        return None;
    }
    let window = per.map(|per| format!(" per {per}")).unwrap_or_default();
    let message = format!("{cost} {meter} does not fit: {owner} has {} of {limit}{window} left", *limit - spent);
    let finding = if per.is_some() && cost <= *limit {
        let reason = format!("The budget for `{meter}` is used up for now. Try again later, or tell the user.");
        Finding::new(Check::Budget, Verdict::Deny, message, reason)
    } else {
        let cause = format!("This does not fit the budget for `{meter}`.");
        Finding::advising(Check::Budget, Verdict::Deny, message, &cause)
    };
    Some(Finding { line: line.clone(), ..finding })
}
