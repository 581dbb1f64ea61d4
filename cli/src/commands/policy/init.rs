//! `remit policy init`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use remit_shared::time::Duration;
use remit_shared::visible::Visible;

use crate::draft::{self, DraftError, Listing};
use crate::failure::{CliResult, Failure};

#[derive(Args)]
#[command(group = ArgGroup::new("source").args(["file", "command"]).required(true))]
#[command(override_usage = "remit policy init <FILE>\n       remit policy init [--timeout <DURATION>] -- <COMMAND>...")]
pub struct Init {
    /// An MCP `tools/list` result as JSON, or `-` for standard input
    file: Option<PathBuf>,
    /// How long the server has to start and list its tools
    #[arg(long, value_name = "DURATION", default_value = "60s")]
    timeout: Duration,
    /// A stdio MCP server to start and ask
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Init {
    pub async fn run(self) -> CliResult {
        let (source, listing) = match (self.command.split_first(), self.file.filter(|file| file != Path::new("-"))) {
            (Some((program, args)), _) => (program.into(), Listing::ask(program, args, self.timeout).await),
            (None, Some(file)) => (file.clone(), File::open(file).map_err(DraftError::from).and_then(Listing::read)),
            (None, None) => (PathBuf::from("standard input"), Listing::read(io::stdin())),
        };
        let draft = listing.and_then(|listing| draft::draft(&listing));
        let draft = draft.map_err(|cause| Failure::new(format!("{}: {cause}", source.display())))?;
        for omission in &draft.omissions {
            writeln!(io::stderr(), "remit: warning: {}", Visible(omission))?;
        }
        Ok(io::stdout().write_all(draft.text.as_bytes())?)
    }
}
