//! Every key of the policy language, each written once with its shape and its description.
//!
//! The compiler refuses a key that is not in its table, and the JSON Schema is made from the same tables. To add a key,
//! add its row, and read it in `compile`.

mod approvers;
mod deeds;
mod examples;
mod facts;
mod policy;
mod rules;
mod schema;
mod shapes;
mod table;
mod tools;

pub(super) use self::approvers::*;
pub(super) use self::deeds::*;
pub(super) use self::examples::*;
pub(super) use self::facts::*;
pub(super) use self::policy::*;
pub(super) use self::rules::*;
pub(super) use self::table::{Fields, Key, Table};
pub(super) use self::tools::*;
