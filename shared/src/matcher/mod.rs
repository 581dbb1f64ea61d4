//! The one matcher. It answers yes, no or unknown; only its caller knows whether that permits or prohibits.

mod patterns;

use std::fmt;
use std::sync::Arc;

use rust_decimal::Decimal;

pub(crate) use self::patterns::Patterns;
use crate::Text;
pub use crate::value::folding::same_but_for_case;
use crate::value::{ArgType, Listed, PartJudge, Parts, Place, Truth, Value, ValueUse};

/// What a policy writes after `in`, after `not_in` or as a step's condition.
#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    Patterns(Arc<Patterns>),
    Set(Text, Arc<Matcher>),
    Not(Arc<Matcher>),
    Over(Decimal),
    Under(Decimal),
    Known(Text),
    /// A path that the inner patterns name, or a folder above one.
    Holds(Arc<Matcher>),
    /// Judges what a value holds, as `{path: MATCHER}` judges a command's paths.
    Parts {
        parts: &'static Parts,
        key: &'static str,
        inner: Arc<Matcher>,
    },
}

/// What a matcher's answer can depend on besides the value.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Where the call is made, which anchors relative path patterns.
    pub place: Place<'a>,
    /// Answers `{known: KIND}`.
    pub known: &'a dyn Known,
}

/// Says which values are known as a kind.
pub trait Known {
    /// Whether the value is certainly known as this kind.
    fn knows(&self, kind: &str, value: &Value) -> bool;

    /// Whether a value that it does not know cannot be shown to be apart from those that it does.
    fn may_know(&self, _kind: &str, _value: &Value, _recursive: bool) -> bool {
        false
    }
}

/// Knows no value at all.
#[derive(Clone, Copy, Debug)]
pub struct NothingKnown;

impl Matcher {
    /// `recursive` says that the tool also touches everything beneath a path.
    pub fn judge(&self, value: &Value, recursive: bool, context: &Context) -> Truth {
        match self {
            Self::Patterns(patterns) => patterns.judge(value, ValueUse { place: &context.place, recursive }),
            Self::Set(_, inner) => inner.judge(value, recursive, context),
            Self::Not(inner) => !inner.judge(value, recursive, context),
            Self::Over(bound) => value.number().map_or(Truth::Unknown, |number| (number > *bound).into()),
            Self::Under(bound) => value.number().map_or(Truth::Unknown, |number| (number < *bound).into()),
            Self::Known(kind) => judge_known(kind, value, recursive, context.known),
            Self::Holds(inner) => {
                let patterns = inner.patterns().and_then(|patterns| patterns.typed(value.arg_type()).ok());
                patterns.map_or(Truth::Unknown, |patterns| patterns.holds(value, &context.place))
            }
            Self::Parts { parts, .. } if parts.holder != value.arg_type() => Truth::Unknown,
            Self::Parts { key, inner, .. } => {
                value.judge_parts(key, &InnerMatcher { matcher: inner, recursive, context })
            }
        }
    }

    /// As `judge`, for a deed's object. A glob that nobody resolved is judged by what it could name.
    pub fn judge_object(&self, object: &Value, context: &Context) -> Truth {
        match self {
            Self::Set(_, inner) => inner.judge_object(object, context),
            Self::Not(inner) => !inner.judge_object(object, context),
            Self::Patterns(patterns) if let Ok(patterns) = patterns.typed(object.arg_type()) => {
                patterns.judge_object(object, &context.place)
            }
            _ => self.judge(object, false, context),
        }
    }

    /// None unless it is a list of patterns, or a set that is one.
    pub fn patterns(&self) -> Option<&Patterns> {
        match self {
            Self::Patterns(patterns) => Some(patterns),
            Self::Set(_, inner) => inner.patterns(),
            _ => None,
        }
    }

    /// Whether it leads to an `over` or an `under`.
    pub fn compares_numbers(&self) -> bool {
        match self {
            Self::Set(_, inner) | Self::Not(inner) => inner.compares_numbers(),
            _ => matches!(self, Self::Over(_) | Self::Under(_)),
        }
    }

    /// See [`Patterns::weight`].
    pub fn weight(&self, arg_type: ArgType) -> u64 {
        match self {
            Self::Patterns(patterns) => patterns.weight(arg_type),
            Self::Set(_, inner) | Self::Not(inner) | Self::Holds(inner) => inner.weight(arg_type),
            Self::Parts { parts, inner, .. } => inner.weight(parts.arg_type),
            Self::Over(_) | Self::Under(_) | Self::Known(_) => 0,
        }
    }

    /// The kind in its `{known: KIND}`, if it has one.
    pub fn kind(&self) -> Option<&Text> {
        match self {
            Self::Known(kind) => Some(kind),
            Self::Set(_, inner) | Self::Not(inner) | Self::Holds(inner) | Self::Parts { inner, .. } => inner.kind(),
            Self::Patterns(_) | Self::Over(_) | Self::Under(_) => None,
        }
    }

    /// Whether its answer can turn on what is known as one of these kinds.
    pub fn asks_about(&self, kinds: &[&Text]) -> bool {
        self.kind().is_some_and(|kind| kinds.contains(&kind))
    }
}

/// A path that is not known as it stands is judged by the files that it names.
fn judge_known(kind: &str, value: &Value, recursive: bool, known: &dyn Known) -> Truth {
    let judge = |value: &Value| Truth::by_readings(known.knows(kind, value), || known.may_know(kind, value, recursive));
    match value {
        Value::Path(path) if !known.knows(kind, value) => {
            let answers = path.files().map(|files| files.map(|file| judge(&Value::Path(file))));
            answers.and_then(Truth::agreed).unwrap_or(Truth::Unknown)
        }
        _ => judge(value),
    }
}

/// The matcher inside a `Matcher::Parts`, with what the whole value is judged under.
#[derive(Clone, Copy)]
struct InnerMatcher<'a> {
    matcher: &'a Matcher,
    recursive: bool,
    context: &'a Context<'a>,
}

impl PartJudge for InnerMatcher<'_> {
    /// As `Matcher::judge` on each part, but patterns get them all at once and so can share work between them.
    fn judge_each<T: Listed>(&self, parts: &[&T::Value]) -> Vec<Truth> {
        let Self { matcher, recursive, context } = *self;
        let judge_by = |matcher| Self { matcher, ..*self }.judge_each::<T>(parts);
        match matcher {
            _ if parts.is_empty() => Vec::new(),
            Matcher::Patterns(patterns)
                if let Some(patterns) = patterns.typed(T::ARG_TYPE).ok().and_then(T::patterns) =>
            {
                T::judge_each(patterns, parts, ValueUse { place: &context.place, recursive })
            }
            Matcher::Set(_, inner) => judge_by(inner),
            Matcher::Not(inner) => judge_by(inner).into_iter().map(|answer| !answer).collect(),
            _ => parts.iter().map(|part| matcher.judge(&T::to_value(part), recursive, context)).collect(),
        }
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Patterns(patterns) => patterns.fmt(formatter),
            Self::Set(name, _) => name.fmt(formatter),
            Self::Not(inner) => write!(formatter, "{{not: {inner}}}"),
            Self::Over(bound) => write!(formatter, "{{over: {bound}}}"),
            Self::Under(bound) => write!(formatter, "{{under: {bound}}}"),
            Self::Known(kind) => write!(formatter, "{{known: {kind}}}"),
            Self::Holds(inner) => write!(formatter, "{{holds: {inner}}}"),
            Self::Parts { key, inner, .. } => write!(formatter, "{{{key}: {inner}}}"),
        }
    }
}

impl Known for NothingKnown {
    fn knows(&self, _kind: &str, _value: &Value) -> bool {
        false
    }
}
