//! `ceiling`: each number is within its `min` and `max`, and no cost is negative.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::call::Call;
use crate::ledger::RowKey;
use crate::policy::{Breach, Cost};
use crate::protocol::{Check, Finding};

#[derive(Clone, Debug, Default)]
pub(crate) struct CeilingCheck;

impl Checker for CeilingCheck {
    const NAME: Check = Check::Ceiling;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        let Some(typed) = &call.typed else { return };
        for (index, (spec, argument)) in typed.arguments().enumerate() {
            let is_cost =
                || typed.tool.costs.iter().any(|(_, cost)| matches!(cost, Cost::Argument(held) if *held == index));
            let negative = || Breach::new("is a cost, and is negative", None);
            let breach =
                spec.bounds.range(argument).or_else(|| (is_cost() && typed.cost_in(index).is_none()).then(negative));
            if let Some(breach) = breach {
                findings.add(Finding::of_breach(Check::Ceiling, spec, breach, "is outside the permitted range"));
            }
        }
    }

    fn doubts(_: &ReplayedCall) -> Vec<Doubt> {
        Vec::new()
    }
}
