//! The folders that a call's paths are judged from.

use std::path::{Path, PathBuf};

use remit_client::{Found, Lookup};
use remit_shared::json::Json;

use crate::config::Config;
use crate::event::Event;
use crate::paths::real;

/// Where an agent works. The three folders have their links resolved.
pub struct Folders {
    pub cwd: PathBuf,
    pub project: PathBuf,
    pub home: Option<PathBuf>,
    /// The file that the hooks were installed in, if it has an unusual name or place.
    pub settings: Option<PathBuf>,
}

impl Folders {
    pub fn of(event: &Event, config: &Config) -> Self {
        let home = std::env::home_dir().as_deref().map(real);
        Self { cwd: real(&event.cwd), project: real(&event.project), home, settings: config.settings.clone() }
    }

    /// The project's repository with its worktrees as they are now, and the temporary folders.
    pub fn places(&self) -> Json {
        remit_client::places(&self.project, self.home.as_deref())
    }

    /// A call's links and scripts. `naming` holds the arguments that may be paths or commands, and `alias` gives a
    /// path's other name.
    pub fn look(&self, tool: &str, naming: &Json, alias: &dyn Fn(&Path) -> Option<PathBuf>) -> Found {
        Lookup { cwd: &self.cwd, project: &self.project, home: self.home.as_deref(), alias }.find(tool, naming)
    }
}
