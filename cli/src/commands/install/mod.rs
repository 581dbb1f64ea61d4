//! `remit install`: for a coding agent's hooks, and for the MCP servers of a client.

mod daemon;
mod hooks;
mod options;
mod servers;

use clap::Args;
use clap::builder::PossibleValuesParser;
use remit_hooks::HOSTS;

use self::options::Options;
use crate::failure::{CliResult, Failure};
use crate::wrapping::CLIENTS;

/// Stands for every client that has settings.
const ALL_CLIENTS: &str = "mcp";

#[derive(Args)]
pub struct Install {
    /// A coding agent to add hooks to, a client whose MCP servers to wrap, or `mcp` for every such client
    #[arg(value_parser = PossibleValuesParser::new(names()))]
    host: String,
    /// With claude-code: wrap its MCP servers, and leave its hooks as they are
    #[arg(long)]
    mcp: bool,
    #[command(flatten)]
    options: Options,
}

impl Install {
    pub async fn run(self) -> CliResult {
        let Self { host, mcp, options } = self;
        if let Some(host) = HOSTS.iter().copied().find(|it| it.name() == host && !mcp) {
            if options.policy.is_some() && (options.no_start || options.access.is_remote()) {
                return Err(Failure::with_code(2, "hooks that start no daemon take no --policy"));
            }
            return hooks::Install { host, options }.run();
        }
        let clients: Vec<_> = CLIENTS.into_iter().filter(|client| host == ALL_CLIENTS || client.name == host).collect();
        match (clients.len(), &options.settings) {
            (0, _) => {
                Err(Failure::with_code(2, format!("the MCP servers of {host} go through its hooks; leave out --mcp")))
            }
            (2.., Some(_)) => Err(Failure::with_code(2, "with --settings, name the client that reads that file")),
            _ => servers::Install { clients, options }.run().await,
        }
    }
}

fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = HOSTS.iter().map(|host| host.name()).collect();
    let clients: Vec<_> = CLIENTS.iter().map(|client| client.name).filter(|name| !names.contains(name)).collect();
    names.extend(clients.into_iter().chain([ALL_CLIENTS]));
    names
}
