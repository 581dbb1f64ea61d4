//! opencode. Its hooks are a JavaScript plugin, `plugin.js`, which writes the payloads that are read here.

mod settings;

use std::io;

use remit_shared::protocol::Outcome;

pub use self::settings::Opencode;
use crate::aliases::{Aliases, SettingsFolder};
use crate::conversation::Conversation;
use crate::event::{Action, Author, CallEnd, Ended, Event, SubAgent, ToolCall};
use crate::fields::{Fields, Flaw};
use crate::folders::Folders;
use crate::host::{Host, Objection, Reply};

/// The plugin stops the work after any code but 0.
const BLOCK: u8 = 2;
const WARN: u8 = 1;

impl Host for Opencode {
    fn name(&self) -> &'static str {
        settings::HOST
    }

    fn title(&self) -> &'static str {
        "opencode"
    }

    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply> {
        // The plugin goes on after an event that is past, however the hook ends.
        Fields::of_payload(payload).and_then(event).map(Some).map_err(|flaw| self.reply(Objection::undecided(flaw)))
    }

    fn reply(&self, objection: Objection) -> Reply {
        match objection {
            Objection::Block(reason) => Reply::on_stderr(BLOCK, reason),
            Objection::Warn(reason) => Reply::on_stderr(WARN, reason),
        }
    }

    fn origin(&self, conversation: &Conversation, event: &Event) -> io::Result<Option<Conversation>> {
        Ok(Some(conversation.other(event.payload.text("origin").unwrap_or_else(|| conversation.id.clone()))))
    }

    fn content_arguments(&self) -> &'static [&'static str] {
        &["content", "oldString", "newString", "description", "prompt", "todos"]
    }

    fn aliases(&self, folders: &Folders) -> Aliases {
        let guarded = &[settings::PLUGIN_FILE, "plugins", "opencode.json", "opencode.jsonc"];
        Aliases::of(folders, &SettingsFolder { name: settings::FOLDER, guarded, moved: settings::moved_folder() })
    }

    fn is_mcp(&self, tool: &str) -> bool {
        tool.contains('_') && !settings::OWN_TOOLS.contains(&tool)
    }
}

fn event(payload: Fields<'_>) -> Result<Event<'_>, Flaw> {
    let (conversation, parent) = (payload.required("session")?, payload.text("parent"));
    let ended = |outcome| {
        let call = Ended::Id(payload.required("call")?);
        Ok::<_, Flaw>(Action::CallsEnded(vec![CallEnd { call, outcome, response: payload.source("result") }]))
    };
    let name = payload.required("event")?;
    let action = match name.as_str() {
        "prompt" => Action::Prompt { text: payload.required("text")?, author: Author::Unknown },
        "call" => {
            let (tool, args) = (payload.required("tool")?, payload.arguments("args")?);
            Action::Call(ToolCall::new(payload.required("call")?, tool, args))
        }
        "result" => ended(Outcome::Ok)?,
        // A tool that fails may have done half of its work.
        "error" => ended(Outcome::Unknown)?,
        "idle" if parent.is_some() => Action::SubAgentStopped(conversation.clone()),
        "idle" => Action::TurnEnded,
        _ => return Err(Flaw::UnknownEvent { host: "opencode", name }),
    };
    let agent = parent.is_some().then(|| SubAgent { id: conversation.clone(), name: payload.text("agent") });
    let folder = payload.object("args").filter(|_| payload.is("tool", "bash")).and_then(|args| args.text("workdir"));
    Ok(Event { agent, parent, ..Event::new(conversation, payload.path("directory")?, action, payload) }.within(folder))
}
