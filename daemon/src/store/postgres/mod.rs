//! The store that daemons share.

mod connection;
mod dialect;
mod locks;
mod migration;
pub mod roster;
mod schema;
mod tls;
mod url;
mod writer;

pub(super) use connection::Connection;
pub use migration::migrate;
pub(super) use schema::open_to_read;
pub use url::{BadUrl, PostgresUrl};
pub use writer::Postgres;
