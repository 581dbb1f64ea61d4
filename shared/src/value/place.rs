//! What a path means depends on where a call is made, and on where the gate keeps its own files.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::json::Json;

/// What paths are resolved against.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    pub session_cwd: Option<&'a str>,
    pub call_cwd: Option<&'a str>,
    pub home: Option<&'a str>,
    /// `{PATH AS WRITTEN: PATH or [PATH, …]}`
    pub links: Option<&'a Json>,
}

/// The gate's own files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protected {
    /// Absolute. Each covers all beneath it.
    pub paths: Vec<Text>,
}
