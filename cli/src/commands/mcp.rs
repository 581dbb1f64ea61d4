//! `remit mcp`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgGroup, Args};
use remit_mcp::{ClaudeCode, Config, Folders, StartDaemon, Upstream};
use remit_shared::Text;
use remit_shared::time::Duration;

use crate::background::ensure_running;
use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::upstream::Remote;

#[derive(Args)]
#[command(group = ArgGroup::new("server").args(["upstream", "command"]).required(true))]
#[command(override_usage = "remit mcp --role <ROLE> [OPTIONS] -- <COMMAND>...\n       \
                            remit mcp --role <ROLE> [OPTIONS] --upstream <URL>")]
pub struct Mcp {
    /// The agent's role in the policy
    #[arg(long)]
    role: Text,
    /// The user's own words, which MCP does not carry
    #[arg(long, value_name = "TEXT")]
    task: Option<Text>,
    /// Share one session with every proxy that gives this name, role and subject
    #[arg(long, value_name = "NAME")]
    join: Option<Text>,
    /// The person or tenant that the agent works for
    #[arg(long, value_name = "NAME")]
    subject: Option<Text>,
    /// How long a held call waits before the model is told to retry; keep it under the client's time-out
    #[arg(long, value_name = "DURATION", default_value = "50s")]
    hold: Duration,
    /// Call each tool mcp__NAME__TOOL in the policy, so that two servers' tools cannot clash
    #[arg(long, conflicts_with = "claude_code")]
    name: Option<String>,
    /// Share sessions and decisions with Claude Code's hook; NAME is this server's in Claude Code
    #[arg(long, value_name = "NAME", conflicts_with_all = ["join", "subject"])]
    claude_code: Option<String>,
    /// The folder that the server starts in, and that it reads relative paths from [default: this one]
    #[arg(long, value_name = "DIR", conflicts_with = "upstream")]
    cwd: Option<PathBuf>,
    /// Start the daemon if none is running, with the policy that `install` was given
    #[arg(long, conflicts_with = "url")]
    start: bool,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    access: Access,
    /// A stdio server to start
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Mcp {
    pub async fn run(self) -> CliResult {
        let Self { role, task, join, subject, hold, name, claude_code, cwd, start, remote, access, command } = self;
        let (upstream, folders) = match command.split_first() {
            Some((program, args)) => {
                // With `--cwd` the user has said where relative paths start.
                let named = if cwd.is_some() { &[] } else { args };
                let cwd = cwd.unwrap_or_else(|| ".".into());
                let unusable = |cause| Failure::new(format!("cannot start in {}: {cause}", cwd.display()));
                let cwd = cwd.canonicalize().map_err(unusable)?;
                let folders = Folders::new(cwd.clone(), env::home_dir().filter(|home| home.is_absolute()), named);
                (Upstream::Local { program: program.clone(), args: args.to_vec(), cwd, env: Vec::new() }, Some(folders))
            }
            None => (remote.server(&access.state)?.ok_or_else(|| Failure::new("name a server"))?, None),
        };
        let session = env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty());
        let (name, claude_code) = match claude_code {
            Some(server) => (Some(server), Some(ClaudeCode { session, state: access.state.locate()? })),
            None => (name, None),
        };
        let state = access.state.locate().ok();
        let start_daemon = state.clone().filter(|_| start).map(|state| -> StartDaemon {
            Arc::new(move || ensure_running(&state).map_err(|failure| failure.cause().into()))
        });
        let config =
            Config { role, task, join, subject, hold: hold.into(), folders, name, claude_code, state, start_daemon };
        remit_mcp::serve(access.agent()?, config, upstream).await.map_err(Failure::new)
    }
}
