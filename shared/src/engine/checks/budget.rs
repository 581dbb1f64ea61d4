//! `budget`: the cost fits the agent, every ancestor and every lasting budget.

use std::cmp::Ordering;

use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::Text;
use crate::amount::Amount;
use crate::engine::call::Call;
use crate::engine::ids::AgentNumber;
use crate::engine::state::{Agent, RunningCall};
use crate::ledger::{Posting, RowChange, RowKey, Spending, Window};
use crate::policy::{CALLS, Limit, Policy};
use crate::protocol::{Charge, Check, Finding, Mode, Outcome, Verdict};
use crate::record::Reported;
use crate::time::Timestamp;

/// The lasting budgets are in the ledger.
#[derive(Clone, Debug, Default)]
pub(crate) struct BudgetCheck {
    /// By the agent's number. Their weight is counted with the agent's.
    accounts: Vec<Box<[Account]>>,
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
    }

    fn evaluate(&self, CheckInput { call, charges, readings, now, .. }: &CheckInput, findings: &mut Findings) {
        // What is free takes nothing, even from a budget that an estimate has overrun.
        for charge in charges.iter().filter(|charge| charge.estimate || charge.amount > Amount::ZERO) {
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
                    let (audit, rule) = (budget.mode == Mode::Audit, Some(budget.name.clone()));
                    findings.add(Finding { audit, rule, ..finding });
                }
            }
        }
    }

    /// What a call cost is in its events, and not in its payloads.
    fn doubts(_: &ReplayedCall) -> Vec<Doubt> {
        Vec::new()
    }

    fn apply(&mut self, event: &mut CheckEvent, context: FoldContext, postings: &mut Vec<Posting>) {
        match event {
            CheckEvent::AgentStarted(agent) => self.accounts.push(new_accounts(&context.active.policy, agent)),
            CheckEvent::CallAllowed { call, running, .. } => {
                for Charge { meter, amount, .. } in &running.charges {
                    self.spend(call.agent.number(), meter, Spending::Charge(context.at, *amount), context, postings);
                }
            }
            CheckEvent::CallReported { running, report } => self.correct_charges(running, report, context, postings),
            _ => {}
        }
    }

    fn rows_to_report(ReportedCall { active, session, running, changes_cost }: &ReportedCall, rows: &mut Vec<RowKey>) {
        let is_changed = |meter: &Text| *changes_cost && running.charges.iter().any(|charge| charge.meter == *meter);
        rows.extend(active.lasting_budgets(session.header.subject.as_ref(), is_changed).map(|(_, row)| row));
    }
}

impl BudgetCheck {
    pub(crate) fn accounts(&self, agent: &Agent) -> impl Iterator<Item = &Account> {
        self.accounts.get(agent.number().index()).into_iter().flatten()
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
            self.spend(AgentNumber(report.agent), &charge.meter, spending, context, postings);
        }
    }

    /// Enters spending in the accounts of an agent and of all its ancestors, and in the lasting budgets.
    fn spend(
        &mut self,
        agent: AgentNumber,
        meter: &Text,
        spending: Spending,
        FoldContext { active, session, .. }: FoldContext,
        postings: &mut Vec<Posting>,
    ) {
        for agent in session.agents.lineage(agent) {
            let accounts = self.accounts.get_mut(agent.number().index()).into_iter().flatten();
            accounts.filter(|account| account.limit.meter == *meter).for_each(|account| account.window.add(spending));
        }
        let first = postings.len();
        for (budget, row) in active.lasting_budgets(session.header.subject.as_ref(), |counted| counted == meter) {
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
