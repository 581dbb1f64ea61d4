//! Policies, and their compiler. `docs/policy.md` describes the language.
//!
//! A policy that loads has no name that leads nowhere, and no pattern that its argument's type cannot read.
//!
//! Each folder needs only those above it in this table.
//!
//! | Folder | Holds |
//! |---|---|
//! | `syntax` | YAML as a tree of nodes with their positions, and the errors that point at them. |
//! | `compiled` | What a loaded policy is: the data that the engine reads. |
//! | `keys` | Every key of the language, with its shape and description, and the JSON Schema made from them. |
//! | `compile` | Turns the tree into a policy, and a request's scope and budget into limits. |
//! | `lint` | Warns of holes in a policy that loads. |
//! | `edit` | Changes a policy's text, and keeps its comments and layout. |

mod compile;
mod compiled;
pub mod edit;
mod keys;
mod lint;
mod syntax;

pub use self::compile::MAX_POLICY_BYTES;
pub use self::compiled::*;
pub use self::lint::Warning;
pub use self::syntax::{PolicyError, SourceFile};
pub use crate::value::glob::Names;
