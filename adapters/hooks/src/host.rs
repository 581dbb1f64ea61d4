//! What differs from one host to the next.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use remit_adapter_core::{Refusal, Returned};
use remit_client::Found;
use remit_shared::Text;
use remit_shared::json::Json;

use crate::aliases::Aliases;
use crate::conversation::Conversation;
use crate::event::Event;
use crate::folders::Folders;
use crate::install::Setup;
use crate::model_lines::ModelLines;

/// A coding agent that runs a command, the hook, for each of its events.
pub trait Host: Setup + Sync {
    /// Its word on the command line. It also names the host's sessions, and its folder in the state folder.
    fn name(&self) -> &'static str;

    /// What messages call it.
    fn title(&self) -> &'static str;

    /// Reads a hook's standard input. `None` is an event that Remit has no use for. What cannot be read must block.
    fn read<'a>(&self, payload: &'a str) -> Result<Option<Event<'a>>, Reply>;

    /// How a hook must end for the host to act on the objection.
    fn reply(&self, objection: Objection) -> Reply;

    /// Whether the host can ever put a hook's question to a person.
    fn can_ask(&self) -> bool {
        false
    }

    /// Whether the host is sure to put a question about this call to a person, and to run it only on a yes.
    fn asks_user(&self, _event: &Event, _folders: &Folders) -> bool {
        false
    }

    /// How a hook must end for the host to put that question.
    fn ask(&self, _question: &str) -> Reply {
        self.reply(Objection::undecided("this host cannot ask its user"))
    }

    /// The ids of the latest calls that the user refused before they began, if no event says so.
    fn refused_calls(&self, _event: &Event) -> Vec<Text> {
        Vec::new()
    }

    /// Whether an objection to a prompt keeps it from the model.
    fn can_block_prompts(&self) -> bool {
        true
    }

    /// Where the conversation was started, if this event does not say. It is asked for every event.
    fn project(&self, _conversation: &Conversation, _event: &Event) -> io::Result<Option<PathBuf>> {
        Ok(None)
    }

    /// The conversation whose session this one belongs to: itself, unless it is a fork. `None` if that cannot be told,
    /// or not yet. It is asked for every event.
    fn origin(&self, conversation: &Conversation, _event: &Event) -> io::Result<Option<Conversation>> {
        Ok(Some(conversation.clone()))
    }

    /// Remembers what the model wrote in this event that may come back as a prompt.
    fn note_model_lines(&self, origin: &Conversation, event: &Event) -> io::Result<()> {
        ModelLines::of(origin).note_call(event)
    }

    /// A prompt of unknown author, without the lines that a model wrote.
    fn without_model_lines(&self, origin: &Conversation, prompt: &str, _project: &Path) -> io::Result<String> {
        ModelLines::of(origin).without(prompt, None)
    }

    /// Arguments of the host's own tools that hold prose or a file's content, and so name no path.
    fn content_arguments(&self) -> &'static [&'static str] {
        &[]
    }

    /// The usual names of the host's settings, where they lie elsewhere.
    fn aliases(&self, _folders: &Folders) -> Aliases {
        Aliases::default()
    }

    /// What the disk says of a call's arguments: what their paths really name, and the scripts that they run.
    fn look(&self, tool: &str, args: &Json, folders: &Folders) -> Found {
        let content = if self.is_mcp(tool) { &[] } else { self.content_arguments() };
        let may_name_paths = |(name, _): &&(Text, Json)| !content.contains(&name.as_str());
        let naming = Json::Object(args.members().iter().filter(may_name_paths).cloned().collect());
        let aliases = self.aliases(folders);
        folders.look(tool, &naming, &|path| aliases.usual_name(path))
    }

    /// Whether the tool is an MCP server's, so that its calls may also pass the proxy.
    fn is_mcp(&self, _tool: &str) -> bool {
        false
    }

    /// Takes a tool's result out of the JSON text of its response or error.
    fn returned(&self, tool: &str, response: &str) -> Returned {
        if self.is_mcp(tool) { Returned::mcp(response) } else { Returned::plain(response) }
    }
}

/// What a hook has to say against an event. It says nothing to allow, which leaves the user's own rules to act.
pub enum Objection {
    /// The call or the prompt must not go ahead.
    Block(String),
    /// Something that has already happened could not be recorded.
    Warn(String),
}

/// How a hook process ends when it objects, or has a question.
pub struct Reply {
    /// The exit code.
    pub code: u8,
    /// For standard error.
    pub reason: String,
    /// For standard output, where the host looks for a decision there.
    pub output: Option<Json>,
}

impl Reply {
    /// Hosts that go by the exit code let a tool run after any other.
    pub(crate) const BLOCK: u8 = 2;
    const WARN: u8 = 1;

    pub(crate) fn by_exit_code(objection: Objection) -> Self {
        match objection {
            Objection::Block(reason) => Self::on_stderr(Self::BLOCK, reason),
            Objection::Warn(reason) => Self::on_stderr(Self::WARN, reason),
        }
    }

    pub(crate) fn on_stderr(code: u8, reason: String) -> Self {
        Self { code, reason, output: None }
    }

    /// For a host that reads a decision from a hook that has succeeded.
    pub(crate) fn on_stdout(reason: String, output: Json) -> Self {
        Self { code: 0, reason, output: Some(output) }
    }
}

impl Objection {
    /// For an event that cannot be read. `guards` says whether it comes before a call or a prompt.
    pub fn for_flaw(guards: bool, flaw: impl Display) -> Self {
        if guards { Self::undecided(flaw) } else { Self::unrecorded(flaw) }
    }

    /// For a call that did not reach the gate.
    pub fn undecided(cause: impl Display) -> Self {
        Self::Block(Refusal::Undecided(cause.to_string()).to_string())
    }

    /// For an event that did not reach the gate, and that is neither a call nor a prompt.
    pub fn unrecorded(cause: impl Display) -> Self {
        Self::Warn(format!("Remit could not record this event: {cause}."))
    }
}
