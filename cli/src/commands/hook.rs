//! `remit hook`: what a coding agent runs for each of its events.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use remit_claude_code::settings::TIMEOUT_SECONDS;
use remit_claude_code::{self as claude_code, Event, Folders, Objection};
use remit_shared::time;

use super::Access;
use crate::failure::{Failure, Outcome};
use crate::output;

/// The root role of `policies/coding-agent.yaml`.
pub const STARTER_ROLE: &str = "coder";
/// Leaves a minute for a slow daemon before Claude Code gives up on the hook.
const LONGEST_HOLD: Duration = Duration::from_secs(TIMEOUT_SECONDS - 60);
/// An event after a call holds both its arguments and its result.
const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, ValueEnum)]
pub enum Host {
    ClaudeCode,
}

#[derive(Args)]
// A project can set the environment of hooks, and must not choose their daemon.
#[command(mut_args = |arg| arg.env(None))]
pub struct Hook {
    /// The agent that writes the event to standard input
    host: Host,
    /// The role of the session and of its sub-agents
    #[arg(long, default_value = STARTER_ROLE)]
    role: String,
    /// How long a held call waits before the model is told to retry; at most the default
    #[arg(long, value_name = "DURATION", default_value = "9m", value_parser = hold)]
    hold: Duration,
    /// The settings file that holds this hook, if it is not in a .claude folder; a policy sees it as ~/.claude/settings.json
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    access: Access,
}

impl Hook {
    pub async fn run(self) -> Outcome {
        let Host::ClaudeCode = self.host;
        let text = io::read_to_string(io::stdin().take(MAX_EVENT_BYTES + 1))
            .map_err(|cause| Failure::blocking(format!("cannot read the hook event: {cause}")))?;
        if text.len() as u64 > MAX_EVENT_BYTES {
            return Err(Failure::blocking(format!("a hook event may be {MAX_EVENT_BYTES} bytes long")));
        }
        let Some(event) = Event::read(&text).map_err(failure)? else { return Ok(()) };
        let unready = |cause: Failure| failure(event.objection(cause.cause()));
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let hook = claude_code::Hook {
            client: self.access.agent().map_err(unready)?,
            state: self.access.state.locate().map_err(unready)?,
            role: self.role.into(),
            hold: self.hold,
            folders: Folders {
                project: variable("CLAUDE_PROJECT_DIR").map(Into::into),
                home: std::env::home_dir(),
                config: variable("CLAUDE_CONFIG_DIR").map(Into::into),
                settings: self.settings,
            },
            process: std::env::var("CLAUDE_PID").unwrap_or_default(),
        };
        hook.handle(&event).await.map_err(failure)
    }
}

fn failure(objection: Objection) -> Failure {
    match objection {
        Objection::Block(reason) => Failure::blocking(reason),
        Objection::BlockOtherHost { reason, reply } => {
            // The exit code blocks even if this cannot be written.
            let _ = output::json(&reply);
            Failure::blocking(reason)
        }
        Objection::Warn(cause) => Failure::new(cause),
    }
}

fn hold(text: &str) -> Result<Duration, String> {
    let hold: Duration = text.parse::<time::Duration>().map_err(|cause| cause.to_string())?.into();
    if hold <= LONGEST_HOLD { Ok(hold) } else { Err("Claude Code would not wait for more than 9m".into()) }
}
