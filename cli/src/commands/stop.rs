//! `remit stop`.

use clap::Args;

use crate::background::{Autostart, Running, StartLock};
use crate::failure::CliResult;
use crate::flags::State;
use crate::output::line;

#[derive(Args)]
pub struct Stop {
    #[command(flatten)]
    state: State,
}

impl Stop {
    pub async fn run(self) -> CliResult {
        let state = self.state.locate()?;
        let _lock = StartLock::take(&state)?;
        let Some(running) = Running::find(&state) else {
            return line(format!("No daemon is running at {}.", state.0.display()));
        };
        running.stop(&state)?;
        line(match Autostart::read(&state) {
            Some(_) => "The daemon has stopped. A coding agent's next hook will start it again.",
            None => "The daemon has stopped.",
        })
    }
}
