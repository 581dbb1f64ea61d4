//! How a hook tells Claude Code that it objects.

use remit_shared::Text;
use remit_shared::json::Json;

use crate::fields::{Flaw, object};
use crate::host::{Objection, Reply};

/// Claude Code lets a tool run after a hook has ended with any other code.
const BLOCK: u8 = 2;
const WARN: u8 = 1;

pub fn to(objection: Objection) -> Reply {
    match objection {
        Objection::Block(reason) => Reply::on_stderr(BLOCK, reason),
        Objection::Warn(reason) => Reply::on_stderr(WARN, reason),
    }
}

/// Has Claude Code show its own prompt, with this question in it.
pub fn asking(question: &str) -> Reply {
    let decision = object([
        ("hookEventName", "PreToolUse".into()),
        ("permissionDecision", "ask".into()),
        ("permissionDecisionReason", question.into()),
    ]);
    Reply::on_stdout("the user is asked about this call".into(), object([("hookSpecificOutput", decision)]))
}

/// Copilot CLI and Cursor run Claude Code's hooks too, with events of their own. `event` is the name in the payload.
pub fn to_unknown_shape(event: &str, flaw: &Flaw) -> Reply {
    let reason = format!(
        "Remit cannot read this hook event, because {flaw}. Its hook in Claude Code's settings works only with Claude \
         Code. Tell the user: for Copilot CLI they can run `remit install copilot`, and to work without Remit, \
         `remit install claude-code --undo`."
    );
    // To block the end of a turn would make the model go on.
    if ["stop", "subagentstop"].contains(&event.to_ascii_lowercase().as_str()) {
        return to(Objection::Warn(reason));
    }
    // Copilot CLI reads the first two and Cursor the rest. Neither shows standard error.
    let texts = [
        ("permissionDecision", "deny"),
        ("permissionDecisionReason", &reason),
        ("permission", "deny"),
        ("user_message", &reason),
        ("agent_message", &reason),
    ];
    let mut output: Vec<(Text, Json)> = texts.into_iter().map(|(key, text)| (key.into(), text.into())).collect();
    output.extend((event == "beforeSubmitPrompt").then(|| ("continue".into(), Json::Boolean(false))));
    Reply { code: BLOCK, reason, output: Some(Json::Object(output)) }
}
