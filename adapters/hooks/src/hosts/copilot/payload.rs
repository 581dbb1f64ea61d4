//! Turns what Copilot CLI writes to a hook's standard input into a neutral event. A payload names neither its event nor
//! its call, so the event is told by the fields, and a call's end is matched by its tool and arguments.

use std::path::PathBuf;

use remit_shared::json::Json;
use remit_shared::protocol::Outcome;

use crate::event::{Action, Author, CallEnd, Ended, Event, SubAgent, ToolCall};
use crate::fields::{Fields, Flaw, object};
use crate::host::Objection;

/// Copilot wraps in tags that start so what it says itself, such as that a sub-agent of the model's naming has finished.
const RELAYED: &str = "<system_";
const SEARCH_TOOLS: [&str; 3] = ["grep", "rg", "glob"];

/// `project` is where Copilot was started, if it says so.
pub fn read(text: &str, project: Option<PathBuf>) -> Result<Event<'_>, Objection> {
    let payload = Fields::of_payload(text).map_err(Objection::undecided)?;
    let marks = if payload.source("toolName").is_some() { ["toolResult", "error"] } else { ["stopReason", "reason"] };
    let is_past = marks.iter().any(|name| payload.source(name).is_some());
    let mut event = event(payload, is_past).map_err(|flaw| Objection::for_flaw(!is_past, flaw))?;
    if let Some(project) = project {
        event.project = project;
    }
    Ok(event)
}

fn event(payload: Fields<'_>, is_past: bool) -> Result<Event<'_>, Flaw> {
    let (conversation, cwd) = (payload.required("sessionId")?, payload.path("cwd")?);
    let agent = payload.text("agentId").map(|id| SubAgent { id, name: payload.text("agentType") });
    // A sub-agent's own events have its id as their session. Its end is an event of its parent's.
    let is_own = agent.as_ref().is_some_and(|agent| agent.id == conversation);
    let parent = is_own.then(|| payload.required("parentAgentId")).transpose()?;
    if let Some(agent) = agent.as_ref().filter(|_| !is_own && payload.source("stopReason").is_some()) {
        return Ok(Event::new(conversation, cwd, Action::SubAgentStopped(agent.id.clone()), payload));
    }
    let action = if is_past { past_action(&payload)? } else { coming_action(&payload)? };
    Ok(Event { agent, parent, ..Event::new(conversation, cwd, action, payload) })
}

/// Whatever is not a prompt must be a call, so that a payload of a new shape blocks.
fn coming_action<'a>(payload: &Fields<'a>) -> Result<Action<'a>, Flaw> {
    Ok(match payload.text("prompt").filter(|_| payload.source("toolName").is_none()) {
        Some(text) if text.contains(RELAYED) => Action::Prompt { text, author: Author::Machine },
        Some(text) => Action::Prompt { text, author: Author::Unknown },
        None => Action::Call(ToolCall::without_id(payload.required("toolName")?, arguments(payload)?)),
    })
}

fn past_action<'a>(payload: &Fields<'a>) -> Result<Action<'a>, Flaw> {
    let Some(tool) = payload.text("toolName") else {
        let is_turn = payload.source("stopReason").is_some();
        return Ok(if is_turn { Action::TurnEnded } else { Action::ConversationEnded { sub_agents_go_on: false } });
    };
    let (outcome, response) = match (payload.object("toolResult"), payload.source("error")) {
        (Some(result), _) => {
            let outcome = if result.is("resultType", "success") { Outcome::Ok } else { Outcome::Unknown };
            (outcome, result.source("textResultForLlm").or(payload.source("toolResult")))
        }
        // A tool that fails may have done half of its work.
        (None, error) => (Outcome::Unknown, error.or(payload.source("toolResult"))),
    };
    Ok(Action::CallsEnded(vec![CallEnd { call: Ended::like(tool, &arguments(payload)?), outcome, response }]))
}

/// `apply_patch` takes bare text, which is given the name that Copilot has for it in a model's call.
fn arguments(payload: &Fields) -> Result<Json, Flaw> {
    let arguments = match payload.arguments("toolArgs")? {
        patch @ Json::Text(_) if payload.is("toolName", "apply_patch") => object([("input", patch)]),
        // Older versions send every tool's arguments as JSON text.
        Json::Text(text) => Json::parse(&text).map_err(Flaw::Arguments)?,
        arguments => arguments,
    };
    let is_search = SEARCH_TOOLS.iter().any(|tool| payload.is("toolName", tool));
    Ok(if is_search { with_list_of_paths(arguments) } else { arguments })
}

/// A search takes one path or a list, and a policy gives an argument one shape.
fn with_list_of_paths(mut arguments: Json) -> Json {
    if let Json::Object(members) = &mut arguments
        && let Some((_, path @ Json::Text(_))) = members.iter_mut().find(|(name, _)| name == "paths")
    {
        *path = Json::List(vec![path.clone()]);
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(members: &str) -> String {
        let text = format!(r#"{{"sessionId": "s", "cwd": "/app", {members}}}"#);
        match read(&text, None).map(|event| event.action) {
            Ok(Action::Call(ToolCall { tool, args, .. })) => format!("{tool} {args}"),
            Ok(Action::CallsEnded(ends)) => format!("{:?} {}", ends[0].outcome, ends[0].response.unwrap()),
            Ok(Action::SubAgentStopped(agent)) => format!("{agent} stopped"),
            Ok(Action::TurnEnded) => "turn ended".into(),
            Ok(_) => "other".into(),
            Err(Objection::Block(_)) => "blocked".into(),
            Err(Objection::Warn(_)) => "warned".into(),
        }
    }

    #[test]
    fn an_event_is_told_by_its_fields_and_one_of_a_new_shape_blocks() {
        for (members, expected) in [
            (r#""toolName": "view", "toolArgs": {"path": "a"}, "prompt": "", "reason": """#, r#"view {"path":"a"}"#),
            (r#""toolName": "view", "toolArgs": "{\"path\": \"a\"}""#, r#"view {"path":"a"}"#),
            (r#""toolName": "grep", "toolArgs": {"paths": "a"}"#, r#"grep {"paths":["a"]}"#),
            (r#""toolName": "rg", "toolArgs": {"paths": ["a", "b"]}"#, r#"rg {"paths":["a","b"]}"#),
            (r#""toolName": "apply_patch", "toolArgs": "x""#, r#"apply_patch {"input":"x"}"#),
            (
                r#""toolName": "t", "toolArgs": {}, "toolResult": {"resultType": "success", "textResultForLlm": "x"}"#,
                r#"Ok "x""#,
            ),
            (r#""toolName": "t", "toolArgs": {}, "error": "x""#, r#"Unknown "x""#),
            (r#""stopReason": "end_turn", "agentId": "child""#, "child stopped"),
            (r#""stopReason": "end_turn", "agentId": "s", "parentAgentId": "root""#, "turn ended"),
            (r#""toolName": "t", "toolArgs": {}, "agentId": "s""#, "blocked"),
            (r#""toolName": "t", "toolArgs": "junk""#, "blocked"),
            (r#""toolCalls": []"#, "blocked"),
            (r#""toolName": "t", "error": "x""#, "warned"),
        ] {
            assert_eq!(shown(members), expected, "{members}");
        }
    }
}
