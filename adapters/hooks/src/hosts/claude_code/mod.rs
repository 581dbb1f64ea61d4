//! Claude Code.

mod attendance;
mod forks;
mod payload;
mod plugins;
mod prompts;
mod refusals;
mod reply;
mod settings;

use std::io;
use std::path::{Path, PathBuf};

use remit_adapter_core::Returned;
use remit_shared::Text;

use super::copilot;
use crate::aliases::{Aliases, SettingsFolder};
use crate::conversation::Conversation;
use crate::event::Event;
use crate::folders::Folders;
use crate::host::{Host, Objection, Reply};
use crate::model_lines::ModelLines;
use crate::paths::path_in;

const GUARDED: &[&str] = &["settings.json", "settings.local.json", "hooks", ".credentials.json"];

pub struct ClaudeCode;

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply> {
        if copilot::has_own_hook_for(payload) {
            return Ok(None);
        }
        payload::read(payload, path_in("CLAUDE_PROJECT_DIR"))
    }

    fn reply(&self, objection: Objection) -> Reply {
        reply::to(objection)
    }

    fn can_ask(&self) -> bool {
        true
    }

    fn asks_user(&self, event: &Event, folders: &Folders) -> bool {
        // Claude Code has no prompt for the commands in a skill.
        let is_tool = event.payload.is("hook_event_name", "PreToolUse");
        let own = config_folder().or_else(|| Some(folders.home.as_ref()?.join(".claude")));
        is_tool && attendance::reaches_a_person(folders, own.as_deref())
    }

    fn ask(&self, question: &str) -> Reply {
        reply::asking(question)
    }

    fn refused_calls(&self, event: &Event) -> Vec<Text> {
        refusals::in_transcript(event)
    }

    fn origin(&self, conversation: &Conversation, event: &Event) -> io::Result<Option<Conversation>> {
        forks::note(conversation, event, &std::env::var("CLAUDE_PID").unwrap_or_default())?;
        crate::forks::origin(conversation, event, forks::ancestors)
    }

    fn note_model_lines(&self, origin: &Conversation, event: &Event) -> io::Result<()> {
        let lines = ModelLines::of(origin);
        lines.note_call(event)?;
        prompts::note_scheduled(&lines, event)
    }

    fn without_model_lines(&self, origin: &Conversation, prompt: &str, project: &Path) -> io::Result<String> {
        ModelLines::of(origin).without(prompt, prompts::durable(project))
    }

    fn content_arguments(&self) -> &'static [&'static str] {
        &["content", "old_string", "new_string", "new_source", "description", "prompt", "plan"]
    }

    fn aliases(&self, folders: &Folders) -> Aliases {
        let folder = SettingsFolder { name: ".claude", guarded: GUARDED, moved: config_folder() };
        let mut aliases = Aliases::of(folders, &folder);
        let account = folders.home.as_ref().unwrap_or(&folders.project).join(".claude.json");
        aliases.add_file(&account, &account);
        if let Some(moved) = folder.moved {
            aliases.add_file(&folders.project.join(moved).join(".claude.json"), &account);
        }
        aliases
    }

    fn is_mcp(&self, tool: &str) -> bool {
        tool.starts_with("mcp__")
    }

    fn returned(&self, tool: &str, response: &str) -> Returned {
        let is_wrapped = self.is_mcp(tool) || tool.starts_with("ReadMcpResource");
        if is_wrapped { Returned::mcp(response) } else { Returned::plain(response) }
    }
}

/// Where Claude Code keeps its settings, if that is not `~/.claude`.
fn config_folder() -> Option<PathBuf> {
    path_in("CLAUDE_CONFIG_DIR")
}
