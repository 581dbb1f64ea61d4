//! Limits on an argument's values, whether a tool, a role or a scope sets them.

use std::fmt;

use rust_decimal::Decimal;
use smol_str::format_smolstr;

use super::Argument;
use super::error::{Position, Result};
use super::node::{Fields, Node};
use super::sets::Compiler;
use crate::Text;
use crate::json::Json;
use crate::matcher::{Context, Matcher, Truth};
use crate::protocol::PolicyLine;
use crate::value::{ArgType, Path, Value};

pub(super) const BOUND_KEYS: &[&str] = &["in", "not_in", "min", "max", "max_items"];

#[derive(Clone, Debug, Default)]
pub struct Bounds {
    within: Option<Bound<Matcher>>,
    outside: Option<Bound<Matcher>>,
    min: Option<Bound<Decimal>>,
    max: Option<Bound<Decimal>>,
    max_items: Option<Bound<u32>>,
    /// The tool's own setting. A role's bounds take it from the tool that is called.
    pub(super) recursive: bool,
}

#[derive(Clone, Debug)]
struct Bound<T> {
    limit: T,
    at: Position,
    line: Option<PolicyLine>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// Which value, where there may be several.
    pub item: Option<u32>,
    /// For the operator. It completes "the argument …", and never quotes the value.
    pub message: Text,
    pub line: Option<PolicyLine>,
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
    pub(super) fn work(&self, kind: ArgType, argument: &Argument) -> u64 {
        let weight: u64 = self.within.iter().chain(&self.outside).map(|bound| bound.limit.weight(kind)).sum();
        let bytes = if self.has_patterns() { argument.values().iter().map(judged_bytes).sum() } else { 0 };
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
        Some(Breach { item: None, message: format_smolstr!("may have at most {limit} items"), line: line.clone() })
    }

    pub fn is_empty(&self) -> bool {
        !self.has_patterns() && self.min.is_none() && self.max.is_none() && self.max_items.is_none()
    }

    /// Whether there is an `in` or a `not_in`.
    pub fn has_patterns(&self) -> bool {
        self.within.is_some() || self.outside.is_some()
    }

    pub(crate) fn asks_about(&self, kinds: &[&Text]) -> bool {
        self.within.iter().chain(&self.outside).any(|bound| bound.limit.asks_about(kinds))
    }

    /// Whether no number from `min` to `max` meets the matcher.
    pub(super) fn excludes(&self, matcher: &Matcher) -> bool {
        match matcher {
            Matcher::Set(_, inner) => self.excludes(inner),
            Matcher::Over(floor) => self.max.as_ref().is_some_and(|max| max.limit <= *floor),
            Matcher::Under(ceiling) => self.min.as_ref().is_some_and(|min| min.limit >= *ceiling),
            _ => false,
        }
    }

    pub(super) fn compile(fields: &Fields, compiler: &Compiler) -> Result<Self> {
        let bounds = Self {
            within: Bound::read(fields, "in", compiler, |node| compiler.matcher(node))?,
            outside: Bound::read(fields, "not_in", compiler, |node| compiler.matcher(node))?,
            min: Bound::read(fields, "min", compiler, Node::decimal)?,
            max: Bound::read(fields, "max", compiler, Node::decimal)?,
            max_items: Bound::read(fields, "max_items", compiler, Node::count)?,
            recursive: false,
        };
        match (&bounds.min, &bounds.max) {
            (Some(min), Some(max)) if min.limit > max.limit => {
                Err(min.at.problem("`min` is above `max`, so no value can pass", "swap them, or correct one"))
            }
            _ => Ok(bounds),
        }
    }

    /// Refuses bounds that mean nothing for an argument of this type.
    pub(super) fn check(&self, kind: ArgType, several: bool, compiler: &mut Compiler) -> Result<()> {
        for bound in self.within.iter().chain(&self.outside) {
            compiler.check(&bound.limit, kind, bound.at)?;
        }
        for bound in self.min.iter().chain(&self.max) {
            if !kind.is_numeric() {
                let cause = format!("`min` and `max` bound numbers, and this argument's type is {kind}");
                return Err(bound.at.problem(cause, "make it integer, number or money"));
            }
            if kind == ArgType::Money && bound.limit < Decimal::ZERO {
                return Err(bound.at.problem("money is never below 0", "use `type: number` for a signed quantity"));
            }
        }
        match &self.max_items {
            Some(most) if !several => {
                Err(most.at.problem("`max_items` needs a list", "give the argument `list: true`"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_negatives(&mut self, at: Position, compiler: &Compiler) {
        self.min.get_or_insert_with(|| Bound { limit: Decimal::ZERO, at, line: compiler.line_if_any(at) });
    }
}

/// A path counts with every file that it names.
fn judged_bytes(value: &Value) -> usize {
    let of_path = |path: &Path| path.locations().into_iter().flatten().map(|file| file.text().len()).sum::<usize>();
    let bytes = match value {
        Value::Text(text) | Value::Email(text) | Value::Any(Json::Text(text) | Json::Number(text)) => text.len(),
        Value::Url(url) => url.as_str().len(),
        Value::Path(path) => of_path(path),
        Value::Command(command) => {
            let paths = command.operands().iter().flatten().chain(command.swept());
            command.as_str().len() + paths.map(of_path).sum::<usize>()
        }
        Value::Number(_) | Value::Boolean(_) | Value::Any(_) => 0,
    };
    bytes + 1
}

impl<T> Bound<T> {
    fn read(
        fields: &Fields,
        key: &str,
        compiler: &Compiler,
        read: impl Fn(&Node) -> Result<T>,
    ) -> Result<Option<Self>> {
        fields.read(key, |node| Ok(Self { limit: read(node)?, at: node.at, line: compiler.line_if_any(node.at) }))
    }

    fn first_breach(&self, argument: &Argument, judge: impl Fn(&Value, &T) -> Option<Text>) -> Option<Breach> {
        argument.values().iter().zip(0..).find_map(|(value, item)| {
            let message = judge(value, &self.limit)?;
            Some(Breach {
                item: matches!(argument, Argument::Many(_)).then_some(item),
                message,
                line: self.line.clone(),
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
