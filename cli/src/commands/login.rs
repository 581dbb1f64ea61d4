//! `remit login` and `remit logout`.

use clap::Args;
use remit_shared::time::Duration;

use crate::draft::Listing;
use crate::failure::{CliResult, Failure};
use crate::flags::State;
use crate::output::{count, line};
use crate::upstream::OAuthClient;

/// Besides the time that a person has to sign in.
const DEADLINE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Login {
    /// The server's, as `remit mcp --upstream` is given it
    url: String,
    #[command(flatten)]
    client: OAuthClient,
    #[command(flatten)]
    state: State,
}

#[derive(Args)]
pub struct Logout {
    /// The server's, as `remit login` was given it
    url: String,
    #[command(flatten)]
    state: State,
}

impl Login {
    pub async fn run(self) -> CliResult {
        let server = self.client.server(&self.url, "", &self.state.locate()?)?;
        let listing =
            Listing::ask(server, DEADLINE).await.map_err(|cause| Failure::new(format!("the server: {cause}")))?;
        line(format!("The server lets you in, and lists {}.", count(listing.tools.len(), "tool")))
    }
}

impl Logout {
    pub async fn run(self) -> CliResult {
        line(match OAuthClient::default().settings(&self.state.locate()?).forget(&self.url)? {
            true => "Its tokens are deleted. A proxy that is running keeps its own until that expires.",
            false => "There are no tokens for that URL.",
        })
    }
}
