//! Codex CLI.

mod app_server;
mod config_file;
mod payload;
mod settings;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use remit_shared::Text;

use crate::aliases::{Aliases, SettingsFolder};
use crate::conversation::Conversation;
use crate::event::{Action, Event};
use crate::fields::Fields;
use crate::folders::Folders;
use crate::forks;
use crate::host::{Host, Objection, Reply};
use crate::paths::path_in;

const NAME: &str = "codex";
const FOLDER: &str = ".codex";
const GUARDED: &[&str] = &["hooks.json", "config.toml", "auth.json"];
/// The file that holds the folder of a conversation's last prompt.
const PROJECT: &str = "project";

pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply> {
        payload::read(payload).map_err(|objection| self.reply(objection))
    }

    fn reply(&self, objection: Objection) -> Reply {
        Reply::by_exit_code(objection)
    }

    /// A call's `cwd` is the folder that the model chose for it, which must not pass for the project.
    fn project(&self, conversation: &Conversation, event: &Event) -> io::Result<Option<PathBuf>> {
        let kept = conversation.file(PROJECT);
        if event.agent.is_none() && matches!(event.action, Action::ConversationStarted | Action::Prompt { .. }) {
            kept.write(&event.cwd.to_string_lossy())?;
        }
        Ok(kept.read()?.map(PathBuf::from))
    }

    fn origin(&self, conversation: &Conversation, event: &Event) -> io::Result<Option<Conversation>> {
        if matches!(event.action, Action::ConversationStarted) && event.payload.is("source", "fork") {
            forks::begin(conversation, 0)?;
        }
        forks::origin(conversation, event, ancestors)
    }

    fn content_arguments(&self) -> &'static [&'static str] {
        &["message", "plan", "explanation"]
    }

    fn aliases(&self, folders: &Folders) -> Aliases {
        Aliases::of(folders, &SettingsFolder { name: FOLDER, guarded: GUARDED, moved: moved_folder() })
    }

    fn is_mcp(&self, tool: &str) -> bool {
        tool.starts_with("mcp__")
    }
}

fn moved_folder() -> Option<PathBuf> {
    path_in("CODEX_HOME")
}

/// The first row of a fork's transcript names its parent.
fn ancestors(transcript: BufReader<File>) -> io::Result<Vec<Text>> {
    let row = transcript.lines().next().transpose()?.unwrap_or_default();
    Ok(Fields::of(&row).ok().and_then(|row| row.object("payload")?.text("forked_from_id")).into_iter().collect())
}
