//! Puts a coding agent's tool calls behind Remit, through the hooks of its host.
//!
//! A host starts one process for each event. Its [`Host`] turns the payload into a neutral event, [`handle`] puts that
//! to the gate, and the [`Host`] words any objection as a [`Reply`]. [`Setup`] tells the host to run the hook.
//! Only `hosts/` knows one host from another.

mod aliases;
mod config;
mod conversation;
mod error;
mod event;
mod fail_closed;
mod fields;
mod folders;
mod forks;
mod hook;
mod host;
mod hosts;
mod install;
mod model_lines;
mod paths;
mod pruning;
mod reports;
mod session;
mod unreported;

pub use config::{Config, LONGEST_HOLD};
pub use conversation::forget;
pub use error::SettingsError;
pub use hook::handle;
pub use host::{Host, Objection, Reply};
pub use hosts::HOSTS;
pub use install::{Files, HookCommand, Problem, Setup, json};
