//! The Rust client for Remit: it finds the daemon, reconnects by itself and fails closed.
//!
//! [`Client::request`] sends any method of the protocol. An adapter asks through [`Client::authorize`]
//! and [`Client::wait`], which always come back with a decision.

mod client;
mod connection;
mod dial;
mod error;
mod failover;
mod files;
mod links;
mod location;
mod lookup;
mod places;
mod tls;

pub use client::Client;
pub use error::Error;
pub use links::aliased_links;
pub use location::{Address, StateDir};
pub use lookup::{Found, Lookup};
pub use places::places;
