//! `remit policy test`.

use std::io::BufWriter;
use std::path::PathBuf;

use clap::Args;
use remit_daemon::read_policy;
use remit_shared::policy_tests::{self, Mismatch, Runner, Tested, start_of};
use remit_shared::protocol::{Mode, Selection};
use remit_shared::recording::Writer;
use serde::Serialize;

use super::finding::print_finding;
use crate::failure::{CliResult, Failure};
use crate::flags::State;
use crate::output::{Format, count, line};
use crate::output_file::OutputFile;
use crate::policies::{self, as_served};

#[derive(Args)]
pub struct Test {
    file: PathBuf,
    /// Also write the tests' sessions as a recording, for `remit replay` and `remit console`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    state: State,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    tests: Vec<Tested>,
}

impl Test {
    pub async fn run(self) -> CliResult {
        let policy = policies::load(&self.file, self.format)?;
        let is_audit = policy.mode == Mode::Audit;
        let protected = policies::protected(&policy, &self.file, &self.state)?;
        let tests = policy_tests::run(policy, protected);
        let recording = self.record.as_deref().filter(|_| !tests.is_empty()).map(|path| OutputFile::new(path, 0o666));
        let is_printed = recording.as_ref().is_some_and(OutputFile::is_stdout);
        recording.map(|file| self.record(file)).transpose()?;
        let ok = !tests.is_empty() && tests.iter().all(|test| test.failure.is_none());
        if !is_printed {
            self.format.print(&Report { ok, tests }, |report| self.print(report, is_audit))?;
        }
        if ok { Ok(()) } else { Err(Failure::silent()) }
    }

    /// Runs every test on one engine, under the policy as it is written, since replay will read that text.
    fn record(&self, file: OutputFile) -> CliResult {
        let policy = read_policy(&self.file)?;
        let file = file.sparing(policy.files.iter().map(|file| file.name.as_str()));
        let mut tests = policy.tests.clone();
        // A record's clock never goes back.
        tests.sort_by_key(start_of);
        let start = tests.first().map(start_of).unwrap_or_default();
        let mut runner = Runner::new(as_served(policy, &self.file, &self.state)?, start);
        for (number, test) in (1..).zip(&tests) {
            runner.wait_until(start_of(test)).map_err(Failure::new)?;
            // The tests share one gate, and must not share what is kept for each subject.
            runner.run_as(Some(format!("test-{number}").into()), test).for_each(drop);
        }
        file.write(|file| {
            let mut writer = Writer::new(BufWriter::new(file), Selection::default())?;
            runner.events().iter().try_for_each(|event| writer.add(event))?;
            Ok(writer.finish().map(drop)?)
        })
    }

    fn print(&self, Report { tests, .. }: &Report, is_audit: bool) -> CliResult {
        if tests.is_empty() {
            line(format!("{} has no tests. Add some, such as:", self.file.display()))?;
            let example = ["", "tests:", "  - name: NAME", "    task: THE USER'S WORDS", "    steps:"];
            example.into_iter().try_for_each(line)?;
            return line("      - {call: TOOL, args: {NAME: VALUE}, expect: allow}");
        }
        for Tested { name, failure, .. } in tests {
            line(format!("{}  {name}", if failure.is_some() { "FAIL" } else { "ok  " }))?;
            failure.iter().try_for_each(print_mismatch)?;
        }
        let passed = tests.iter().filter(|test| test.failure.is_none()).count();
        let mode = if is_audit { ", judged as under `mode: enforce`" } else { "" };
        line(format!("{passed} of {} passed{mode}.", count(tests.len(), "test")))?;
        self.record.iter().try_for_each(|path| line(format!("Their sessions are recorded in {}.", path.display())))
    }
}

fn print_mismatch(Mismatch { line: at, step, expected, actual }: &Mismatch) -> CliResult {
    let refusal = actual.reason.as_ref().filter(|_| actual.findings.is_empty());
    let refusal = refusal.map(|reason| format!(": {reason}")).unwrap_or_default();
    line(format!("      {at}: {step}"))?;
    line(format!("      expected {expected}"))?;
    line(format!("      got      {}{refusal}", actual.beside(expected)))?;
    actual.findings.iter().try_for_each(|it| print_finding(&format!("        {:<13}", it.finding.check), it))
}
