//! What the operator and the model are told when a budget objects.
//!
//! A computed limit is in neither's text: it comes from payloads, which may be secret and can be erased.

use crate::Text;
use crate::amount::Amount;
use crate::engine::call::Call;
use crate::engine::checks::checker::CheckInput;
use crate::engine::evaluation::{Evaluation, Failure};
use crate::engine::pools::unusable_argument;
use crate::expression::Program;
use crate::policy::{LastingBudget, Limit};
use crate::protocol::{Check, Finding, Mode, Verdict};

pub(super) fn overdraft(limit: &Limit, spent: Amount, cost: Amount, owner: &str) -> Finding {
    does_not_fit(limit, cost, &what_is_left(limit, spent, owner), &format!("for `{}`", limit.meter))
}

pub(super) fn lasting_overdraft(
    &CheckInput { call, now, .. }: &CheckInput,
    budget: &LastingBudget,
    limit: Amount,
    spent: Amount,
    cost: Amount,
) -> Finding {
    let names: Vec<&str> = budget.argument_names().map(Text::as_str).collect();
    let pool = if names.is_empty() { String::new() } else { format!(" for this {}", names.join(" and ")) };
    let (owner, limit) = (format!("{}{pool}", budget.name), budget.limited_to(limit));
    let which = name_and_pools(budget);
    let finding = match budget.expression() {
        None => does_not_fit(&limit, cost, &what_is_left(&limit, spent, &owner), &which),
        Some(program) => {
            let state = format!("{owner} has spent {spent} of `{}`{}", program.source().trim(), window(&limit));
            Finding {
                causes: Evaluation::new(call, now).sources_of(program),
                ..does_not_fit(&limit, cost, &state, &which)
            }
        }
    };
    of_budget(budget, budget.argument_names().take(1).fold(finding, |finding, name| finding.about(name, None)))
}

pub(super) fn without_pool(call: &Call, budget: &LastingBudget) -> Finding {
    let argument = unusable_argument(call, budget).cloned().unwrap_or_default();
    let message = format!("{} counts by {argument}, which is missing or cannot be compared", budget.name);
    let reason = format!(
        "A budget is kept for each `{argument}`, and this call has none that can be read. Give one, and call again."
    );
    of_budget(budget, Finding::new(Check::Budget, Verdict::Deny, message, reason).about(&argument, None))
}

pub(super) fn without_limit(&CheckInput { call, now, .. }: &CheckInput, budget: &LastingBudget) -> Finding {
    let failure = budget.expression().and_then(|it| Evaluation::new(call, now).failures(it).into_iter().next());
    let cause = format!("The budget for `{}` cannot be worked out for this call.", budget.meter);
    of_budget(budget, not_worked_out(&format!("the limit of {}", budget.name), &cause, failure.unwrap_or_default()))
}

pub(super) fn without_cost(&CheckInput { call, now, .. }: &CheckInput, meter: &Text, cost: &Program) -> Finding {
    let (what, evaluation) = (format!("the cost in {meter}"), Evaluation::new(call, now));
    if evaluation.number(cost).is_some() {
        let cause = format!("This call's cost in `{meter}` would be negative.");
        let finding = Finding::advising(Check::Budget, Verdict::Deny, format!("{what} is negative"), &cause);
        return Finding { causes: evaluation.sources_of(cost), ..finding };
    }
    let cause = format!("This call's cost in `{meter}` cannot be worked out.");
    not_worked_out(&what, &cause, evaluation.failures(cost).into_iter().next().unwrap_or_default())
}

fn not_worked_out(what: &str, cause: &str, Failure { message, mend, causes, .. }: Failure) -> Finding {
    let message = format!("{what} is not known: {message}");
    let finding = match mend {
        Some(mend) => Finding::new(Check::Budget, Verdict::Deny, message, format!("{cause} {mend}")),
        None => Finding::advising(Check::Budget, Verdict::Deny, message, cause),
    };
    Finding { causes, ..finding }
}

fn what_is_left(limit: &Limit, spent: Amount, owner: &str) -> String {
    format!("{owner} has {} of {}{} left", limit.limit - spent, limit.limit, window(limit))
}

/// Such as "`per-order` (`eur` for each `order`)".
fn name_and_pools(budget: &LastingBudget) -> String {
    let subject = budget.by_subject.then(|| "user".to_owned());
    let parts: Vec<String> =
        subject.into_iter().chain(budget.argument_names().map(|name| format!("`{name}`"))).collect();
    let pools = if parts.is_empty() { "in all".to_owned() } else { format!("for each {}", parts.join(" and ")) };
    format!("`{}` (`{}` {pools})", budget.name, budget.meter)
}

/// `state` is for the operator. `which` tells the model which budget it is, and has no amount.
fn does_not_fit(Limit { meter, limit, per, line }: &Limit, cost: Amount, state: &str, which: &str) -> Finding {
    let message = format!("{cost} {meter} does not fit: {state}");
    let finding = if per.is_some() && cost <= *limit {
        let reason = format!("The budget {which} is used up for now. Try again later, or tell the user.");
        Finding::new(Check::Budget, Verdict::Deny, message, reason)
    } else {
        let cause = format!("This does not fit the budget {which}.");
        Finding::advising(Check::Budget, Verdict::Deny, message, &cause)
    };
    Finding { line: line.clone(), ..finding }
}

fn window(limit: &Limit) -> String {
    limit.per.map(|per| format!(" per {per}")).unwrap_or_default()
}

fn of_budget(budget: &LastingBudget, finding: Finding) -> Finding {
    Finding { audit: budget.mode == Mode::Audit, rule: Some(budget.name.clone()), line: budget.line.clone(), ..finding }
}
