//! The hosts. Each is a file or a folder here that implements [`Host`], and has a place in [`HOSTS`].

mod claude_code;
mod codex;
mod copilot;
mod gemini;
mod opencode;

use crate::host::Host;

/// Every host that `remit hook` and `remit install` take.
pub const HOSTS: &[&dyn Host] =
    &[&claude_code::ClaudeCode, &codex::Codex, &gemini::Gemini, &copilot::Copilot, &opencode::Opencode];
