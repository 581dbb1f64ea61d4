//! The user's own words, and the two things that the gate asks of them: did they ask for this, and did they name that?
//!
//! Words are read once, as they arrive, into indexes. A decision then costs a few lookups however much was said.

mod grammar;
mod lexicon;
mod memory;
mod proposals;
mod requests;
mod scripts;
mod sentences;
mod targets;
mod words;

pub use lexicon::FAMILIES;
pub(crate) use lexicon::FOLLOW_INSTRUCTIONS;
pub(crate) use proposals::Proposal;
pub(crate) use requests::{Action, Phrases, spaced};
pub(crate) use targets::{Part, Passages, Spelling, folded, names_in};
pub(crate) use words::Words;

#[cfg(test)]
mod tests;
