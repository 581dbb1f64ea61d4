//! Remit's hooks in Codex's `hooks.json`, and Codex's trust in them.

use std::io;
use std::path::{Path, PathBuf};

use remit_shared::json::Json;
use serde_json::{Value, json};

use super::app_server::{AppServer, ListedHook};
use super::config_file::ConfigFile;
use super::payload::Kind;
use super::{Codex, FOLDER, NAME, moved_folder};
use crate::error::SettingsError;
use crate::fail_closed::blocking_hook;
use crate::install::json::{self, Members, Syntax};
use crate::install::{Files, HookCommand, Problem, Setup, groups};
use crate::paths::real;

const HOOKS_FILE: &str = "hooks.json";
const CONFIG_FILE: &str = "config.toml";
const REVIEW: &str = "Start `codex`, type /hooks, and trust and enable each of Remit's hooks.";

impl Setup for Codex {
    fn default_settings(&self) -> Option<PathBuf> {
        Some(moved_folder().or_else(|| Some(std::env::home_dir()?.join(FOLDER)))?.join(HOOKS_FILE))
    }

    fn is_usual_settings(&self, path: &Path) -> bool {
        path.ends_with(Path::new(FOLDER).join(HOOKS_FILE))
    }

    fn install(&self, files: &mut Files, settings: &Path, command: &HookCommand) -> Result<(), SettingsError> {
        let line = command.line()?;
        let hooks = Kind::ALL.map(|kind| (format!("{kind:?}"), blocking_hook(&line, kind.guards())));
        edit(
            files,
            settings,
            |members| groups::install(members, NAME, hooks),
            |config| match config.turns_hooks_off() {
                true => Err(SettingsError::Disabled("features.hooks = false")),
                false => {
                    config.deny_in_profiles(&command.private_paths());
                    config.turn_terminals_off()
                }
            },
        )
    }

    /// The user has just asked for these hooks, so Codex is told to trust them, and no others.
    fn activate(&self, settings: &Path, command: &HookCommand) -> Option<String> {
        let folder = settings.ancestors().nth(2).unwrap_or(settings);
        let trusted = AppServer::start().and_then(|mut codex| {
            let hooks = codex.hooks(folder, command)?;
            codex.trust(&hooks)?;
            codex.hooks(folder, command)
        });
        Some(match problem(trusted) {
            None => "Codex now trusts Remit's hooks, as its /hooks screen shows.".into(),
            Some(Problem { what, mend }) => format!("{what} Until that is put right, Remit may see no call. {mend}"),
        })
    }

    fn uninstall(&self, files: &mut Files, settings: &Path) -> Result<(), SettingsError> {
        let remove_hooks = |members: &mut Members| {
            groups::uninstall(members, NAME);
            Ok(())
        };
        edit(files, settings, remove_hooks, |config| {
            config.deny_in_profiles(&[]);
            config.restore_terminals();
            Ok(())
        })
    }

    fn own_lines(&self, path: &Path, text: &str) -> Result<String, SettingsError> {
        Ok(match path.ends_with(CONFIG_FILE) {
            true => ConfigFile::parse(text)?.own_lines(),
            false => groups::own_lines(&json::parse(text, Syntax::Plain)?, NAME),
        })
    }

    fn installed(&self, text: &str) -> Result<Option<HookCommand>, SettingsError> {
        Ok(groups::installed(&json::parse(text, Syntax::Plain)?, NAME, "PreToolUse"))
    }

    fn shell_call(&self, conversation: &str, id: &str, cwd: &str, line: &str) -> Value {
        json!({
            "hook_event_name": "PreToolUse", "session_id": conversation, "turn_id": id, "cwd": cwd,
            "tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": id,
        })
    }

    fn conversation_end(&self, conversation: &str, cwd: &str) -> Option<Value> {
        Some(json!({"hook_event_name": "SessionEnd", "session_id": conversation, "cwd": cwd}))
    }

    fn obstacles(&self, settings: &Path, project: &Path) -> Vec<Problem> {
        let command = groups::installed(&json::read(settings, Syntax::Plain), NAME, "PreToolUse");
        let listed = command.map(|command| AppServer::start()?.hooks(project, &command));
        listed.and_then(problem).into_iter().collect()
    }

    /// A project's own choice of sandbox is taken to hide nothing.
    fn hides(&self, settings: &Path, project: &Path, path: &Path) -> bool {
        let read = |file: &Path| ConfigFile::parse(&std::fs::read_to_string(file).ok()?).ok();
        let own = settings.with_file_name(CONFIG_FILE);
        let mut others = project.ancestors().map(|folder| folder.join(FOLDER).join(CONFIG_FILE));
        read(&own).is_some_and(|config| config.hides(path))
            && !others.any(|file| real(&file) != real(&own) && read(&file).is_some_and(|it| it.chooses_sandbox()))
    }
}

/// Why Codex would not run the hooks that it listed as Remit's.
fn problem(listed: io::Result<Vec<ListedHook>>) -> Option<Problem> {
    match listed {
        Err(cause) => Some(Problem::new(
            format!("Codex skips a hook until you trust it, and `codex app-server` could not be asked: {cause}."),
            REVIEW,
        )),
        Ok(hooks) if hooks.len() < Kind::ALL.len() => Some(Problem::new(
            "Codex does not load Remit's hooks here.",
            "Remove `hooks = false` from `[features]` in your own and the project's config.toml, and check that no \
             administrator allows only managed hooks.",
        )),
        Ok(hooks) if hooks.iter().all(|hook| hook.enabled && hook.is_trusted()) => None,
        Ok(_) => Some(Problem::new("Codex skips some of Remit's hooks, which are untrusted or disabled.", REVIEW)),
    }
}

/// Changes the hooks and the configuration beside them. The user's other hooks stay trusted if they move.
fn edit(
    files: &mut Files,
    settings: &Path,
    change_hooks: impl FnOnce(&mut Members) -> Result<(), SettingsError>,
    change_config: impl FnOnce(&mut ConfigFile) -> Result<(), SettingsError>,
) -> Result<(), SettingsError> {
    let before = files.read(settings)?;
    files.edit(settings, |text| json::edit(text, Syntax::Plain, change_hooks))?;
    let (before, after) = (json::parse(&before, Syntax::Plain)?, json::parse(&files.read(settings)?, Syntax::Plain)?);
    // Codex resolves the links in its folder's path only if a variable names it.
    let folder = settings.parent().filter(|_| moved_folder().is_some());
    let path = folder.map_or(settings.into(), |folder| real(folder).join(HOOKS_FILE));
    files.edit(&settings.with_file_name(CONFIG_FILE), |text| {
        ConfigFile::edit(text, |config| {
            config.move_trust(&moves(&path, &before, &after));
            change_config(config)
        })
    })
}

/// The old and new keys of the hooks that have moved or gone.
fn moves(path: &Path, before: &Json, after: &Json) -> Vec<(String, Option<String>)> {
    let mut left = keyed_hooks(path, after);
    let moves = keyed_hooks(path, before).into_iter().map(|(key, hook)| {
        let place = left.iter().position(|(_, other)| *other == hook);
        (key, place.map(|place| left.remove(place).0))
    });
    moves.filter(|(old, new)| new.as_ref() != Some(old)).collect()
}

/// Each hook with its event, after the key under which Codex keeps its trust.
fn keyed_hooks<'a>(path: &Path, settings: &'a Json) -> Vec<(String, (&'a str, &'a Json))> {
    let mut keyed = Vec::new();
    for (event, groups) in settings.get("hooks").map(Json::members).unwrap_or_default() {
        let parted = event.chars().flat_map(|it| [it.is_uppercase().then_some('_'), Some(it.to_ascii_lowercase())]);
        let label: String = parted.flatten().skip(1).collect();
        for (group_place, group) in groups.values_at(".").into_iter().enumerate() {
            for (place, hook) in group.values_at("hooks").into_iter().enumerate() {
                keyed.push((format!("{}:{label}:{group_place}:{place}", path.display()), (event.as_str(), hook)));
            }
        }
    }
    keyed
}
