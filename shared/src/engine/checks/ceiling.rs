//! `ceiling`: each number is within its `min` and `max`, and no cost is negative.

use super::arguments::of_breach;
use super::{Case, Findings};
use crate::policy::{Breach, Cost};
use crate::protocol::Check;

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    let Some(typed) = &call.typed else { return };
    for (index, (spec, argument)) in typed.arguments().enumerate() {
        let is_cost =
            || typed.tool.costs.iter().any(|(_, cost)| matches!(cost, Cost::Argument(held) if *held == index));
        let negative = || Breach { item: None, message: "is a cost, and is negative".into(), line: None };
        let breach =
            spec.bounds.range(argument).or_else(|| (is_cost() && typed.cost_in(index).is_none()).then(negative));
        if let Some(breach) = breach {
            findings.add(of_breach(Check::Ceiling, spec, breach, "is outside the permitted range"));
        }
    }
}
