//! What a loaded policy is: the data that the engine reads, and the questions that it answers about a call.

mod approvers;
mod arg_spec;
mod arguments;
mod bounds;
mod deed_selector;
mod deeds;
mod example;
mod policy;
mod role;
mod rule;
mod step;
mod tool;
mod vouch;

pub use self::approvers::Approvers;
pub use self::arg_spec::{Aim, ArgSpec, Target};
pub use self::arguments::{Argument, ArgumentFault, Arguments};
pub(super) use self::bounds::Bound;
pub use self::bounds::{Bounds, Breach};
pub(super) use self::deed_selector::DeedSelector;
pub(crate) use self::deed_selector::SelectedDeed;
pub use self::example::{Act, Example, ExampleCall};
pub(super) use self::policy::{Catalog, Declarations, Kinds, Set, Sets};
pub use self::policy::{IntentSettings, LimitSettings, Policy};
pub(super) use self::role::ArgLimit;
pub use self::role::{ArgLimits, CALLS, Limit, Role, Scope};
pub use self::rule::{Across, Composition, LastingBudget, Rule, Sequence, Unless};
pub(super) use self::step::Selector;
pub use self::step::{Candidate, Step};
pub(super) use self::tool::DeclaredDeed;
pub use self::tool::{AskedBy, Cost, Tool};
pub(super) use self::vouch::Label;
pub use self::vouch::{Takes, Vouch, Vouched};
