//! A [`Handler`](super::handler::Handler) for each method in the protocol's table, in a file named for its prefix.

pub mod agent;
mod approval;
mod call;
mod decision;
pub mod key;
mod policy;
pub mod session;
mod stats;
mod subject;
mod suggestions;
mod tools;
mod watch;
