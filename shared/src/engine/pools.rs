//! The pools that a call draws on in the budgets whose pools or limits depend on the call.

use super::active_policy::{subject_row, undivided_row};
use super::call::Call;
use super::evaluation::Evaluation;
use super::rules::{Likeness, combinations};
use crate::Text;
use crate::amount::Amount;
use crate::digest::Fingerprint;
use crate::ledger::RowKey;
use crate::policy::{BudgetLimit, LastingBudget};
use crate::time::Timestamp;

/// One call's pools in one budget.
pub(crate) struct Pools<'a> {
    /// Among the policy's budgets.
    pub(crate) index: usize,
    pub(crate) budget: &'a LastingBudget,
    pub(crate) family: Fingerprint,
    /// One for each value, as a list has several. None if the values are missing or cannot be compared.
    pub(crate) rows: Option<Vec<RowKey>>,
}

/// The call's pools in each such budget that counts its tool.
pub(crate) fn pools_of<'a>(call: &'a Call<'a>) -> impl Iterator<Item = Pools<'a>> {
    let budgets = call.active.budgets_with_families().enumerate();
    budgets.filter(|(_, (budget, _))| budget.plain_limit().is_none()).filter_map(move |(index, (budget, family))| {
        let candidate = call.candidate().filter(|it| budget.counts(it.tool))?;
        if !budget.is_by_argument() {
            return Some(Pools {
                index,
                budget,
                family,
                rows: Some(vec![undivided_row(budget, family, call.subject())]),
            });
        }
        let subject = call.subject().filter(|_| budget.by_subject);
        let row = |values| subject_row(subject, family, [b"pool", &call.active.storable(values).0]);
        // Loosely, so that respelling a path or a URL does not bring a fresh pool.
        let values = combinations(budget.argument_names(), &candidate, Likeness::Loose, true);
        Some(Pools { index, budget, family, rows: values.map(|values| values.into_iter().map(row).collect()) })
    })
}

/// The budget's limit for this call. None if it cannot be worked out.
pub(crate) fn limit_for(call: &Call, budget: &LastingBudget, now: Timestamp) -> Option<Amount> {
    match &budget.limit {
        BudgetLimit::Fixed(limit) => Some(*limit),
        BudgetLimit::Computed(program) => Evaluation::new(call, now).number(program).map(Amount::limit_of),
    }
}

/// As `limit_for`, for a person to see. None if it may come from a secret.
pub(crate) fn shown_limit_for(call: &Call, budget: &LastingBudget, now: Timestamp) -> Option<Amount> {
    match &budget.limit {
        BudgetLimit::Fixed(limit) => Some(*limit),
        BudgetLimit::Computed(program) => Evaluation::new(call, now).shown_number(program).map(Amount::limit_of),
    }
}

/// The argument that keeps the call's pools from being told. If only their combinations are too many, the first.
pub(crate) fn unusable_argument<'a>(call: &Call, budget: &'a LastingBudget) -> Option<&'a Text> {
    let candidate = call.candidate()?;
    let is_unusable = |name: &&Text| combinations([*name].into_iter(), &candidate, Likeness::Loose, true).is_none();
    budget.argument_names().find(is_unusable).or(budget.argument_names().next())
}
