//! Why an expression does not compile, or has no value.

use std::ops::Range;

use super::inputs::Unknown;
use crate::text::nearest;

const MAX_CHOICES_LISTED: usize = 16;

pub(super) type Result<T, E = EvalError> = std::result::Result<T, E>;

/// A fault in the text of an expression.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}; {advice}")]
pub struct CompileError {
    /// The position of the `let` that has the fault, or `None` for the expression itself.
    pub binding: Option<usize>,
    /// Where it is in that text, in bytes.
    pub span: Range<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub advice: String,
}

/// Why an evaluation gave no value. It holds nothing of an argument or a fact, so it may be stored and shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// `facts.KIND[KEY]` found nothing.
    #[error("no tool has returned that record")]
    MissingFact {
        /// The kind's position in the declarations.
        kind: usize,
    },
    /// The value depends on a fact that may or may not exist.
    #[error("a fact is unknown: {why}")]
    UnknownFact {
        /// The kind's position in the declarations.
        kind: usize,
        /// What keeps it from being known.
        why: Unknown,
    },
    /// `subject` was read in a session that acts for nobody.
    #[error("the session has no subject")]
    NoSubject,
    /// An argument, a field or a map's key is absent.
    #[error("an argument, field or key is absent")]
    MissingKey,
    /// An operator or function does not take such a value, or the result is not what was expected.
    #[error("a value has the wrong type")]
    WrongType,
    /// It took more than [`MAX_STEPS`](super::MAX_STEPS).
    #[error("it takes too many steps")]
    OutOfSteps,
    /// A number cannot be held exactly.
    #[error("a number needs more than 28 digits")]
    Inexact,
    /// The right side of `/` or `%` is zero.
    #[error("a number is divided by zero")]
    DivisionByZero,
    /// An index is outside its list or string, or a time is outside what can be held.
    #[error("an index, number or time is out of range")]
    OutOfRange,
    /// A conversion was given a string of another form.
    #[error("a string is not the number, time, zone or boolean that it should be")]
    Unreadable,
    /// A map was written with one key twice.
    #[error("a map has a key twice")]
    DuplicateKey,
    /// An empty optional was asked for its value, or an empty list for its least or greatest item.
    #[error("an optional or a list is empty")]
    Empty,
}

impl CompileError {
    pub(super) fn new(span: &Range<usize>, cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { binding: None, span: span.clone(), cause: cause.into(), advice: advice.into() }
    }

    /// A name that nothing declares. The advice is the nearest choice, else all of a few, else `otherwise`.
    pub(super) fn unknown<'a>(
        span: &Range<usize>,
        cause: String,
        name: &str,
        choices: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Self {
        let mut choices: Vec<&str> = choices.into_iter().collect();
        choices.sort_unstable();
        choices.dedup();
        let advice = match nearest(name, &choices) {
            Some(choice) => format!("did you mean `{choice}`?"),
            None if choices.is_empty() || choices.len() > MAX_CHOICES_LISTED => otherwise.into(),
            None => format!("use one of: {}; or {otherwise}", choices.join(", ")),
        };
        Self::new(span, cause, advice)
    }
}
