//! What happened in a conversation, in terms that fit every host.

use std::path::PathBuf;

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::Outcome;

use crate::fields::Fields;

/// What one hook process was started for.
pub struct Event<'a> {
    /// The host's id for the conversation.
    pub conversation: Text,
    /// Present inside a sub-agent.
    pub agent: Option<SubAgent>,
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
    /// The root agent has stopped until the next prompt.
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
}

pub struct CallEnd<'a> {
    pub id: Text,
    pub outcome: Outcome,
    /// The JSON text of the tool's response or error. A call that never ran has none.
    pub response: Option<&'a str>,
}

impl Event<'_> {
    pub fn is_call(&self) -> bool {
        matches!(self.action, Action::Call(_))
    }

    pub fn agent_id(&self) -> Option<&Text> {
        self.agent.as_ref().map(|agent| &agent.id)
    }
}
