//! Puts Claude Code's tool calls behind Remit. Claude Code starts one process for each [`Event`], which [`Hook`]
//! handles, and [`settings`] tells it to.

mod aliases;
mod conversation;
mod event;
mod forks;
mod hook;
mod prompts;
mod reports;
pub mod settings;
mod unreported;

pub use aliases::Folders;
pub use event::Event;
pub use hook::{Hook, Objection};
