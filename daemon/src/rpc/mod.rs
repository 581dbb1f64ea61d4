//! The protocol's methods, apart from how their messages travel.
//!
//! [`request`] parses a message, [`access`] says whether its caller may send it, its file under [`methods`] plans the
//! work, and [`reply`] writes the result.

mod access;
pub mod handler;
pub mod large_result;
pub mod methods;
mod plans;
mod publisher;
pub mod reply;
pub mod request;
pub mod views;

pub use access::Credential;
#[cfg(test)]
pub use access::{Agent, AgentKey, Approver, Operator};
