//! `remit install`: puts the hooks in a coding agent's settings.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_hooks::{Files, HookCommand, Host};

use super::hook::{STARTER_ROLE, host_parser};
use crate::failure::{CliResult, Failure};
use crate::flags::{Access, absolute};
use crate::output::line;

#[derive(Args)]
pub struct Install {
    /// The agent whose settings to change
    #[arg(value_parser = host_parser())]
    host: &'static dyn Host,
    /// The settings file [default: settings.json in $CLAUDE_CONFIG_DIR, else in ~/.claude]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The role of each session and of its sub-agents
    #[arg(long, default_value = STARTER_ROLE, conflicts_with = "undo")]
    role: String,
    /// Take Remit's hooks out again
    #[arg(long)]
    undo: bool,
    /// Show the change, and do not make it
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    access: Access,
}

impl Install {
    pub async fn run(self) -> CliResult {
        let path = self.settings.clone().or_else(|| self.host.default_settings());
        let path = path.ok_or_else(|| Failure::new("there is no home folder; name the file with --settings"))?;
        let (path, mut files) = (std::path::absolute(path)?, Files::default());
        // The host may run with another `PATH` and environment than this shell's.
        let command =
            HookCommand::new(&absolute(&std::env::current_exe()?)?, self.host.name(), self.hook_flags(&path)?);
        match self.undo {
            true => self.host.uninstall(&mut files, &path),
            false => self.host.install(&mut files, &path, &command),
        }
        .map_err(Failure::new)?;
        if files.changed_paths().is_empty() {
            let has = if self.undo { "has none of" } else { "already has" };
            return line(format!("{} {has} Remit's hooks.", path.display()));
        }
        if !self.dry_run {
            files.write().map_err(Failure::new)?;
        }
        files.difference(self.host).lines().try_for_each(line)?;
        match (self.dry_run, self.undo) {
            (true, _) => line("Nothing was written."),
            (_, true) => line("Remit's hooks are out."),
            _ => line(format!(
                "{} now needs `remit serve` to be running. To undo this, run the same command with --undo.",
                self.host.title()
            )),
        }
    }

    fn hook_flags(&self, settings: &Path) -> Result<Vec<String>, Failure> {
        let mut flags = vec!["--role".into(), self.role.clone()];
        flags.extend(self.access.flags()?);
        if !self.host.is_usual_settings(settings) {
            flags.extend(["--settings".into(), absolute(settings)?]);
        }
        Ok(flags)
    }
}
