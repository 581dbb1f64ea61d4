//! Remit's hooks and deny rule in Gemini CLI's settings, and what else decides whether they run.

use std::path::{Path, PathBuf};

use remit_shared::json::Json;
use serde_json::{Value, json};

use super::payload::Kind;
use super::{FOLDER, Gemini, NAME, moved_folder};
use crate::config::TIMEOUT_SECONDS;
use crate::error::SettingsError;
use crate::fail_closed::command_line;
use crate::install::json::{self, Syntax};
use crate::install::{Files, HookCommand, Problem, Setup, groups};
use crate::paths::{path_in, real};

const SETTINGS_FILE: &str = "settings.json";
/// Beside the settings. The whole file is Remit's.
const RULE_FILE: &str = "policies/remit-state.toml";
/// Where an administrator's settings are.
const SYSTEM: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/GeminiCli" } else { "/etc/gemini-cli" };
const ENABLED: &[&str] = &["hooksConfig", "enabled"];
const NO: Json = Json::Boolean(false);
/// What Gemini CLI shows while a hook runs, and knows it by in `hooksConfig.disabled`.
const HOOK_NAME: &str = "remit";

impl Setup for Gemini {
    fn default_settings(&self) -> Option<PathBuf> {
        Some(moved_folder().or_else(|| Some(std::env::home_dir()?.join(FOLDER)))?.join(SETTINGS_FILE))
    }

    fn is_usual_settings(&self, path: &Path) -> bool {
        path.ends_with(Path::new(FOLDER).join(SETTINGS_FILE))
    }

    fn install(&self, files: &mut Files, settings: &Path, command: &HookCommand) -> Result<(), SettingsError> {
        files.edit(settings, |text| {
            if json::at(&json::parse(text, Syntax::Commented)?, ENABLED) == Some(&NO) {
                return Err(SettingsError::Disabled("hooksConfig.enabled"));
            }
            let line = command.line()?;
            let hooks = Kind::ALL.map(|kind| (format!("{kind:?}"), hook(kind, &line)));
            json::edit(text, Syntax::Commented, |members| groups::install(members, NAME, hooks))
        })?;
        files.edit(&settings.with_file_name(RULE_FILE), |_| Ok(Some(deny_rule(command))))
    }

    fn activate(&self, _: &Path, _: &HookCommand) -> Option<String> {
        Some("Gemini CLI runs no hook, and so no check, in a folder that you have not told it to trust.".into())
    }

    fn uninstall(&self, files: &mut Files, settings: &Path) -> Result<(), SettingsError> {
        files.edit(settings, |text| {
            json::edit(text, Syntax::Commented, |members| {
                groups::uninstall(members, NAME);
                Ok(())
            })
        })?;
        files.edit(&settings.with_file_name(RULE_FILE), |_| Ok(Some(String::new())))
    }

    fn own_lines(&self, path: &Path, text: &str) -> Result<String, SettingsError> {
        if path.ends_with(RULE_FILE) {
            return Ok(text.into());
        }
        Ok(groups::own_lines(&json::parse(text, Syntax::Commented)?, NAME))
    }

    fn installed(&self, text: &str) -> Result<Option<HookCommand>, SettingsError> {
        Ok(groups::installed(&json::parse(text, Syntax::Commented)?, NAME, "BeforeTool"))
    }

    fn shell_call(&self, conversation: &str, _: &str, cwd: &str, line: &str) -> Value {
        json!({
            "hook_event_name": "BeforeTool", "session_id": conversation, "cwd": cwd,
            "tool_name": "run_shell_command", "tool_input": {"command": line},
        })
    }

    fn conversation_end(&self, conversation: &str, cwd: &str) -> Option<Value> {
        Some(json!({"hook_event_name": "SessionEnd", "session_id": conversation, "cwd": cwd, "reason": "exit"}))
    }

    fn obstacles(&self, settings: &Path, project: &Path) -> Vec<Problem> {
        let system = path_in("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or(Path::new(SYSTEM).join(SETTINGS_FILE));
        let user = self.default_settings().unwrap_or(settings.into());
        // The first that sets a value wins.
        let files = [system, project.join(FOLDER).join(SETTINGS_FILE), user.clone()];
        let layers = files.map(|file| (json::read(&file, Syntax::Commented), file));
        let first = |keys| layers.iter().find_map(|(layer, file)| Some((json::at(layer, keys)?, file.display())));
        let mut problems = Vec::new();
        if let Some((&NO, file)) = first(ENABLED) {
            let what = format!("`hooksConfig.enabled` in {file} turns the hooks off.");
            problems.push(Problem::new(what, format!("Remove it from {file}.")));
        }
        for (layer, file) in &layers {
            if layer.values_at("hooksConfig.disabled").contains(&&HOOK_NAME.into()) {
                let what = format!("`hooksConfig.disabled` in {} turns Remit's hooks off.", file.display());
                problems.push(Problem::new(what, format!("Remove `{HOOK_NAME}` from that list.")));
            }
        }
        if !matches!(first(&["security", "folderTrust", "enabled"]), Some((&NO, _))) && !is_trusted(project, &user) {
            let what = format!("Gemini CLI does not trust {}, so it runs no hook there.", project.display());
            problems.push(Problem::new(what, "Start `gemini` there, and trust the folder when it asks."));
        }
        problems
    }
}

fn hook(kind: Kind, command: &str) -> Json {
    // To fail with any other code after a turn would make the model go on.
    let line = if kind.guards() { command_line(command) } else { format!("{command} || exit 1") };
    let milliseconds = Json::Number((TIMEOUT_SECONDS * 1000).to_string().into());
    let texts = [("type", "command"), ("name", HOOK_NAME), ("command", &line)];
    let mut hook = Vec::from(texts.map(|(key, text)| (key.into(), text.into())));
    hook.extend(kind.guards().then(|| ("timeout".into(), milliseconds)));
    Json::Object(hook)
}

/// Keeps the file tools out of the hook's private paths, also where no hook runs. It is matched against their JSON.
fn deny_rule(command: &HookCommand) -> String {
    let pattern = |path: &str| -> String {
        let quoted = Json::from(path.trim_end_matches('/')).to_string();
        let characters = quoted.strip_suffix('"').unwrap_or_default().chars();
        characters.flat_map(|it| [r"\.+*?()|[]{}^$".contains(it).then_some('\\'), Some(it)]).flatten().collect()
    };
    let rule = |path| {
        let pattern = toml_edit::Value::from(format!(r#""(?:file|dir)_path":{}[/"]"#, pattern(path)));
        format!("[[rule]]\ntoolName = \"*\"\nargsPattern = {pattern}\ndecision = \"deny\"\npriority = 999\n")
    };
    command.private_paths().into_iter().map(rule).collect()
}

/// The longest rule that covers the folder decides.
fn is_trusted(project: &Path, user_settings: &Path) -> bool {
    if let Ok(trusted @ ("true" | "false")) = std::env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        return trusted == "true";
    }
    let rules = json::read(&user_settings.with_file_name("trustedFolders.json"), Syntax::Commented);
    let covering = rules.members().iter().filter(|(folder, level)| {
        let folder = Path::new(folder.as_str());
        let covered = folder.parent().filter(|_| *level == "TRUST_PARENT".into()).unwrap_or(folder);
        real(project).starts_with(real(covered))
    });
    covering.max_by_key(|(folder, _)| folder.len()).is_some_and(|(_, level)| *level != "DO_NOT_TRUST".into())
}
