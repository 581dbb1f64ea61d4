//! The flags that name a remote MCP server, and say how to sign in to it.

use clap::Args;
use remit_client::StateDir;
use remit_mcp::{OAuth, Upstream};

use crate::failure::Failure;
use crate::flags::State;

pub const HEADERS_VARIABLE: &str = "REMIT_MCP_HEADERS";
const SECRET_VARIABLE: &str = "REMIT_MCP_CLIENT_SECRET";

#[derive(Args)]
pub struct Remote {
    /// A remote server that speaks streamable HTTP
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// `NAME: VALUE` to send to the remote server; may be repeated, or given one to a line
    #[arg(long, env = HEADERS_VARIABLE, hide_env_values = true)]
    header: Vec<String>,
    #[command(flatten)]
    client: OAuthClient,
}

#[derive(Args, Default)]
pub struct OAuthClient {
    /// An OAuth client that you registered, or its metadata's URL; any secret goes in REMIT_MCP_CLIENT_SECRET
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The port of that client's redirect address, http://127.0.0.1:PORT/callback [default: any free one]
    #[arg(long, value_name = "PORT", requires = "client_id")]
    callback_port: Option<u16>,
}

impl Remote {
    /// None if no URL was given.
    pub fn server(&self, state: &State) -> Result<Option<Upstream>, Failure> {
        self.upstream.as_ref().map(|url| self.client.server(url, &self.header.join("\n"), &state.locate()?)).transpose()
    }
}

impl OAuthClient {
    /// `headers` has one on each line.
    pub fn server(&self, url: &str, headers: &str, state: &StateDir) -> Result<Upstream, Failure> {
        let lines = headers.lines().filter(|line| !line.trim().is_empty());
        let headers = lines.map(str::parse).collect::<Result<_, _>>().map_err(Failure::new)?;
        Ok(Upstream::Remote { url: url.into(), headers, oauth: self.settings(state) })
    }

    pub fn settings(&self, state: &StateDir) -> OAuth {
        let client_secret = std::env::var(SECRET_VARIABLE).ok().filter(|secret| !secret.is_empty());
        let (client_id, port) = (self.client_id.clone(), self.callback_port.unwrap_or_default());
        OAuth { state: state.clone(), client_id, client_secret, port }
    }
}
