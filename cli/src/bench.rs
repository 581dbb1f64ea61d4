//! Timing one kind of call against a daemon.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use indicatif::ProgressBar;
use remit_client::Client;
use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::json::Json;
use remit_shared::protocol::{Authorize, Check, Close, Decision, Delegate, OpenSession, Outcome, Report, Verdict};
use serde::Serialize;

use crate::failure::Failure;
use crate::output;

/// So that lasting budgets and rules `by: subject` keep these calls apart from real ones.
const SUBJECT: Text = Text::new_static("remit-bench");

pub struct Workload {
    pub tool: Text,
    /// JSON, once each `{n}` is replaced.
    pub args: String,
    /// From the root down to the caller.
    pub roles: Vec<Text>,
    pub task: Option<Text>,
    pub known: Option<Json>,
}

#[derive(Serialize)]
pub struct Figures {
    pub clients: usize,
    pub calls: usize,
    pub p50_us: u128,
    pub p99_us: u128,
    pub max_us: u128,
    pub per_second: u64,
}

impl Workload {
    /// Shares `calls` allowed calls among the clients.
    pub async fn measure(&self, gates: Vec<Client>, calls: u32) -> Result<Figures, Failure> {
        let (bar, started) = (output::progress("Measuring", calls.into()), Instant::now());
        let share = |client| (client..calls as usize).step_by(gates.len()).count();
        // Every client runs to its end, so that none leaves a session open.
        let ends = join_all(gates.iter().enumerate().map(|(client, gate)| self.work(gate, share(client), &bar))).await;
        let elapsed = started.elapsed();
        let mut times = ends.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
        times.sort_unstable();
        let percentile = |percent| times.get((times.len().max(1) - 1) * percent / 100).map_or(0, Duration::as_micros);
        Ok(Figures {
            clients: gates.len(),
            calls: times.len(),
            p50_us: percentile(50),
            p99_us: percentile(99),
            max_us: percentile(100),
            per_second: (times.len() as f64 / elapsed.as_secs_f64()).round() as u64,
        })
    }

    async fn work(&self, gate: &Client, calls: usize, bar: &ProgressBar) -> Result<Vec<Duration>, Failure> {
        let mut times = Vec::new();
        while times.len() < calls {
            let (role, task, known) =
                (self.roles.first().cloned().unwrap_or_default(), self.task.clone(), self.known.clone());
            let root =
                gate.request(&OpenSession { role, task, known, subject: Some(SUBJECT), ..Default::default() }).await?;
            let before = times.len();
            let stopped = self.call_until_stopped(gate, root.token.clone(), calls, &mut times, bar).await;
            gate.request(&Close { token: root.token, idle: false }).await?;
            match stopped? {
                // A new session has a new budget.
                Some(decision) if times.len() > before && decision.check == Some(Check::Budget) => {}
                Some(decision) => return Err(self.refusal(decision)),
                None => {}
            }
        }
        Ok(times)
    }

    /// Returns the first decision that is no allow.
    async fn call_until_stopped(
        &self,
        gate: &Client,
        mut token: Text,
        calls: usize,
        times: &mut Vec<Duration>,
        bar: &ProgressBar,
    ) -> Result<Option<Decision>, Failure> {
        for role in self.roles.iter().skip(1) {
            token = gate.request(&Delegate { token, role: role.clone(), ..Default::default() }).await?.token;
        }
        // Tells this client's keys from the others', and gives nothing of the token away.
        let caller = Fingerprint::of(&[token.as_bytes()]).short();
        while times.len() < calls {
            let call = Text::from(format!("bench-{caller}-{}", times.len()));
            let args = Json::parse(&self.args.replace("{n}", &call)).map_err(Failure::new)?;
            let request = Authorize { token: token.clone(), call, tool: self.tool.clone(), args, ..Default::default() };
            let started = Instant::now();
            let decision = gate.request(&request).await?;
            if decision.verdict != Verdict::Allow {
                return Ok(Some(decision));
            }
            times.push(started.elapsed());
            let Authorize { token, call, .. } = request;
            gate.request(&Report { token, call, outcome: Outcome::Failed, result: None, unread: false, cost: None })
                .await?;
            bar.inc(1);
        }
        Ok(None)
    }

    fn refusal(&self, Decision { verdict, check, reason, .. }: Decision) -> Failure {
        let (check, reason) =
            (check.map(|check| format!(" by `{check}`")).unwrap_or_default(), reason.unwrap_or_default());
        let stopped = if verdict == Verdict::Ask { "held" } else { "denied" };
        Failure::new(format!(
            "only allowed calls are measured, and {} was {stopped}{check}: \"{reason}\" `remit policy explain` says more",
            self.tool
        ))
    }
}
