//! From one type to another.

use jiff::SignedDuration;
use rust_decimal::Decimal;

use super::definition::Style::Global;
use super::definition::{BOOLEAN, Function, Gives, NUMBER, STRING};
use crate::expression::error::{EvalError, Result};
use crate::expression::number;
use crate::expression::time::{Duration, Timestamp};
use crate::expression::value::{Type, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Global, "decimal", 1..=1, NUMBER, |of, _| decimal(of.at(0)?).map(Value::Number)),
    Function::new(Global, "double", 1..=1, NUMBER, |of, _| decimal(of.at(0)?).map(Value::Number)),
    Function::new(Global, "int", 1..=1, NUMBER, |of, _| whole(of.at(0)?).map(Value::number)),
    Function::new(Global, "uint", 1..=1, NUMBER, |of, _| {
        let number = whole(of.at(0)?)?;
        if number < Decimal::ZERO { Err(EvalError::OutOfRange) } else { Ok(Value::number(number)) }
    }),
    Function::new(Global, "string", 1..=1, STRING, |of, _| string(of.at(0)?)),
    Function::new(Global, "bool", 1..=1, BOOLEAN, |of, _| boolean(of.at(0)?).map(Value::Boolean)),
    Function::new(Global, "timestamp", 1..=1, Gives::Always(Type::Timestamp), |of, _| {
        timestamp(of.at(0)?).map(Value::Timestamp)
    }),
    Function::new(Global, "duration", 1..=1, Gives::Always(Type::Duration), |of, context| match of.at(0)? {
        Value::Duration(length) => Ok(Value::Duration(*length)),
        other => {
            // Every two bytes may be a number to multiply and add.
            context.spend(other.text_bytes())?;
            Duration::read(other.as_str()?).map(Value::Duration)
        }
    }),
    Function::new(Global, "type", 1..=1, Gives::Always(Type::OfTypes), |of, _| Ok(Value::Type(of.at(0)?.type_of()))),
    Function::new(Global, "dyn", 1..=1, Gives::Unknown, |of, _| of.at(0).cloned()),
];

fn decimal(value: &Value) -> Result<Decimal> {
    match value {
        Value::String(text) => number::read(text).ok_or(EvalError::Unreadable),
        _ => value.as_number(),
    }
}

fn whole(value: &Value) -> Result<Decimal> {
    match value {
        Value::Timestamp(time) => Ok(time.seconds().into()),
        Value::String(text) if text.contains(['.', 'e', 'E']) => Err(EvalError::Unreadable),
        _ => Ok(decimal(value)?.trunc()),
    }
}

fn string<'a>(value: &Value<'a>) -> Result<Value<'a>> {
    Ok(Value::string(match value {
        Value::String(_) => return Ok(value.clone()),
        Value::Boolean(truth) => truth.to_string(),
        Value::Number(number) => number.to_string(),
        Value::Timestamp(time) => time.to_string(),
        Value::Duration(length) => length.to_string(),
        _ => return Err(EvalError::WrongType),
    }))
}

fn boolean(value: &Value) -> Result<bool> {
    match value.as_str() {
        Ok("1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(true),
        Ok("0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(false),
        Ok(_) => Err(EvalError::Unreadable),
        Err(_) => value.as_boolean(),
    }
}

fn timestamp(value: &Value) -> Result<Timestamp> {
    match value {
        Value::Timestamp(time) => Ok(*time),
        Value::String(text) => Timestamp::read(text),
        _ => Timestamp::after_epoch(SignedDuration::from_secs(value.as_integer()?)),
    }
}
