//! Whether the host has the hooks, would run them, and would find the right program.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use remit_hooks::{Files, Host, Problem};

use super::installed::{Installed, install_command, is_same_program};
use super::report::{Check, Report, Status};
use crate::hooks::HookFlags;

pub fn find<'a>(
    host: &'a dyn Host,
    settings: &'a Path,
    project: &'a Path,
    report: &mut Report,
) -> Option<Installed<'a>> {
    let install = install_command(host, settings);
    let text = Files::default().read(settings).map_err(|error| error.cause().to_string());
    let (what, mend) = match text.and_then(|text| host.installed(&text).map_err(|error| error.to_string())) {
        Ok(Some(command)) => match HookFlags::of(&command) {
            Ok(flags) => return Some(Installed { host, settings, project, command, flags }),
            Err(cause) => (format!("The hook's command is wrong: {cause}."), format!("Run {install}.")),
        },
        Ok(None) => ("Remit's hooks are not installed.".into(), format!("Run {install}.")),
        Err(cause) => (format!("The settings cannot be used: {cause}."), format!("Mend the file, and run {install}.")),
    };
    report.fault(Check::Hooks, what, mend);
    None
}

pub fn check_settings(installed: &Installed, report: &mut Report) {
    let Installed { host, settings, project, command, .. } = installed;
    for Problem { what, mend } in host.obstacles(settings, project) {
        report.fault(Check::Hooks, what, mend);
    }
    let mut files = Files::default();
    match host.install(&mut files, settings, command) {
        Ok(()) => {
            for path in files.changed_paths() {
                let what = format!("Remit's entries in {} are incomplete, changed or out of date.", path.display());
                report.fault(Check::Hooks, what, installed.install_again());
            }
        }
        // An obstacle that also stops `install` has been named.
        Err(_) if report.count(Status::Fault) > 0 => {}
        Err(error) => {
            report.fault(Check::Hooks, format!("The settings cannot be used: {}.", error.cause()), "Mend the file.");
        }
    }
    if report.count(Status::Fault) == 0 {
        report.ok(
            Check::Hooks,
            format!("The hooks are installed, and no setting turns them off in {}.", project.display()),
        );
    }
}

/// Tells whether the program can be run.
pub fn check_program(installed: &Installed, report: &mut Report) -> bool {
    let name = installed.command.words().first().map_or("", String::as_str);
    let program = Path::new(name);
    if !program.is_absolute() {
        let what = format!("The hooks run `{name}`, so the host's PATH or folder decides which program that is.");
        report.fault(Check::Program, what, installed.install_again());
        return false;
    }
    if !program.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0) {
        let what = format!("The hooks run {name}, which is missing or cannot be run.");
        report.fault(Check::Program, what, installed.install_again());
        return false;
    }
    if std::env::current_exe().is_ok_and(|own| is_same_program(&own, program)) {
        report.ok(Check::Program, format!("The hooks run this build of Remit, {name}."));
    } else {
        let what = format!("The hooks run {name}, which is not this build of Remit, and may be stale.");
        report.fault(Check::Program, what, installed.install_again());
    }
    true
}
