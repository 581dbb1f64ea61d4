//! Scripted agents that speak the real protocol to a real daemon. The scripts say what is tried, never what is decided.

mod actor;
mod narrator;
mod stories;

pub use narrator::narrate;

use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use remit_client::{Client, StateDir};
use remit_tui::Options;
use tokio::time::sleep;

use self::actor::Stage;
use self::stories::STORIES;
use crate::failure::{Failure, Outcome};

pub const POLICY: &str = include_str!("../../../policies/demo.yaml");

const BEAT: Duration = Duration::from_millis(1200);

/// Plays the stories side by side, with the console open, until the viewer quits.
pub async fn show(state: &StateDir, policy: &Path) -> Outcome {
    let stage = &Stage { client: Client::agent(state), beat: BEAT };
    let stories = STORIES.iter().zip(0..).map(|(story, place)| async move {
        sleep(BEAT * 2 * place).await;
        (story.play)(stage).await
    });
    let encores = async {
        sleep(BEAT * 2 * STORIES.len() as u32).await;
        tokio::join!(stories::renewals(stage), stories::correspondence(stage))
    };
    let agents = async {
        // An agent that the viewer revokes or pauses may stop with an error, and the show goes on.
        let _ = tokio::join!(join_all(stories), encores);
        std::future::pending().await
    };
    let banner =
        format!("Demo. To see a hot reload, raise `max: 500` to 1000 in {} and watch renewals.", policy.display());
    let console = remit_tui::run(Client::operator(state), Options { banner: Some(banner), ..Options::default() });
    tokio::select! {
        result = console => result.map_err(Failure::new),
        never = agents => never,
    }
}
