//! The operator's editor.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use tokio::process::Command;

/// These have a window of their own, so the console stays on screen. Any other editor is lent the terminal.
const WINDOWED: &[&str] = &[
    "bbedit",
    "code",
    "code-insiders",
    "codium",
    "cursor",
    "gedit",
    "gnome-text-editor",
    "gvim",
    "idea",
    "kate",
    "mate",
    "mousepad",
    "mvim",
    "open",
    "subl",
    "xdg-open",
    "zed",
];

/// A shell command, which may have arguments.
pub struct Editor(String);

#[derive(Debug, thiserror::Error)]
pub enum EditorError {
    #[error("cannot run `{editor}`: {cause}")]
    NotStarted { editor: String, cause: io::Error },
    #[error("`{editor}` was not found; set $VISUAL or $EDITOR")]
    NotFound { editor: String },
    #[error("`{editor}` ended with {status}")]
    Failed { editor: String, status: ExitStatus },
}

impl Editor {
    pub fn chosen() -> Self {
        let mut named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
        Self(named.find(|command| !command.trim().is_empty()).unwrap_or_else(|| "vi".into()))
    }

    pub fn is_windowed(&self) -> bool {
        let words = shlex::split(&self.0).unwrap_or_default();
        let program = words.first().and_then(|program| Path::new(program).file_name()?.to_str());
        program.is_some_and(|program| WINDOWED.contains(&program))
    }

    /// Completes when the editor's command does.
    pub async fn edit(self, file: impl AsRef<Path>) -> Result<(), EditorError> {
        let failed = |cause| EditorError::NotStarted { editor: self.0.clone(), cause };
        let mut command = Command::new("sh");
        let file = std::path::absolute(file).map_err(failed)?;
        command.arg("-c").arg(format!("{} \"$@\"", self.0)).arg("sh").arg(file);
        if self.is_windowed() {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        }
        match command.status().await.map_err(failed)? {
            status if status.success() => Ok(()),
            status if status.code() == Some(127) => Err(EditorError::NotFound { editor: self.0 }),
            status => Err(EditorError::Failed { editor: self.0, status }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windowed_editor_is_known_by_its_program_alone() {
        let windowed = |command: &str| Editor(command.into()).is_windowed();
        assert!(windowed("code --wait") && windowed("'/opt/Sublime Text/subl' -w"));
        assert!(!windowed("vim") && !windowed("/opt/code/nano code") && !windowed("'"));
    }
}
