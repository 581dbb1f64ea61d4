//! The Rust client for Remit: it finds the daemon, reconnects by itself and fails closed.
//!
//! [`Client::request`] sends any method of the protocol. An adapter asks through [`Client::authorize`]
//! and [`Client::wait`], which always come back with a decision.

mod client;
mod connection;
mod dial;
mod disk;
mod error;
mod failover;
mod files;
mod found;
mod links;
mod location;
mod lookup;
mod places;
mod scripts;
mod search;
mod secret_files;
mod tls;

pub use client::Client;
pub use error::Error;
pub use found::Found;
pub use location::{Address, StateDir};
pub use lookup::Lookup;
pub use places::places;
