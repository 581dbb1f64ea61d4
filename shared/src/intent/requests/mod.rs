//! Did the user ask for this kind of action?

mod actions;
mod index;
mod phrases;

pub(crate) use actions::Action;
pub(super) use index::Requests;
pub use index::Scored;
pub use phrases::Phrases;
pub(crate) use phrases::spaced;
