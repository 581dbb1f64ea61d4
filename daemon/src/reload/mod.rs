//! Reads the policy's files once they are whole, and puts each later save in force.

mod saved_policy;
mod watcher;
mod watches;
mod writers;

pub use saved_policy::SavedPolicy;
pub use watcher::{Trigger, Watcher};
