//! `remit replay`.

use std::path::PathBuf;

use clap::Args;
use remit_daemon::read_policy;
use remit_shared::replay::{self, Changed, Report};

use super::State;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Format, count};

#[derive(Args)]
pub struct Replay {
    /// The policy to try [default: the policies as recorded, which must change nothing]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    state: State,
    #[command(flatten)]
    format: Format,
}

impl Replay {
    pub fn run(self) -> Outcome {
        let mut replay = replay::Replay::new(self.policy.as_deref().map(read_policy).transpose()?);
        let reader = self.state.reader()?;
        let bar = output::progress("Replaying", reader.last_position()?);
        reader.scan(|stored| {
            bar.set_position(stored.position);
            replay.add(&stored.event).map_err(Failure::new)
        })?;
        drop(bar);
        self.format.print(&replay.finish(), print)
    }
}

fn print(Report { calls, changed }: &Report) -> Outcome {
    if !changed.is_empty() {
        output::table(["AGENT", "CALL", "TOOL", "WAS", "NOW", "WHY"], changed.iter().map(row))?;
    }
    output::line(format!("{} of {} changed.", changed.len(), count(*calls, "call")))
}

fn row(Changed { agent, call, tool, was, now, check, message, .. }: &Changed) -> [String; 6] {
    let why = check.zip(message.as_ref()).map(|(check, message)| format!("{check}: {message}")).unwrap_or_default();
    [agent.to_string(), call.to_string(), tool.to_string(), was.to_string(), now.to_string(), why]
}
