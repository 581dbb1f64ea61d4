//! The commands. Each is a file, and `Command` lists them.

mod access;
mod answer;
mod approvals;
mod backup;
mod bench;
mod completions;
pub mod console;
mod demo;
mod eval;
mod export;
mod hook;
mod install;
mod keys;
mod mcp;
mod migrate;
mod pause;
mod policy;
mod replay;
mod revoke;
mod serve;
mod sessions;
mod verify;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use remit_client::StateDir;
use remit_daemon::{PostgresUrl, Reader};

use self::access::Access;
use crate::failure::{Failure, Outcome};

#[derive(Subcommand)]
// A hook runs for every call of an agent, and should not build the other commands' flags.
#[command(defer = true)]
pub enum Command {
    /// Watch scripted agents being governed; needs no set-up
    Demo(demo::Demo),
    /// Run the daemon that decides and records every call
    Serve(serve::Serve),
    /// Watch live sessions, answer held calls, and try policy edits on a replay
    Console(console::Console),
    /// Put an MCP server behind the gate
    Mcp(mcp::Mcp),
    /// Work with policy files
    #[command(subcommand)]
    Policy(policy::Policy),
    /// Put a coding agent behind the gate, by adding hooks to its settings
    Install(install::Install),
    /// Handle one event of a coding agent; `install` sets this up
    Hook(hook::Hook),
    /// List sessions and their agents
    Sessions(sessions::Sessions),
    /// List the calls that wait for an answer
    Approvals(approvals::Approvals),
    /// Let a held call run
    Approve(answer::Approve),
    /// Refuse a held call
    Deny(answer::Deny),
    /// End an agent and every agent below it
    Revoke(revoke::Revoke),
    /// Deny the calls of a session, or of all, until it is resumed
    Pause(pause::Pause),
    /// Undo a pause
    Resume(pause::Pause),
    /// List, add and revoke named keys
    Keys(keys::Keys),
    /// Print a script that completes this command in a shell
    Completions(completions::Completions),
    /// Write sessions as a recording that stands on its own
    Export(export::Export),
    /// Decide recorded calls again, to see what a policy would change
    Replay(replay::Replay),
    /// Play attack and benign scenarios against policies, and count what gets through
    Eval(eval::Eval),
    /// Check that the record has not been altered
    Verify(verify::Verify),
    /// Copy the record and the ledger, also while the daemon runs
    Backup(backup::Backup),
    /// Move the record from SQLite to PostgreSQL, which several daemons can share
    Migrate(migrate::Migrate),
    /// Measure how quickly your daemon and policy decide a call
    Bench(bench::Bench),
}

impl Command {
    pub async fn run(self) -> Outcome {
        match self {
            Self::Demo(command) => command.run().await,
            Self::Serve(command) => command.run().await,
            Self::Console(command) => command.run().await,
            Self::Mcp(command) => command.run().await,
            Self::Policy(command) => command.run().await,
            Self::Install(command) => command.run(),
            Self::Hook(command) => command.run().await,
            Self::Sessions(command) => command.run().await,
            Self::Approvals(command) => command.run().await,
            Self::Approve(command) => command.run().await,
            Self::Deny(command) => command.run().await,
            Self::Revoke(command) => command.run().await,
            Self::Pause(command) => command.run(true).await,
            Self::Resume(command) => command.run(false).await,
            Self::Keys(command) => command.run().await,
            Self::Completions(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Eval(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Backup(command) => command.run(),
            Self::Migrate(command) => command.run(),
            Self::Bench(command) => command.run().await,
        }
    }
}

#[derive(Args)]
pub struct State {
    /// The daemon's state folder [default: $REMIT_STATE, else `remit` in the system's state folder]
    #[arg(long, value_name = "DIR", global = true)]
    state: Option<PathBuf>,
}

impl State {
    pub fn locate(&self) -> Result<StateDir, Failure> {
        Ok(StateDir::locate(self.state.clone())?)
    }
}

/// Where the record is.
#[derive(Args)]
pub struct Record {
    #[command(flatten)]
    pub state: State,
    /// A PostgreSQL database, as postgres://USER@HOST/DATABASE [default: the store that the state folder last used]
    // Text, since clap would print a bad value with its password.
    #[arg(long, value_name = "URL", env = "REMIT_STORE", hide_env_values = true)]
    store: Option<String>,
}

impl Record {
    pub fn store(&self) -> Result<Option<PostgresUrl>, Failure> {
        self.store.as_deref().filter(|url| !url.is_empty()).map(str::parse).transpose().map_err(Failure::new)
    }

    pub fn reader(&self) -> Result<Reader, Failure> {
        let state = self.state.locate()?.0;
        Ok(self.store()?.map_or_else(|| Reader::open(&state), |url| Reader::open_postgres(&state, url))?)
    }
}
