//! A policy's text as a tree of nodes, each with its position, and the errors that point at them.

mod error;
mod inside;
mod layout;
mod node;
mod pasted;
mod problem;
mod slips;
pub(super) mod yaml;

pub use self::error::PolicyError;
pub(super) use self::node::{MapEntry, Node, NodeContent};
pub use self::problem::SourceFile;
pub(super) use self::problem::{Position, Problem, Result, quoted};
pub(super) use self::slips::{Items, PatternSource, refuse_several_names};
