//! `remit console`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use remit_daemon::read_policy_text;
use remit_tui::{Announce, Options};

use crate::background::{self, Autostart};
use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::policies::LOADER;
use crate::recordings::{self, Recording};

/// The console holds a whole recording in memory.
const MAX_RECORDING_BYTES: u64 = 256 << 20;

#[derive(Args)]
pub struct Console {
    /// A recording to replay, with no daemon
    recording: Option<PathBuf>,
    /// A policy to try on the recording; each save of it replays again
    #[arg(long, value_name = "DRAFT", requires = "recording")]
    policy: Option<PathBuf>,
    /// Announce each call that is held
    #[arg(long, value_name = "HOW")]
    announce: Option<How>,
    #[command(flatten)]
    access: Access,
}

#[derive(Clone, Copy, ValueEnum)]
enum How {
    /// Ring the terminal's bell
    Bell,
    /// Also ask the terminal for a desktop notification
    Desktop,
}

impl Console {
    pub async fn run(self) -> CliResult {
        if let Some(path) = &self.recording {
            return Ok(remit_tui::replay(read(path, self.policy)?, LOADER).await?);
        }
        let announce = match self.announce {
            None => Announce::Off,
            Some(How::Bell) => Announce::Bell,
            Some(How::Desktop) => Announce::Desktop,
        };
        // So that it can be opened before the coding agent is.
        let local = self.access.state.locate().ok().filter(|_| !self.access.is_remote());
        local.filter(|state| Autostart::read(state).is_some()).iter().try_for_each(background::ensure_running)?;
        Ok(remit_tui::run(self.access.operator()?, Options { announce, banner: None, loader: LOADER }).await?)
    }
}

fn read(path: &Path, draft: Option<PathBuf>) -> Result<remit_tui::Recording, Failure> {
    // A draft that does not load can be mended from the console, but a mistyped name cannot.
    draft.as_deref().map(read_policy_text).transpose()?;
    if path.metadata().is_ok_and(|file| file.len() > MAX_RECORDING_BYTES) {
        let limit = MAX_RECORDING_BYTES >> 20;
        return Err(Failure::new(format!("the console opens recordings of up to {limit} MiB; use `remit replay`")));
    }
    let bar = recordings::progress("Reading", &[path]);
    let recording = Recording::open(path, &bar)?;
    let (name, complete) = (path.file_name().unwrap_or_default().to_string_lossy().into(), recording.is_complete());
    Ok(remit_tui::Recording { name, events: recording.collect::<Result<_, _>>()?, complete, draft })
}
