//! Scripted agents that speak the real protocol to a real daemon. The scripts say what is tried, never what is decided.

mod actor;
mod narrator;
mod stories;

pub use narrator::narrate;

use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use remit_client::{Client, StateDir};
use remit_daemon::Reader;
use remit_shared::recording::Selection;
use remit_tui::Options;
use tokio::time::sleep;

use self::actor::Stage;
use self::stories::STORIES;
use crate::failure::{Failure, Outcome};
use crate::output_file::OutputFile;
use crate::recordings;

pub const POLICY: &str = include_str!("../../../policies/demo.yaml");

const BEAT: Duration = Duration::from_millis(1200);

/// Writes out the stories that were narrated, each of which was one session.
pub fn record(state: &StateDir, folder: &Path) -> Outcome {
    let (reader, mut sessions) = (Reader::open(&state.0)?, Vec::new());
    reader.scan(|stored| {
        sessions.extend(Selection::default().opens(&stored.event).then_some(stored.event.session));
        Outcome::Ok(())
    })?;
    std::fs::create_dir_all(folder)?;
    STORIES.iter().zip(sessions).try_for_each(|(story, session)| {
        let selection = Selection { sessions: vec![session], ..Selection::default() };
        let path = folder.join(story.name).with_extension("jsonl");
        OutputFile::private(&path).write(|file| recordings::export(&reader, selection, file)).map(drop)
    })
}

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
    let console = remit_tui::run(
        Client::operator(state),
        Options { loader: crate::commands::console::LOADER, banner: Some(banner), ..Options::default() },
    );
    tokio::select! {
        result = console => result.map_err(Failure::new),
        never = agents => never,
    }
}
