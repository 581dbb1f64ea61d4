//! Whether the daemon is of this build, and enforces the policy that is in its file.

use remit_client::StateDir;
use remit_daemon::read_policy;
use remit_shared::protocol::{GetStatus, Mode, Status};

use super::installed::{Installed, install_command, is_same_program};
use super::report::{Check, Report};
use crate::background::{Autostart, LOG, Running};

pub async fn check(installed: &Installed<'_>, report: &mut Report) {
    let access = &installed.flags.access;
    // An agent's key may not ask about the daemon, so only the two calls show how one at an address is.
    let Some(state) = access.state.locate().ok().filter(|_| !access.is_remote()) else { return };
    let Some(running) = Running::find(&state) else { return explain_absence(installed, &state, report) };
    check_build(&running, report);
    let autostart = Autostart::read(&state);
    if installed.flags.start && autostart.is_none() {
        let what = "A daemon was started by hand with another policy, so the hooks will start none after it stops.";
        let install = install_command(installed.host, installed.settings);
        report.warning(Check::Daemon, what, format!("To have them start one, run {install} with --policy FILE."));
    }
    match remit_client::Client::operator(&state).request(&GetStatus {}).await {
        Ok(status) => check_policy(&status, report),
        Err(error) => report.fault(Check::Daemon, format!("The daemon gave no status: {error}."), restart(&running)),
    }
}

fn explain_absence(installed: &Installed, state: &StateDir, report: &mut Report) {
    let what = format!("No daemon is running at {}", state.0.display());
    let Some(autostart) = Autostart::read(state).filter(|_| installed.flags.start) else {
        let install = install_command(installed.host, installed.settings);
        let mend =
            format!("Run `remit serve --policy FILE`, or give the hooks a policy: {install} with --policy FILE.");
        return report.fault(Check::Daemon, format!("{what}, and the hooks have no policy to start one with."), mend);
    };
    if let Err(error) = read_policy(&autostart.policy) {
        let mend = format!("`remit policy check {}` shows more. Mend the file.", autostart.policy.display());
        return report.fault(Check::Policy, format!("The policy does not load: {error}"), mend);
    }
    let mend = format!("Mend any fault above. If a hook tried to start it, see {}.", state.0.join(LOG).display());
    report.fault(Check::Daemon, format!("{what}."), mend);
}

fn check_build(running: &Running, report: &mut Report) {
    let Some(process) = &running.process else {
        let what = "The daemon does not say which build it is, so it is an earlier version, or in another container.";
        return report.fault(Check::Daemon, what, restart(running));
    };
    let (version, program) = (&process.version, process.program.display());
    if process.is_outdated() || !std::env::current_exe().is_ok_and(|own| is_same_program(&own, &process.program)) {
        let what = format!("The daemon is another build than this one: version {version}, started from {program}.");
        return report.fault(Check::Daemon, what, restart(running));
    }
    let how = if running.in_background().is_some() { "in the background" } else { "as `remit serve`" };
    report.ok(Check::Daemon, format!("The daemon is this build, version {version}, and runs {how}."));
}

fn check_policy(Status { path, mode, error, paused, .. }: &Status, report: &mut Report) {
    if let Some(error) = error {
        let what = format!("The policy's file does not load, so an earlier save is still in force: {error}");
        report.fault(Check::Policy, what, format!("`remit policy check {path}` shows more. Mend the file."));
    }
    if *mode == Mode::Audit {
        let what = format!("{path} is in audit mode, so it records calls and stops none.");
        report.fault(Check::Policy, what, "Remove `mode: audit` from it.");
    } else if error.is_none() {
        report.ok(Check::Policy, format!("{path} is enforced."));
    }
    if *paused {
        report.fault(Check::Daemon, "The gate is paused, so every call is denied.", "Run `remit resume --all`.");
    }
}

fn restart(running: &Running) -> &'static str {
    match running.in_background() {
        Some(_) => "Run `remit stop`. The next hook starts it again.",
        None => "Stop it, and start it again with this build.",
    }
}
