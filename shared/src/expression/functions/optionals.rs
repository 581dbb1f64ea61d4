//! Making and reading optional values.

use super::definition::Style::{Global, Method};
use super::definition::{BOOLEAN, Function, Gives};
use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::shape::Shape;
use crate::expression::value::Value;

const WRAPPED: Gives =
    Gives::Derived(|shapes| Some(shapes.first().map_or(Shape::Unknown, |&held| held.clone()).optional()));
const UNWRAPPED: Gives = Gives::Derived(|shapes| Some(shapes.first()?.unwrapped().clone()));

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Global, "optional.none", 0..=0, WRAPPED, |_, _| Ok(Value::Optional(None))),
    Function::new(Global, "optional.of", 1..=1, WRAPPED, |of, _| Ok(Value::optional(Some(of.at(0)?.clone())))),
    Function::new(Global, "optional.ofNonZeroValue", 1..=1, WRAPPED, |of, context| {
        let value = of.at(0)?;
        Ok(Value::optional((!is_zero(value, context)?).then(|| value.clone())))
    }),
    Function::new(Method, "hasValue", 1..=1, BOOLEAN, |of, _| Ok(Value::Boolean(of.at(0)?.as_optional()?.is_some()))),
    Function::new(Method, "value", 1..=1, UNWRAPPED, |of, _| of.at(0)?.as_optional()?.cloned().ok_or(EvalError::Empty)),
];

fn is_zero<'a>(value: &Value<'a>, context: &Context<'a>) -> Result<bool> {
    Ok(match value {
        Value::Null => true,
        Value::Boolean(truth) => !truth,
        Value::Number(number) => number.is_zero(),
        Value::String(text) => text.is_empty(),
        Value::Duration(length) => length.0 == 0,
        Value::List(list) => list.len() == 0,
        Value::Map(map) => context.size(map)? == 0,
        Value::Timestamp(_) | Value::Optional(_) | Value::Type(_) => false,
    })
}
