//! Turns what Gemini CLI writes to a hook's standard input into a neutral event.

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::Outcome;

use super::arguments::{inexact_path, with_urls};
use crate::event::{Action, Author, CallEnd, Ended, Event, ToolCall};
use crate::fields::{Fields, Flaw, object};
use crate::host::Objection;

const SHELL: &str = "run_shell_command";
/// Gemini CLI's other events. None of them starts a call or carries the user's words.
const IGNORED: &[&str] =
    &["SessionStart", "BeforeModel", "AfterModel", "BeforeToolSelection", "PreCompress", "Notification"];
/// What follows one of these in a prompt comes from a file, a program or Gemini CLI itself.
const APPENDED: &[&str] = &[
    "--- Content from referenced files ---",
    "\nContent from @",
    "--- Start of content for directory",
    "<system_note>",
    "<hook_context>",
    "<background_output>",
];
/// The lines by which a command's result says that it failed, or has not ended.
const NOT_SUCCEEDED: &[&str] = &["Exit Code: ", "Signal: ", "Command was ", "Command moved ", "Command is "];

/// The events that Remit's hooks are installed for, by Gemini CLI's names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    BeforeAgent,
    BeforeTool,
    AfterTool,
    AfterAgent,
    SessionEnd,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::BeforeAgent, Self::BeforeTool, Self::AfterTool, Self::AfterAgent, Self::SessionEnd];

    /// Whether the work must stop if this event does not reach the gate.
    pub fn guards(self) -> bool {
        matches!(self, Self::BeforeAgent | Self::BeforeTool)
    }
}

/// `None` for an event that Remit has no use for.
pub fn read(text: &str) -> Result<Option<Event<'_>>, Objection> {
    let payload = Fields::of_payload(text).map_err(Objection::undecided)?;
    let name = payload.required("hook_event_name").map_err(Objection::undecided)?;
    let Some(kind) = Kind::ALL.into_iter().find(|kind| name == format!("{kind:?}")) else {
        let is_ignored = IGNORED.contains(&name.as_str());
        return is_ignored.then_some(None).ok_or(Objection::undecided(Flaw::UnknownEvent { host: "Gemini CLI", name }));
    };
    let event = event(kind, payload).map_err(|flaw| Objection::for_flaw(kind.guards(), flaw))?;
    let Action::Call(ToolCall { tool, args, .. }) = &event.action else { return Ok(Some(event)) };
    if let Some(path) = inexact_path(tool, args, &event.cwd) {
        return Err(Objection::Block(format!(
            "The call was not run: Remit cannot tell which file {path:.200?} would be taken for. Call again with the \
             file's absolute path, with no @ before it and no % escapes."
        )));
    }
    let folder = args.get("dir_path").and_then(Json::scalar).filter(|_| tool == SHELL).cloned();
    Ok(Some(event.within(folder)))
}

/// An MCP result that is only text, as the blocks that its server gave.
pub fn text_blocks(response: &str) -> Option<Json> {
    let Json::List(parts) = Json::parse(response).ok()? else { return None };
    let block = |part: &Json| {
        let text = part.get("text").filter(|_| part.members().len() == 1)?.scalar()?;
        let inner = text.strip_prefix("<untrusted_context>\n").and_then(|it| it.strip_suffix("\n</untrusted_context>"));
        Some(object([("type", "text".into()), ("text", inner.unwrap_or(text).into())]))
    };
    parts.iter().map(block).collect::<Option<_>>().map(Json::List)
}

fn event(kind: Kind, payload: Fields) -> Result<Event, Flaw> {
    let call = || -> Result<(Text, Json), Flaw> {
        let tool = mcp_name(&payload).map_or_else(|| payload.required("tool_name"), Ok)?;
        let args = with_urls(&tool, payload.arguments("tool_input")?);
        Ok((tool, args))
    };
    let action = match kind {
        Kind::BeforeAgent => Action::Prompt { text: typed(&payload.required("prompt")?), author: Author::Unknown },
        Kind::BeforeTool => call().map(|(tool, args)| Action::Call(ToolCall::without_id(tool, args)))?,
        Kind::AfterTool => call().map(|(tool, args)| Action::CallsEnded(vec![end(tool, &args, &payload)]))?,
        Kind::AfterAgent => Action::TurnEnded,
        Kind::SessionEnd => Action::ConversationEnded { sub_agents_go_on: false },
    };
    Ok(Event::new(payload.required("session_id")?, payload.path("cwd")?, action, payload))
}

/// Gemini CLI's own `mcp_SERVER_TOOL` does not show where the server's name ends, so a policy could not tell what the
/// tool's name starts with.
fn mcp_name(payload: &Fields) -> Option<Text> {
    let context = payload.object("mcp_context")?;
    Some(format!("mcp__{}__{}", context.text("server_name")?, context.text("tool_name")?).into())
}

/// A file can hold any closing mark, so nothing after the first opening one counts.
fn typed(prompt: &str) -> Text {
    let end = APPENDED.iter().filter_map(|mark| prompt.find(mark)).min().unwrap_or(prompt.len());
    prompt.split_at(end).0.trim_end().into()
}

fn end<'a>(tool: Text, args: &Json, payload: &Fields<'a>) -> CallEnd<'a> {
    let result = payload.object("tool_response").filter(|result| result.source("error").is_none());
    let has_failed = |result: &Fields| {
        let text = result.text("llmContent").unwrap_or_default();
        text.lines().any(|line| NOT_SUCCEEDED.iter().any(|start| line.starts_with(start)))
    };
    let is_ok = result.as_ref().is_some_and(|result| tool != SHELL || !has_failed(result));
    // After an error the model is shown its message, which stands beside the content.
    let response = result.and_then(|result| result.source("llmContent")).or(payload.source("tool_response"));
    CallEnd { call: Ended::like(tool, args), outcome: if is_ok { Outcome::Ok } else { Outcome::Unknown }, response }
}
