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
}

/// The gate's own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protected {
    /// Absolute. Each covers all beneath it.
    pub paths: Vec<Text>,
}
