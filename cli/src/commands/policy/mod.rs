//! `remit policy`.

mod check;
mod schema;

use std::path::PathBuf;

use clap::Subcommand;

use crate::failure::Outcome;
use crate::output::Format;

#[derive(Subcommand)]
pub enum Policy {
    /// Say whether a policy loads and, if not, where and why; warn of holes in it
    Check {
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Print a JSON Schema of policies, with which editors complete and check them
    Schema,
}

impl Policy {
    pub fn run(self) -> Outcome {
        match self {
            Self::Schema => schema::run(),
            Self::Check { file, format } => check::run(&file, format),
        }
    }
}
