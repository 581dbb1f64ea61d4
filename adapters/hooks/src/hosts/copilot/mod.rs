//! GitHub Copilot CLI.

mod forks;
mod payload;
mod settings;

use std::io;

pub use self::settings::Copilot;
use crate::aliases::{Aliases, SettingsFolder};
use crate::conversation::Conversation;
use crate::event::Event;
use crate::fields::{Fields, object};
use crate::folders::Folders;
use crate::host::{Host, Objection, Reply};
use crate::paths::path_in;

/// This code denies a call even if the shell's start-up files have spoilt the output. Code 0 would then allow it.
const BLOCK: u8 = 2;
const WARN: u8 = 1;
/// Where Copilot was started.
const PROJECT_VARIABLE: &str = "COPILOT_PROJECT_DIR";

impl Host for Copilot {
    fn name(&self) -> &'static str {
        settings::HOST
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply> {
        payload::read(payload, path_in(PROJECT_VARIABLE)).map(Some).map_err(|objection| self.reply(objection))
    }

    /// The model is shown the output, and the user standard error.
    fn reply(&self, objection: Objection) -> Reply {
        match objection {
            Objection::Block(reason) => {
                let denial =
                    [("permissionDecision", "deny".into()), ("permissionDecisionReason", reason.as_str().into())];
                Reply { code: BLOCK, reason, output: Some(object(denial)) }
            }
            Objection::Warn(reason) => Reply::on_stderr(WARN, reason),
        }
    }

    fn can_block_prompts(&self) -> bool {
        false
    }

    fn origin(&self, conversation: &Conversation, _: &Event) -> io::Result<Option<Conversation>> {
        settings::folder().map_or(Ok(Some(conversation.clone())), |folder| forks::origin(conversation, &folder))
    }

    fn content_arguments(&self) -> &'static [&'static str] {
        &["file_text", "old_str", "new_str", "description", "prompt", "message", "query"]
    }

    fn aliases(&self, folders: &Folders) -> Aliases {
        let guarded = &[settings::HOOKS_FILE, "hooks", "settings.json", "config.json"];
        Aliases::of(folders, &SettingsFolder { name: settings::FOLDER, guarded, moved: settings::moved_folder() })
    }

    /// Such a tool is named `SERVER-TOOL`, and none of Copilot's own has a hyphen.
    fn is_mcp(&self, tool: &str) -> bool {
        tool.contains('-')
    }
}

/// Copilot also runs the hooks in a project's Claude Code settings. This tells whether the payload is of such an event,
/// and whether Remit's hooks for Copilot are given that event too.
pub fn has_own_hook_for(payload: &str) -> bool {
    // Claude Code may have been started from Copilot's shell, and so have its variables.
    let is_copilots =
        |payload: Fields| payload.source("timestamp").is_some() && payload.source("tool_use_id").is_none();
    path_in(PROJECT_VARIABLE)
        .is_some_and(|project| Fields::of_payload(payload).is_ok_and(is_copilots) && settings::are_in_force(&project))
}
