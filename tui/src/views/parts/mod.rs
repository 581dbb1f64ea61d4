//! What more than one view draws.

pub mod agent;
pub mod card;
pub mod decision;
pub mod difference;
pub mod suggestion;
pub mod summary;
pub mod tree;
pub mod values;

/// From this width on, a list and its detail stand side by side.
pub const WIDE: u16 = 110;
