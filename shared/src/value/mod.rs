//! Typed argument values, and what a pattern means for each type.
//!
//! Each type reads JSON strictly, so that the gate and the tool agree on what was sent. `types` has a file for each,
//! and the other modules are what those files share.

mod command;
mod deed;
pub(crate) mod folding;
pub(crate) mod glob;
mod path;
mod place;
mod truth;
mod types;
mod url;

pub use self::command::{
    BadEntry, CATALOGUE_VERSION, Command, Needs, PathWord, Programs, Run, RunWord, needs, path_words,
};
pub use self::deed::{Deed, DeedKind, DeedObject};
pub use self::folding::is_same_name;
pub use self::path::Path;
pub(crate) use self::path::{Base, Location};
pub use self::place::{Place, Protected};
pub(crate) use self::truth::Truth;
pub use self::types::{ArgType, Patch, Value, patch_paths};
pub(crate) use self::types::{
    BadPattern, JsonForm, Listed, PartJudge, Parts, Separator, TriedInTurn, TypedPatterns, ValueUse,
};
pub use self::url::Url;
