//! `remit hook`: what a coding agent runs for each of its events.

use std::io;

use clap::Args;
use remit_hooks::{Config, Host, Reply};

use crate::background;
use crate::failure::{CliResult, Failure};
use crate::hooks::{HookFlags, host_parser};
use crate::output;

#[derive(Args)]
pub struct Hook {
    /// The agent that writes the event to standard input
    #[arg(value_parser = host_parser())]
    host: &'static dyn Host,
    #[command(flatten)]
    flags: HookFlags,
}

impl Hook {
    pub async fn run(self) -> CliResult {
        let configure = || config(self.flags).map_err(|failure| failure.cause().to_owned());
        remit_hooks::handle(self.host, io::stdin(), configure).await.map_err(|Reply { code, reason, output }| {
            // The exit code has its effect even if this cannot be written.
            let _ = output.as_ref().map(output::json);
            Failure::with_code(code, reason)
        })
    }
}

fn config(HookFlags { role, hold, start, settings, access }: HookFlags) -> Result<Config, Failure> {
    let state = access.state.locate()?;
    if start {
        background::ensure_running(&state)?;
    }
    Ok(Config { client: access.agent()?, state, role: role.into(), hold, settings })
}
