//! `remit verify`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use remit_daemon::{StoredRecord, Verified};
use remit_shared::digest::Digest;
use remit_shared::record::{Change, Payload, RecordHead, Tampering};
use remit_shared::recording::Anchor;
use serde::Serialize;
use serde_json::json;

use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{self, Format, count};
use crate::recordings::{self, Recording};

#[derive(Args)]
pub struct Verify {
    /// A recording to check [default: the record in the state folder]
    recording: Option<PathBuf>,
    /// A head that an earlier `verify` or `export` printed; all that it stood for must still be there
    #[arg(long)]
    head: Option<SavedHead>,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy)]
enum SavedHead {
    Record(RecordHead),
    Recording(Digest),
}

/// What a recording that passed holds.
#[derive(Serialize)]
struct VerifiedRecording {
    ok: bool,
    events: u64,
    sessions: usize,
    head: Digest,
    /// How many of the events, from the first, a saved head vouches for.
    #[serde(skip_serializing_if = "Option::is_none")]
    covered: Option<u64>,
    /// The events whose arguments or result are not in it. No head shows why.
    left_out: u64,
    /// The sessions that it lacks and calls pruned, if it was checked against the record's head.
    pruned: usize,
}

impl Verify {
    pub async fn run(self) -> CliResult {
        let saved = match (&self.recording, self.head) {
            (Some(path), saved) => return self.print_recording(&self.passed(verify_recording(path, saved))?),
            (None, Some(SavedHead::Recording(_))) => {
                return self.passed(Err(Failure::new("that is the head of a recording; name the file to check")));
            }
            (None, Some(SavedHead::Record(saved))) => Some(saved),
            (None, None) => None,
        };
        self.print_record(self.passed(verify_record(&self.record.reader()?, saved))?)
    }

    fn print_recording(&self, verified: &VerifiedRecording) -> CliResult {
        self.format.print(
            verified,
            |&VerifiedRecording { events, sessions, head, covered, left_out, pruned, .. }| {
                intact("recording", events, sessions)?;
                if left_out > 0 {
                    let events = count(left_out, "event");
                    output::line(format!(
                        "It lacks the arguments or result of {events}, as for secrets and erased sessions."
                    ))?;
                }
                if pruned > 0 {
                    output::line(format!("It says that retention pruned {}.", count(pruned, "session")))?;
                }
                output::line(match covered {
                    Some(covered) if covered == events => "The saved head vouches for all of it.".into(),
                    Some(covered) => {
                        format!("The saved head vouches for the first {covered}, and not for the later ones.")
                    }
                    None => format!("Its head, to keep elsewhere for --head, is {head}"),
                })
            },
        )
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

fn verify_recording(path: &Path, saved: Option<SavedHead>) -> Result<VerifiedRecording, Failure> {
    let mut recording = Recording::open(path, &recordings::progress("Verifying", &[path]))?;
    let refusal = |cause: &str| Failure::new(format!("{}: {cause}", path.display()));
    let altered = |cause: Tampering| refusal(&format!("it is not the record that had this head: {cause}"));
    let mut anchor = if let Some(SavedHead::Record(saved)) = saved { Some(Anchor::new(saved)) } else { None };
    if anchor.is_some() && !recording.reader().has_seals() {
        return Err(refusal(
            "only an export of a whole record has the seals that lead to the record's head; check this file against \
             the head that `remit export` printed for it",
        ));
    }
    let (mut events, mut sessions, mut left_out) = (0, 0, 0);
    while let Some(event) = recording.next().transpose()? {
        sessions += usize::from(matches!(event.change, Change::Opened(_)));
        left_out += u64::from(event.change.payload().is_some_and(Payload::is_absent));
        events += 1;
        if let Some(anchor) = &mut anchor {
            anchor.add(&event, recording.reader().body().unwrap_or_default()).map_err(altered)?;
        }
    }
    let head = recording.reader().hash();
    let anchored = anchor.map(Anchor::finish).transpose().map_err(altered)?;
    let covered = match saved {
        Some(SavedHead::Recording(saved)) if saved == head => Some(events),
        Some(SavedHead::Recording(_)) => {
            return Err(refusal("it does not have the saved head, so it was rewritten, or is another recording"));
        }
        _ => anchored.map(|it| it.covered),
    };
    Ok(VerifiedRecording {
        ok: true,
        events,
        sessions,
        head,
        covered,
        left_out,
        pruned: anchored.map_or(0, |it| it.pruned),
    })
}

impl FromStr for SavedHead {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::Record).or_else(|_| text.trim().parse().map(Self::Recording)).map_err(|_| {
            "a head is what `remit verify` prints: a number and two hashes of 32 digits, joined by hyphens, or 64 \
             digits for a recording"
        })
    }
}

fn intact(what: &str, events: u64, sessions: usize) -> CliResult {
    output::line(format!("The {what} is intact: {} in {}.", count(events, "event"), count(sessions, "session")))
}
