//! `remit hook`: what a coding agent runs for each of its events.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use remit_hooks::{Config, HOSTS, Host, LONGEST_HOLD, Reply};
use remit_shared::time;

use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::output;

/// The root role of `policies/coding-agent.yaml`.
pub const STARTER_ROLE: &str = "coder";

#[derive(Args)]
// A project can set the environment of hooks, and must not choose their daemon.
#[command(mut_args = |arg| arg.env(None))]
pub struct Hook {
    /// The agent that writes the event to standard input
    #[arg(value_parser = host_parser())]
    host: &'static dyn Host,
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
    pub async fn run(self) -> CliResult {
        let host = self.host;
        let configure = || self.config().map_err(|failure| failure.cause().to_owned());
        remit_hooks::handle(host, io::stdin(), configure).await.map_err(|Reply { code, reason, output }| {
            // The exit code has its effect even if this cannot be written.
            let _ = output.as_ref().map(output::json);
            Failure::with_code(code, reason)
        })
    }

    fn config(self) -> Result<Config, Failure> {
        let Self { role, hold, settings, access, .. } = self;
        Ok(Config { client: access.agent()?, state: access.state.locate()?, role: role.into(), hold, settings })
    }
}

/// Parses a host's name, and lists them all in the help.
pub fn host_parser() -> impl TypedValueParser<Value = &'static dyn Host> {
    let named = |name: String| HOSTS.iter().copied().find(|host| host.name() == name).ok_or("there is no such host");
    PossibleValuesParser::new(HOSTS.iter().map(|host| host.name())).try_map(named)
}

fn hold(text: &str) -> Result<Duration, String> {
    let hold: Duration = text.parse::<time::Duration>().map_err(|cause| cause.to_string())?.into();
    if hold > LONGEST_HOLD {
        let hosts: Vec<&str> = HOSTS.iter().map(|host| host.title()).collect();
        return Err(format!("{} would not wait for more than {}m", hosts.join(" or "), LONGEST_HOLD.as_secs() / 60));
    }
    Ok(hold)
}
