//! Conditions: what must be true of a call's arguments, the session's facts and the time.

use super::rule::Rule;
use super::step::Step;
use crate::expression::Program;

/// Calls for which an expression must hold.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Its verdict is for a call of which the expression is false, or cannot be worked out.
    pub rule: Rule,
    /// The calls that it guards.
    pub call: Step,
    /// With its `let`.
    pub require: Program,
}
