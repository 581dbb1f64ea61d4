//! What happened in a conversation, in terms that fit every host.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use remit_shared::Text;
use remit_shared::digest::{Fingerprint, Hasher};
use remit_shared::json::Json;
use remit_shared::protocol::Outcome;

use crate::fields::Fields;
use crate::paths::normal;

/// What one hook process was started for.
pub struct Event<'a> {
    /// The host's id for the conversation.
    pub conversation: Text,
    /// Present inside a sub-agent.
    pub agent: Option<SubAgent>,
    /// The conversation that started this one, where a sub-agent has its own. One event that names it is enough.
    pub parent: Option<Text>,
    /// Where the conversation was started.
    pub project: PathBuf,
    /// Where a call's relative paths start. It leaves the project with each `cd`.
    pub cwd: PathBuf,
    pub action: Action<'a>,
    /// The payload as the host wrote it, which only that host's module reads.
    pub payload: Fields<'a>,
}

pub struct SubAgent {
    /// The host's id for it.
    pub id: Text,
    /// What an operator sees it as.
    pub name: Option<Text>,
}

pub enum Action<'a> {
    ConversationStarted,
    /// Text is about to reach the model as a prompt.
    Prompt {
        text: Text,
        author: Author,
    },
    /// A tool is about to run.
    Call(ToolCall),
    CallsEnded(Vec<CallEnd<'a>>),
    /// The user said no to the host's own question about a call, and the host does not say which.
    UserRefused {
        /// The tools that can ask after they have begun, so that a no does not show that they did nothing.
        may_ask_midway: &'static [&'static str],
    },
    /// The agent has stopped until the next prompt.
    TurnEnded,
    SubAgentStarted,
    /// Holds the sub-agent's id.
    SubAgentStopped(Text),
    ConversationEnded {
        /// The host goes on with another conversation, and its background agents with it.
        sub_agents_go_on: bool,
    },
    /// Nothing that the gate needs to know.
    Other,
}

/// Who wrote a prompt, as far as the payload shows.
#[derive(Clone, Copy)]
pub enum Author {
    /// The host says that the user typed it.
    User,
    /// It may be the user's, or something that a model left for later.
    Unknown,
    /// A model or a program.
    Machine,
}

#[derive(Clone)]
pub struct ToolCall {
    pub id: Text,
    pub tool: Text,
    pub args: Json,
    /// What its end is recognised by, if the host gave it no id.
    pub likeness: Option<Fingerprint>,
}

pub struct CallEnd<'a> {
    pub call: Ended,
    pub outcome: Outcome,
    /// The JSON text of the tool's response or error. A call that never ran has none.
    pub response: Option<&'a str>,
}

/// How an event names a call that has ended.
pub enum Ended {
    Id(Text),
    Like { tool: Text, likeness: Fingerprint },
}

impl Action<'_> {
    /// The model has stopped, or is yet to go on.
    pub fn is_between_turns(&self) -> bool {
        matches!(
            self,
            Self::Prompt { .. } | Self::UserRefused { .. } | Self::TurnEnded | Self::ConversationEnded { .. }
        )
    }
}

impl<'a> Event<'a> {
    /// An event of a root agent that is still in the folder where it started.
    pub fn new(conversation: Text, cwd: PathBuf, action: Action<'a>, payload: Fields<'a>) -> Self {
        Self { conversation, agent: None, parent: None, project: cwd.clone(), cwd, action, payload }
    }

    /// For a tool that is told which folder to work in. Hosts take out each `..` before they follow any link.
    pub fn within(mut self, folder: Option<Text>) -> Self {
        if let Some(folder) = folder {
            self.cwd = normal(&self.cwd.join(&*folder));
        }
        self
    }

    /// Makes the event of a sub-agent's own conversation an event of that sub-agent in the root's.
    pub fn move_under(&mut self, root: Text) {
        let id = std::mem::replace(&mut self.conversation, root);
        self.agent = Some(SubAgent { id, name: self.agent.take().and_then(|agent| agent.name) });
        if let Action::ConversationEnded { .. } = self.action {
            self.action = Action::TurnEnded;
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.action, Action::Call(_))
    }

    pub fn agent_id(&self) -> Option<&Text> {
        self.agent.as_ref().map(|agent| &agent.id)
    }
}

impl ToolCall {
    pub fn new(id: Text, tool: Text, args: Json) -> Self {
        Self { id, tool, args, likeness: None }
    }

    /// Each is a new call to the gate, which lets the retry of a held call take over its approval.
    pub fn without_id(tool: Text, args: Json) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let id = format!("{:x}-{:x}", now.as_nanos(), std::process::id()).into();
        Self { likeness: Some(likeness(&args)), id, tool, args }
    }
}

impl Ended {
    /// For a call that had no id.
    pub fn like(tool: Text, args: &Json) -> Self {
        Self::Like { tool, likeness: likeness(args) }
    }
}

/// Whatever the order of the arguments.
fn likeness(args: &Json) -> Fingerprint {
    let mut members: Vec<_> = args.members().iter().collect();
    members.sort_unstable_by_key(|(name, _)| name);
    members.iter().fold(&mut Hasher::default(), |all, (name, value)| all.part(&**name).part(value.to_string())).finish()
}
