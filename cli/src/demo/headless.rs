//! The demo without a console: it prints what the daemon's record says, and stands in for the operator.

use std::time::Duration;

use remit_client::{Client, StateDir};
use remit_shared::Text;
use remit_shared::protocol::{
    Answer, ApprovalView, DecisionView, ListApprovals, ListDecisions, Resolve, Update, Verdict, Watch,
};

use super::agent::Context;
use super::scripts::SCRIPTS;
use crate::failure::CliResult;
use crate::output::line;

/// Prints the daemon's decisions as they are made, and approves each held call.
struct Printer {
    operator: Client,
    cursor: Text,
    /// The id of the last decision printed.
    printed: u64,
}

pub async fn run_headless(state: &StateDir) -> CliResult {
    let context = Context::new(state, Duration::ZERO).await?;
    let operator = Client::operator(state);
    let cursor = operator.request(&Watch::default()).await?.cursor;
    let mut printer = Printer { operator, cursor, printed: 0 };
    line("Scripted agents call a real daemon. Nobody is at the console, so a stand-in approves any held call.")?;
    for script in SCRIPTS {
        line("")?;
        line(script.title)?;
        let mut running = (script.run)(&context);
        loop {
            tokio::select! {
                ran = &mut running => break ran?,
                followed = printer.follow() => followed?,
            }
        }
        printer.catch_up().await?;
    }
    line("")?;
    line("Run `remit demo` in a terminal to answer the held calls yourself, and to edit the policy as it runs.")
}

impl Printer {
    async fn follow(&mut self) -> CliResult {
        let watched = self.operator.request(&Watch { cursor: Some(self.cursor.clone()) }).await?;
        self.cursor = watched.cursor;
        let mut held = Vec::new();
        for update in watched.updates {
            match update {
                Update::Opened(session) => line(format!("  The user says: {}", session.task.unwrap_or_default()))?,
                Update::Answered { verdict, .. } => line(format!("  The stand-in answers: {verdict}."))?,
                Update::PartlyApproved { approval, by, .. } => {
                    line(format!("  The approver {by} says yes. That is not enough, so the call still waits."))?;
                    held.push(approval);
                }
                Update::Decided(decision) => {
                    print(&decision)?;
                    self.printed = decision.decision;
                    held.extend(decision.approval.filter(|_| decision.verdict == Verdict::Ask));
                }
                _ => {}
            }
        }
        if held.is_empty() {
            return Ok(());
        }
        // The stand-in gives only the last yes, so that each run tells its story in the same order.
        let waiting = self.operator.request(&ListApprovals::default()).await?.approvals;
        let is_last = |view: &ApprovalView| view.needs.iter().all(|need| need.given.len() + 1 >= need.count as usize);
        for ApprovalView { approval, .. } in waiting.into_iter().filter(|it| held.contains(&it.approval) && is_last(it))
        {
            self.operator.request(&Resolve { approval, verdict: Answer::Allow, note: None, extent: None }).await?;
        }
        Ok(())
    }

    async fn catch_up(&mut self) -> CliResult {
        let latest = self.operator.request(&ListDecisions { limit: Some(1), ..ListDecisions::default() }).await?;
        while latest.decisions.first().is_some_and(|last| last.decision > self.printed) {
            self.follow().await?;
        }
        Ok(())
    }
}

fn print(DecisionView { verdict, label, tool, preview, check, message, .. }: &DecisionView) -> CliResult {
    line(format!("  {verdict:5}  {label:9}  {tool} {preview}"))?;
    check.zip(message.as_ref()).map_or(Ok(()), |(check, message)| line(format!("{:20}{check}: {message}", "")))
}
