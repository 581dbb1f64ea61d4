//! `remit policy explain`.

use std::path::PathBuf;

use clap::Args;
use remit_daemon::read_policy;
use remit_shared::Text;
use remit_shared::engine::Sandbox;
use remit_shared::json::Json;
use remit_shared::policy::{Act, Policy};
use remit_shared::protocol::{Check, Delegate, Explained, Mode, OpenSession, Verdict};
use serde::Serialize;

use super::stage::{Actual, Stage, enforced, print_finding};
use crate::failure::{Failure, Outcome};
use crate::output::{Format, line};

#[derive(Args)]
pub struct Explain {
    file: PathBuf,
    tool: String,
    /// The call's arguments, as a JSON object
    #[arg(default_value = "{}", value_parser = Json::parse)]
    args: Json,
    /// The caller's role, or the chain from the root down to it, as in `lead,payer` [default: the only root role]
    #[arg(long, value_name = "ROLES", value_delimiter = ',')]
    role: Vec<Text>,
    /// The user's words
    #[arg(long, value_name = "TEXT")]
    task: Option<Text>,
    /// The values that the session knows, as in '{"account": ["acct_1"]}'
    #[arg(long, value_name = "JSON", value_parser = Json::parse)]
    known: Option<Json>,
    /// The session's working folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<Text>,
    /// What `~` stands for
    #[arg(long, value_name = "DIR")]
    home: Option<Text>,
    /// Play this test first, and make the call as the root of its last session
    #[arg(long, value_name = "TEST", conflicts_with_all = ["role", "task", "known", "cwd", "home"])]
    after: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Explanation {
    verdict: Verdict,
    check: Option<Check>,
    reason: Option<Text>,
    /// The policy is in audit mode, so the live gate would only record this verdict.
    audit: bool,
    checks: Vec<Checked>,
}

#[derive(Serialize)]
struct Checked {
    check: Check,
    /// `pass`, `ask`, `deny`, `skipped` or `off`.
    result: &'static str,
    findings: Vec<Explained>,
}

impl Explain {
    pub fn run(self) -> Outcome {
        let policy = read_policy(&self.file).map_err(|error| super::check::refusal(error, self.format))?;
        let (audit, intent) = (policy.mode == Mode::Audit, policy.intent.mode);
        let (mut stage, caller) = self.set_stage(enforced(policy))?;
        let actual = stage.decide(caller, &self.tool, self.args.clone()).map_err(Failure::new)?;
        let checks = Check::ALL.iter().map(|check| Checked::of(*check, &actual, intent)).collect();
        let Actual { verdict, check, reason, .. } = actual;
        self.format.print(&Explanation { verdict, check, reason, audit, checks }, print)
    }

    /// Also returns the caller's number.
    fn set_stage(&self, policy: Policy) -> Result<(Stage, u32), Failure> {
        if let Some(name) = &self.after {
            let test = policy.tests.iter().find(|test| test.name == *name).cloned();
            let test = test.ok_or_else(|| Failure::new(format!("the policy has no test named {name:?}")))?;
            let mut stage = Stage::new(Sandbox::new(policy));
            if let Some(mismatch) = stage.play(&test).next() {
                return Err(Failure::new(format!("{}: that test fails here; run `remit policy test`", mismatch.line)));
            }
            return Ok((stage, 0));
        }
        let roots: Vec<Text> = policy.roles().filter(|role| role.root).map(|role| role.name.clone()).collect();
        let (role, below) = match (self.role.as_slice(), roots.as_slice()) {
            ([root, below @ ..], _) if roots.contains(root) => (root.clone(), below),
            ([], [only]) => (only.clone(), &[][..]),
            (_, []) => return Err(Failure::new("the policy has no role with `root: true`")),
            _ => return Err(Failure::new(format!("`--role` must start with a root role: {}", roots.join(", ")))),
        };
        let (task, known, cwd, home) = (self.task.clone(), self.known.clone(), self.cwd.clone(), self.home.clone());
        let mut stage = Stage::new(Sandbox::new(policy));
        stage
            .act(&Act::Open(OpenSession { role, task, known, cwd, home, ..OpenSession::default() }))
            .map_err(Failure::new)?;
        for (by, role) in (0..).zip(below) {
            let request = Delegate { role: role.clone(), ..Delegate::default() };
            stage.act(&Act::Delegate { by, request, expect: Verdict::Allow }).map_err(Failure::new)?;
        }
        Ok((stage, below.len() as u32))
    }
}

impl Checked {
    fn of(check: Check, actual: &Actual, intent: Mode) -> Self {
        let findings: Vec<_> = actual.findings.iter().filter(|it| it.finding.check == check).cloned().collect();
        // The engine stops once there is no agent or no tool.
        let stop = actual.findings.first().map(|it| it.finding.check).filter(|first| *first <= Check::Tool);
        let result = match findings.iter().filter(|it| !it.finding.audit).map(|it| it.finding.verdict).max() {
            Some(verdict) => verdict.word(),
            None if stop.is_some_and(|stop| stop < check) => "skipped",
            None if check == Check::Intent && intent == Mode::Off => "off",
            None => "pass",
        };
        Self { check, result, findings }
    }
}

fn print(explanation: &Explanation) -> Outcome {
    for Checked { check, result, findings } in &explanation.checks {
        if findings.is_empty() {
            line(format!("{check:<13}{result}"))?;
        }
        findings.iter().try_for_each(|finding| print_finding(&format!("{check:<13}"), finding))?;
    }
    let by = explanation.check.map(|check| format!(", by {check}")).unwrap_or_default();
    line("")?;
    line(format!("Verdict: {}{by}.", explanation.verdict))?;
    explanation.reason.iter().try_for_each(|reason| line(format!("The model is told: {reason}")))?;
    if explanation.audit && explanation.verdict != Verdict::Allow {
        line("The policy has `mode: audit`, so for now the live gate records this and lets the call run.")?;
    }
    Ok(())
}
