//! `sum`, and CEL's `math` extension.

use std::cmp::Ordering;

use rust_decimal::{Decimal, RoundingStrategy};

use super::definition::Style::{Either, Global};
use super::definition::{Function, NUMBER, Operands};
use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::number;
use crate::expression::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Either, "sum", 1..=1, NUMBER, |of, context| {
        let items = context.items(of.at(0)?)?;
        items.iter().try_fold(Decimal::ZERO, |sum, item| number::add(sum, item.as_number()?)).map(Value::Number)
    }),
    Function::new(Global, "math.least", 1..=usize::MAX, NUMBER, |of, context| extreme(of, context, Ordering::Less)),
    Function::new(Global, "math.greatest", 1..=usize::MAX, NUMBER, |of, context| {
        extreme(of, context, Ordering::Greater)
    }),
    Function::new(Global, "math.abs", 1..=1, NUMBER, |of, _| changed(of, Decimal::abs)),
    Function::new(Global, "math.ceil", 1..=1, NUMBER, |of, _| changed(of, Decimal::ceil)),
    Function::new(Global, "math.floor", 1..=1, NUMBER, |of, _| changed(of, Decimal::floor)),
    Function::new(Global, "math.trunc", 1..=1, NUMBER, |of, _| changed(of, Decimal::trunc)),
    Function::new(Global, "math.round", 1..=1, NUMBER, |of, _| {
        changed(of, |number| number.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero))
    }),
    Function::new(Global, "math.sign", 1..=1, NUMBER, |of, _| changed(of, |number| number.mantissa().signum().into())),
];

fn changed<'a>(of: Operands<'_, 'a>, change: fn(&Decimal) -> Decimal) -> Result<Value<'a>> {
    Ok(Value::number(change(&of.at(0)?.as_number()?)))
}

/// Of the operands, or of the items of the only one.
fn extreme<'a>(of: Operands<'_, 'a>, context: &Context<'a>, wanted: Ordering) -> Result<Value<'a>> {
    let candidates = if let [list @ Value::List(_)] = of.0 { context.items(list)? } else { of.0.to_vec() };
    let first = candidates.first().ok_or(EvalError::Empty)?.as_number()?;
    let better = |best: Decimal, other: Decimal| if other.cmp(&best) == wanted { other } else { best };
    candidates.iter().try_fold(first, |best, other| Ok(better(best, other.as_number()?))).map(Value::Number)
}
