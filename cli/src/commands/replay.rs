//! `remit replay`.

use std::hint::black_box;
use std::path::PathBuf;
use std::sync::mpsc::{channel, sync_channel};

use clap::Args;
use remit_daemon::read_policy;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{Selection, Verdict};
use remit_shared::record::{Change, Chosen, Event, Payload};
use remit_shared::replay::{self, Changed, Group, Report, Undetermined};
use remit_shared::value::CATALOGUE_VERSION;

use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{self, Format, count, line};
use crate::recordings::{self, Recording};
use crate::selection::{Select, expect_found};

/// How many calls of one group are shown without `--all`.
const SHOWN: usize = 10;
/// Events go from the reading thread to the deciding one in batches of about this many bytes.
const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 8;

#[derive(Args)]
pub struct Replay {
    /// Recordings to replay [default: the record in the state folder]
    recordings: Vec<PathBuf>,
    /// The policy to try [default: the policies as recorded, which must change nothing]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Exit with 1 if any verdict changes
    #[arg(long)]
    fail_on_change: bool,
    /// List every changed call, not the first ten for each rule
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    select: Select,
}

struct Run {
    replay: replay::Replay,
    chosen: Chosen,
    found: Vec<SessionId>,
}

impl Replay {
    pub async fn run(self) -> CliResult {
        let (draft, selection) =
            (self.policy.as_deref().map(read_policy).transpose()?, Selection::try_from(self.select)?);
        let mut run = Run { replay: replay::Replay::new(draft), chosen: Chosen::default(), found: Vec::new() };
        if self.recordings.is_empty() {
            let record = self.record.reader()?;
            run.choose(record.choose(selection.clone())?);
            run.replay.begin_record(record.is_complete()?);
            run.replay.expect_reopened(record.reopened()?);
            run.replay.set_pepper(record.pepper()?);
            let bar = output::progress("Replaying", record.last_position()?);
            run.feed(move |add| {
                record.scan(|stored| {
                    bar.set_position(stored.position);
                    add(stored.event)
                })
            })?;
        } else {
            let bar = recordings::progress("Replaying", &self.recordings);
            for path in &self.recordings {
                run.choose(recordings::choose(path, selection.clone())?);
                let mut recording = Recording::open(path, &bar)?;
                run.replay.begin_record(recording.is_complete());
                run.feed(move |add| recording.try_for_each(|event| add(event?)))?;
            }
        }
        expect_found(&selection, run.found.iter())?;
        let report = run.replay.finish();
        self.format.print(&report, |report| print(report, if self.all { usize::MAX } else { SHOWN }))?;
        if self.fail_on_change && !report.changed.is_empty() { Err(Failure::silent()) } else { Ok(()) }
    }
}

impl Run {
    fn choose(&mut self, chosen: Chosen) {
        self.replay.choose(chosen.clone());
        self.chosen = chosen;
    }

    /// Reading and parsing cost about as much as deciding, so `read` gets a thread of its own.
    fn feed(&mut self, read: impl FnOnce(&mut dyn FnMut(Event) -> CliResult) -> CliResult + Send) -> CliResult {
        let (sender, batches) = sync_channel::<Result<Vec<Event>, Failure>>(BATCHES_AHEAD);
        // Memory is quickest freed by the thread that it came from.
        let (give_back, spent) = channel::<Vec<Event>>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                let read = read(&mut |event| {
                    if let Change::Decided(decided) = &event.change {
                        // Parsed on first use.
                        decided.input.json();
                    }
                    bytes += 512 + event.change.payload().and_then(Payload::content).map_or(0, |(_, text)| text.len());
                    batch.push(event);
                    if bytes < BATCH_BYTES {
                        return Ok(());
                    }
                    bytes = 0;
                    spent.try_iter().for_each(drop);
                    sender.send(Ok(std::mem::take(&mut batch))).map_err(|_| Failure::silent())
                });
                let _ = sender.send(read.map(|()| batch));
            });
            batches.into_iter().try_for_each(|batch| {
                let batch = batch?;
                batch.iter().for_each(prefetch);
                batch.iter().try_for_each(|event| self.add(event)).map(|()| _ = give_back.send(batch))
            })
        })
    }

    fn add(&mut self, event: &Event) -> CliResult {
        if !self.chosen.selection.is_everything() && self.chosen.opens(event) {
            self.found.push(event.session.clone());
        }
        self.replay.add(event).map(drop).map_err(Failure::new)
    }
}

/// Loads an event into this core's cache from the reader's. In one short loop over a batch, the misses overlap.
fn prefetch(event: &Event) {
    black_box(event.change.payload().and_then(Payload::content));
    if let Change::Decided(decided) = &event.change {
        let first_name = decided.input.args().and_then(|args| args.members().first()).map(|(name, _)| name.len());
        black_box((decided.agent, decided.call.len(), decided.tool.len(), decided.readings.len(), first_name));
    }
}

fn print(report: &Report, shown: usize) -> CliResult {
    for Group { now, changes } in report.groups() {
        let what = match now {
            Verdict::Deny => "Newly denied by",
            Verdict::Ask => "Newly held by",
            Verdict::Allow => "Newly allowed, once stopped by",
        };
        print_group(
            &format!("{what} {}", changes.first().map(|first| cause(first)).unwrap_or_default()),
            &changes,
            shown,
        )?;
    }
    if !report.reasked.is_empty() {
        print_group("Still held, with a new question", &report.reasked.iter().collect::<Vec<_>>(), shown)?;
    }
    if !report.undetermined.is_empty() {
        print_undetermined(&report.undetermined, shown)?;
    }
    let newly = |verdict| report.changed.iter().filter(|change| change.now == verdict).count();
    line(match report.changed.len() {
        0 => format!("No verdict changed, in {}.", count(report.calls, "call")),
        changed => {
            let (denied, held, allowed) = (newly(Verdict::Deny), newly(Verdict::Ask), newly(Verdict::Allow));
            format!(
                "{changed} of {} changed: {denied} denied, {held} held, {allowed} allowed.",
                count(report.calls, "call")
            )
        }
    })?;
    if !report.undetermined.is_empty() {
        line(format!("Undetermined, and counted as recorded: {}.", count(report.undetermined.len(), "call")))?;
    }
    line(format!("Prompts: {} before, {} after.", report.prompts.was, report.prompts.now))?;
    if newly(Verdict::Allow) > 0 {
        line("A call that never ran has no result, so nothing is known of what would have come of it.")?;
    }
    if !report.other_catalogues.is_empty() {
        let recorded = report.other_catalogues.join(", ");
        line(format!(
            "The catalogue of programs is now {CATALOGUE_VERSION}, and was {recorded}. That alone can change a verdict."
        ))?;
    }
    if !report.unfired.is_empty() {
        line(format!("Never fired: {}.", report.unfired.join(", ")))?;
    }
    Ok(())
}

fn cause(change: &Changed) -> String {
    let check = change.check.map_or("the gate", |check| check.word());
    let place = change.line.as_ref().map(|line| format!(" at {line}")).unwrap_or_default();
    change
        .rule
        .as_ref()
        .map_or_else(|| format!("{check} of {}{place}", change.tool), |rule| format!("{check} {rule}{place}"))
}

fn print_group(heading: &str, changes: &[&Changed], shown: usize) -> CliResult {
    line(format!("{heading}: {}", count(changes.len(), "call")))?;
    let row = |Changed { agent, call, tool, was, message, operands, follows, assumed, .. }: &Changed| {
        let values = operands.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let values = if values.is_empty() { values } else { format!(": {values}") };
        let follows = if *follows { " (follows from an earlier change)" } else { "" };
        let why = format!(
            "{}{values}{follows}{}",
            message.as_deref().unwrap_or_default(),
            if *assumed { " (assumed approved)" } else { "" }
        );
        [format!("  {agent}"), call.to_string(), tool.to_string(), was.to_string(), why]
    };
    output::table(["  AGENT", "CALL", "TOOL", "WAS", "WHY"], changes.iter().take(shown).map(|change| row(change)))?;
    end_group(changes.len(), shown)
}

fn print_undetermined(calls: &[Undetermined], shown: usize) -> CliResult {
    line(format!("Undetermined, as arguments or results were erased or left out: {}", count(calls.len(), "call")))?;
    let row = |Undetermined { agent, call, tool, was, .. }: &Undetermined| {
        [format!("  {agent}"), call.to_string(), tool.to_string(), was.to_string()]
    };
    output::table(["  AGENT", "CALL", "TOOL", "WAS"], calls.iter().take(shown).map(row))?;
    end_group(calls.len(), shown)
}

fn end_group(calls: usize, shown: usize) -> CliResult {
    if calls > shown {
        line(format!("  and {} more; --all lists them", calls - shown))?;
    }
    line("")
}
