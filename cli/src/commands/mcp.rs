//! `remit mcp`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use remit_mcp::{ClaudeCode, Config, Folders, Upstream};
use remit_shared::Text;
use remit_shared::time::Duration;

use crate::failure::{CliResult, Failure};
use crate::flags::Access;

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
    /// Share sessions and decisions with Claude Code's hook; NAME is this server's in Claude Code
    #[arg(long, value_name = "NAME", conflicts_with_all = ["join", "subject"])]
    claude_code: Option<String>,
    /// The folder that the server starts in, and that it reads relative paths from [default: this one]
    #[arg(long, value_name = "DIR", conflicts_with = "upstream")]
    cwd: Option<PathBuf>,
    /// A remote server that speaks streamable HTTP
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// `NAME: VALUE` to send to the remote server; may be repeated, or given one to a line
    #[arg(long, env = "REMIT_MCP_HEADERS", hide_env_values = true)]
    header: Vec<String>,
    #[command(flatten)]
    access: Access,
    /// A stdio server to start
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Mcp {
    pub async fn run(self) -> CliResult {
        let Self { role, task, join, subject, hold, claude_code, cwd, upstream, header, access, command } = self;
        let (upstream, folders) = match command.split_first() {
            Some((program, args)) => {
                // With `--cwd` the user has said where relative paths start.
                let named = if cwd.is_some() { &[] } else { args };
                let cwd = cwd.unwrap_or_else(|| ".".into());
                let unusable = |cause| Failure::new(format!("cannot start in {}: {cause}", cwd.display()));
                let cwd = cwd.canonicalize().map_err(unusable)?;
                let folders = Folders::new(cwd.clone(), env::home_dir().filter(|home| home.is_absolute()), named);
                (Upstream::Local { program: program.clone(), args: args.to_vec(), cwd }, Some(folders))
            }
            None => {
                let lines = header.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty());
                let headers = lines.map(str::parse).collect::<Result<_, _>>().map_err(Failure::new)?;
                (Upstream::Remote { url: upstream.unwrap_or_default(), headers }, None)
            }
        };
        let session = env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty());
        let claude_code = match claude_code {
            Some(server) => Some(ClaudeCode { server, session, state: access.state.locate()? }),
            None => None,
        };
        let config = Config { role, task, join, subject, hold: hold.into(), folders, claude_code };
        remit_mcp::serve(access.agent()?, config, upstream).await.map_err(Failure::new)
    }
}
