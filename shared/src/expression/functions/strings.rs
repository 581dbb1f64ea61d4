//! Methods of strings, with those of CEL's `strings` extension. Positions count characters.

use super::definition::Style::Method;
use super::definition::{BOOLEAN, Function, Gives, NUMBER, Operands, STRING};
use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::value::{Type, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Method, "contains", 2..=2, BOOLEAN, |of, _| Ok(Value::Boolean(of.text(0)?.contains(of.text(1)?)))),
    Function::new(Method, "startsWith", 2..=2, BOOLEAN, |of, _| {
        Ok(Value::Boolean(of.text(0)?.starts_with(of.text(1)?)))
    }),
    Function::new(Method, "endsWith", 2..=2, BOOLEAN, |of, _| Ok(Value::Boolean(of.text(0)?.ends_with(of.text(1)?)))),
    Function::new(Method, "lowerAscii", 1..=1, STRING, |of, _| Ok(Value::string(of.text(0)?.to_ascii_lowercase()))),
    Function::new(Method, "upperAscii", 1..=1, STRING, |of, _| Ok(Value::string(of.text(0)?.to_ascii_uppercase()))),
    Function::new(Method, "trim", 1..=1, STRING, |of, _| Ok(Value::string(of.text(0)?.trim()))),
    Function::new(Method, "charAt", 2..=2, STRING, |of, _| {
        let (_, rest) = split_at(of.text(0)?, of.at(1)?.as_index()?)?;
        Ok(Value::string(rest.chars().take(1).collect::<String>()))
    }),
    Function::new(Method, "substring", 2..=3, STRING, |of, _| {
        let text = of.text(0)?;
        let (before_end, _) = of.index(2)?.map_or(Ok((text, "")), |end| split_at(text, end))?;
        Ok(Value::string(split_at(before_end, of.at(1)?.as_index()?)?.1))
    }),
    Function::new(Method, "indexOf", 2..=3, NUMBER, |of, _| {
        let (skipped, rest) = split_at(of.text(0)?, of.index(2)?.unwrap_or(0))?;
        Ok(position(of.text(0)?, rest.find(of.text(1)?).map(|offset| skipped.len() + offset)))
    }),
    Function::new(Method, "lastIndexOf", 2..=3, NUMBER, |of, _| {
        let (text, wanted) = (of.text(0)?, of.text(1)?);
        let (before, _) = of.index(2)?.map_or(Ok((text, "")), |latest| split_at(text, latest))?;
        let (searched, _) = text.split_at(text.floor_char_boundary(before.len() + wanted.len()));
        Ok(position(text, searched.rfind(wanted)))
    }),
    Function::new(Method, "replace", 3..=4, STRING, replace),
    Function::new(Method, "split", 2..=3, Gives::Always(Type::List), split),
    Function::new(Method, "join", 1..=2, STRING, join),
];

fn split_at(text: &str, position: usize) -> Result<(&str, &str)> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    offsets.nth(position).map(|offset| text.split_at(offset)).ok_or(EvalError::OutOfRange)
}

/// The character at which a byte is, or -1.
fn position<'a>(text: &str, offset: Option<usize>) -> Value<'a> {
    offset
        .and_then(|offset| text.get(..offset))
        .map_or(Value::number(-1), |before| Value::number(before.chars().count()))
}

/// An operand that limits a count. If it is negative or left out, there is no limit.
fn limit(of: Operands, position: usize) -> Result<usize> {
    Ok(of.0.get(position).map_or(Ok(-1), Value::as_integer)?.try_into().unwrap_or(usize::MAX))
}

fn replace<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    let (text, old, new, limit) = (of.text(0)?, of.text(1)?, of.text(2)?, limit(of, 3)?);
    for _ in text.matches(old).take(limit) {
        context.spend(1)?;
        context.spend_on_bytes(new.len())?;
    }
    Ok(Value::string(text.replacen(old, new, limit)))
}

fn split<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    let (text, separator, limit) = (of.text(0)?, of.text(1)?, limit(of, 2)?);
    let part = |part: &str| context.spend(2).map(|()| Value::string(part));
    let parts: Result<_> = if separator.is_empty() {
        // Rust would also split before the first character and after the last.
        let ends = text.char_indices().skip(1).map(|(offset, _)| offset).take(limit.saturating_sub(1));
        let ends = ends.chain((limit > 0 && !text.is_empty()).then_some(text.len()));
        ends.scan(0, |start, end| text.get(std::mem::replace(start, end)..end)).map(part).collect()
    } else {
        text.splitn(limit, separator).map(part).collect()
    };
    parts.map(Value::list)
}

fn join<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    let separator = of.0.get(1).map_or(Ok(""), Value::as_str)?;
    let items = context.items(of.at(0)?)?;
    let parts = items.iter().map(Value::as_str).collect::<Result<Vec<_>>>()?;
    context.spend_on_bytes(parts.iter().fold(0, |bytes, part| bytes.saturating_add(part.len() + separator.len())))?;
    Ok(Value::string(parts.join(separator)))
}
