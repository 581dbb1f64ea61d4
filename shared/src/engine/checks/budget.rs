//! `budget`: the cost fits the agent, every ancestor and every lasting budget.

use super::{Case, Findings};
use crate::amount::Amount;
use crate::policy::Limit;
use crate::protocol::{Check, Finding, Mode, Verdict};

pub(super) fn check(case: &Case, findings: &mut Findings) {
    let call = case.call;
    // What is free takes nothing, even from a budget that an estimate has overrun.
    for charge in case.charges.iter().filter(|charge| charge.estimate || charge.amount > Amount::ZERO) {
        for agent in call.session.lineage(call.agent.number()) {
            for account in agent.accounts.iter().filter(|account| account.limit.meter == charge.meter) {
                if let Some(finding) =
                    overdraft(&account.limit, account.window.spent(case.now), charge.amount, agent.view.label())
                {
                    findings.add(Finding { ancestor: Some(agent.view.agent.clone()), ..finding });
                }
            }
        }
        for (budget, row) in call.session.lasting_budgets(call.active, |meter| *meter == charge.meter) {
            if let Some(finding) = overdraft(&budget.limit, case.readings.spent(row), charge.amount, &budget.name) {
                findings.add(Finding { audit: budget.mode == Mode::Audit, rule: Some(budget.name.clone()), ..finding });
            }
        }
    }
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
        Finding::advising(
            Check::Budget,
            Verdict::Deny,
            message,
            &format!("This does not fit the budget for `{meter}`."),
        )
    };
    Some(Finding { line: line.clone(), ..finding })
}
