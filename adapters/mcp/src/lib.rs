//! Remit's MCP proxy: a stdio server that stands before another server, and puts its calls to the gate.
//!
//! `message` reads the wire, `stdio` speaks to the client, `gate` to the daemon, `server` to the real server, and
//! `relay` joins them. [`ToolLister`] uses the same connection to a server to ask for its tools.

mod folders;
mod gate;
mod lister;
mod listing;
mod message;
mod oauth;
mod pins;
mod relay;
mod server;
mod source;
mod stdio;

pub use folders::Folders;
pub use gate::{ClaudeCode, Config, StartDaemon, name_in_policy};
pub use lister::{ListError, ServerLog, ToolLister};
pub use oauth::{OAuth, SIGN_IN_TIME};
pub use pins::pins_marker;
pub use relay::{ProxyError, serve};
pub use server::{Header, HeaderError, ServerError, Upstream};
