//! `remit revoke`.

use clap::Args;
use remit_shared::ids::AgentId;
use remit_shared::protocol;
use serde_json::json;

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Revoke {
    /// Its id, from `remit sessions`; revoking a root ends its whole session
    agent: AgentId,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl Revoke {
    pub async fn run(self) -> CliResult {
        let Self { agent, access, format } = self;
        access.operator()?.request(&protocol::Revoke { agent: agent.clone() }).await?;
        format.print(&json!({"agent": agent}), |_| output::line(format!("Revoked {agent} and every agent below it.")))
    }
}
