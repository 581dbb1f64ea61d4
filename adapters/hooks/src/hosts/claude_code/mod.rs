//! Claude Code.

mod aliases;
mod forks;
mod payload;
mod prompts;
mod reply;
mod settings;

use std::io;
use std::path::{Path, PathBuf};

use remit_adapter_core::Returned;
use remit_client::aliased_links;
use remit_shared::Text;
use remit_shared::json::Json;

use self::aliases::Aliases;
use self::prompts::ModelLines;
use crate::conversation::Conversation;
use crate::event::Event;
use crate::folders::Folders;
use crate::host::{Host, Objection, Reply};

/// Arguments of Claude Code's own tools that hold prose or a file's content, and so name no path.
const CONTENT: &[&str] = &["content", "old_string", "new_string", "new_source", "description", "prompt", "plan"];

pub struct ClaudeCode;

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply> {
        payload::read(payload, path_in("CLAUDE_PROJECT_DIR"))
    }

    fn reply(&self, objection: Objection) -> Reply {
        reply::to(objection)
    }

    fn origin(&self, conversation: &Conversation, event: &Event) -> io::Result<Option<Conversation>> {
        forks::note(conversation, event, &std::env::var("CLAUDE_PID").unwrap_or_default())?;
        forks::origin(conversation, event)
    }

    fn note_model_lines(&self, origin: &Conversation, event: &Event) -> io::Result<()> {
        ModelLines::of(origin).note(event)
    }

    fn without_model_lines(&self, origin: &Conversation, prompt: &str, project: &Path) -> io::Result<String> {
        ModelLines::of(origin).without(prompt, project)
    }

    fn links(&self, tool: &str, args: &Json, folders: &Folders) -> Option<Json> {
        let may_name_paths = |(name, _): &&(Text, Json)| self.is_mcp(tool) || !CONTENT.contains(&name.as_str());
        let naming = Json::Object(args.members().iter().filter(may_name_paths).cloned().collect());
        let aliases = Aliases::new(folders, config_folder().as_deref());
        aliased_links(&naming, &folders.cwd, folders.home.as_deref(), &|path| aliases.usual_name(path))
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

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
