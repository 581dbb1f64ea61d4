//! `remit policy`.

mod check;
mod explain;
mod init;
mod schema;
mod stage;
mod test;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use remit_daemon::Config;
use remit_shared::engine::ActivePolicy;

use super::State;
use crate::failure::{Failure, Outcome};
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
    Explain(Box<explain::Explain>),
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

/// The policy as a daemon would have it that served `file` from that state folder, with its own files protected.
pub fn as_served(policy: remit_shared::policy::Policy, file: &Path, state: &State) -> Result<ActivePolicy, Failure> {
    let config = Config::new(file.to_owned(), state.locate()?.0, SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
    let protected = config.protected(&policy);
    Ok(ActivePolicy::new(policy, protected))
}
