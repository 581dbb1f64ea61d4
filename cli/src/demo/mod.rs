//! Scripted agents that speak the real protocol to a real daemon. The scripts say what is tried, never what is decided.

mod agent;
mod headless;
mod scripts;

use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;
use remit_client::{Client, StateDir};
use remit_daemon::StoredRecord;
use remit_shared::protocol::Selection;
use remit_shared::record::Chosen;
use remit_tui::Options;
use tokio::time::sleep;

use self::agent::Context;
pub use self::headless::run_headless;
use self::scripts::SCRIPTS;
use crate::failure::{CliResult, Failure};
use crate::output_file::OutputFile;
use crate::policies::LOADER;
use crate::recordings;

pub const POLICY: &str = include_str!("../../../policies/demo.yaml");

const STEP: Duration = Duration::from_millis(1200);

/// Writes out the scripts of a headless run, each of which was one session.
pub fn record(state: &StateDir, folder: &Path) -> CliResult {
    let (reader, mut sessions) = (StoredRecord::open(&state.0)?, Vec::new());
    reader.scan(|stored| {
        sessions.extend(Chosen::default().opens(&stored.event).then_some(stored.event.session));
        CliResult::Ok(())
    })?;
    std::fs::create_dir_all(folder)?;
    SCRIPTS.iter().zip(sessions).try_for_each(|(script, session)| {
        let selection = Selection { sessions: vec![session], ..Selection::default() };
        let path = folder.join(script.name).with_extension("jsonl");
        OutputFile::private(&path).write(|file| recordings::export(&reader, selection, None, file)).map(drop)
    })
}

/// Runs the scripts side by side, with the console open, until the viewer quits.
pub async fn run_with_console(state: &StateDir, policy: &Path) -> CliResult {
    let context = &Context::new(state, STEP).await?;
    let scripts = SCRIPTS.iter().zip(0..).map(|(script, place)| async move {
        sleep(STEP * 2 * place).await;
        (script.run)(context).await
    });
    let repeating = async {
        sleep(STEP * 2 * SCRIPTS.len() as u32).await;
        tokio::join!(scripts::renewals(context), scripts::statements(context), scripts::payroll_letters(context))
    };
    let agents = async {
        // An agent that the viewer revokes or pauses may stop with an error, and the others go on.
        let _ = tokio::join!(join_all(scripts), repeating);
        std::future::pending().await
    };
    let banner =
        format!("Demo. To see a hot reload, raise `max: 500` to 1000 in {} and watch renewals.", policy.display());
    let console =
        remit_tui::run(Client::operator(state), Options { loader: LOADER, banner: Some(banner), ..Options::default() });
    tokio::select! {
        result = console => result.map_err(Failure::new),
        never = agents => never,
    }
}
