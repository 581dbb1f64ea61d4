//! Whether a question that a hook gives Claude Code is sure to reach a person.
//!
//! Only a terminal shows it. Even there a `PermissionRequest` hook can answer first, and a project can bring one.

use std::fs;
use std::path::{Path, PathBuf};

use remit_shared::json::Json;

use super::plugins::{self, Plugin};
use crate::folders::Folders;

const EVENT: &str = "PermissionRequest";
const MANAGED: &[&str] = &["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
/// What can declare hooks in a settings folder, a managed one or a plugin's.
const DECLARING: &[&str] = &[
    "settings.json",
    "settings.local.json",
    "remote-settings.json",
    "managed-settings.json",
    "managed-settings.d",
    "hooks",
    "agents",
    "commands",
    "skills",
];
/// The keys by which a plugin's manifest puts its agents, commands and skills elsewhere.
const MOVABLE: [&str; 3] = ["agents", "commands", "skills"];
/// With more than this to look through, nothing is sure.
const MAX_ENTRIES: usize = 20_000;
const MAX_DEPTH: usize = 4;

/// `own` is the folder of the user's settings.
pub fn reaches_a_person(folders: &Folders, own: Option<&Path>) -> bool {
    // Claude Code sets this itself, whatever a project's settings say.
    let is_attended = std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1");
    is_attended && !may_be_answered_by_a_hook(folders, own)
}

fn may_be_answered_by_a_hook(folders: &Folders, own: Option<&Path>) -> bool {
    let projects = folders.project.ancestors().chain(folders.cwd.ancestors()).map(|folder| folder.join(".claude"));
    let mut roots: Vec<PathBuf> = projects.chain(MANAGED.iter().map(PathBuf::from)).collect();
    roots.extend(own.map(PathBuf::from));
    roots.sort();
    roots.dedup();
    let mut plugins = own.map(plugins::installed).unwrap_or_default();
    plugins.extend(roots.iter().flat_map(|root| plugins::among_skills(root)));
    if plugins.iter().any(is_in_manifests) {
        return true;
    }
    roots.extend(plugins.iter().map(|plugin| plugin.folder.clone()));
    let named = roots.iter().flat_map(|root| DECLARING.iter().map(|name| root.join(name)));
    let named = named.chain(plugins.iter().flat_map(moved_parts));
    let mut unread: Vec<(PathBuf, usize)> = named.chain(folders.settings.clone()).map(|path| (path, 0)).collect();
    for _ in 0..MAX_ENTRIES {
        let Some((path, depth)) = unread.pop() else { return false };
        if declares_hook(&path) {
            return true;
        }
        if depth < MAX_DEPTH && !path.ends_with("node_modules") && !path.ends_with(".git") {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            unread.extend(entries.take(MAX_ENTRIES).map(|entry| (entry.path(), depth + 1)));
        }
    }
    true
}

/// A manifest holds hooks or names their file, and may hold the text of a command.
fn is_in_manifests(plugin: &Plugin) -> bool {
    let declares = |hooks: &Json| match hooks.scalar() {
        Some(file) => file_passes(&plugin.folder.join(file.as_str()), is_in_settings),
        None => has_answering_hook(hooks),
    };
    plugin.values("hooks").any(declares)
        || plugin.values("commands.*.content").filter_map(Json::scalar).any(|text| is_in_front_matter(text))
}

fn moved_parts(plugin: &Plugin) -> impl Iterator<Item = PathBuf> {
    let values = MOVABLE.into_iter().chain(["commands.*.source"]).flat_map(|key| plugin.values(key));
    values.filter_map(Json::scalar).map(|path| plugin.folder.join(path.as_str()))
}

fn declares_hook(path: &Path) -> bool {
    let check = match path.extension().and_then(|extension| extension.to_str()) {
        Some("json") => is_in_settings,
        Some("md") => is_in_front_matter,
        _ => return false,
    };
    file_passes(path, check)
}

fn file_passes(path: &Path, check: fn(&str) -> bool) -> bool {
    path.is_file()
        && fs::read(path).is_ok_and(|bytes| check(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')))
}

fn is_in_settings(text: &str) -> bool {
    Json::parse(text).map_or_else(|_| may_name_event(text), |settings| has_answering_hook(&settings))
}

/// A hook that runs in the background, as one that rings a bell may, cannot answer.
fn has_answering_hook(settings: &Json) -> bool {
    let groups = [settings.get("hooks"), Some(settings)].into_iter().filter_map(|events| events?.get(EVENT));
    groups.flat_map(|groups| groups.values_at("hooks")).any(|hook| hook.get("async") != Some(&Json::Boolean(true)))
}

fn is_in_front_matter(text: &str) -> bool {
    let front = text.trim_start().strip_prefix("---").and_then(|rest| rest.split("\n---").next());
    front.is_some_and(may_name_event)
}

/// For text that is not parsed, where an escape could spell any name.
fn may_name_event(text: &str) -> bool {
    text.contains(EVENT) || ["\\u00", "\\U0000", "\\x"].iter().any(|escape| text.contains(escape))
}
