//! Puts the proxy before the MCP servers in a client's settings, and takes it out again.

mod clients;
mod entry;
mod launch;

pub use self::clients::{CLAUDE_CODE, CLIENTS, McpClient};
pub use self::entry::ServerEntry;
pub use self::launch::launch;
