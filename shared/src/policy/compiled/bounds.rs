//! Limits on an argument's values, whether a tool, a role or a scope sets them.

use std::fmt;

use rust_decimal::Decimal;
use smol_str::format_smolstr;

use super::arguments::Argument;
use crate::Text;
use crate::matcher::{Context, Matcher};
use crate::protocol::PolicyLine;
use crate::value::{ArgType, Truth, Value};

/// An argument's `in`, `not_in`, `min`, `max` and `max_items`. It displays as a summary for the operator.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub(in crate::policy) within: Option<Bound<Matcher>>,
    pub(in crate::policy) outside: Option<Bound<Matcher>>,
    pub(in crate::policy) min: Option<Bound<Decimal>>,
    pub(in crate::policy) max: Option<Bound<Decimal>>,
    pub(in crate::policy) max_items: Option<Bound<u32>>,
    /// The tool's own setting. A role's bounds take it from the tool that is called.
    pub(in crate::policy) recursive: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Bound<T> {
    pub limit: T,
    /// `None` in a request's scope.
    pub line: Option<PolicyLine>,
}

/// A value that is outside its bounds, or that cannot be shown to be inside them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// Which value, where there may be several.
    pub item: Option<u32>,
    /// For the operator. It completes "the argument …", and never quotes the value.
    pub message: Text,
    /// Where the bound is written. `None` for one in a request's scope.
    pub line: Option<PolicyLine>,
    /// For the model, where the value's type can say what is in the way.
    pub advice: Option<&'static str>,
}

impl Breach {
    /// One that is about the argument as a whole.
    pub(crate) fn new(message: impl Into<Text>, line: Option<PolicyLine>) -> Self {
        Self { item: None, message: message.into(), line, advice: None }
    }
}

impl Bounds {
    /// Judges the values that are present by `in` and `not_in`.
    pub fn membership(&self, argument: &Argument, context: &Context) -> Option<Breach> {
        self.membership_as(argument, self.recursive, context)
    }

    pub(super) fn membership_as(&self, argument: &Argument, recursive: bool, context: &Context) -> Option<Breach> {
        let judge = |bound: &Bound<Matcher>, wanted: Truth| {
            bound.first_breach(argument, |value, matcher| match matcher.judge(value, recursive, context) {
                answer if answer == wanted => None,
                Truth::No => Some(format_smolstr!("is not in {matcher}")),
                Truth::Yes => Some(format_smolstr!("is in {matcher}, which is prohibited")),
                Truth::Unknown if wanted == Truth::Yes => Some(format_smolstr!("is not certainly in {matcher}")),
                Truth::Unknown => Some(format_smolstr!("may be in {matcher}, which is prohibited")),
            })
        };
        let unlisted = self.within.as_ref().and_then(|bound| judge(bound, Truth::Yes));
        unlisted.or_else(|| judge(self.outside.as_ref()?, Truth::No))
    }

    /// A bound on the work of `membership`: the bytes of its patterns times the bytes that they are tried on.
    pub(super) fn work(&self, arg_type: ArgType, argument: &Argument) -> u64 {
        let weight: u64 = self.within.iter().chain(&self.outside).map(|bound| bound.limit.weight(arg_type)).sum();
        let judged_bytes = argument.values().iter().map(|value| value.judged_bytes() + 1);
        let bytes = if self.has_patterns() { judged_bytes.sum() } else { 0 };
        // Even a value that is only looked up has to be read.
        (weight + 1).saturating_mul(bytes as u64)
    }

    /// Judges the values that are present by `min` and `max`.
    pub fn range(&self, argument: &Argument) -> Option<Breach> {
        let above = |value: &Value, max: &Decimal| {
            value.number().is_none_or(|number| number > *max).then(|| format_smolstr!("is above the max of {max}"))
        };
        let below = |value: &Value, min: &Decimal| {
            value.number().is_none_or(|number| number < *min).then(|| format_smolstr!("is below the min of {min}"))
        };
        let too_high = self.max.as_ref().and_then(|max| max.first_breach(argument, above));
        too_high.or_else(|| self.min.as_ref()?.first_breach(argument, below))
    }

    pub(super) fn count(&self, items: usize) -> Option<Breach> {
        let Bound { limit, line, .. } = self.max_items.as_ref().filter(|most| items > most.limit as usize)?;
        Some(Breach::new(format_smolstr!("may have at most {limit} items"), line.clone()))
    }

    /// Whether there is no bound at all.
    pub fn is_empty(&self) -> bool {
        !self.has_patterns() && self.min.is_none() && self.max.is_none() && self.max_items.is_none()
    }

    /// Whether there is an `in` or a `not_in`.
    pub(crate) fn has_patterns(&self) -> bool {
        self.within.is_some() || self.outside.is_some()
    }

    pub(crate) fn asks_about(&self, kinds: &[&Text]) -> bool {
        self.within.iter().chain(&self.outside).any(|bound| bound.limit.asks_about(kinds))
    }

    /// Whether no number from `min` to `max` meets the matcher.
    pub(in crate::policy) fn excludes(&self, matcher: &Matcher) -> bool {
        match matcher {
            Matcher::Set(_, inner) => self.excludes(inner),
            Matcher::Over(floor) => self.max.as_ref().is_some_and(|max| max.limit <= *floor),
            Matcher::Under(ceiling) => self.min.as_ref().is_some_and(|min| min.limit >= *ceiling),
            _ => false,
        }
    }
}

impl<T> Bound<T> {
    fn first_breach(&self, argument: &Argument, judge: impl Fn(&Value, &T) -> Option<Text>) -> Option<Breach> {
        argument.values().iter().zip(0..).find_map(|(value, item)| {
            let message = judge(value, &self.limit)?;
            Some(Breach {
                item: matches!(argument, Argument::Many(_)).then_some(item),
                message,
                line: self.line.clone(),
                advice: value.advice(),
            })
        })
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.min.as_ref().map(|min| format!("min {}", min.limit)),
            self.max.as_ref().map(|max| format!("max {}", max.limit)),
            self.within.as_ref().map(|within| format!("in {}", within.limit)),
            self.outside.as_ref().map(|outside| format!("not in {}", outside.limit)),
            self.max_items.as_ref().map(|most| format!("at most {} items", most.limit)),
        ];
        formatter.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
