//! Checks the names in a syntax tree, and makes the tree that is evaluated.

mod calls;
mod comparisons;
mod compiler;
mod scope;

pub(super) use self::compiler::compile;
