//! The MCP clients, and where their settings list servers.

use std::path::PathBuf;

use remit_hooks::SettingsError;
use remit_hooks::json::{self, Members, Syntax};
use remit_shared::Text;
use remit_shared::json::Json;

use super::entry::ServerEntry;

pub struct McpClient {
    /// As `remit install` takes it.
    pub name: &'static str,
    pub title: &'static str,
    /// The user's own settings file.
    pub settings: fn() -> Option<PathBuf>,
    syntax: Syntax,
}

pub const CLAUDE_CODE: McpClient = McpClient {
    name: "claude-code",
    title: "Claude Code",
    settings: || Some(folder_in("CLAUDE_CONFIG_DIR").or_else(std::env::home_dir)?.join(".claude.json")),
    syntax: Syntax::Plain,
};

pub const CLIENTS: [&McpClient; 4] = [
    &McpClient {
        name: "claude-desktop",
        title: "Claude Desktop",
        settings: || Some(applications_folder()?.join("Claude/claude_desktop_config.json")),
        syntax: Syntax::Plain,
    },
    &McpClient {
        name: "cursor",
        title: "Cursor",
        settings: || Some(std::env::home_dir()?.join(".cursor/mcp.json")),
        syntax: Syntax::TrailingCommas,
    },
    &McpClient {
        name: "vscode",
        title: "VS Code",
        settings: || Some(applications_folder()?.join("Code/User/mcp.json")),
        syntax: Syntax::TrailingCommas,
    },
    &CLAUDE_CODE,
];

impl McpClient {
    /// Lets `change` edit each server's entry. It gives the new text, or None if nothing has changed.
    pub fn edit(&self, text: &str, mut change: impl FnMut(&mut ServerEntry)) -> Result<Option<String>, SettingsError> {
        json::edit(text, self.syntax, |settings| {
            each_server(settings, None, &mut change);
            // Claude Code keeps here the servers that were added for one project.
            for (project, settings) in objects_in(settings, "projects") {
                each_server(settings, Some(project), &mut change);
            }
            Ok(())
        })
    }
}

fn each_server(settings: &mut Members, project: Option<&Text>, change: &mut impl FnMut(&mut ServerEntry)) {
    for key in ["mcpServers", "servers"] {
        for (name, members) in objects_in(settings, key) {
            let mut entry =
                ServerEntry { name: name.clone(), project: project.cloned(), members: std::mem::take(members) };
            change(&mut entry);
            *members = entry.members;
        }
    }
}

/// The members that are objects, of the object under `key`.
fn objects_in<'a>(settings: &'a mut Members, key: &str) -> Vec<(&'a Text, &'a mut Members)> {
    let Some((_, Json::Object(members))) = settings.iter_mut().find(|(name, _)| name == key) else { return Vec::new() };
    let objects = members.iter_mut().filter_map(|(name, value)| match value {
        Json::Object(members) => Some((&*name, members)),
        _ => None,
    });
    objects.collect()
}

fn applications_folder() -> Option<PathBuf> {
    match cfg!(target_os = "macos") {
        true => Some(std::env::home_dir()?.join("Library/Application Support")),
        false => folder_in("XDG_CONFIG_HOME").or_else(|| Some(std::env::home_dir()?.join(".config"))),
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}
