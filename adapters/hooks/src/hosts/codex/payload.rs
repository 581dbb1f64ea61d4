//! Turns what Codex writes to a hook's standard input into a neutral event.

use remit_shared::protocol::Outcome;

use crate::event::{Action, Author, CallEnd, Ended, Event, SubAgent, ToolCall};
use crate::fields::{Fields, Flaw};
use crate::host::Objection;

/// Codex's other events. None of them starts a call or carries the user's words.
const IGNORED: &[&str] = &["PermissionRequest", "PreCompact", "PostCompact", "Interrupt"];
/// Codex wraps in these what other agents, hooks and the model's own goals say.
const RELAYED: &[&str] = &["<subagent_notification", "<hook_prompt", "<codex_internal_context"];

/// The events that Remit's hooks are installed for, by Codex's names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
    SubagentStart,
    SubagentStop,
    SessionEnd,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::SessionStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::Stop,
        Self::SubagentStart,
        Self::SubagentStop,
        Self::SessionEnd,
    ];

    /// Whether the work must stop if this event does not reach the gate.
    pub fn guards(self) -> bool {
        matches!(self, Self::UserPromptSubmit | Self::PreToolUse)
    }
}

/// `None` for an event that Remit has no use for.
pub fn read(text: &str) -> Result<Option<Event<'_>>, Objection> {
    let payload = Fields::of_payload(text).map_err(Objection::undecided)?;
    let name = payload.required("hook_event_name").map_err(Objection::undecided)?;
    match Kind::ALL.into_iter().find(|kind| name == format!("{kind:?}")) {
        Some(kind) => event(kind, payload).map(Some).map_err(|flaw| Objection::for_flaw(kind.guards(), flaw)),
        None if IGNORED.contains(&name.as_str()) => Ok(None),
        None => Err(Objection::undecided(Flaw::UnknownEvent { host: "Codex", name })),
    }
}

fn event(kind: Kind, payload: Fields) -> Result<Event, Flaw> {
    let action = match kind {
        Kind::SessionStart => Action::ConversationStarted,
        Kind::UserPromptSubmit => {
            let text = payload.required("prompt")?;
            let is_relayed = RELAYED.iter().any(|tag| text.contains(tag));
            Action::Prompt { author: if is_relayed { Author::Machine } else { Author::Unknown }, text }
        }
        Kind::PreToolUse => {
            let (id, tool) = (payload.required("tool_use_id")?, payload.required("tool_name")?);
            Action::Call(ToolCall::new(id, tool, payload.arguments("tool_input")?))
        }
        Kind::PostToolUse => {
            let (call, response) = (Ended::Id(payload.required("tool_use_id")?), payload.source("tool_response"));
            Action::CallsEnded(vec![CallEnd { call, outcome: outcome(&payload), response }])
        }
        Kind::Stop => Action::TurnEnded,
        Kind::SubagentStart => Action::SubAgentStarted,
        Kind::SubagentStop => Action::SubAgentStopped(payload.required("agent_id")?),
        Kind::SessionEnd => Action::ConversationEnded { sub_agents_go_on: false },
    };
    let agent = payload.text("agent_id").map(|id| SubAgent { id, name: payload.text("agent_type") });
    Ok(Event { agent, ..Event::new(payload.required("session_id")?, payload.path("cwd")?, action, payload) })
}

/// A command's result lacks its exit code, so tests that failed would look like tests that passed.
fn outcome(payload: &Fields) -> Outcome {
    let is_error = payload.object("tool_response").is_some_and(|result| result.source("isError") == Some("true"));
    if is_error || payload.is("tool_name", "Bash") { Outcome::Unknown } else { Outcome::Ok }
}
