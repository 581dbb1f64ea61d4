//! Finds out whether a coding agent is really behind the gate.

mod calls;
mod daemon;
mod hooks;
mod keys;
mod report;

use std::path::{Path, PathBuf};

use remit_hooks::{HookCommand, Host};

use self::report::Check;
pub use self::report::{Report, Status};
use crate::hooks::HookFlags;

/// A host's hook, as it is installed.
struct Installed<'a> {
    host: &'a dyn Host,
    settings: &'a Path,
    /// The folder that the host would be started in.
    project: &'a Path,
    command: HookCommand,
    flags: HookFlags,
}

/// Runs each check that the earlier ones leave room for.
pub async fn examine(host: &dyn Host, settings: PathBuf, project: &Path) -> Report {
    let mut report = Report::new(host, &settings);
    let Some(installed) = hooks::find(host, &settings, project, &mut report) else { return report };
    hooks::check_settings(&installed, &mut report);
    // The calls come first, since they may start the daemon.
    if hooks::check_program(&installed, &mut report) {
        calls::check(&installed, &mut report).await;
    }
    daemon::check(&installed, &mut report).await;
    keys::check(&installed, &mut report);
    report
}

/// The command that installs a host's hooks in that file, in backticks.
fn install_command(host: &dyn Host, settings: &Path) -> String {
    match host.default_settings().is_some_and(|usual| usual == settings) {
        true => format!("`remit install {}`", host.name()),
        false => format!("`remit install {} --settings {}`", host.name(), settings.display()),
    }
}

impl Installed<'_> {
    fn install_again(&self) -> String {
        format!("Run {} again, with any flags that you gave it.", install_command(self.host, self.settings))
    }
}

/// Whether two programs are one file, or copies of one.
fn is_same_program(one: &Path, other: &Path) -> bool {
    let ([one, other], length) =
        ([one, other].map(Path::canonicalize), |path: &Path| Some(path.metadata().ok()?.len()));
    let (Ok(one), Ok(other)) = (one, other) else { return false };
    one == other || length(&one) == length(&other) && std::fs::read(one).ok() == std::fs::read(other).ok()
}
