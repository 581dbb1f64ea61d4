//! The record: what happened, in enough detail to rebuild every session and to decide every call again.
//!
//! An [`Event`] holds only the digest of its [`Payload`]. Each session's events form a chain that ends in a [`Head`],
//! and a [`Verifier`] checks those chains.

mod chain;
mod event;
mod outcomes;
mod payload;
mod pepper;
mod selection;
mod verifier;
mod views;

pub use chain::{BadHead, Head, RecordHead};
pub use event::{Answered, Change, Decided, Event, GATE, Opened, PolicyLoaded, Reported, Terms};
pub use outcomes::{CallOutcome, Outcomes};
pub use payload::{Payload, Salt};
pub use pepper::Pepper;
pub use selection::Chosen;
pub use verifier::{Tampering, Verifier};
pub use views::excerpt;
pub(crate) use views::preview;
