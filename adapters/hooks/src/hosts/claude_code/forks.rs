//! Which of Claude Code's conversations are forks.
//!
//! `/clear` empties the model's context, so it starts a new session. But a prompt that the model scheduled could carry
//! over what it has read, so while one waits, `/clear` counts as a fork.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::time::{SystemTime, UNIX_EPOCH};

use remit_shared::Text;

use crate::conversation::Conversation;
use crate::event::{Action, Event};
use crate::fields::Fields;
use crate::forks::{begin, known_origin, set_origin};
use crate::model_lines::is_scheduler;

/// Marks a conversation in which a scheduled prompt may be waiting.
const HAS_SCHEDULED: &str = "has-scheduled";
/// Covers the time between a reply and the hook event that follows it, and the time that Claude Code takes to start.
const MARGIN_SECONDS: u64 = 60;

/// Keeps what finding an origin will need from this event. `process` tells one running Claude Code from another.
pub fn note(conversation: &Conversation, event: &Event, process: &str) -> io::Result<()> {
    let cleared = || conversation.common_file(&format!("cleared-{process}"));
    let Event { action, payload, .. } = event;
    match action {
        Action::Call(call) if is_scheduler(&call.tool) => conversation.file(HAS_SCHEDULED).write(""),
        Action::TurnEnded if payload.each("session_crons").next().is_some() => {
            conversation.file(HAS_SCHEDULED).write("")
        }
        Action::TurnEnded if payload.source("session_crons").is_some() => conversation.file(HAS_SCHEDULED).remove(),
        Action::ConversationEnded { .. }
            if payload.is("reason", "clear") && conversation.file(HAS_SCHEDULED).0.exists() =>
        {
            known_origin(conversation)?.map_or(Ok(()), |origin| cleared().write(&origin.id))
        }
        Action::ConversationStarted if payload.is("source", "clear") => {
            let Some(origin) = cleared().read()? else { return Ok(()) };
            set_origin(conversation, &origin)?;
            conversation.file(HAS_SCHEDULED).write("")?;
            cleared().remove()
        }
        Action::ConversationStarted if payload.is("source", "fork") => {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            let quiet_for = payload.text("seconds_since_last_response").and_then(|text| text.parse().ok());
            let since = now.saturating_sub(quiet_for.unwrap_or(now)).saturating_sub(MARGIN_SECONDS);
            begin(conversation, since)
        }
        _ => Ok(()),
    }
}

/// The rows that a fork copied say which conversation they were written in.
pub fn ancestors(transcript: BufReader<File>) -> io::Result<Vec<Text>> {
    let mut ancestors: Vec<Text> = Vec::new();
    for line in transcript.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        let Ok(row) = Fields::of(&line) else { continue };
        let branched_from = row.object("forkedFrom").and_then(|source| source.text("sessionId"));
        for id in [row.text("requestSessionId"), row.text("sessionId"), branched_from].into_iter().flatten() {
            ancestors.retain(|earlier| *earlier != id);
            ancestors.push(id);
        }
    }
    Ok(ancestors)
}
