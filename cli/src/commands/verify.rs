//! `remit verify`.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_daemon::{StoredRecord, Verified};
use remit_shared::record::{Change, RecordHead};
use serde_json::json;

use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{self, Format, count};
use crate::recordings::{self, Recording};

#[derive(Args)]
pub struct Verify {
    /// A recording to check [default: the record in the state folder]
    recording: Option<PathBuf>,
    /// A head that an earlier run printed; the record must still hold all that it held then
    #[arg(long, conflicts_with = "recording")]
    head: Option<RecordHead>,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
}

impl Verify {
    pub async fn run(self) -> CliResult {
        match &self.recording {
            Some(path) => {
                let (events, sessions) = self.passed(verify_recording(path))?;
                let summary = json!({"ok": true, "events": events, "sessions": sessions});
                self.format.print(&summary, |_| intact("recording", events, sessions))
            }
            None => self.print_record(self.passed(verify_record(&self.record.reader()?, self.head))?),
        }
    }

    fn passed<T>(&self, verified: Result<T, Failure>) -> Result<T, Failure> {
        match verified {
            Err(failure) if self.format.json => {
                output::json(&json!({"ok": false, "error": failure.cause()}))?;
                Err(Failure::silent())
            }
            verified => verified,
        }
    }

    fn print_record(&self, verified: Verified) -> CliResult {
        let Verified { events, sessions, erased, pruned, unchecked, key_error, head } = verified;
        let summary = json!({
            "ok": true, "events": events, "sessions": sessions,
            "erased": erased, "pruned": pruned, "unchecked": unchecked, "head": head,
        });
        self.format.print(&summary, |_| {
            intact("record", events, sessions)?;
            if erased + pruned > 0 {
                let erased = count(erased, "session");
                output::line(format!(
                    "Retention has erased the arguments and results of {erased}, and pruned {pruned}."
                ))?;
            }
            let lost =
                (unchecked > 0).then(|| "they are under another secrets.key; their masked copies are intact".into());
            if let Some(cause) = key_error.or(lost) {
                output::line(format!("{} could not be checked: {cause}.", count(unchecked, "encrypted payload")))?;
            }
            output::line(format!("Its head, to keep elsewhere for --head, is {head}"))
        })
    }
}

pub fn verify_record(record: &StoredRecord, saved: Option<RecordHead>) -> Result<Verified, Failure> {
    let bar = output::progress("Verifying", record.last_position()?);
    record.verify(saved, move |stored| {
        bar.set_position(stored.position);
        Ok(())
    })
}

/// Returns how many events and sessions it has.
fn verify_recording(path: &Path) -> Result<(u64, usize), Failure> {
    let (mut events, mut sessions) = (0, 0);
    for event in Recording::open(path, &recordings::progress("Verifying", &[path]))? {
        sessions += usize::from(matches!(event?.change, Change::Opened(_)));
        events += 1;
    }
    Ok((events, sessions))
}

fn intact(what: &str, events: u64, sessions: usize) -> CliResult {
    output::line(format!("The {what} is intact: {} in {}.", count(events, "event"), count(sessions, "session")))
}
