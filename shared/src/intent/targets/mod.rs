//! Did the user name this target?

mod exclusions;
mod links;
mod names;
mod parts;
mod passages;
mod people;

pub(super) use exclusions::Exclusions;
pub use names::Spelling;
pub(crate) use names::folded;
pub use parts::Part;
pub(super) use parts::runs;
pub use passages::Passages;
pub(super) use people::People;
pub use people::names_in;
