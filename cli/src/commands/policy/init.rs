//! `remit policy init`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use remit_daemon::{read_draft, read_policy, read_policy_text};
use remit_hooks::Files;
use remit_mcp::Upstream;
use remit_shared::policy::Policy;
use remit_shared::time::Duration;
use remit_shared::visible::Visible;

use crate::draft::{self, Draft, DraftError, Listing};
use crate::failure::{CliResult, Failure};
use crate::flags::State;
use crate::output::{count, line};
use crate::upstream::Remote;

#[derive(Args)]
#[command(group = ArgGroup::new("source").args(["file", "upstream", "command"]).required(true))]
#[command(
    override_usage = "remit policy init [OPTIONS] <FILE>\n       remit policy init [OPTIONS] -- <COMMAND>...\n       \
                            remit policy init [OPTIONS] --upstream <URL>"
)]
pub struct Init {
    /// An MCP `tools/list` result as JSON, or `-` for standard input
    file: Option<PathBuf>,
    /// Draft a policy that only records its findings
    #[arg(long, conflicts_with = "into")]
    audit: bool,
    /// Add the tools to this policy, and keep its comments and layout
    #[arg(long, value_name = "FILE")]
    into: Option<PathBuf>,
    /// The role that may call the added tools [default: the policy's one root role]
    #[arg(long, requires = "into")]
    role: Option<String>,
    /// Call each tool mcp__NAME__TOOL, as `remit mcp --name` does, so that two servers' tools cannot clash
    #[arg(long)]
    name: Option<String>,
    /// How long the server has to start and list its tools
    #[arg(long, value_name = "DURATION", default_value = "60s")]
    timeout: Duration,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    state: State,
    /// A stdio MCP server to start and ask
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Init {
    pub async fn run(self) -> CliResult {
        // Before a server is started for nothing.
        self.into.as_deref().map(read_policy).transpose()?;
        let (source, listing) = self.listing().await?;
        let failed = |cause| Failure::new(format!("{}: {cause}", source.display()));
        let listing = listing.map_err(failed)?;
        let mut draft = Draft::new(&listing, self.name.as_deref()).map_err(failed)?;
        let Some(path) = &self.into else {
            let text = draft.text(self.audit).map_err(failed)?;
            warn(&draft)?;
            return Ok(io::stdout().write_all(text.as_bytes())?);
        };
        let policy = read_policy(path)?;
        let text = draft.add_to(&read_policy_text(path)?, &policy, self.role(&policy)?).map_err(failed)?;
        read_draft(path, &text)?;
        let mut files = Files::default();
        files.edit(path, |_| Ok(Some(text))).and_then(|()| files.write()).map_err(Failure::new)?;
        warn(&draft)?;
        line(format!("Added {} to {}.", count(draft.tool_count(), "tool"), path.display()))
    }

    /// With what an error calls its source. A URL may hold a key.
    async fn listing(&self) -> Result<(PathBuf, Result<Listing, DraftError>), Failure> {
        Ok(match (self.command.split_first(), self.file.as_ref().filter(|file| *file != Path::new("-"))) {
            (Some((program, args)), _) => {
                let server =
                    Upstream::Local { program: program.clone(), args: args.into(), cwd: ".".into(), env: Vec::new() };
                (program.into(), Listing::ask(server, self.timeout).await)
            }
            (None, Some(file)) => (file.clone(), File::open(file).map_err(DraftError::from).and_then(Listing::read)),
            _ if let Some(server) = self.remote.server(&self.state)? => {
                ("the server".into(), Listing::ask(server, self.timeout).await)
            }
            (None, None) => ("standard input".into(), Listing::read(io::stdin())),
        })
    }

    fn role<'a>(&'a self, policy: &'a Policy) -> Result<&'a str, Failure> {
        let roots: Vec<&str> = policy.roles().filter(|role| role.root).map(|role| role.name.as_str()).collect();
        match (&self.role, roots.as_slice()) {
            (Some(role), _) => Ok(role),
            (None, []) => Ok(draft::ROLE),
            (None, [only]) => Ok(only),
            _ => Err(Failure::new(format!("say with --role which may call the new tools: {}", roots.join(" or ")))),
        }
    }
}

fn warn(draft: &Draft) -> CliResult {
    Ok(draft
        .omissions
        .iter()
        .try_for_each(|omission| writeln!(io::stderr(), "remit: warning: {}", Visible(omission)))?)
}
