//! `remit export`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use clap::Args;

use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{self, count};
use crate::output_file::OutputFile;
use crate::recordings;
use crate::selection::Select;

#[derive(Args)]
pub struct Export {
    /// Where to write the recording [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    select: Select,
}

impl Export {
    pub async fn run(self) -> CliResult {
        let (record, selection) = (self.record.reader()?, self.select.into());
        match self.output {
            Some(path) => {
                let file = OutputFile::private(&path).sparing(record.protected_paths()?);
                let sessions = file.write(|file| recordings::export(&record, selection, file))?;
                if file.is_stdout() {
                    return Ok(());
                }
                output::line(format!("Wrote {} to {}.", count(sessions, "session"), path.display()))
            }
            None if stdout().is_terminal() => {
                Err(Failure::new("a recording is not for a terminal; give --output FILE"))
            }
            None => recordings::export(&record, selection, stdout()).map(drop),
        }
    }
}
