//! `remit sessions`.

use clap::Args;
use remit_shared::protocol::{AgentView, GetStatus, ListSessions, SessionView, Status};

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Sessions {
    /// Also list the last N sessions to have ended
    #[arg(long, value_name = "N", default_value_t = 0)]
    ended: u32,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl Sessions {
    pub async fn run(self) -> CliResult {
        let client = self.access.operator()?;
        let listed = client.request(&ListSessions { ended: self.ended }).await?;
        let status = client.request(&GetStatus {}).await?;
        self.format.print(&listed, |listed| {
            if listed.sessions.is_empty() {
                return output::line("No session is live.");
            }
            output::table(
                ["AGENT", "NAME", "ROLE", "STATE", "ALLOWED", "DENIED", "SUBJECT", "TASK"],
                listed.sessions.iter().flat_map(|session| rows(session, &status)),
            )
        })
    }
}

/// A session's agents, each below its parent.
fn rows(session: &SessionView, status: &Status) -> Vec<[String; 8]> {
    let is_paused = session.paused || status.paused || status.has_paused(session.subject.as_ref());
    let mut paths: Vec<Vec<u32>> = Vec::new();
    for agent in &session.agents {
        let above = agent.parent.as_ref().and_then(|parent| paths.get(parent.number as usize));
        paths.push(above.into_iter().flatten().copied().chain([agent.agent.number]).collect());
    }
    let mut agents: Vec<(Vec<u32>, &AgentView)> = paths.into_iter().zip(&session.agents).collect();
    agents.sort_by(|(left, _), (right, _)| left.cmp(right));
    let row = |(path, agent): (Vec<u32>, &AgentView)| {
        let state = agent.ended.map_or(if is_paused { "paused" } else { "live" }, |ending| ending.word());
        let [subject, task] = [&session.subject, &session.task]
            .map(|text| text.as_deref().filter(|_| agent.parent.is_none()).unwrap_or_default().to_owned());
        let name = format!("{}{}", "  ".repeat(path.len() - 1), agent.label());
        let (allowed, denied) = (agent.allowed.to_string(), agent.denied.to_string());
        [agent.agent.to_string(), name, agent.role.to_string(), state.into(), allowed, denied, subject, task]
    };
    agents.into_iter().map(row).collect()
}
