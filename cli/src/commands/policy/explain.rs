//! `remit policy explain`.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_client::Lookup;
use remit_shared::Text;
use remit_shared::engine::ActivePolicy;
use remit_shared::json::Json;
use remit_shared::policy::{Act, Policy};
use remit_shared::policy_tests::{Actual, Runner, enforced, start_of};
use remit_shared::protocol::{Authorize, Check, Delegate, Explained, Mode, OpenSession, Verdict};
use remit_shared::time::Timestamp;
use remit_shared::value::{Deed, DeedObject, Place, Value};
use serde::Serialize;

use super::finding::print_finding;
use crate::failure::{CliResult, Failure};
use crate::flags::State;
use crate::output::{Format, line};
use crate::policies::{self, as_served};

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
    /// The session's working folder [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// What `~` stands for [default: your home folder]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// What paths and globs really name, as in '{"notes": "/etc/passwd"}' [default: what they name on this disk]
    #[arg(long, value_name = "JSON", value_parser = Json::parse)]
    links: Option<Json>,
    /// The files that a command runs, as in '{"t.sh": "git push"}' [default: their text on this disk]
    #[arg(long, value_name = "JSON", value_parser = Json::parse)]
    scripts: Option<Json>,
    /// What `$repository` and `$temp` stand for, as in '{"temp": ["/tmp"]}' [default: the folders on this disk]
    #[arg(long, value_name = "JSON", value_parser = Json::parse)]
    places: Option<Json>,
    /// The time of the call, as in 2026-03-02T09:30:00Z [default: the current time]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
    /// Play this test first, and make the call as the root of its last session
    #[arg(long, value_name = "TEST", conflicts_with_all = ["role", "task", "known", "cwd", "home", "now"])]
    after: Option<String>,
    #[command(flatten)]
    state: State,
    #[command(flatten)]
    format: Format,
}

/// The agent that makes the call, and its session's folders.
struct Caller {
    number: u32,
    cwd: Option<Text>,
    home: Option<Text>,
}

#[derive(Serialize)]
struct Explanation {
    verdict: Verdict,
    check: Option<Check>,
    reason: Option<Text>,
    /// The policy is in audit mode, so the live gate would only record this verdict.
    audit: bool,
    /// What the call does. It is left out unless the policy selects by deeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    deeds: Option<Vec<ListedDeed>>,
    checks: Vec<Checked>,
}

#[derive(Serialize)]
struct ListedDeed {
    kind: &'static str,
    object: Option<Text>,
    /// None for a deed of the tool itself.
    program: Option<Text>,
    certain: bool,
}

#[derive(Serialize)]
struct Checked {
    check: Check,
    /// `pass`, `ask`, `deny`, `skipped` or `off`.
    result: &'static str,
    findings: Vec<Explained>,
}

impl Explain {
    pub async fn run(self) -> CliResult {
        let policy = policies::load(&self.file, self.format)?;
        let (audit, intent) = (policy.mode == Mode::Audit, policy.intent.mode);
        let active = as_served(enforced(policy), &self.file, &self.state)?;
        let policy = active.policy.clone();
        let (mut runner, caller) = self.prepare(active)?;
        let (cwd, home) = (Path::new(caller.cwd.as_deref().unwrap_or("/")), caller.home.as_deref().map(Path::new));
        let found = Lookup::new(cwd, home).find(&self.tool, &self.args);
        let call = Authorize {
            tool: self.tool.as_str().into(),
            args: self.args.clone(),
            links: self.links.clone().or(found.links),
            scripts: self.scripts.clone().or(found.scripts),
            places: self.places.clone(),
            ..Authorize::default()
        };
        let deeds = policy.uses_deeds.then(|| deeds(&policy, &caller, &call));
        let actual = runner.decide(caller.number, call).map_err(Failure::new)?;
        let checks = Check::ALL.iter().map(|check| Checked::of(*check, &actual, intent)).collect();
        let Actual { verdict, check, reason, .. } = actual;
        self.format.print(&Explanation { verdict, check, reason, audit, deeds, checks }, print)
    }

    fn prepare(&self, active: ActivePolicy) -> Result<(Runner, Caller), Failure> {
        let policy = active.policy.clone();
        if let Some(name) = &self.after {
            let test = policy.tests.iter().find(|test| test.name == *name);
            let test = test.ok_or_else(|| Failure::new(format!("the policy has no test named {name:?}")))?;
            let mut runner = Runner::new(active, start_of(test));
            if let Some(mismatch) = runner.run(test).next() {
                return Err(Failure::new(format!("{}: that test fails here; run `remit policy test`", mismatch.line)));
            }
            let folders = test.steps.iter().rev().find_map(|(_, act)| match act {
                Act::Open(session) => Some((session.cwd.clone(), session.home.clone())),
                _ => None,
            });
            let (cwd, home) = folders.unwrap_or_default();
            return Ok((runner, Caller { number: 0, cwd, home }));
        }
        let current = || Timestamp(jiff::Timestamp::now().as_microsecond().unsigned_abs());
        let mut runner = Runner::new(active, self.now.unwrap_or_else(current));
        let roots: Vec<Text> = policy.roles().filter(|role| role.root).map(|role| role.name.clone()).collect();
        let (role, below) = match (self.role.as_slice(), roots.as_slice()) {
            ([root, below @ ..], _) if roots.contains(root) => (root.clone(), below),
            ([], [only]) => (only.clone(), &[][..]),
            (_, []) => return Err(Failure::new("the policy has no role with `root: true`")),
            _ => return Err(Failure::new(format!("`--role` must start with a root role: {}", roots.join(", ")))),
        };
        let cwd = real(self.cwd.as_deref().unwrap_or(Path::new(".")));
        let home = self.home.clone().or_else(std::env::home_dir).as_deref().map(real);
        let places = Some(remit_client::places(Path::new(&cwd), home.as_deref().map(Path::new)));
        let cwd = Some(cwd);
        let caller = Caller { number: below.len() as u32, cwd: cwd.clone(), home: home.clone() };
        let (task, known) = (self.task.clone(), self.known.clone());
        runner
            .act(&Act::Open(OpenSession { role, task, known, cwd, home, places, ..OpenSession::default() }))
            .map_err(Failure::new)?;
        for (by, role) in (0..).zip(below) {
            let request = Delegate { role: role.clone(), ..Delegate::default() };
            runner.act(&Act::Delegate { by, request, expect: Verdict::Allow }).map_err(Failure::new)?;
        }
        Ok((runner, caller))
    }
}

/// Adapters send a folder with its links resolved. One that is not on this disk is taken as it is written.
fn real(folder: &Path) -> Text {
    folder.canonicalize().as_deref().unwrap_or(folder).to_string_lossy().into()
}

fn deeds(policy: &Policy, caller: &Caller, call: &Authorize) -> Vec<ListedDeed> {
    let Some(tool) = policy.tool(&call.tool) else { return Vec::new() };
    let place = Place {
        session_cwd: caller.cwd.as_deref(),
        home: caller.home.as_deref(),
        links: call.links.as_ref(),
        scripts: call.scripts.as_ref(),
        ..Place::NOWHERE
    };
    let listed = |deed: &Deed| ListedDeed {
        kind: deed.kind.name(),
        object: match &deed.object {
            DeedObject::None => None,
            DeedObject::Unknown => Some("(computed)".into()),
            DeedObject::Path(path) => Some(Value::Path(path.clone()).identity().replace('\0', ", ").into()),
            DeedObject::Address(url) => Some(url.as_str().into()),
            DeedObject::Name(name) => Some(name.clone()),
        },
        program: Some(deed.program.clone()).filter(|program| !program.is_empty()),
        certain: deed.is_certain,
    };
    tool.deeds(&call.tool, &tool.read(&call.args, &place), &place).map(listed).collect()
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

fn print(explanation: &Explanation) -> CliResult {
    if let Some(deeds) = explanation.deeds.as_ref().filter(|deeds| !deeds.is_empty()) {
        for ListedDeed { kind, object, program, certain } in deeds {
            let object = object.as_ref().map(|object| format!(" {object}")).unwrap_or_default();
            let by = program.as_ref().map(|program| format!(", by {program}")).unwrap_or_default();
            line(format!("{:<13}{kind}{object}{by}", if *certain { "does" } else { "may do" }))?;
        }
        line("")?;
    }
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
