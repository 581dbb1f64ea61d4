//! `remit pause` and `remit resume`.

use clap::Args;
use remit_client::Client;
use remit_shared::Text;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{GetStatus, ListSessions, PauseGate, PauseSession, PauseSubject};
use serde_json::json;

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, Format, count};

#[derive(Args)]
pub struct Pause {
    #[command(flatten)]
    target: Pausable,
}

#[derive(Args)]
pub struct Resume {
    #[command(flatten)]
    target: Pausable,
}

#[derive(Args)]
struct Pausable {
    /// Its id, which is an agent's without the dot and the number
    #[arg(required_unless_present_any = ["all", "subject"])]
    session: Option<String>,
    /// Every session of this user, sessions yet to open included
    #[arg(long, conflicts_with_all = ["session", "all"])]
    subject: Option<Text>,
    /// The whole gate, sessions yet to open included
    #[arg(long, conflicts_with = "session")]
    all: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl Pause {
    pub async fn run(self) -> CliResult {
        self.target.set_paused(true).await
    }
}

impl Resume {
    pub async fn run(self) -> CliResult {
        self.target.set_paused(false).await
    }
}

impl Pausable {
    async fn set_paused(self, paused: bool) -> CliResult {
        let client = self.access.operator()?;
        if let Some(subject) = &self.subject {
            return self.set_subject_paused(&client, subject, paused).await;
        }
        match self.session.as_deref().map(SessionId::from) {
            Some(session) => client.request(&PauseSession { session, paused }).await?,
            None => client.request(&PauseGate { paused }).await?,
        };
        self.format.print(&json!({"session": self.session, "paused": paused}), |_| {
            let done = if paused { "Paused" } else { "Resumed" };
            output::line(format!("{done} {}.", self.session.as_deref().unwrap_or("the gate")))
        })
    }

    async fn set_subject_paused(&self, client: &Client, subject: &Text, paused: bool) -> CliResult {
        let was_paused = client.request(&GetStatus {}).await?.has_paused(Some(subject));
        client.request(&PauseSubject { subject: subject.clone(), paused }).await?;
        // The pause holds even if so many sessions cannot be listed just now.
        let listed = client.request(&ListSessions::default()).await.ok();
        let live = listed.map(|it| it.sessions.iter().filter(|it| it.subject.as_ref() == Some(subject)).count());
        self.format.print(&json!({"subject": subject, "paused": paused, "sessions": live}), |_| {
            output::line(match (paused, live) {
                (true, Some(0)) => {
                    format!("Paused {subject}, who has no live session. Check the spelling if they should.")
                }
                (true, Some(live)) => format!("Paused {subject}: {}, and any to come.", count(live, "live session")),
                (true, None) => format!("Paused {subject}."),
                (false, _) if was_paused => format!("Resumed {subject}."),
                (false, _) => format!("{subject} was not paused; `remit paused` lists who is."),
            })
        })
    }
}
