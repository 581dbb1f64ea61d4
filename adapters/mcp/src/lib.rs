//! Remit's MCP proxy: a stdio server that stands before another server, and puts its calls to the gate.
//!
//! `message` reads the wire, `gate` speaks to the daemon, `server` to the real server, and `relay` joins them.
//! `listing`, `folders`, `unfinished` and `refused_tasks` hold what `relay` and `gate` remember between messages.

mod folders;
mod gate;
mod input;
mod listing;
mod message;
mod refused_tasks;
mod relay;
mod server;
mod source;
mod unfinished;

use std::io::Write;

use remit_shared::visible::Visible;

pub use folders::Folders;
pub use gate::{ClaudeCode, Terms};
pub use server::{Header, ServerProcess, Upstream};

/// Serves the standard streams until the client leaves. An error says why the server could not go on.
pub async fn serve(daemon: remit_client::Client, terms: Terms, upstream: Upstream) -> Result<(), String> {
    relay::run(gate::Gate::new(daemon, terms), server::Server::start(upstream)?).await
}

/// Hosts keep a server's standard error as its log.
fn log(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "remit: {}", Visible(text));
}
