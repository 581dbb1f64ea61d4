//! What travels between the daemon and its clients. `docs/protocol.md` describes it for people.
//!
//! Parameters refuse unknown fields, since a misspelt limit must not pass for no limit. Results accept them, so that
//! an older client keeps working. A field that is absent, empty or false is mostly left out of the JSON.

mod check;
mod finding;
mod method;
mod methods;
mod paths;
mod policies;
mod quorum;
mod replies;
pub mod rpc;
mod stats;
mod suggestions;
mod views;
mod watch;
mod words;

pub use check::*;
pub use finding::*;
pub(crate) use method::is_default;
pub use method::{MAX_MESSAGE_BYTES, Method, Route};
pub use methods::*;
pub use policies::*;
pub(crate) use quorum::is_subject;
pub use quorum::{Group, Need};
pub use replies::*;
pub use stats::*;
pub use suggestions::*;
pub use views::*;
pub use watch::*;
pub use words::*;
