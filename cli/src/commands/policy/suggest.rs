//! `remit policy suggest`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use remit_daemon::{read_policy, read_policy_text};
use remit_shared::learning::{Learned, Learner, Recorded};
use remit_shared::protocol::{Calls, PolicyFile, Selection, Suggestion, Suggestions};
use remit_shared::visible::Visible;

use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{Format, count, line};
use crate::policies;
use crate::recordings::{self, Recording};
use crate::selection::{Select, expect_found};

/// The calls that an edit was learned from matter less than the others that it would allow.
const EXAMPLES_SHOWN: usize = 3;

#[derive(Args)]
pub struct Suggest {
    /// The policy to suggest edits of; it is not changed
    file: PathBuf,
    /// Recordings to learn from [default: the record in the state folder]
    recordings: Vec<PathBuf>,
    /// Also learn from every finding that nobody refused; you vouch that no chosen session was hijacked
    #[arg(long)]
    honest: bool,
    /// Print the policy with every suggestion applied
    #[arg(long, conflicts_with = "json")]
    all: bool,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    select: Select,
}

impl Suggest {
    pub async fn run(self) -> CliResult {
        let (policy, text) = (read_policy(&self.file)?, read_policy_text(&self.file)?);
        let selection = Selection::try_from(self.select)?;
        let records = match self.recordings.as_slice() {
            [] => vec![self.record.reader()?.to_learn_from(selection.clone())?],
            paths => read_recordings(paths, &selection)?,
        };
        let opened = records.iter().flat_map(|it| it.events.iter().filter(|event| it.chosen.opens(event)));
        expect_found(&selection, opened.map(|event| &event.session))?;

        let (root, included) = policy.files.split_first().ok_or_else(|| Failure::new("the policy has no file"))?;
        let protected = policies::protected(&policy, &self.file, &self.record.state)?;
        let learner = Learner::new(PolicyFile::new(root.name.clone(), text.into()), included, protected, &records);
        let Learned { suggestions, text } = learner.suggest(self.honest).map_err(Failure::new)?;
        if !self.all {
            return self.format.print(&suggestions, |suggestions| print(suggestions, self.honest));
        }
        let applied = format!("{} applied.", count(suggestions.suggestions.len(), "suggestion"));
        for note in suggestions.notes.iter().map(|note| note.as_str()).chain([applied.as_str()]) {
            writeln!(io::stderr(), "remit: {}", Visible(note))?;
        }
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

fn read_recordings(paths: &[PathBuf], selection: &Selection) -> Result<Vec<Recorded>, Failure> {
    let bar = recordings::progress("Reading", paths);
    let read = |path: &PathBuf| {
        let chosen = recordings::choose(path, selection.clone())?;
        Ok(Recorded { events: Recording::open(path, &bar)?.collect::<Result<_, _>>()?, chosen, pepper: None })
    };
    paths.iter().map(read).collect()
}

fn print(Suggestions { suggestions, notes, .. }: &Suggestions, honest: bool) -> CliResult {
    for (number, Suggestion { title, difference, saves, eases, also_allows, .. }) in (1..).zip(suggestions) {
        line(format!("{number}. {title}"))?;
        difference.iter().try_for_each(|changed| line(format!("     {changed}")))?;
        print_calls(format!("It would have saved {}:", count(saves.count, "prompt")), saves, EXAMPLES_SHOWN)?;
        let eased = format!("It takes one finding from {}, which would still be held:", count(eases.count, "call"));
        print_calls(eased, eases, EXAMPLES_SHOWN)?;
        match also_allows.count {
            0 => line("   It would have allowed nothing else.")?,
            others => {
                print_calls(format!("It would also have allowed {}:", count(others, "call")), also_allows, usize::MAX)?
            }
        }
        line("")?;
    }
    notes.iter().try_for_each(line)?;
    line(match suggestions.len() {
        0 if honest => "Nothing to suggest.".into(),
        0 => "Nothing to suggest from the calls that were approved. After audit mode, add --honest.".into(),
        total => format!("{}. --all prints the policy with them applied.", count(total, "suggestion")),
    })
}

fn print_calls(heading: String, calls: &Calls, most: usize) -> CliResult {
    if calls.count == 0 {
        return Ok(());
    }
    line(format!("   {heading}"))?;
    let shown = calls.first.iter().take(most);
    let more = calls.count.saturating_sub(shown.len() as u64);
    shown.into_iter().try_for_each(|it| line(format!("     {}  {} {}", it.agent, it.tool, it.preview)))?;
    (more > 0).then(|| format!("     and {more} more")).into_iter().try_for_each(line)
}
