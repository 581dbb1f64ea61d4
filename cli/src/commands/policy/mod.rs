//! `remit policy`.

mod check;
mod explain;
mod init;
mod schema;
mod stage;
mod test;

use std::path::PathBuf;

use clap::Subcommand;

use crate::failure::Outcome;
use crate::output::Format;

#[derive(Subcommand)]
// The parent's `defer` does not reach an enum of commands.
#[command(defer = true)]
pub enum Policy {
    /// Print a draft policy for an MCP server's tools
    Init(init::Init),
    /// Say whether a policy loads and, if not, where and why; warn of holes in it
    Check {
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Print a JSON Schema of policies, with which editors complete and check them
    Schema,
    /// Run the examples under a policy's `tests`
    Test(test::Test),
    /// Show what every check makes of one call
    Explain(explain::Explain),
}

impl Policy {
    pub async fn run(self) -> Outcome {
        match self {
            Self::Schema => schema::run(),
            Self::Init(command) => command.run().await,
            Self::Check { file, format } => check::run(&file, format),
            Self::Test(command) => command.run(),
            Self::Explain(command) => command.run(),
        }
    }
}
