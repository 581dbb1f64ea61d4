//! Reaches a server as its client would, to ask for its tools.

use std::path::{Path, PathBuf};

use remit_client::StateDir;
use remit_mcp::Upstream;
use remit_shared::Text;
use remit_shared::json::Json;

use super::entry::ServerEntry;
use crate::failure::Failure;
use crate::upstream::OAuthClient;

/// `entry` is not wrapped. `workspace` is the folder that the client has open, unless the entry is for one.
pub fn launch(entry: &ServerEntry, workspace: &Path, state: &StateDir) -> Result<Upstream, Failure> {
    let workspace =
        entry.project.as_ref().map(PathBuf::from).filter(|it| it.is_dir()).unwrap_or_else(|| workspace.into());
    let filled = |text: &str| fill_in(text, &workspace);
    let Some(command) = entry.text("command") else {
        return OAuthClient::default().server(
            &filled(entry.text("url").map_or("", Text::as_str)),
            &filled(&entry.headers()),
            state,
        );
    };
    let mut env = Vec::new();
    if let Some(path) = entry.text("envFile").map(|file| workspace.join(filled(file))) {
        // The parser's own message would quote a line, which may hold a key.
        let unreadable = |_| Failure::new(format!("cannot read its `envFile`, {}", path.display()));
        env = dotenvy::from_path_iter(&path).and_then(Iterator::collect).map_err(unreadable)?;
    }
    let variables = entry.get("env").map_or(&[][..], Json::members).iter();
    env.extend(variables.filter_map(|(name, value)| Some((name.to_string(), filled(value.scalar()?)))));
    Ok(Upstream::Local {
        program: filled(command).into(),
        args: entry.arguments().iter().map(|argument| filled(argument).into()).collect(),
        cwd: workspace.join(entry.text("cwd").map(|cwd| filled(cwd)).unwrap_or_default()),
        env,
    })
}

/// What only the client knows, such as `${input:token}`, stays as it is. Most servers list their tools all the same.
fn fill_in(text: &str, workspace: &Path) -> String {
    let value = |name: &str| match name {
        "workspaceFolder" => Some(workspace.display().to_string()),
        "workspaceFolderBasename" => Some(workspace.file_name()?.display().to_string()),
        "userHome" => Some(std::env::home_dir()?.display().to_string()),
        "pathSeparator" | "/" => Some("/".into()),
        _ => {
            let name = name.strip_prefix("env:").unwrap_or(name);
            let (name, default) = name.split_once(":-").map_or((name, None), |(name, default)| (name, Some(default)));
            std::env::var(name).ok().or(default.map(String::from))
        }
    };
    let mut pieces = text.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| match piece.split_once('}').and_then(|(name, rest)| Some(value(name)? + rest)) {
        Some(filled) => done + &filled,
        None => done + "${" + piece,
    })
}
