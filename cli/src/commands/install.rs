//! `remit install`: puts the hooks in a coding agent's settings.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use remit_claude_code::settings;
use similar::TextDiff;
use tempfile::NamedTempFile;

use super::access::{Access, absolute};
use super::hook::{Host, STARTER_ROLE};
use crate::failure::{Failure, Outcome};
use crate::output::line;

#[derive(Args)]
pub struct Install {
    /// The agent whose settings to change
    host: Host,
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
    pub fn run(self) -> Outcome {
        let Host::ClaudeCode = self.host;
        let path = self.settings.clone().or_else(usual_settings);
        let path = path.ok_or_else(|| Failure::new("there is no home folder; name the file with --settings"))?;
        let name = path.display().to_string();
        let unchanged = |cause: &dyn std::fmt::Display| Failure::new(format!("{name} was not changed: {cause}"));
        let before = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => String::new(),
            read => read.map_err(|cause| unchanged(&cause))?,
        };
        let after = if self.undo {
            settings::uninstall(&before)
        } else {
            // Claude Code may run with another `PATH` and environment than this shell's.
            let (program, mut flags) = (absolute(&std::env::current_exe()?)?, vec!["--role".into(), self.role]);
            flags.extend(self.access.flags()?);
            if !path.ends_with(".claude/settings.json") && !path.ends_with(".claude/settings.local.json") {
                flags.extend(["--settings".into(), absolute(&path)?]);
            }
            settings::install(&before, &program, &flags)
        };
        let Some(after) = after.map_err(|cause| unchanged(&cause))? else {
            return line(format!("{name} {} Remit's hooks.", if self.undo { "has none of" } else { "already has" }));
        };
        if !self.dry_run {
            replace(&path, &after).map_err(|cause| unchanged(&cause))?;
        }
        let [before, after] = [before, after].map(|text| settings::own_hooks(&text).unwrap_or_default());
        let change = TextDiff::from_lines(&before, &after).unified_diff().header(&name, &name).to_string();
        change.lines().try_for_each(line)?;
        line(match (self.dry_run, self.undo) {
            (true, _) => "Nothing was written.",
            (_, true) => "Remit's hooks are out.",
            _ => "Claude Code now needs `remit serve` to be running. To undo this, run the same command with --undo.",
        })
    }
}

fn usual_settings() -> Option<PathBuf> {
    let named = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".claude")))?.join("settings.json"))
}

/// In one step, through any symbolic link, and with the file's permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
