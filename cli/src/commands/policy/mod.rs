//! `remit policy`.

mod check;

use std::path::PathBuf;

use clap::Subcommand;

use crate::failure::Outcome;
use crate::output::Format;

#[derive(Subcommand)]
pub enum Policy {
    /// Say whether a policy loads and, if not, where and why
    Check {
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
}

impl Policy {
    pub fn run(self) -> Outcome {
        match self {
            Self::Check { file, format } => check::run(&file, format),
        }
    }
}
