//! `remit verify`.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_daemon::Verified;
use remit_shared::record::Change;
use serde_json::json;

use super::State;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Format, count};
use crate::recordings::{self, Recording};

#[derive(Args)]
pub struct Verify {
    /// A recording to check [default: the record in the state folder]
    recording: Option<PathBuf>,
    #[command(flatten)]
    state: State,
    #[command(flatten)]
    format: Format,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let (what, verified) = match &self.recording {
            Some(path) => ("recording", verify_recording(path)),
            None => {
                let record = self.state.reader()?;
                let bar = output::progress("Verifying", record.last_position()?);
                (
                    "record",
                    record.verify(move |stored| {
                        bar.set_position(stored.position);
                        Ok(())
                    }),
                )
            }
        };
        match verified {
            Ok(Verified { events, sessions }) => {
                self.format.print(&json!({"ok": true, "events": events, "sessions": sessions}), |_| {
                    output::line(format!(
                        "The {what} is intact: {} in {}.",
                        count(events, "event"),
                        count(sessions, "session")
                    ))
                })
            }
            Err(failure) if self.format.json => {
                output::json(&json!({"ok": false, "error": failure.cause()}))?;
                Err(Failure::silent())
            }
            Err(failure) => Err(failure),
        }
    }
}

fn verify_recording(path: &Path) -> Result<Verified, Failure> {
    let mut verified = Verified { events: 0, sessions: 0 };
    for event in Recording::open(path, &recordings::progress("Verifying", &[path]))? {
        verified.sessions += usize::from(matches!(event?.change, Change::Opened(_)));
        verified.events += 1;
    }
    Ok(verified)
}
