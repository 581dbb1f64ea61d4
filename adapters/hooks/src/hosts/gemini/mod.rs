//! Gemini CLI.

mod arguments;
mod payload;
mod settings;

use std::path::PathBuf;

use remit_adapter_core::Returned;

use crate::aliases::{Aliases, SettingsFolder};
use crate::event::Event;
use crate::fields::object;
use crate::folders::Folders;
use crate::host::{Host, Objection, Reply};
use crate::paths::path_in;

const NAME: &str = "gemini";
const FOLDER: &str = ".gemini";
const GUARDED: &[&str] = &["settings.json", "trustedFolders.json", ".env", "oauth_creds.json"];

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply> {
        payload::read(payload).map_err(|objection| self.reply(objection))
    }

    /// A refusal exits with 0, since the installed line takes any other code for a crash.
    fn reply(&self, objection: Objection) -> Reply {
        match Reply::by_exit_code(objection) {
            Reply { code: Reply::BLOCK, reason, .. } => {
                let output = object([("decision", "deny".into()), ("reason", reason.as_str().into())]);
                Reply::on_stdout(reason, output)
            }
            warning => warning,
        }
    }

    fn content_arguments(&self) -> &'static [&'static str] {
        &["content", "old_string", "new_string", "instruction", "description", "prompt"]
    }

    fn aliases(&self, folders: &Folders) -> Aliases {
        Aliases::of(folders, &SettingsFolder { name: FOLDER, guarded: GUARDED, moved: moved_folder() })
    }

    fn is_mcp(&self, tool: &str) -> bool {
        tool.starts_with("mcp_")
    }

    fn returned(&self, tool: &str, response: &str) -> Returned {
        match payload::text_blocks(response).filter(|_| self.is_mcp(tool)) {
            Some(blocks) => Returned::mcp(&blocks.to_string()),
            None => Returned::plain(response),
        }
    }
}

fn moved_folder() -> Option<PathBuf> {
    path_in("GEMINI_CLI_HOME").map(|home| home.join(FOLDER))
}
