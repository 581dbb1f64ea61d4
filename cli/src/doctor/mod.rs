//! Finds out whether a coding agent is really behind the gate.

mod calls;
mod daemon;
mod hooks;
mod installed;
mod keys;
mod report;

use std::path::{Path, PathBuf};

use remit_hooks::Host;

pub use self::report::{Report, Status};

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
