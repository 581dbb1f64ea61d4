//! Puts the hooks in a coding agent's settings, and gives them a policy to start the daemon with.

use std::path::{Path, PathBuf};

use remit_client::StateDir;
use remit_daemon::{read_draft, read_policy};
use remit_hooks::{Files, HookCommand, Host};

use super::daemon::{set_autostart, stop_if_unused};
use super::options::Options;
use super::servers::MCP_POLICY;
use crate::background::{Autostart, Running};
use crate::failure::{CliResult, Failure};
use crate::flags::absolute;
use crate::hooks::{installed_hook, settings_file};
use crate::output::line;
use crate::starter::{self, Condition, Starter};

const START: &str = "--start";
/// A host that cannot ask shows nothing while a call is held. After this long, its model is told to tell the user.
const UNSEEN_HOLD: &str = "30s";

/// The command, for one host.
pub struct Install {
    pub host: &'static dyn Host,
    pub options: Options,
}

/// Who starts the daemon.
enum Start {
    /// With this policy.
    Hooks(PathBuf),
    /// With the reason, unless the command line is one.
    User(Option<String>),
}

impl Install {
    pub fn run(mut self) -> CliResult {
        let settings = settings_file(self.host, self.options.settings.as_deref())?;
        if self.options.undo {
            return self.uninstall(&settings);
        }
        let kept = self.keep_installed_flags(&settings)?;
        self.install(&settings, &kept)
    }

    /// Installing again must not change the hooks' daemon or role unasked. It gives the flags that this has changed.
    fn keep_installed_flags(&mut self, settings: &Path) -> Result<Vec<String>, Failure> {
        let Some(hook) = installed_hook(self.host, settings) else { return Ok(Vec::new()) };
        let given = self.flags()?;
        self.options.access.fill_from(&hook, self.options.policy.is_some())?;
        for (flag, value) in [("--role", &mut self.options.role), ("--hold", &mut self.options.hold)] {
            *value = value.take().or_else(|| hook.value_of(flag).map(String::from));
        }
        let all = self.flags()?;
        Ok(all.chunks(2).filter(|flag| !given.chunks(2).any(|it| it == *flag)).map(|flag| flag.join(" ")).collect())
    }

    fn install(&self, settings: &Path, kept: &[String]) -> CliResult {
        let (state, starter) = (self.options.access.state.locate()?, Starter::find());
        let start = self.choose_start(settings, &state, starter.as_ref())?;
        let command = self.hook_command(settings, &start)?;
        let mut files = Files::default();
        self.host.install(&mut files, settings, &command).map_err(Failure::new)?;
        let starter = starter.filter(|starter| match &start {
            Start::Hooks(policy) => *policy == starter.path,
            Start::User(_) => self.options.no_start && !self.options.access.is_remote(),
        });
        // The hooks come last, since an agent that is running may take them up at once.
        if !self.options.dry_run {
            starter.iter().try_for_each(Starter::write)?;
            if let Start::Hooks(policy) = &start {
                set_autostart(&state, policy)?;
            }
            files.write().map_err(Failure::new)?;
        }
        let advice = if self.options.dry_run { None } else { self.host.activate(settings, &command) };
        self.show(&files, format!("{} already has Remit's hooks.", settings.display()))?;
        starter.and_then(|starter| self.about(&starter)).into_iter().try_for_each(line)?;
        if !kept.is_empty() {
            line(format!("The hooks keep their {}. To start afresh, use --undo first.", kept.join(", ")))?;
        }
        if self.options.dry_run {
            return line("Nothing was written.");
        }
        self.explain(start)?;
        advice.into_iter().try_for_each(line)
    }

    fn uninstall(&self, settings: &Path) -> CliResult {
        let (earlier, mut files) = (installed_hook(self.host, settings), Files::default());
        self.host.uninstall(&mut files, settings).map_err(Failure::new)?;
        if !self.options.dry_run {
            files.write().map_err(Failure::new)?;
        }
        self.show(&files, format!("{} has none of Remit's hooks.", settings.display()))?;
        match (self.options.dry_run, files.changed_paths().is_empty()) {
            (_, true) => Ok(()),
            (true, _) => line("Nothing was written."),
            _ => {
                earlier.as_ref().and_then(|hook| hook.value_of("--state")).map_or(Ok(()), stop_if_unused)?;
                line("Remit's hooks are out. Your policy and the record stay.")
            }
        }
    }

    /// Hooks never start a daemon in the place of one that the user runs, since its policy may be stricter.
    fn choose_start(&self, settings: &Path, state: &StateDir, starter: Option<&Starter>) -> Result<Start, Failure> {
        if self.options.no_start || self.options.access.is_remote() {
            return Ok(Start::User(None));
        }
        let policy = match (&self.options.policy, Autostart::read(state)) {
            (Some(policy), _) => std::path::absolute(policy)?,
            (None, Some(autostart)) => autostart.policy,
            (None, None) if self.user_runs_daemon(settings, state) => {
                return Ok(Start::User(Some("You run the daemon yourself".into())));
            }
            (None, None) => starter
                .ok_or_else(|| Failure::new("there is no home folder; name a policy with --policy"))?
                .path
                .clone(),
        };
        let loaded = match starter.filter(|starter| starter.path == policy && starter.is_due()) {
            Some(_) => read_draft(&policy, starter::TEXT)?,
            None => read_policy(&policy)?,
        };
        if loaded.role(self.role()).is_some_and(|role| role.root) {
            return Ok(Start::Hooks(policy));
        }
        let lack = format!("{} has no root role `{}`", policy.display(), self.role());
        match self.options.policy {
            Some(_) => Err(Failure::new(format!("{lack}; name one with --role"))),
            // Hooks that the daemon has no role for would deny every call.
            None if starter.is_some_and(|starter| policy == starter.path.with_file_name(MCP_POLICY)) => {
                let starter = policy.with_file_name(starter::FILE);
                let first = format!("run this again with --policy {}", starter.display());
                Err(Failure::new(format!("{lack}. To have one policy for both, {first}, and then `remit install mcp`")))
            }
            None => Ok(Start::User(Some(lack))),
        }
    }

    fn user_runs_daemon(&self, settings: &Path, state: &StateDir) -> bool {
        let starts_none = |hook: HookCommand| !hook.words().iter().any(|word| word == START);
        let has_served = state.0.join("agent.key").exists();
        Running::find(state).is_some_and(|running| running.in_background().is_none())
            || has_served && installed_hook(self.host, settings).is_some_and(starts_none)
    }

    /// The host may run it with another `PATH` and environment than this shell's.
    fn hook_command(&self, settings: &Path, start: &Start) -> Result<HookCommand, Failure> {
        let mut flags = self.flags()?;
        flags.extend(matches!(start, Start::Hooks(_)).then(|| START.into()));
        if !self.host.is_usual_settings(settings) {
            flags.extend(["--settings".into(), absolute(settings)?]);
        }
        Ok(HookCommand::new(&absolute(&std::env::current_exe()?)?, self.host.name(), flags))
    }

    /// Those of the hook's flags that have a value, each followed by it.
    fn flags(&self) -> Result<Vec<String>, Failure> {
        let mut flags = vec!["--role".into(), self.role().into()];
        flags.extend(self.options.access.flags()?);
        let hold = self.options.hold.as_deref().or((!self.host.can_ask()).then_some(UNSEEN_HOLD));
        flags.extend(hold.into_iter().flat_map(|hold| ["--hold".into(), hold.into()]));
        Ok(flags)
    }

    fn role(&self) -> &str {
        self.options.role.as_deref().unwrap_or(starter::ROLE)
    }

    fn show(&self, files: &Files, unchanged: String) -> CliResult {
        match files.changed_paths().is_empty() {
            true => line(unchanged),
            false => files.difference(|path, text| self.host.own_lines(path, text)).lines().try_for_each(line),
        }
    }

    fn about(&self, starter: &Starter) -> Option<String> {
        let (path, is) = (starter.path.display(), if self.options.dry_run { "would be" } else { "was" });
        Some(match starter.condition {
            Condition::Current => return None,
            Condition::Missing => format!("The starter policy {is} written to {path}. It is yours to edit."),
            Condition::Earlier => format!("{path} {is} replaced by this version's starter policy."),
            Condition::Edited => format!(
                "{path} differs from this version's starter policy, and is kept. To get the starter, move that file \
                 away and run this again."
            ),
        })
    }

    fn explain(&self, start: Start) -> CliResult {
        let title = self.host.title();
        match start {
            Start::Hooks(policy) => line(format!(
                "{title} is now behind Remit. Its hooks start the daemon when they need it, with {}.",
                policy.display()
            ))?,
            Start::User(reason) => {
                let advice = |reason| format!("{reason}, so the hooks will start none unless you add --policy FILE.");
                reason.map(advice).into_iter().try_for_each(line)?;
                line(format!("{title} now needs `remit serve` to be running."))?;
            }
        }
        line(match self.host.can_ask() {
            true => format!("{title} asks you about a held call in its terminal. Any other waits in `remit console`."),
            false => format!("{title} cannot ask you about a held call. Answer those in `remit console`."),
        })?;
        line("`remit doctor` checks the set-up. To undo this, run the same command with --undo.")
    }
}
