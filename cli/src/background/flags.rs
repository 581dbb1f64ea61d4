//! The flags of the last daemon that was started by hand, which one in the background takes over.

use std::fs;
use std::io::{self, ErrorKind};

use remit_client::StateDir;

use super::autostart::unusable;
use crate::failure::{CliResult, Failure};

const FILE: &str = "last-flags";

/// The earlier flags go first, which works on a full disk too. Left there, they could erase what these keep.
pub fn keep_flags(state: &StateDir, flags: &[String]) -> CliResult {
    let path = state.0.join(FILE);
    let replace = || -> io::Result<()> {
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ if flags.is_empty() => return Ok(()),
            _ => {}
        }
        let mut draft = tempfile::NamedTempFile::new_in(&state.0)?;
        serde_json::to_writer(&mut draft, flags)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&path).map(drop)?)
    };
    replace().map_err(|cause| unusable(&path, &cause))
}

pub(super) fn kept_flags(state: &StateDir) -> Result<Vec<String>, Failure> {
    let path = state.0.join(FILE);
    match fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => serde_json::from_slice(&read.map_err(|cause| unusable(&path, &cause))?).map_err(|_| {
            let mend = "remove it, or run `remit serve` once with the flags that you want";
            Failure::new(format!("{} is damaged; {mend}", path.display()))
        }),
    }
}
