//! The command line. A command is a file here, its `mod` line, and its entry in `Command`.

mod answer;
mod approvals;
mod backup;
mod bench;
mod console;
mod demo;
mod doctor;
mod eval;
mod export;
mod hook;
mod install;
mod keys;
mod list;
mod log;
mod login;
mod mcp;
mod migrate;
mod pause;
mod paused;
mod policy;
mod replay;
mod revoke;
mod serve;
mod sessions;
mod stats;
mod stop;
mod verify;

use std::io::{self, Write};

use clap::{Args, CommandFactory, Parser};
use clap_complete::Shell;

use self::list::subcommands;
use crate::failure::CliResult;

const AFTER_HELP: &str = "\
New here? Run `remit demo`, or guard a coding agent with `remit install`.

Exit codes:
  0  done
  1  the answer is no: a bad policy, an altered record, a refused request
  2  the command line is wrong
  3  there is no daemon or record to work with";

/// A gate outside the model that decides every tool call of an AI agent.
#[derive(Parser)]
#[command(name = "remit", version, max_term_width = 100, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

impl Cli {
    pub async fn run(self) -> CliResult {
        self.command.run().await
    }
}

subcommands! {
    enum Command {
        /// Watch scripted agents being governed; needs no set-up
        Demo(demo::Demo),
        /// Run the daemon that decides and records every call
        Serve(serve::Serve),
        /// Stop the daemon, such as the one that a coding agent's hooks started
        Stop(stop::Stop),
        /// Watch live sessions, answer held calls, and try policy edits on a replay
        Console(console::Console),
        /// Put an MCP server behind the gate
        Mcp(mcp::Mcp),
        /// Sign in to a remote MCP server
        Login(login::Login),
        /// Delete the tokens of a remote MCP server
        Logout(login::Logout),
        /// Work with policy files
        #[command(subcommand)]
        Policy(policy::Policy),
        /// Put a coding agent, or a client's MCP servers, behind the gate
        Install(install::Install),
        /// Check that a coding agent is really behind the gate
        Doctor(doctor::Doctor),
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
        /// Deny the calls of a session, a subject or the whole gate, until it is resumed
        Pause(pause::Pause),
        /// Undo a pause
        Resume(pause::Resume),
        /// List what is paused
        Paused(paused::Paused),
        /// List, add and revoke named keys
        Keys(keys::Keys),
        /// Print a script that completes this command in a shell
        Completions(Completions),
        /// Print a line for each decision, answer, lapse and administrative act
        Log(log::Log),
        /// Say which rules ask most, what people answer and how soon
        Stats(stats::Stats),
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
}

// It describes the whole command line, so it has no file of its own.
#[derive(Args)]
struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    async fn run(self) -> CliResult {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "remit", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
