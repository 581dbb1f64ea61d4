//! `remit export`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use clap::Args;
use remit_shared::record::RecordHead;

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
    /// A head that `remit verify` printed; the record must still hold all that it held then
    #[arg(long)]
    head: Option<RecordHead>,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    select: Select,
}

impl Export {
    pub async fn run(self) -> CliResult {
        let (record, selection) = (self.record.reader()?, self.select.try_into()?);
        match self.output {
            Some(path) => {
                let file = OutputFile::private(&path).sparing(record.protected_paths()?);
                let (sessions, head) = file.write(|file| recordings::export(&record, selection, self.head, file))?;
                if file.is_stdout() {
                    return Ok(());
                }
                output::line(format!("Wrote {} to {}.", count(sessions, "session"), path.display()))?;
                output::line(format!("Its head, to keep elsewhere for `remit verify --head`, is {head}"))
            }
            None if stdout().is_terminal() => {
                Err(Failure::new("a recording is not for a terminal; give --output FILE"))
            }
            None => recordings::export(&record, selection, self.head, stdout()).map(drop),
        }
    }
}
