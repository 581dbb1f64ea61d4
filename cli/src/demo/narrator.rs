//! The demo without a console: it prints what the daemon's record says, and stands in for the operator.

use std::time::Duration;

use remit_client::{Client, StateDir};
use remit_shared::Text;
use remit_shared::protocol::{Answer, DecisionView, ListDecisions, Resolve, Update, Verdict, Watch};

use super::actor::Stage;
use super::stories::STORIES;
use crate::failure::Outcome;
use crate::output::line;

struct Narrator {
    operator: Client,
    cursor: Text,
    /// The id of the last decision printed.
    printed: u64,
}

pub async fn narrate(state: &StateDir) -> Outcome {
    let stage = Stage { client: Client::agent(state), beat: Duration::ZERO };
    let operator = Client::operator(state);
    let cursor = operator.request(&Watch::default()).await?.cursor;
    let mut narrator = Narrator { operator, cursor, printed: 0 };
    line("Scripted agents call a real daemon. Nobody is at the console, so a stand-in approves any held call.")?;
    for story in STORIES {
        line("")?;
        line(story.title)?;
        let mut playing = (story.play)(&stage);
        loop {
            tokio::select! {
                played = &mut playing => break played?,
                followed = narrator.follow() => followed?,
            }
        }
        narrator.catch_up().await?;
    }
    line("")?;
    line("Run `remit demo` in a terminal to answer the held call yourself, and to edit the policy as it runs.")
}

impl Narrator {
    async fn follow(&mut self) -> Outcome {
        let news = self.operator.request(&Watch { cursor: Some(self.cursor.clone()) }).await?;
        self.cursor = news.cursor;
        let mut held = Vec::new();
        for update in news.updates {
            match update {
                Update::Opened(session) => line(format!("  The user says: {}", session.task.unwrap_or_default()))?,
                Update::Answered { verdict, .. } => line(format!("  The stand-in answers: {verdict}."))?,
                Update::Decided(decision) => {
                    print(&decision)?;
                    self.printed = decision.decision;
                    held.extend(decision.approval.filter(|_| decision.verdict == Verdict::Ask));
                }
                _ => {}
            }
        }
        for approval in held {
            self.operator.request(&Resolve { approval, verdict: Answer::Allow, note: None, extent: None }).await?;
        }
        Ok(())
    }

    async fn catch_up(&mut self) -> Outcome {
        let latest = self.operator.request(&ListDecisions { limit: Some(1), ..ListDecisions::default() }).await?;
        while latest.decisions.first().is_some_and(|last| last.decision > self.printed) {
            self.follow().await?;
        }
        Ok(())
    }
}

fn print(DecisionView { verdict, label, tool, preview, check, message, .. }: &DecisionView) -> Outcome {
    line(format!("  {verdict:5}  {label:9}  {tool} {preview}"))?;
    check.zip(message.as_ref()).map_or(Ok(()), |(check, message)| line(format!("{:20}{check}: {message}", "")))
}
