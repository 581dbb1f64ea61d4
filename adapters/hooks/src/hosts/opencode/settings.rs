//! Remit's plugin for opencode, and the permission that denies every tool unless the plugin has loaded.
//!
//! opencode says nothing when it skips a plugin, as it does one that fails to parse, and all of them with `--pure`.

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

pub const HOST: &str = "opencode";
/// In the home folder.
pub const FOLDER: &str = ".config/opencode";
pub const PLUGIN_FILE: &str = "plugins/remit.js";
/// An MCP server's tool is named `SERVER_TOOL`, and these only look so.
pub const OWN_TOOLS: [&str; 3] = ["apply_patch", "plan_enter", "plan_exit"];
const PLUGIN: &str = include_str!("plugin.js");
/// How the plugin's first line starts, and its line with the hook's command.
const MARK: &str = "// Written by `remit install opencode`";
const COMMAND: &str = "const COMMAND = ";
const PERMISSION: &str = "permission";
/// It matches every tool, as `*` does, and so leaves that key to the user.
const LOCK: &str = "**";

pub struct Opencode;

impl Setup for Opencode {
    fn default_settings(&self) -> Option<PathBuf> {
        Some(moved_folder().or_else(|| Some(std::env::home_dir()?.join(FOLDER)))?.join(PLUGIN_FILE))
    }

    fn is_usual_settings(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| folder.ends_with(FOLDER) || folder.ends_with(".opencode"))
    }

    fn install(&self, files: &mut Files, settings: &Path, command: &HookCommand) -> Result<(), SettingsError> {
        let plugin = PLUGIN
            .replacen("SECONDS = 0;", &format!("SECONDS = {TIMEOUT_SECONDS};"), 1)
            .replacen("LOCK = \"\";", &format!("LOCK = \"{LOCK}\";"), 1)
            .replacen("TOOLS = [];", &format!("TOOLS = {};", json!(OWN_TOOLS)), 1)
            .replacen(&format!("{COMMAND}[]"), &format!("{COMMAND}{}", json!(command.words())), 1);
        let was_installed = is_ours(&files.read(settings)?);
        let misplaced = || SettingsError::Other("opencode loads a plugin only from a folder named `plugins`".into());
        let [plain, commented] = configurations(settings).ok_or_else(|| misplaced().in_file(settings))?;
        files.edit(settings, |text| match text.is_empty() || was_installed {
            true => Ok((text != plugin).then_some(plugin)),
            false => Err(SettingsError::Other("it is not Remit's plugin, so move it away first".into())),
        })?;
        if !was_installed {
            files.edit(&plain, refuse_users_lock)?;
            files.edit(&commented, refuse_users_lock)?;
        }
        // opencode reads the second after the first.
        let (last, other) = if files.read(&commented)?.is_empty() { (plain, commented) } else { (commented, plain) };
        files.edit(&other, unlock)?;
        files.edit(&last, lock)
    }

    fn uninstall(&self, files: &mut Files, settings: &Path) -> Result<(), SettingsError> {
        // Without Remit's plugin, a rule like the lock is the user's own.
        if !is_ours(&files.read(settings)?) {
            return Ok(());
        }
        files.edit(settings, |_| Ok(Some(String::new())))?;
        configurations(settings).into_iter().flatten().try_for_each(|file| files.edit(&file, unlock))
    }

    fn own_lines(&self, path: &Path, text: &str) -> Result<String, SettingsError> {
        if path.extension().is_some_and(|extension| extension == "json" || extension == "jsonc") {
            let verdict = json::at(&json::parse(text, Syntax::TrailingCommas)?, &[PERMISSION, LOCK]).cloned();
            return Ok(verdict.map(|verdict| format!("{PERMISSION}: \"{LOCK}\": {verdict}\n")).unwrap_or_default());
        }
        Ok(text.split_inclusive('\n').filter(|line| line.starts_with(COMMAND)).collect())
    }

    fn installed(&self, text: &str) -> Result<Option<HookCommand>, SettingsError> {
        let words =
            text.lines().find_map(|line| serde_json::from_str(line.strip_prefix(COMMAND)?.strip_suffix(';')?).ok());
        Ok(words.and_then(|words| HookCommand::from_words(words, HOST)))
    }

    fn shell_call(&self, conversation: &str, id: &str, cwd: &str, line: &str) -> serde_json::Value {
        let args = json!({"command": line});
        json!({"event": "call", "session": conversation, "directory": cwd, "call": id, "tool": "bash", "args": args})
    }

    fn conversation_end(&self, conversation: &str, cwd: &str) -> Option<serde_json::Value> {
        Some(json!({"event": "idle", "session": conversation, "directory": cwd}))
    }

    fn obstacles(&self, _: &Path, _: &Path) -> Vec<Problem> {
        let is_pure = std::env::var("OPENCODE_PURE").is_ok_and(|it| it == "1" || it.eq_ignore_ascii_case("true"));
        let problem = || Problem::new("With OPENCODE_PURE set, opencode loads no plugin.", "Unset that variable.");
        is_pure.then(problem).into_iter().collect()
    }
}

/// Where opencode keeps its settings, if a variable says so.
pub fn moved_folder() -> Option<PathBuf> {
    Some(path_in("XDG_CONFIG_HOME")?.join("opencode"))
}

/// The files that opencode reads whenever it looks for this plugin. `None` if it never looks there.
fn configurations(plugin: &Path) -> Option<[PathBuf; 2]> {
    let folder =
        plugin.parent().filter(|folder| folder.ends_with("plugins") || folder.ends_with("plugin"))?.parent()?;
    Some(["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)))
}

/// Either line is enough, so that a damaged plugin can be replaced.
fn is_ours(plugin: &str) -> bool {
    plugin.contains(MARK) || Opencode.installed(plugin).is_ok_and(|command| command.is_some())
}

/// The last rule that matches a tool decides, so the lock is moved behind any that were added since.
fn lock(text: &str) -> Result<Option<String>, SettingsError> {
    json::edit(text, Syntax::TrailingCommas, add_lock)
}

fn add_lock(settings: &mut Members) -> Result<(), SettingsError> {
    let permission = json::member(settings, PERMISSION, Json::empty_object());
    if let Json::Text(_) = permission {
        *permission = object([("*", permission.clone())]);
    }
    let Json::Object(rules) = permission else {
        return Err(SettingsError::Shape(format!("`{PERMISSION}`"), "a string or an object"));
    };
    rules.retain(|rule| !is_lock(rule));
    if rules.iter().any(|(key, _)| key == LOCK) {
        return Err(lock_is_taken());
    }
    rules.push((LOCK.into(), "deny".into()));
    Ok(())
}

/// The plugin would lift the user's own rule, and `--undo` would remove it.
fn refuse_users_lock(text: &str) -> Result<Option<String>, SettingsError> {
    unlock(text)?.map_or(Ok(None), |_| Err(lock_is_taken()))
}

fn lock_is_taken() -> SettingsError {
    SettingsError::Other(format!("Remit needs its permission `{LOCK}`, so rename that to `*` or remove it first"))
}

fn unlock(text: &str) -> Result<Option<String>, SettingsError> {
    let edited = json::edit(text, Syntax::TrailingCommas, |settings| {
        settings.retain_mut(|(key, rules)| match rules {
            Json::Object(rules) if key == PERMISSION => !json::empties(rules, |rule| is_lock(rule)),
            _ => true,
        });
        Ok(())
    })?;
    Ok(edited.map(|text| if text.split_whitespace().collect::<String>() == "{}" { String::new() } else { text }))
}

fn is_lock((tools, verdict): &(Text, Json)) -> bool {
    tools == LOCK && *verdict == "deny".into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lock_is_the_last_rule_and_leaves_the_users_own() {
        let rules =
            |text: &str| json::parse(text, Syntax::TrailingCommas).unwrap().get(PERMISSION).unwrap().to_string();
        for (text, locked) in [
            ("", r#"{"**":"deny"}"#),
            (r#"{"permission": "ask"}"#, r#"{"*":"ask","**":"deny"}"#),
            (r#"{"permission": {"**": "deny", "bash": "allow"}}"#, r#"{"bash":"allow","**":"deny"}"#),
        ] {
            let after = lock(text).unwrap().unwrap();
            assert_eq!((rules(&after).as_str(), lock(&after).unwrap()), (locked, None));
        }
        for text in [
            "",
            "{\n  \"permission\": {\n    \"edit\": \"ask\",\n  },\n}\n",
            "{\n  \"permission\": {\n    // \"edit\": \"ask\"\n  }\n}\n",
            "// Mine.\n{\n  \"permission\": {\n    \"edit\": \"ask\"\n  }\n}\n",
        ] {
            assert_eq!(unlock(&lock(text).unwrap().unwrap()).unwrap().unwrap(), text);
        }
        assert!(lock(r#"{"permission": {"**": "allow"}}"#).is_err());
    }

    #[test]
    fn a_users_own_rule_is_not_taken_for_the_lock() {
        assert!(refuse_users_lock(r#"{"permission": {"**": "deny", "read": "allow"}}"#).is_err());
        for text in ["", "{}", r#"{"permission": {"*": "deny"}}"#] {
            assert_eq!(refuse_users_lock(text).unwrap(), None);
        }
    }
}
