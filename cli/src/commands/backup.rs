//! `remit backup`.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use clap::Args;
use remit_daemon::{DATABASE, StoredRecord};
use serde_json::json;

use super::verify::verify_record;
use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{self, Format, count};

#[derive(Args)]
pub struct Backup {
    /// Where to put the copy; it can then be given as --state
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
}

impl Backup {
    pub async fn run(self) -> CliResult {
        let (record, path) = (self.record.reader()?, self.folder.join(DATABASE));
        let failed = |cause: std::io::Error| Failure::new(format!("cannot write {}: {cause}", path.display()));
        // SQLite would apply a log that was left there to the copy.
        if path.exists() || self.folder.join(format!("{DATABASE}-wal")).exists() {
            return Err(Failure::new(format!("{} already holds a record; choose a new folder", self.folder.display())));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder).map_err(failed)?;
        let partial = tempfile::NamedTempFile::new_in(&self.folder).map_err(failed)?;
        record.copy_to(partial.path()).map_err(|cause| failed(std::io::Error::other(cause)))?;
        partial.as_file().sync_all().map_err(failed)?;
        partial.persist_noclobber(&path).map_err(|error| failed(error.error))?;
        File::open(&self.folder).and_then(|folder| folder.sync_all()).map_err(failed)?;

        let copy = verify_record(&StoredRecord::open(&self.folder)?, None);
        let copy =
            copy.map_err(|failure| Failure::new(format!("wrote {}, but {}", path.display(), failure.cause())))?;
        let summary = json!({"file": path.to_string_lossy(), "events": copy.events, "sessions": copy.sessions, "head": copy.head});
        self.format.print(&summary, |_| {
            let (events, sessions) = (count(copy.events, "event"), count(copy.sessions, "session"));
            output::line(format!("Wrote {events} in {sessions} to {}, and verified them.", path.display()))?;
            if copy.key_error.is_some() {
                let unchecked = count(copy.unchecked, "encrypted payload");
                output::line(format!(
                    "A daemon needs secrets.key to start on it. Without that, {unchecked} went unchecked."
                ))?;
            }
            output::line("The key files were not copied. Keep them apart from the backup.")
        })
    }
}
