//! The hosts. Each is a file or a folder here that implements [`Host`], and has a place in [`HOSTS`].

mod claude_code;

use crate::host::Host;

/// Every host that `remit hook` and `remit install` take.
pub const HOSTS: &[&dyn Host] = &[&claude_code::ClaudeCode];
