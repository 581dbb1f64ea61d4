//! The server. Its acceptor takes connections through their handshakes on a thread of its own, and those that it
//! admits move to the gate's thread.

mod acceptor;
mod connection;
mod context;
mod frame_limiter;
mod handshakes;
mod health;
mod quotas;
mod routes;
mod socket;
mod tls;
mod websocket;

pub use acceptor::{Listeners, Server, listen};
pub use socket::listen_at;
pub use tls::Certificate;
