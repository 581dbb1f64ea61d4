//! Comparison and arithmetic.

use std::cmp::Ordering;

use cel::common::ast::operators as names;
use rust_decimal::Decimal;

use super::definition::Style::Operator;
use super::definition::{BOOLEAN, Function, Gives, NUMBER, Operands};
use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::number;
use crate::expression::shape::Shape;
use crate::expression::time::Duration;
use crate::expression::value::{Type, Value};

const ORDER: Gives = Gives::Derived(|shapes| match known_types(shapes) {
    Some((left, right)) if left != right => None,
    _ => Some(Shape::Of(Type::Boolean)),
});

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Operator, names::EQUALS, 2..=2, BOOLEAN, |of, context| {
        context.equal(of.at(0)?, of.at(1)?).map(Value::Boolean)
    }),
    Function::new(Operator, names::NOT_EQUALS, 2..=2, BOOLEAN, |of, context| {
        Ok(Value::Boolean(!context.equal(of.at(0)?, of.at(1)?)?))
    }),
    Function::new(Operator, names::LESS, 2..=2, ORDER, |of, _| ordered(of, Ordering::is_lt)),
    Function::new(Operator, names::LESS_EQUALS, 2..=2, ORDER, |of, _| ordered(of, Ordering::is_le)),
    Function::new(Operator, names::GREATER, 2..=2, ORDER, |of, _| ordered(of, Ordering::is_gt)),
    Function::new(Operator, names::GREATER_EQUALS, 2..=2, ORDER, |of, _| ordered(of, Ordering::is_ge)),
    Function::new(Operator, names::LOGICAL_NOT, 1..=1, BOOLEAN, |of, _| Ok(Value::Boolean(!of.at(0)?.as_boolean()?))),
    Function::new(Operator, names::NEGATE, 1..=1, NUMBER, |of, _| Ok(Value::number(-of.at(0)?.as_number()?))),
    Function::new(Operator, names::ADD, 2..=2, Gives::Derived(shape_of_sum), add),
    Function::new(Operator, names::SUBSTRACT, 2..=2, Gives::Derived(shape_of_difference), |of, _| subtract(of)),
    Function::new(Operator, names::MULTIPLY, 2..=2, NUMBER, |of, _| arithmetic(of, number::multiply)),
    Function::new(Operator, names::DIVIDE, 2..=2, NUMBER, |of, _| arithmetic(of, number::divide)),
    Function::new(Operator, names::MODULO, 2..=2, NUMBER, |of, _| arithmetic(of, number::remainder)),
];

fn ordered<'a>(of: Operands<'_, 'a>, is_wanted: fn(Ordering) -> bool) -> Result<Value<'a>> {
    Ok(Value::Boolean(is_wanted(of.at(0)?.compare(of.at(1)?)?)))
}

fn arithmetic<'a>(of: Operands<'_, 'a>, compute: fn(Decimal, Decimal) -> Result<Decimal>) -> Result<Value<'a>> {
    compute(of.at(0)?.as_number()?, of.at(1)?.as_number()?).map(Value::Number)
}

fn add<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    match of.0 {
        [Value::String(left), Value::String(right)] => Ok(Value::string([&**left, &**right].concat())),
        [left @ Value::List(_), right] => Ok(Value::list([context.items(left)?, context.items(right)?].concat())),
        [Value::Timestamp(time), Value::Duration(length)] | [Value::Duration(length), Value::Timestamp(time)] => {
            time.plus(*length).map(Value::Timestamp)
        }
        [Value::Duration(left), Value::Duration(right)] => duration(left.0.checked_add(right.0)),
        _ => arithmetic(of, number::add),
    }
}

fn subtract<'a>(of: Operands<'_, 'a>) -> Result<Value<'a>> {
    match of.0 {
        [Value::Timestamp(later), Value::Timestamp(earlier)] => later.since(*earlier).map(Value::Duration),
        [Value::Timestamp(time), Value::Duration(length)] => time.minus(*length).map(Value::Timestamp),
        [Value::Duration(left), Value::Duration(right)] => duration(left.0.checked_sub(right.0)),
        _ => arithmetic(of, number::subtract),
    }
}

fn duration<'a>(nanos: Option<i64>) -> Result<Value<'a>> {
    nanos.map(|nanos| Value::Duration(Duration(nanos))).ok_or(EvalError::OutOfRange)
}

fn known_types(shapes: &[&Shape]) -> Option<(Type, Type)> {
    shapes.first()?.type_of().zip(shapes.last()?.type_of())
}

fn shape_of_sum(shapes: &[&Shape]) -> Option<Shape> {
    match known_types(shapes) {
        None | Some((Type::List, Type::List)) => Some(shapes.first()?.either(shapes.last()?)),
        Some((Type::Timestamp, Type::Duration) | (Type::Duration, Type::Timestamp)) => Some(Shape::Of(Type::Timestamp)),
        Some((left @ (Type::Number | Type::String | Type::Duration), right)) if left == right => Some(Shape::Of(left)),
        Some(_) => None,
    }
}

fn shape_of_difference(shapes: &[&Shape]) -> Option<Shape> {
    match known_types(shapes) {
        None => Some(Shape::Unknown),
        Some((Type::Number, Type::Number)) => Some(Shape::Of(Type::Number)),
        Some((Type::Timestamp, Type::Duration)) => Some(Shape::Of(Type::Timestamp)),
        Some((Type::Timestamp, Type::Timestamp) | (Type::Duration, Type::Duration)) => Some(Shape::Of(Type::Duration)),
        Some(_) => None,
    }
}
