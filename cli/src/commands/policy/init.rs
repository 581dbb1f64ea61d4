//! `remit policy init`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use remit_shared::time::Duration;
use remit_shared::visible::Visible;

use crate::draft::{self, Listing, MAX_LISTING_BYTES};
use crate::failure::{Failure, Outcome};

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
    pub async fn run(self) -> Outcome {
        let (source, listing) = match (self.command.split_first(), self.file.filter(|file| file != Path::new("-"))) {
            (Some((program, args)), _) => (program.into(), draft::list_tools(program, args, self.timeout).await),
            (None, Some(file)) => (file.clone(), read(File::open(file))),
            (None, None) => (PathBuf::from("standard input"), read(Ok(io::stdin()))),
        };
        let draft = listing.and_then(|listing| draft::draft(&listing));
        let draft = draft.map_err(|cause| Failure::new(format!("{}: {cause}", source.display())))?;
        for gap in &draft.gaps {
            writeln!(io::stderr(), "remit: warning: {}", Visible(gap))?;
        }
        Ok(io::stdout().write_all(draft.text.as_bytes())?)
    }
}

fn read(source: io::Result<impl Read>) -> Result<Listing, String> {
    let mut bytes = Vec::new();
    let length = source.and_then(|source| source.take(MAX_LISTING_BYTES + 1).read_to_end(&mut bytes));
    if length.map_err(|cause| format!("cannot read it: {cause}"))? as u64 > MAX_LISTING_BYTES {
        return Err(format!("a list of tools may be {} MiB", MAX_LISTING_BYTES >> 20));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err("this is not UTF-8 text; save it as UTF-8".into()),
        (text, ..) => Listing::parse(&text),
    }
}
