//! Turns the tree of a policy's files into a policy, and a request's scope and budget into limits.

mod arguments;
mod budgets;
mod conditions;
mod declared;
mod deeds;
mod examples;
mod exceptions;
mod expressions;
mod facts;
mod include;
mod load;
mod matchers;
mod requests;
mod roles;
mod rules;
mod settings;
mod steps;
mod tools;

pub use self::include::MAX_POLICY_BYTES;
pub(super) use self::include::tree_of;
