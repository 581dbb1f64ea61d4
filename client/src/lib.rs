//! The Rust client for Remit: it finds the daemon, reconnects by itself and fails closed.
//!
//! [`Client::request`] sends any method of the protocol. An adapter asks through [`Client::authorize`]
//! and [`Client::wait`], which always come back with a decision.

mod address;
mod client;
mod connection;
mod deciding;
mod dial;
mod error;
mod failover;
mod links;
mod socket;
mod state;
mod tls;

pub use address::Address;
pub use client::Client;
pub use error::Error;
pub use links::*;
pub use socket::{SOCKET, ShortPath};
pub use state::StateDir;
