//! The hosts. Each is a file or a folder here that implements [`Host`], and has a place in [`HOSTS`].

mod claude_code;
mod copilot;
mod opencode;

use std::path::PathBuf;

use crate::host::Host;

/// Every host that `remit hook` and `remit install` take.
pub const HOSTS: &[&dyn Host] = &[&claude_code::ClaudeCode, &copilot::Copilot, &opencode::Opencode];

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
