//! What a path means depends on where a call is made, and on where the gate keeps its own files.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::json::Json;

/// What paths are resolved against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    /// The working folder that the session was opened with. Relative patterns start here.
    pub session_cwd: Option<&'a str>,
    /// The call's own working folder, if it gave one. It may be relative to the session's.
    pub call_cwd: Option<&'a str>,
    /// What `~` stands for. Without it, such a path may lead anywhere.
    pub home: Option<&'a str>,
    /// What the adapter found behind links and globs: `{PATH AS WRITTEN: PATH or [PATH, …]}`
    pub links: Option<&'a Json>,
    /// The local files that a command runs: `{PATH AS WRITTEN: TEXT}`, with `null` for one that could not be read.
    pub scripts: Option<&'a Json>,
    /// What `$repository` and `$temp` stand for: `{repository: [FOLDER, …], temp: [FOLDER, …]}`
    pub places: Option<&'a Json>,
}

impl Place<'_> {
    /// Nothing is known of where the call is made.
    pub const NOWHERE: Self =
        Self { session_cwd: None, call_cwd: None, home: None, links: None, scripts: None, places: None };
    /// In `places`, the repository that the session started in, and its worktrees.
    pub const REPOSITORY: &'static str = "repository";
    /// In `places`, the temporary folders.
    pub const TEMP: &'static str = "temp";

    /// The key in `links` for the likely secrets that a program or tool would show or copy from the folders that it
    /// goes through.
    pub fn reads_key(name: &str) -> Text {
        smol_str::format_smolstr!("reads:{name}")
    }
}

/// The gate's own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protected {
    /// Absolute. Each covers all beneath it.
    pub paths: Vec<Text>,
}
