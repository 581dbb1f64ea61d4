//! `remit install`: for a coding agent's hooks, and for the MCP servers of a client.

mod daemon;
mod hooks;
mod servers;

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use remit_hooks::HOSTS;

use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::hooks::hold;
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
    /// The settings file [default: the host's own, for this user]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The policy to start the daemon with [default: the last one, else the starter or a draft]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Start no daemon, because you run `remit serve` yourself
    #[arg(long)]
    no_start: bool,
    /// The role of each session and of its sub-agents [default: the installed one, else coder, or agent for servers]
    #[arg(long)]
    role: Option<String>,
    /// How long a held call waits before the model is told to retry [default: the installed hooks', else 9m in Claude
    /// Code, 30s in the other agents and 50s for servers]
    #[arg(long, value_name = "DURATION", value_parser = |text: &str| hold(text).map(|_| text.to_owned()))]
    hold: Option<String>,
    /// Take Remit out of the settings again
    #[arg(long)]
    undo: bool,
    /// Show the change, and do not make it
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    access: Access,
}

impl Install {
    pub async fn run(self) -> CliResult {
        let Self { host, mcp, settings, policy, no_start, role, hold, undo, dry_run, access } = self;
        if let Some(host) = HOSTS.iter().copied().find(|it| it.name() == host && !mcp) {
            if policy.is_some() && (no_start || access.is_remote()) {
                return Err(Failure::with_code(2, "hooks that start no daemon take no --policy"));
            }
            return hooks::Install { host, settings, policy, no_start, role, hold, undo, dry_run, access }.run();
        }
        let clients: Vec<_> = CLIENTS.into_iter().filter(|client| host == ALL_CLIENTS || client.name == host).collect();
        match (clients.len(), &settings) {
            (0, _) => {
                Err(Failure::with_code(2, format!("the MCP servers of {host} go through its hooks; leave out --mcp")))
            }
            (2.., Some(_)) => Err(Failure::with_code(2, "with --settings, name the client that reads that file")),
            _ => {
                servers::Install { clients, settings, policy, no_start, role, hold, undo, dry_run, access }.run().await
            }
        }
    }
}

fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = HOSTS.iter().map(|host| host.name()).collect();
    let clients: Vec<_> = CLIENTS.iter().map(|client| client.name).filter(|name| !names.contains(name)).collect();
    names.extend(clients.into_iter().chain([ALL_CLIENTS]));
    names
}
