//! Turns what Claude Code writes to a hook's standard input into a neutral event.

use std::path::PathBuf;

use remit_shared::Text;
use remit_shared::protocol::Outcome;

use super::reply;
use crate::event::{Action, Author, CallEnd, Ended, Event, SubAgent, ToolCall};
use crate::fields::{Fields, Flaw};
use crate::host::{Objection, Reply};

/// Claude Code's other events. None of them starts a call or carries the user's words.
const IGNORED: &str = "Notification UserPromptExpansion StopFailure PreCompact PostCompact PreModelSwitch \
    PostModelSwitch PermissionRequest Setup TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult \
    ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay";
/// Claude Code wraps in these what other agents and background tasks say.
const RELAYED: &[&str] = &["<task-notification", "<teammate-message", "<channel ", "<cross-session-message"];
/// How Claude Code's own refusals begin: by a deny rule, for want of a person to ask, by another hook, and by a
/// person, in a sub-agent or with a note. A bare no is worded like the end of a call that was stopped midway.
const REFUSALS: &[&str] = &[
    "Permission to use ",
    "Claude requested permissions to ",
    "This command requires approval",
    "PreToolUse:",
    "Permission for this tool use was denied.",
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the \
     new_string was NOT written to the file). To tell you how to proceed, the user said:",
];
/// These can put a question to the user after they have begun, as the sandbox does for a new host.
const MAY_ASK_MIDWAY: &[&str] = &["Bash", "PowerShell", "Monitor", "Skill", "Agent", "Workflow"];

/// The events that Remit's hooks are installed for, by Claude Code's names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PreSkillShellCommand,
    PostToolUse,
    PostToolUseFailure,
    PermissionDenied,
    PostToolBatch,
    Interrupt,
    Stop,
    SubagentStart,
    SubagentStop,
    SessionEnd,
}

impl Kind {
    pub const ALL: [Self; 13] = [
        Self::SessionStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PreSkillShellCommand,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::PermissionDenied,
        Self::PostToolBatch,
        Self::Interrupt,
        Self::Stop,
        Self::SubagentStart,
        Self::SubagentStop,
        Self::SessionEnd,
    ];

    /// Whether the work must stop if this event does not reach the gate.
    pub fn guards(self) -> bool {
        self == Self::UserPromptSubmit || self.starts_call()
    }

    fn starts_call(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PreSkillShellCommand)
    }
}

/// `None` for an event that Remit has no use for. `project` is where Claude Code was started, if it says so.
pub fn read(text: &str, project: Option<PathBuf>) -> Result<Option<Event<'_>>, Reply> {
    let unnamed = |flaw| reply::to_unknown_shape("", &flaw);
    let payload = Fields::of_payload(text).map_err(unnamed)?;
    let name = payload.required("hook_event_name").map_err(unnamed)?;
    let unknown = |flaw| reply::to_unknown_shape(&name, &flaw);
    let kind = match Kind::ALL.into_iter().find(|kind| name == format!("{kind:?}")) {
        Some(kind) => kind,
        None if IGNORED.split(' ').any(|ignored| name == ignored) => return Ok(None),
        None => return Err(unknown(Flaw::UnknownEvent { host: "Claude Code", name: name.clone() })),
    };
    check_shape(kind, &payload).map_err(unknown)?;
    let conversation = payload.required("session_id").map_err(unknown)?;
    let cwd = payload.path("cwd").map_err(unknown)?;
    let action = action(kind, &payload).map_err(|flaw| reply::to(Objection::for_flaw(kind.guards(), flaw)))?;
    let agent = payload.text("agent_id").map(|id| SubAgent { id, name: payload.text("agent_type") });
    let event = Event::new(conversation, cwd, action, payload);
    Ok(Some(Event { agent, project: project.unwrap_or(event.project), ..event }))
}

/// Tells Claude Code's payloads from those of other hosts that run its hooks.
fn check_shape(kind: Kind, payload: &Fields) -> Result<(), Flaw> {
    if payload.source("cursor_version").or(payload.source("workspace_roots")).is_some() {
        return Err(Flaw::OtherHost("Cursor"));
    }
    if kind.starts_call() {
        payload.required("tool_use_id").and(payload.required("tool_name"))?;
        payload.source("tool_input").filter(|args| args.starts_with('{')).ok_or(Flaw::Missing("tool_input"))?;
    } else if kind == Kind::UserPromptSubmit {
        payload.required("prompt")?;
    }
    Ok(())
}

fn action<'a>(kind: Kind, payload: &Fields<'a>) -> Result<Action<'a>, Flaw> {
    let call_id = || payload.required("tool_use_id");
    let ended =
        |outcome, response| Ok(Action::CallsEnded(vec![CallEnd { call: Ended::Id(call_id()?), outcome, response }]));
    match kind {
        Kind::SessionStart => Ok(Action::ConversationStarted),
        Kind::UserPromptSubmit => {
            let text = payload.required("prompt")?;
            Ok(Action::Prompt { author: author(payload, &text), text })
        }
        Kind::PreToolUse | Kind::PreSkillShellCommand => {
            let (tool, args) = (payload.required("tool_name")?, payload.arguments("tool_input")?);
            Ok(Action::Call(ToolCall::new(call_id()?, tool, args)))
        }
        Kind::PostToolUse => ended(Outcome::Ok, payload.source("tool_response")),
        // A command that fails may have done half of its work.
        Kind::PostToolUseFailure => ended(Outcome::Unknown, payload.source("error")),
        Kind::PermissionDenied => ended(Outcome::Failed, None),
        Kind::PostToolBatch => {
            payload.each("tool_calls").map(|call| end_in_batch(&call)).collect::<Result<_, _>>().map(Action::CallsEnded)
        }
        Kind::Interrupt if payload.is("reason", "permission_denied") => {
            Ok(Action::UserRefused { may_ask_midway: MAY_ASK_MIDWAY })
        }
        Kind::Interrupt => Ok(Action::Other),
        Kind::Stop => Ok(Action::TurnEnded),
        Kind::SubagentStart => Ok(Action::SubAgentStarted),
        Kind::SubagentStop => payload.required("agent_id").map(Action::SubAgentStopped),
        Kind::SessionEnd => {
            let sub_agents_go_on = payload.is("reason", "clear") || payload.is("reason", "resume");
            Ok(Action::ConversationEnded { sub_agents_go_on })
        }
    }
}

/// Not every version says in `source` who wrote a prompt.
fn author(payload: &Fields, prompt: &Text) -> Author {
    if RELAYED.iter().any(|tag| prompt.contains(tag)) {
        return Author::Machine;
    }
    match payload.text("source").as_deref() {
        Some("user") => Author::User,
        Some("sdk") | None => Author::Unknown,
        Some(_) => Author::Machine,
    }
}

/// A call that ran had an event of its own before its batch ended. One that is still unreported need not have been
/// refused, since the hook process for that event may have been killed.
fn end_in_batch<'a>(call: &Fields<'a>) -> Result<CallEnd<'a>, Flaw> {
    let (id, response) = (Ended::Id(call.required("tool_use_id")?), call.source("tool_response"));
    let text = call.text("tool_response").unwrap_or_default();
    Ok(match REFUSALS.iter().any(|refusal| text.starts_with(refusal)) {
        true => CallEnd { call: id, outcome: Outcome::Failed, response: None },
        false => CallEnd { call: id, outcome: Outcome::Unknown, response },
    })
}
