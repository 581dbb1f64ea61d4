//! Remit's hooks in one of Copilot CLI's hook files, and the settings that turn them off.

use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::json::Json;
use serde_json::json;

use crate::config::TIMEOUT_SECONDS;
use crate::error::SettingsError;
use crate::fields::object;
use crate::install::json::{self, Members, Syntax};
use crate::install::{Files, HookCommand, Problem, Setup};
use crate::paths::path_in;

pub const HOST: &str = "copilot";
/// In the home folder.
pub const FOLDER: &str = ".copilot";
pub const HOOKS_FILE: &str = "hooks/remit.json";
const PROJECT_HOOKS_FILE: &str = ".github/hooks/remit.json";
const BEFORE_CALL: &str = "preToolUse";
const EVENTS: [&str; 7] = [
    "userPromptSubmitted",
    BEFORE_CALL,
    "postToolUse",
    "postToolUseFailure",
    "agentStop",
    "subagentStop",
    "sessionEnd",
];
const DISABLE_ALL: &str = "disableAllHooks";
const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub struct Copilot;

impl Setup for Copilot {
    fn default_settings(&self) -> Option<PathBuf> {
        Some(folder()?.join(HOOKS_FILE))
    }

    fn is_usual_settings(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| folder.ends_with(".copilot/hooks") || folder.ends_with(".github/hooks"))
    }

    fn install(&self, files: &mut Files, settings: &Path, command: &HookCommand) -> Result<(), SettingsError> {
        // Copilot runs the tool after a time-out, so the hook must be the first to give up.
        let timeout = Json::Number(TIMEOUT_SECONDS.to_string().into());
        let hook =
            object([("type", "command".into()), ("bash", command.line()?.as_str().into()), ("timeoutSec", timeout)]);
        files.edit(settings, |text| json::edit(text, Syntax::Plain, |settings| add(settings, &hook)))
    }

    fn uninstall(&self, files: &mut Files, settings: &Path) -> Result<(), SettingsError> {
        files.edit(settings, |text| {
            let mut is_spent = false;
            let edited = json::edit(text, Syntax::Plain, |settings| {
                remove(settings);
                is_spent = settings.iter().all(|(key, _)| key == "version");
                Ok(())
            })?;
            Ok(edited.map(|text| if is_spent { String::new() } else { text }))
        })
    }

    fn own_lines(&self, _: &Path, text: &str) -> Result<String, SettingsError> {
        let settings = json::parse(text, Syntax::Plain)?;
        let lines = |event| own_hooks(&settings, event).map(move |hook| format!("{event}: {hook}\n"));
        Ok(EVENTS.into_iter().flat_map(lines).collect())
    }

    fn installed(&self, text: &str) -> Result<Option<HookCommand>, SettingsError> {
        Ok(own_hooks(&json::parse(text, Syntax::Plain)?, BEFORE_CALL).find_map(command))
    }

    fn shell_call(&self, conversation: &str, _: &str, cwd: &str, line: &str) -> serde_json::Value {
        json!({"sessionId": conversation, "cwd": cwd, "toolName": "bash", "toolArgs": {"command": line}})
    }

    fn conversation_end(&self, conversation: &str, cwd: &str) -> Option<serde_json::Value> {
        Some(json!({"sessionId": conversation, "cwd": cwd, "reason": "complete"}))
    }

    fn obstacles(&self, settings: &Path, project: &Path) -> Vec<Problem> {
        let users = folder().into_iter().flat_map(|folder| [folder.join("settings.json"), folder.join("config.json")]);
        let repository = project.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(project);
        let files = users.chain(PROJECT_SETTINGS.map(|name| repository.join(name))).chain([settings.into()]);
        let problem = |file: PathBuf| {
            Problem::new(
                format!("{} turns Copilot's hooks off.", file.display()),
                format!("Remove its `{DISABLE_ALL}`."),
            )
        };
        files.filter(|file| disables(json::read(file, Syntax::Commented).members())).map(problem).collect()
    }
}

/// Where Copilot keeps its settings, if that is not the usual folder.
pub fn moved_folder() -> Option<PathBuf> {
    path_in("COPILOT_HOME")
}

/// Whether Copilot, having run some hook in this project, also runs Remit's.
pub fn are_in_force(project: &Path) -> bool {
    Copilot.default_settings().into_iter().chain([project.join(PROJECT_HOOKS_FILE)]).any(|file| {
        let settings = json::read(&file, Syntax::Plain);
        let has_version = settings.get("version") == Some(&version());
        has_version && !disables(settings.members()) && own_hooks(&settings, BEFORE_CALL).next().is_some()
    })
}

pub fn folder() -> Option<PathBuf> {
    moved_folder().or_else(|| Some(std::env::home_dir()?.join(FOLDER)))
}

fn add(settings: &mut Members, hook: &Json) -> Result<(), SettingsError> {
    if disables(settings) {
        return Err(SettingsError::Disabled(DISABLE_ALL));
    }
    if *json::member(settings, "version", version()) != version() {
        return Err(SettingsError::Shape("`version`".into(), "1"));
    }
    let Json::Object(events) = json::member(settings, "hooks", Json::empty_object()) else {
        return Err(SettingsError::Shape("`hooks`".into(), "an object"));
    };
    for event in EVENTS {
        let Json::List(hooks) = json::member(events, event, Json::List(Vec::new())) else {
            return Err(SettingsError::Shape(format!("`hooks.{event}`"), "a list"));
        };
        hooks.retain(|other| other == hook || command(other).is_none());
        if !hooks.contains(hook) {
            hooks.push(hook.clone());
        }
    }
    Ok(())
}

fn remove(settings: &mut Members) {
    let empties_event = |(_, hooks): &mut (_, Json)| match hooks {
        Json::List(hooks) => json::empties(hooks, |hook| command(hook).is_some()),
        _ => false,
    };
    settings.retain_mut(|(key, events)| match events {
        Json::Object(events) if key == "hooks" => !json::empties(events, empties_event),
        _ => true,
    });
}

fn own_hooks<'a>(settings: &'a Json, event: &str) -> impl Iterator<Item = &'a Json> + use<'a> {
    settings.values_at(&format!("hooks.{event}")).into_iter().filter(|hook| command(hook).is_some())
}

fn command(hook: &Json) -> Option<HookCommand> {
    HookCommand::parse(hook.get("bash")?.scalar()?, HOST)
}

fn disables(settings: &[(Text, Json)]) -> bool {
    settings.iter().any(|(key, value)| key == DISABLE_ALL && *value == Json::Boolean(true))
}

/// Copilot skips a file of any other.
fn version() -> Json {
    Json::Number("1".into())
}
