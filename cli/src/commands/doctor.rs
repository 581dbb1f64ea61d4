//! `remit doctor`.

use std::path::PathBuf;

use clap::Args;
use remit_hooks::{HOSTS, Host};
use serde::Serialize;

use crate::doctor::{self, Report, Status};
use crate::failure::{CliResult, Failure};
use crate::hooks::{host_parser, installed_hook, settings_file};
use crate::output::{Format, count, line};

#[derive(Args)]
pub struct Doctor {
    /// The agent to check [default: each one that has Remit's hooks]
    #[arg(value_parser = host_parser())]
    host: Option<&'static dyn Host>,
    /// The settings file that `install` was given
    #[arg(long, value_name = "FILE", requires = "host")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Summary {
    ok: bool,
    hosts: Vec<Report>,
}

impl Doctor {
    pub async fn run(self) -> CliResult {
        let (project, mut hosts) = (std::env::current_dir()?, Vec::new());
        for host in self.host.map_or_else(hosts_with_hooks, |host| vec![host]) {
            hosts.push(doctor::examine(host, settings_file(host, self.settings.as_deref())?, &project).await);
        }
        let ok = !hosts.is_empty() && hosts.iter().all(|report| report.count(Status::Fault) == 0);
        self.format.print(&Summary { ok, hosts }, print)?;
        if ok { Ok(()) } else { Err(Failure::silent()) }
    }
}

/// Settings that cannot be read count too, if they speak of the hook.
fn hosts_with_hooks() -> Vec<&'static dyn Host> {
    let has_hooks = |host: &&dyn Host| {
        let Some(settings) = host.default_settings() else { return false };
        installed_hook(*host, &settings).is_some()
            || std::fs::read_to_string(settings).is_ok_and(|text| text.contains(&format!("hook {}", host.name())))
    };
    HOSTS.iter().copied().filter(has_hooks).collect()
}

fn print(Summary { hosts, .. }: &Summary) -> CliResult {
    if hosts.is_empty() {
        let names: Vec<_> = HOSTS.iter().map(|host| host.name()).collect();
        return line(format!(
            "No coding agent has Remit's hooks. Run `remit install` with one of: {}.",
            names.join(", ")
        ));
    }
    for report in hosts {
        line(format!("{} ({})", report.title, report.settings))?;
        for finding in &report.findings {
            let status = match finding.status {
                Status::Ok => "ok",
                Status::Warning => "warning",
                Status::Fault => "FAULT",
            };
            line(format!("  {status:9}{}", finding.what))?;
            finding.mend.iter().try_for_each(|mend| line(format!("  {:9}{mend}", "")))?;
        }
    }
    let total = |status| hosts.iter().map(|report| report.count(status)).sum::<usize>();
    line(format!("{}, {}.", count(total(Status::Fault), "fault"), count(total(Status::Warning), "warning")))
}
