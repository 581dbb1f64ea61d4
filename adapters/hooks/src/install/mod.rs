//! Puts Remit's hook in a host's settings, takes it out, and finds what keeps it from running.

mod command;
mod files;
pub mod groups;
pub mod json;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::command::HookCommand;
pub use self::files::Files;
use crate::error::SettingsError;

/// How a host is set up. `settings` is always the absolute path of the file that holds the hooks.
pub trait Setup {
    /// The settings file that `install` edits unless it is given another. `None` if there is no home folder.
    fn default_settings(&self) -> Option<PathBuf>;

    /// Whether a policy knows this settings file by its path. The hook is told of any other, so as to guard it too.
    fn is_usual_settings(&self, path: &Path) -> bool;

    /// Makes `command` the one hook of Remit's, and puts its private paths on the host's deny rules. It changes nothing
    /// the second time.
    fn install(&self, files: &mut Files, settings: &Path, command: &HookCommand) -> Result<(), SettingsError>;

    /// Does what the host needs once the files are written, also if none changed. It may have a sentence for the user.
    fn activate(&self, _settings: &Path, _command: &HookCommand) -> Option<String> {
        None
    }

    /// Takes out what [`Self::install`] added.
    fn uninstall(&self, files: &mut Files, settings: &Path) -> Result<(), SettingsError>;

    /// Remit's entries in one of the files that it edits, a line for each. The rest is left out, since it may hold keys.
    fn own_lines(&self, path: &Path, text: &str) -> Result<String, SettingsError>;

    /// The command that runs before a call, from the text of the settings.
    fn installed(&self, text: &str) -> Result<Option<HookCommand>, SettingsError>;

    /// What the host would give the hook before it ran this shell line as the call `id`.
    fn shell_call(&self, conversation: &str, id: &str, cwd: &str, line: &str) -> Value;

    /// What it would give the hook at the end of that conversation, if it has such an event.
    fn conversation_end(&self, _conversation: &str, _cwd: &str) -> Option<Value> {
        None
    }

    /// What keeps the host from running its installed hooks in this project.
    fn obstacles(&self, settings: &Path, project: &Path) -> Vec<Problem>;

    /// Whether the host's sandbox is on in this project, and keeps the agent's code from reading `path`.
    fn hides(&self, _settings: &Path, _project: &Path, _path: &Path) -> bool {
        false
    }
}

/// Something that is wrong with how a host is set up.
#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    /// What is wrong, in whole sentences.
    pub what: String,
    /// What the user can do about it.
    pub mend: String,
}

impl Problem {
    /// Both are whole sentences.
    pub fn new(what: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { what: what.into(), mend: mend.into() }
    }
}
