//! The one matcher. It answers yes, no or unknown; only its caller knows whether that permits or prohibits.

mod command;
mod path;
mod patterns;
mod url;

use std::fmt;
use std::ops::Not;
use std::sync::Arc;

use rust_decimal::Decimal;

pub(crate) use self::patterns::Patterns;
use crate::Text;
pub(crate) use crate::value::folding::fold_case;
pub use crate::value::folding::same_but_for_case;
pub use crate::value::glob::Names;
pub(crate) use crate::value::glob::{Glob, is_glob, may_expand_to, may_overlap};
use crate::value::{ArgType, Place, Value};

/// Says which values are known as a kind.
pub trait Known {
    fn knows(&self, kind: &str, value: &Value) -> bool;

    /// Whether a value that it does not know cannot be shown to be apart from those that it does.
    fn doubts(&self, _kind: &str, _value: &Value, _recursive: bool) -> bool {
        false
    }
}

/// Knows no value at all.
#[derive(Clone, Copy, Debug)]
pub struct NothingKnown;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub place: Place<'a>,
    pub known: &'a dyn Known,
}

/// A permission needs `Yes`. A prohibition is met by anything but `No`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    Unknown,
    Yes,
}

#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    Patterns(Arc<Patterns>),
    Set(Text, Arc<Matcher>),
    Not(Arc<Matcher>),
    Over(Decimal),
    Under(Decimal),
    Known(Text),
    /// Judges a command's operands and redirections.
    Path(Arc<Matcher>),
    /// As `Path`, for only the paths that the command writes out.
    WrittenPath(Arc<Matcher>),
}

impl Matcher {
    /// `recursive` says that the tool also touches everything beneath a path.
    pub fn judge(&self, value: &Value, recursive: bool, context: &Context) -> Truth {
        match self {
            Self::Patterns(patterns) => patterns.judge(value, recursive, &context.place),
            Self::Set(_, inner) => inner.judge(value, recursive, context),
            Self::Not(inner) => !inner.judge(value, recursive, context),
            Self::Over(bound) => value.number().map_or(Truth::Unknown, |number| (number > *bound).into()),
            Self::Under(bound) => value.number().map_or(Truth::Unknown, |number| (number < *bound).into()),
            Self::Known(kind) => judge_known(kind, value, recursive, context.known),
            Self::Path(inner) => match value {
                Value::Command(value) => command::judge_paths(inner, value, recursive, context),
                _ => Truth::Unknown,
            },
            Self::WrittenPath(inner) => match value {
                Value::Command(value) => command::judge_written_paths(inner, value, recursive, context),
                _ => Truth::Unknown,
            },
        }
    }

    /// See [`Patterns::weight`].
    pub fn weight(&self, kind: ArgType) -> u64 {
        match self {
            Self::Patterns(patterns) => patterns.weight(kind),
            Self::Set(_, inner) | Self::Not(inner) => inner.weight(kind),
            Self::Path(inner) | Self::WrittenPath(inner) => inner.weight(ArgType::Path),
            Self::Over(_) | Self::Under(_) | Self::Known(_) => 0,
        }
    }

    /// Whether its answer can turn on what is known as one of these kinds.
    pub fn asks_about(&self, kinds: &[&Text]) -> bool {
        match self {
            Self::Known(kind) => kinds.contains(&kind),
            Self::Set(_, inner) | Self::Not(inner) | Self::Path(inner) | Self::WrittenPath(inner) => {
                inner.asks_about(kinds)
            }
            Self::Patterns(_) | Self::Over(_) | Self::Under(_) => false,
        }
    }
}

fn judge_known(kind: &str, value: &Value, recursive: bool, known: &dyn Known) -> Truth {
    let judge = |value: &Value| Truth::by_readings(known.knows(kind, value), || known.doubts(kind, value, recursive));
    match value {
        Value::Path(path) if !known.knows(kind, value) => {
            let answers = path.files().map(|files| files.map(|file| judge(&Value::Path(file))));
            answers.and_then(Truth::agreed).unwrap_or(Truth::Unknown)
        }
        _ => judge(value),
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
            Self::Path(inner) => write!(formatter, "{{path: {inner}}}"),
            Self::WrittenPath(inner) => write!(formatter, "{{written_path: {inner}}}"),
        }
    }
}

impl Known for NothingKnown {
    fn knows(&self, _kind: &str, _value: &Value) -> bool {
        false
    }
}

impl Truth {
    pub fn any(answers: impl IntoIterator<Item = Self>) -> Self {
        let mut best = Self::No;
        for answer in answers {
            best = best.max(answer);
            if best == Self::Yes {
                break;
            }
        }
        best
    }

    /// What all the answers say, `Unknown` if they differ, and `None` if there are none.
    pub fn agreed(answers: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut answers = answers.into_iter();
        let first = answers.next()?;
        Some(if first != Self::Unknown && answers.all(|answer| answer == first) { first } else { Self::Unknown })
    }

    /// `Yes` by the strict reading, else `Unknown` if the loose one holds.
    fn by_readings(strict: bool, loose: impl FnOnce() -> bool) -> Self {
        match strict {
            true => Self::Yes,
            false if loose() => Self::Unknown,
            false => Self::No,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}
