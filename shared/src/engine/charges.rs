//! What a call costs.

use super::call::Call;
use super::evaluation::Evaluation;
use crate::Text;
use crate::amount::Amount;
use crate::policy::{CALLS, Cost};
use crate::protocol::Charge;
use crate::time::Timestamp;

/// What the call costs on each meter. A cost that cannot be read or worked out, which the checks deny, is left out.
pub(crate) fn charges_of(call: &Call, now: Timestamp) -> Vec<Charge> {
    let costs = call.typed.iter().flat_map(|typed| typed.tool.costs.iter().map(move |cost| (typed, cost)));
    let mut charges = Vec::with_capacity(1 + call.tool().map_or(0, |tool| tool.costs.len()));
    charges.push(Charge { meter: Text::new_static(CALLS), amount: Amount::ONE, estimate: false });
    charges.extend(costs.filter_map(|(typed, (meter, cost))| {
        let amount = match cost {
            Cost::Fixed(amount) | Cost::Estimate(amount) => *amount,
            Cost::Argument(index) => typed.cost_in(*index)?,
            Cost::Computed(index) => {
                Amount::cost_of(Evaluation::new(call, now).number(typed.tool.cost_expressions.get(*index)?)?)?
            }
        };
        Some(Charge { meter: meter.clone(), amount, estimate: matches!(cost, Cost::Estimate(_)) })
    }));
    charges
}
