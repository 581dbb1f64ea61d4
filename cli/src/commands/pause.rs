//! `remit pause` and `remit resume`.

use clap::Args;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{PauseGate, PauseSession};
use serde_json::json;

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, Format};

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
    #[arg(required_unless_present = "all")]
    session: Option<String>,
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
        match self.session.as_deref().map(SessionId::from) {
            Some(session) => client.request(&PauseSession { session, paused }).await?,
            None => client.request(&PauseGate { paused }).await?,
        };
        self.format.print(&json!({"session": self.session, "paused": paused}), |_| {
            let done = if paused { "Paused" } else { "Resumed" };
            output::line(format!("{done} {}.", self.session.as_deref().unwrap_or("the gate")))
        })
    }
}
