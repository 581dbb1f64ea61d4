//! The operator's editor.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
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

/// A file to open, and the line to put the cursor on.
#[derive(Clone, Debug, PartialEq)]
pub struct EditTarget {
    pub file: PathBuf,
    pub line: Option<u32>,
}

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
        self.program().is_some_and(|program| WINDOWED.contains(&program.as_str()))
    }

    /// Completes when the editor's command does.
    pub async fn edit(self, EditTarget { file, line }: EditTarget) -> Result<(), EditorError> {
        let failed = |cause| EditorError::NotStarted { editor: self.0.clone(), cause };
        let mut command = Command::new("sh");
        let file = std::path::absolute(file).map_err(failed)?;
        command.arg("-c").arg(format!("{} \"$@\"", self.0)).arg("sh").args(self.arguments(file, line));
        if self.is_windowed() {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        }
        match command.status().await.map_err(failed)? {
            status if status.success() => Ok(()),
            status if status.code() == Some(127) => Err(EditorError::NotFound { editor: self.0 }),
            status => Err(EditorError::Failed { editor: self.0, status }),
        }
    }

    fn program(&self) -> Option<String> {
        let words = shlex::split(&self.0)?;
        Some(Path::new(words.first()?).file_name()?.to_str()?.into())
    }

    /// An editor that is not known gets no line, since it might take that for another file.
    fn arguments(&self, file: PathBuf, line: Option<u32>) -> Vec<OsString> {
        let file = file.into_os_string();
        let Some((line, program)) = line.zip(self.program()) else { return vec![file] };
        let joined = || OsString::from_iter([file.clone(), format!(":{line}").into()]);
        match program.as_str() {
            "vi" | "vim" | "nvim" | "gvim" | "mvim" | "nano" | "pico" | "emacs" | "emacsclient" | "micro" | "kak"
            | "joe" | "mg" | "gedit" | "bbedit" => vec![format!("+{line}").into(), file],
            "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".into(), joined()],
            "subl" | "zed" | "hx" => vec![joined()],
            "idea" | "kate" | "mate" => vec!["--line".into(), line.to_string().into(), file],
            _ => vec![file],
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

    #[test]
    fn each_editor_is_given_the_line_in_its_own_way() {
        let arguments = |command: &str| Editor(command.into()).arguments("/d.yaml".into(), Some(7));
        assert_eq!(arguments("/usr/bin/vim -n"), ["+7", "/d.yaml"]);
        assert_eq!(arguments("code --wait"), ["--goto", "/d.yaml:7"]);
        assert_eq!(arguments("hx"), ["/d.yaml:7"]);
        assert_eq!(arguments("my-editor"), ["/d.yaml"]);
    }
}
