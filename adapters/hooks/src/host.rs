//! What differs from one host to the next.

use std::fmt::Display;
use std::io;
use std::path::Path;

use remit_adapter_core::{Refusal, Returned};
use remit_shared::json::Json;

use crate::conversation::Conversation;
use crate::event::Event;
use crate::folders::Folders;
use crate::install::Setup;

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

    /// The conversation whose session this one belongs to: itself, unless it is a fork. `None` if that cannot be told,
    /// or not yet. It is asked for every event.
    fn origin(&self, conversation: &Conversation, event: &Event) -> io::Result<Option<Conversation>>;

    /// Remembers what the model wrote in this event that may come back as a prompt.
    fn note_model_lines(&self, origin: &Conversation, event: &Event) -> io::Result<()>;

    /// A prompt of unknown author, without the lines that a model wrote.
    fn without_model_lines(&self, origin: &Conversation, prompt: &str, project: &Path) -> io::Result<String>;

    /// What the paths in a call's arguments really name, as `call.authorize` takes them.
    fn links(&self, tool: &str, args: &Json, folders: &Folders) -> Option<Json>;

    /// Whether the tool is an MCP server's, so that its calls may also pass the proxy.
    fn is_mcp(&self, tool: &str) -> bool;

    /// Takes a tool's result out of the JSON text of its response or error.
    fn returned(&self, tool: &str, response: &str) -> Returned;
}

/// What a hook has to say against an event. It says nothing to allow, which leaves the user's own rules to act.
pub enum Objection {
    /// The call or the prompt must not go ahead.
    Block(String),
    /// Something that has already happened could not be recorded.
    Warn(String),
}

/// How a hook process ends when it objects.
pub struct Reply {
    /// The exit code.
    pub code: u8,
    /// For standard error.
    pub reason: String,
    /// For standard output, where the host looks for a decision there.
    pub output: Option<Json>,
}

impl Objection {
    /// For a call that did not reach the gate.
    pub fn undecided(cause: impl Display) -> Self {
        Self::Block(Refusal::Undecided(cause.to_string()).to_string())
    }

    /// For an event that did not reach the gate, and that is neither a call nor a prompt.
    pub fn unrecorded(cause: impl Display) -> Self {
        Self::Warn(format!("Remit could not record this event: {cause}."))
    }
}
