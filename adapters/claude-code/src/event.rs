//! What Claude Code writes to a hook's standard input.

use std::path::PathBuf;

use remit_shared::Text;
use remit_shared::json::Json;
use serde::Deserialize;

/// Claude Code wraps in these what other agents and background tasks say.
const RELAYED: &[&str] = &["<task-notification", "<teammate-message", "<channel ", "<cross-session-message"];

#[derive(Deserialize)]
pub(crate) struct Event {
    pub hook_event_name: Kind,
    pub session_id: Text,
    pub cwd: PathBuf,
    /// Present inside a sub-agent.
    pub agent_id: Option<Text>,
    pub agent_type: Option<Text>,
    prompt: Option<Text>,
    source: Option<Text>,
    pub tool_name: Option<Text>,
    pub tool_input: Option<Json>,
    pub tool_use_id: Option<Text>,
    pub tool_response: Option<Json>,
    pub error: Option<Json>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(crate) enum Kind {
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PermissionDenied,
    SubagentStart,
    SubagentStop,
    SessionEnd,
    #[serde(other)]
    Other,
}

impl Kind {
    pub const HANDLED: [Self; 8] = [
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::PermissionDenied,
        Self::SubagentStart,
        Self::SubagentStop,
        Self::SessionEnd,
    ];

    /// Whether the work must stop if this event does not reach the gate.
    pub fn guards(self) -> bool {
        matches!(self, Self::UserPromptSubmit | Self::PreToolUse)
    }
}

impl Event {
    /// The prompt, unless a model or a machine wrote it. Not every version says which in `source`.
    pub fn users_words(&self) -> Option<&Text> {
        let from_user = self.agent_id.is_none() && matches!(self.source.as_deref(), None | Some("user" | "sdk"));
        self.prompt.as_ref().filter(|prompt| from_user && !RELAYED.iter().any(|tag| prompt.contains(tag)))
    }
}
