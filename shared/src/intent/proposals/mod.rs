//! What the agent put to the user, and what the user's yes makes of it.

mod offer;
mod orders;
mod questions;
mod rendering;
mod state;
mod yes;

pub(super) use offer::Offer;
pub(crate) use state::Proposal;
pub(super) use state::Proposals;
