//! Remit's hooks and deny rules in Claude Code's settings, and what else in them decides whether those work.

use std::path::{Path, PathBuf};

use remit_shared::json::Json;
use serde_json::{Value, json};

use super::payload::Kind;
use super::{ClaudeCode, config_folder};
use crate::error::SettingsError;
use crate::fail_closed::blocking_hook;
use crate::install::json::{self, Members, Syntax};
use crate::install::{Files, HookCommand, Problem, Setup, groups};

const HOST: &str = "claude-code";
const DISABLE_ALL: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
/// These do what `--bare` and `--safe-mode` do, so that no hook runs.
const DISABLING_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
/// Where an administrator's settings are.
const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
const DENY: &[&str] = &["permissions", "deny"];
const DENY_READ: &[&str] = &["sandbox", "filesystem", "denyRead"];
const DENY_WRITE: &[&str] = &["sandbox", "filesystem", "denyWrite"];
const YES: Json = Json::Boolean(true);

impl Setup for ClaudeCode {
    fn default_settings(&self) -> Option<PathBuf> {
        Some(config_folder().or_else(|| Some(std::env::home_dir()?.join(".claude")))?.join("settings.json"))
    }

    fn is_usual_settings(&self, path: &Path) -> bool {
        path.ends_with(".claude/settings.json") || path.ends_with(".claude/settings.local.json")
    }

    fn install(&self, files: &mut Files, settings: &Path, command: &HookCommand) -> Result<(), SettingsError> {
        files.edit(settings, |text| {
            let (line, earlier) = (command.line()?, self.installed(text)?);
            json::edit(text, Syntax::Plain, |settings| {
                if settings.contains(&(DISABLE_ALL.into(), YES)) {
                    return Err(SettingsError::Disabled(DISABLE_ALL));
                }
                groups::install(
                    settings,
                    HOST,
                    Kind::ALL.map(|kind| (format!("{kind:?}"), blocking_hook(&line, kind.guards()))),
                )?;
                replace_rules(settings, earlier.as_ref(), Some(command))
            })
        })
    }

    fn uninstall(&self, files: &mut Files, settings: &Path) -> Result<(), SettingsError> {
        files.edit(settings, |text| {
            let earlier = self.installed(text)?;
            json::edit(text, Syntax::Plain, |settings| {
                groups::uninstall(settings, HOST);
                replace_rules(settings, earlier.as_ref(), None)
            })
        })
    }

    fn own_lines(&self, _: &Path, text: &str) -> Result<String, SettingsError> {
        let settings = json::parse(text, Syntax::Plain)?;
        let mut lines = groups::own_lines(&settings, HOST);
        for (keys, entries) in rules(self.installed(text)?.as_ref()) {
            let present = entries.iter().filter(|entry| texts(&settings, keys).contains(&entry.as_str()));
            lines.extend(present.map(|entry| format!("{}: {entry}\n", keys.join("."))));
        }
        Ok(lines)
    }

    fn installed(&self, text: &str) -> Result<Option<HookCommand>, SettingsError> {
        Ok(groups::installed(&json::parse(text, Syntax::Plain)?, HOST, "PreToolUse"))
    }

    fn shell_call(&self, conversation: &str, id: &str, cwd: &str, line: &str) -> Value {
        json!({
            "hook_event_name": "PreToolUse", "session_id": conversation, "cwd": cwd,
            "tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": line},
        })
    }

    fn conversation_end(&self, conversation: &str, cwd: &str) -> Option<Value> {
        Some(json!({"hook_event_name": "SessionEnd", "session_id": conversation, "cwd": cwd, "reason": "other"}))
    }

    fn obstacles(&self, settings: &Path, project: &Path) -> Vec<Problem> {
        let (all, own) = (Layers::read(settings, Some(project)), Layers::read(settings, None));
        let mut problems = Vec::new();
        let turned_off = |name: &str, place: &str| {
            Problem::new(format!("`{name}` in {place} turns the hooks off."), format!("Remove `{name}` from {place}."))
        };
        // A project can turn the hooks off, but it cannot turn them on again, or set the variables below.
        let mut switches = [&own, &all].into_iter().filter_map(|layers| layers.get(&[DISABLE_ALL]));
        if let Some((file, _)) = switches.find(|(_, value)| **value == YES) {
            problems.push(turned_off(DISABLE_ALL, &file.display().to_string()));
        }
        if let Some((file, &YES)) = own.get(&[MANAGED_ONLY])
            && file.starts_with(MANAGED)
            && !settings.starts_with(MANAGED)
        {
            let what = format!("`{MANAGED_ONLY}` in {} lets only that folder's hooks run.", file.display());
            let mend = format!("Have an administrator run `remit install {HOST} --settings {}`.", file.display());
            problems.push(Problem::new(what, mend));
        }
        for name in DISABLING_VARIABLES {
            let (place, value) = match own.get(&["env", name]) {
                Some((file, value)) => (file.display().to_string(), value.to_string()),
                None => ("your environment".into(), std::env::var(name).unwrap_or_default()),
            };
            if ["1", "true", "yes", "on"].contains(&value.trim_matches('"').to_lowercase().as_str()) {
                problems.push(turned_off(name, &place));
            }
        }
        problems
    }

    fn hides(&self, settings: &Path, project: &Path, path: &Path) -> bool {
        let layers = Layers::read(settings, Some(project));
        let mut denied = layers.0.iter().flat_map(|(_, settings)| texts(settings, DENY_READ));
        matches!(layers.get(&["sandbox", "enabled"]), Some((_, &YES))) && denied.any(|it| path.starts_with(it))
    }
}

/// The settings files that apply in a project, or outside any. The first that sets a value wins.
struct Layers(Vec<(PathBuf, Json)>);

impl Layers {
    fn read(settings: &Path, project: Option<&Path>) -> Self {
        let parts = std::fs::read_dir(Path::new(MANAGED).join("managed-settings.d")).into_iter().flatten().flatten();
        let mut files: Vec<_> = parts.map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|it| it == "json"));
        files.sort_by(|a, b| b.cmp(a));
        files.push(Path::new(MANAGED).join("managed-settings.json"));
        if let Some(project) = project {
            let repository = project.ancestors().find(|folder| folder.join(".git").exists());
            files.extend(
                repository.into_iter().chain([project]).map(|folder| folder.join(".claude/settings.local.json")),
            );
            files.push(project.join(".claude/settings.json"));
        }
        files.push(settings.into());
        files.extend(ClaudeCode.default_settings());
        Self(files.into_iter().map(|file| (file.clone(), json::read(&file, Syntax::Plain))).collect())
    }

    fn get(&self, keys: &[&str]) -> Option<(&Path, &Json)> {
        self.0.iter().find_map(|(file, settings)| Some((file.as_path(), json::at(settings, keys)?)))
    }
}

fn replace_rules(
    settings: &mut Members,
    old: Option<&HookCommand>,
    new: Option<&HookCommand>,
) -> Result<(), SettingsError> {
    let mut lists = rules(old).into_iter().zip(rules(new));
    lists.try_for_each(|((keys, old), (_, new))| json::replace_entries(settings, keys, &old, &new))
}

/// For each list, the entries that keep the agent's tools and its sandbox out of that hook's private paths.
fn rules(command: Option<&HookCommand>) -> [(&'static [&'static str], Vec<String>); 3] {
    let (mut deny, mut paths) = (Vec::new(), Vec::new());
    for path in command.map(HookCommand::private_paths).unwrap_or_default() {
        let beneath = if command.and_then(|it| it.value_of("--state")) == Some(path) { "/**" } else { "" };
        // A rule's path is a pattern, which is absolute only if it starts with two slashes.
        let pattern =
            path.trim_end_matches('/').chars().flat_map(|it| [r"\*?[]".contains(it).then_some('\\'), Some(it)]);
        let pattern: String = pattern.flatten().collect();
        deny.extend(["Read", "Edit"].map(|tool| format!("{tool}(/{pattern}{beneath})")));
        paths.push(path.to_owned());
    }
    [(DENY, deny), (DENY_READ, paths.clone()), (DENY_WRITE, paths)]
}

fn texts<'a>(settings: &'a Json, keys: &[&str]) -> Vec<&'a str> {
    let mut texts = Vec::new();
    json::at(settings, keys).inspect(|list| list.each_text(&mut |text| texts.push(text.as_str())));
    texts
}
