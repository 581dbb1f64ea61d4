//! The hook that the checks are about.

use std::path::Path;

use remit_hooks::{HookCommand, Host};

use crate::hooks::HookFlags;

/// A host's hook, as it is installed.
pub struct Installed<'a> {
    pub host: &'a dyn Host,
    pub settings: &'a Path,
    /// The folder that the host would be started in.
    pub project: &'a Path,
    pub command: HookCommand,
    pub flags: HookFlags,
}

/// The command that installs a host's hooks in that file, in backticks.
pub fn install_command(host: &dyn Host, settings: &Path) -> String {
    match host.default_settings().is_some_and(|usual| usual == settings) {
        true => format!("`remit install {}`", host.name()),
        false => format!("`remit install {} --settings {}`", host.name(), settings.display()),
    }
}

impl Installed<'_> {
    pub fn install_again(&self) -> String {
        format!("Run {} again.", install_command(self.host, self.settings))
    }
}

/// Whether two programs are one file, or copies of one.
pub fn is_same_program(one: &Path, other: &Path) -> bool {
    let ([one, other], length) =
        ([one, other].map(Path::canonicalize), |path: &Path| Some(path.metadata().ok()?.len()));
    let (Ok(one), Ok(other)) = (one, other) else { return false };
    one == other || length(&one) == length(&other) && std::fs::read(one).ok() == std::fs::read(other).ok()
}
