//! Whether code that the agent runs could read the operator's key, and so approve its own calls.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;

use super::installed::Installed;
use super::report::{Check, Report};

pub fn check(installed: &Installed, report: &mut Report) {
    let Installed { host, settings, project, flags, .. } = installed;
    let Ok(state) = flags.access.state.locate() else { return };
    let (key, folder) = (state.0.join("operator.key"), state.0.display());
    if File::open(&key).is_err() {
        // Without an address, it is only that no daemon has made its keys yet.
        if flags.access.is_remote() {
            report.ok(Check::Keys, format!("{folder} holds no operator key that this user can read."));
        }
    } else if state.0.metadata().is_ok_and(|folder| folder.permissions().mode() & 0o077 != 0) {
        let what = format!("Other users may enter {folder}, which holds the keys.");
        report.fault(Check::Keys, what, format!("Run `chmod 700 {folder}`."));
    } else if host.hides(settings, project, &key) {
        report.ok(Check::Keys, format!("{}'s sandbox keeps the agent's code out of {folder}.", host.title()));
    } else {
        report.warning(
            Check::Keys,
            format!(
                "Code that the agent runs, such as a test, can read the keys in {folder} and approve its own calls."
            ),
            "Turn on a sandbox that hides that folder, or run the daemon as another user (docs/deployment.md).",
        );
    }
}
