//! Expressions in CEL, with one kind of number: an exact decimal.
//!
//! `parse` reads the text, `compile` checks its names and makes a tree of `node`s, and `evaluate` runs that tree within
//! a count of steps. `explain` finds the clause that failed. `functions` has a table for each group of functions.

mod compile;
mod context;
mod declarations;
mod error;
mod evaluate;
mod explain;
mod functions;
mod inputs;
mod node;
mod number;
mod parse;
mod pattern;
mod program;
mod render;
mod shape;
#[cfg(test)]
mod tests;
mod time;
mod tokens;
mod value;

pub use self::context::MAX_STEPS;
pub use self::declarations::{Declarations, Expected, FactKind, ListedType, Reads, Scalar};
pub use self::error::{CompileError, EvalError};
pub use self::explain::{Explanation, MissingFact, Operand};
pub use self::inputs::{Inputs, Unknown, fact_key};
pub use self::program::Program;
pub use self::tokens::comments;
