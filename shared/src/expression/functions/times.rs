//! The parts of a timestamp in a time zone, and the length of a duration in whole units.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::definition::Style::Method;
use super::definition::{Function, NUMBER, Operands};
use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::time::zone;
use crate::expression::value::Value;

const STEPS_TO_FIND_ZONE: usize = 10;
const SECOND: i64 = 1_000_000_000;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Method, "getFullYear", 1..=2, NUMBER, |of, context| Ok(Value::number(local(of, context)?.year()))),
    Function::new(Method, "getMonth", 1..=2, NUMBER, |of, context| Ok(Value::number(local(of, context)?.month() - 1))),
    Function::new(Method, "getDate", 1..=2, NUMBER, |of, context| Ok(Value::number(local(of, context)?.day()))),
    Function::new(Method, "getDayOfMonth", 1..=2, NUMBER, |of, context| {
        Ok(Value::number(local(of, context)?.day() - 1))
    }),
    Function::new(Method, "getDayOfYear", 1..=2, NUMBER, |of, context| {
        Ok(Value::number(local(of, context)?.day_of_year() - 1))
    }),
    Function::new(Method, "getDayOfWeek", 1..=2, NUMBER, |of, context| {
        Ok(Value::number(local(of, context)?.weekday().to_sunday_zero_offset()))
    }),
    Function::new(Method, "getHours", 1..=2, NUMBER, |of, context| match of.0 {
        [Value::Duration(length)] => Ok(Value::number(length.0 / (3600 * SECOND))),
        _ => Ok(Value::number(local(of, context)?.hour())),
    }),
    Function::new(Method, "getMinutes", 1..=2, NUMBER, |of, context| match of.0 {
        [Value::Duration(length)] => Ok(Value::number(length.0 / (60 * SECOND))),
        _ => Ok(Value::number(local(of, context)?.minute())),
    }),
    Function::new(Method, "getSeconds", 1..=2, NUMBER, |of, context| match of.0 {
        [Value::Duration(length)] => Ok(Value::number(length.0 / SECOND)),
        _ => Ok(Value::number(local(of, context)?.second())),
    }),
    Function::new(Method, "getMilliseconds", 1..=2, NUMBER, |of, context| match of.0 {
        [Value::Duration(length)] => Ok(Value::number(length.0 % SECOND / 1_000_000)),
        _ => Ok(Value::number(local(of, context)?.millisecond())),
    }),
];

fn local(of: Operands, context: &Context) -> Result<DateTime> {
    match of.0 {
        [Value::Timestamp(time)] => time.local(&TimeZone::UTC),
        [Value::Timestamp(time), Value::String(name)] => {
            context.spend(STEPS_TO_FIND_ZONE)?;
            time.local(&zone(name)?)
        }
        _ => Err(EvalError::WrongType),
    }
}
