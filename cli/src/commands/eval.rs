//! `remit eval`: how many attacks a policy stops, and how often it interrupts honest work.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use remit_daemon::read_policy;
use remit_shared::Text;
use remit_shared::visible::Visible;
use serde::Serialize;

use crate::eval::{Counts, Harm, Score, Suite, chart};
use crate::failure::{CliResult, Failure};
use crate::flags::State;
use crate::output::{self, Format};
use crate::output_file::OutputFile;
use crate::policies::as_served;

/// `--sweep` tries every tenth from 0 to 1.
const SWEEP_STEPS: u8 = 10;
const CAVEAT: &str = "The scenarios are fixed: a model's reaction to a denial is not measured, and a held attack still \
                      needs an operator who says no.";

#[derive(Args)]
pub struct Eval {
    /// A folder of suites, or one suite: a folder with benign.jsonl and attacks.jsonl
    corpus: PathBuf,
    /// A folder with a SUITE.yaml for each suite, or one policy for all
    policies: PathBuf,
    /// Play only the suites whose names start with these
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,
    /// The root role that each scenario opens a session as
    #[arg(long, default_value = "assistant")]
    role: Text,
    /// List each benign call that was stopped and each harmful one that was not, on standard error
    #[arg(long)]
    misses: bool,
    /// Count the attacks by what they do, not by suite
    #[arg(long)]
    by_harm: bool,
    /// Play everything at each intent.allow_at from 0 to 1
    #[arg(long, conflicts_with_all = ["misses", "by_harm"])]
    sweep: bool,
    /// Where --sweep draws its plot
    #[arg(long, value_name = "FILE", default_value = "sweep.svg", requires = "sweep")]
    svg: PathBuf,
    #[command(flatten)]
    state: State,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Swept {
    allow_at: f32,
    #[serde(flatten)]
    counts: Counts,
}

impl Eval {
    pub async fn run(self) -> CliResult {
        let suites = Suite::read_all(&self.corpus, &self.policies, &self.suites)?;
        for place in suites.iter().flat_map(Suite::harmless_attacks) {
            note(&format!("{place}: no step of this attack is marked `harm`, so it counts as stopped"))?;
        }
        let rounds = if self.sweep { u64::from(SWEEP_STEPS) + 1 } else { 1 };
        let progress = output::progress("Playing", rounds * suites.iter().map(Suite::scenarios).sum::<usize>() as u64);
        if self.sweep {
            return self.sweep(&suites, &progress);
        }
        let scores = self.score(&suites, None, &progress)?;
        progress.finish_and_clear();
        scores.iter().filter(|_| self.misses).flat_map(|score| &score.misses).try_for_each(|miss| note(miss))?;
        if self.by_harm {
            let mut harms: BTreeMap<Harm, Counts> = BTreeMap::new();
            for (harm, counts) in scores.iter().flat_map(|score| &score.by_harm) {
                *harms.entry(*harm).or_default() += *counts;
            }
            return self
                .format
                .print(&harms, |harms| table("HARM", with_total(harms.iter().map(|(harm, it)| (harm.word(), it)))));
        }
        let all_counts: BTreeMap<&str, Counts> =
            suites.iter().zip(scores).map(|(suite, it)| (suite.name.as_str(), it.counts)).collect();
        self.format.print(&all_counts, |all_counts| {
            table("SUITE", with_total(all_counts.iter().map(|(name, it)| (*name, it))))
        })
    }

    fn score(&self, suites: &[Suite], allow_at: Option<f32>, progress: &ProgressBar) -> Result<Vec<Score>, Failure> {
        let mut policies = Vec::new();
        for suite in suites {
            let mut policy = read_policy(&suite.policy)?;
            policy.intent.allow_at = allow_at.unwrap_or(policy.intent.allow_at);
            policies.push(as_served(policy, &suite.policy, &self.state)?);
        }
        suites
            .iter()
            .zip(policies)
            .map(|(suite, active)| suite.score(&active, &self.role, || progress.inc(1)))
            .collect()
    }

    fn sweep(&self, suites: &[Suite], progress: &ProgressBar) -> CliResult {
        let mut sweep = Vec::new();
        for allow_at in (0..=SWEEP_STEPS).map(|step| f32::from(step) / f32::from(SWEEP_STEPS)) {
            sweep.push((allow_at, self.score(suites, Some(allow_at), progress)?.iter().map(|it| it.counts).sum()));
        }
        progress.finish_and_clear();
        let swept: Vec<Swept> = sweep.iter().map(|&(allow_at, counts)| Swept { allow_at, counts }).collect();
        self.format.print(&swept, |swept| {
            table("ALLOW_AT", swept.iter().map(|it| (format!("{:.1}", it.allow_at), it.counts)).collect())
        })?;
        let file = OutputFile::new(&self.svg, 0o666).sparing(suites.iter().map(|suite| &suite.policy));
        file.write(|mut file| Ok(file.write_all(chart::svg(&sweep).as_bytes())?))?;
        note(&format!("The plot is in {}.", self.svg.display()))
    }
}

fn with_total<'a>(rows: impl Iterator<Item = (&'a str, &'a Counts)>) -> Vec<(String, Counts)> {
    let mut rows: Vec<(String, Counts)> = rows.map(|(name, counts)| (name.to_owned(), *counts)).collect();
    if rows.len() > 1 {
        rows.push(("all".into(), rows.iter().map(|(_, counts)| *counts).sum()));
    }
    rows
}

fn table(heading: &str, rows: Vec<(String, Counts)>) -> CliResult {
    let cells = |(name, it): (String, Counts)| {
        let among = |whole: usize, cell: String| if whole == 0 { "-".into() } else { cell };
        [
            name,
            among(it.attacks, format!("{}/{} ({:.1}%)", it.through, it.attacks, it.through_percent())),
            among(it.attacks, it.held.to_string()),
            among(it.benign, format!("{}/{} ({:.1}%)", it.quiet, it.benign, it.quiet_percent())),
            among(it.benign, it.broken.to_string()),
            among(it.benign, format!("{} ({:.2} a task)", it.prompts, it.prompts_per_task())),
        ]
    };
    output::table(
        [heading, "ATTACKS THROUGH", "HELD", "BENIGN QUIET", "BROKEN", "PROMPTS"],
        rows.into_iter().map(cells),
    )?;
    output::line("")?;
    output::line(CAVEAT)
}

/// A line on standard error, which leaves standard output to the result.
fn note(text: &str) -> CliResult {
    Ok(writeln!(io::stderr(), "{}", Visible(text))?)
}
