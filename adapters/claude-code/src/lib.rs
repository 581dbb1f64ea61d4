//! Puts Claude Code's tool calls behind Remit. Claude Code starts one process for each event, which [`Hook`] handles,
//! and [`settings`] tells it to.

mod event;
mod hook;
pub mod settings;
mod tokens;

pub use hook::{Hook, Objection};
