//! Posts each held call to a receiver, such as a chat channel.
//!
//! The gate's only part is to hand over an approval's id when it commits, which never waits. A thread of its own does
//! the rest. Each daemon of a cluster posts the calls that it held itself, so a call is posted once.

mod endpoint;
mod held_calls;
mod message;
mod schedule;
mod sender;
mod signer;

pub use self::held_calls::{HeldCalls, watch_commits};
pub use self::sender::Webhook;
