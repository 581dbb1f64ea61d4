//! `size`, and CEL's `lists` and `sets` extensions.

use std::cmp::Ordering;

use super::definition::Style::{Either, Global, Method};
use super::definition::{BOOLEAN, Function, Gives, NUMBER, Operands};
use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::value::{Type, Value};

const OPTIONAL_ITEM: Gives = Gives::Derived(|shapes| Some(shapes.first()?.element().optional()));

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(Either, "size", 1..=1, NUMBER, |of, context| match of.at(0)? {
        Value::String(text) => Ok(Value::number(text.chars().count())),
        Value::Map(map) => context.size(map).map(Value::number),
        other => Ok(Value::number(other.as_list()?.len())),
    }),
    Function::new(Method, "first", 1..=1, OPTIONAL_ITEM, |of, _| {
        of.at(0)?.as_list()?.get(0).transpose().map(Value::optional)
    }),
    Function::new(Method, "last", 1..=1, OPTIONAL_ITEM, |of, _| {
        let list = of.at(0)?.as_list()?;
        list.get(list.len().saturating_sub(1)).transpose().map(Value::optional)
    }),
    Function::new(Method, "slice", 3..=3, Gives::SAME, |of, context| {
        let range = of.at(1)?.as_index()?..of.at(2)?.as_index()?;
        Ok(Value::list(context.items(of.at(0)?)?.get(range).ok_or(EvalError::OutOfRange)?.to_vec()))
    }),
    Function::new(Method, "reverse", 1..=1, Gives::SAME, |of, context| match of.at(0)? {
        Value::String(text) => Ok(Value::string(text.chars().rev().collect::<String>())),
        list => Ok(Value::list(context.items(list)?.into_iter().rev().collect())),
    }),
    Function::new(Method, "distinct", 1..=1, Gives::SAME, distinct),
    Function::new(Method, "sort", 1..=1, Gives::SAME, sort),
    Function::new(Method, "flatten", 1..=1, Gives::Always(Type::List), flatten),
    Function::new(Global, "sets.contains", 2..=2, BOOLEAN, |of, context| {
        Ok(Value::Boolean(!has_any(false, of.at(0)?, of.at(1)?, context)?))
    }),
    Function::new(Global, "sets.intersects", 2..=2, BOOLEAN, |of, context| {
        has_any(true, of.at(0)?, of.at(1)?, context).map(Value::Boolean)
    }),
    Function::new(Global, "sets.equivalent", 2..=2, BOOLEAN, |of, context| {
        let (left, right) = (of.at(0)?, of.at(1)?);
        Ok(Value::Boolean(!has_any(false, left, right, context)? && !has_any(false, right, left, context)?))
    }),
];

/// Whether any of `items` is in `list`, or if `present` is false, whether any is not.
fn has_any<'a>(present: bool, list: &Value<'a>, items: &Value<'a>, context: &Context<'a>) -> Result<bool> {
    let list = list.as_list()?;
    for item in context.items(items)? {
        if context.has_item(list, &item)? == present {
            return Ok(true);
        }
    }
    Ok(false)
}

fn distinct<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    let mut kept: Vec<Value> = Vec::new();
    'items: for item in context.items(of.at(0)?)? {
        for earlier in &kept {
            if context.equal(earlier, &item)? {
                continue 'items;
            }
        }
        kept.push(item);
    }
    Ok(Value::list(kept))
}

fn sort<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    let mut items = context.items(of.at(0)?)?;
    let rounds = items.len().checked_ilog2().unwrap_or(0) as usize + 1;
    items.iter().try_for_each(|item| context.spend_on_keys(item, rounds))?;
    if let Some(first) = items.first() {
        items.iter().try_for_each(|item| item.compare(first).map(drop))?;
    }
    items.sort_by(|left, right| left.compare(right).unwrap_or(Ordering::Equal));
    Ok(Value::list(items))
}

fn flatten<'a>(of: Operands<'_, 'a>, context: &Context<'a>) -> Result<Value<'a>> {
    let mut flat = Vec::new();
    for item in context.items(of.at(0)?)? {
        match item {
            Value::List(_) => flat.extend(context.items(&item)?),
            _ => flat.push(item),
        }
    }
    Ok(Value::list(flat))
}
