//! A fork has a new id and stays in the session of the conversation that it came from.
//! The first conversation of such a line is its *origin*. It names the session, and keeps the tokens for all.
//!
//! `/clear` empties the model's context, so it starts a new session. But a prompt that the model scheduled could carry
//! over what it has read, so while one waits, `/clear` counts as a fork.
//!
//! Claude Code does not name a fork's parent to a hook. Its transcript does, but is written only after the first prompt.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use remit_shared::Text;

use super::prompts::is_scheduler;
use crate::conversation::Conversation;
use crate::event::{Action, Event};
use crate::fields::Fields;

/// Holds the origin's id. A conversation without it is its own origin.
const ORIGIN: &str = "origin";
/// Marks a fork whose origin is not known yet, and holds the second from which its parent was last active.
const UNKNOWN_ORIGIN: &str = "unknown-origin";
/// Marks a conversation in which a scheduled prompt may be waiting.
const HAS_SCHEDULED: &str = "has-scheduled";
/// How long a fork's first call waits for the transcript.
const WAIT_FOR: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(25);
/// Covers the time between a reply and the hook event that follows it, and the time that Claude Code takes to start.
const MARGIN_SECONDS: u64 = 60;

/// Keeps what [`origin`] will need from this event. `process` tells one running Claude Code from another.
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
            conversation.file(ORIGIN).write(&origin)?;
            conversation.file(HAS_SCHEDULED).write("")?;
            cleared().remove()
        }
        Action::ConversationStarted if payload.is("source", "fork") => {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            let quiet_for = payload.text("seconds_since_last_response").and_then(|text| text.parse().ok());
            let since = now.saturating_sub(quiet_for.unwrap_or(now)).saturating_sub(MARGIN_SECONDS);
            conversation.file(UNKNOWN_ORIGIN).write(&since.to_string())
        }
        _ => Ok(()),
    }
}

/// `None` for a fork whose parent cannot be told, or not yet. Only a call waits for that, and its process has nothing
/// else to do meanwhile.
pub fn origin(conversation: &Conversation, event: &Event) -> io::Result<Option<Conversation>> {
    let (started, transcript) = (Instant::now(), event.payload.text("transcript_path"));
    let found = loop {
        if let Some(origin) = known_origin(conversation)? {
            return Ok(Some(origin));
        }
        match transcript.as_ref().map(|path| from_transcript(conversation, path)).transpose()? {
            Some(Some(origin)) => break Some(origin),
            _ if !event.is_call() => break None,
            Some(None) if started.elapsed() < WAIT_FOR => sleep(LOOK_EVERY),
            _ => break only_candidate(conversation)?,
        }
    };
    if let Some(origin) = &found {
        conversation.file(ORIGIN).write(&origin.id)?;
    }
    Ok(found)
}

fn known_origin(conversation: &Conversation) -> io::Result<Option<Conversation>> {
    Ok(match conversation.file(ORIGIN).read()? {
        Some(origin) => Some(conversation.other(origin.into())),
        None => conversation.file(UNKNOWN_ORIGIN).read()?.is_none().then(|| conversation.clone()),
    })
}

/// The rows that a fork copied say which conversation they were written in. The latest is its parent.
fn from_transcript(fork: &Conversation, path: &str) -> io::Result<Option<Conversation>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    let mut ancestors: Vec<Text> = Vec::new();
    for line in BufReader::new(file).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        let Ok(row) = Fields::of(&line) else { continue };
        let branched_from = row.source("forkedFrom").and_then(|source| Fields::of(source).ok()?.text("sessionId"));
        let ids = [row.text("requestSessionId"), row.text("sessionId"), branched_from];
        ancestors.extend(ids.into_iter().flatten().filter(|id| *id != fork.id));
        ancestors.dedup();
    }
    ancestors.into_iter().rev().find_map(|id| known_origin(&fork.other(id)).transpose()).transpose()
}

/// With no transcript, the parent is among the conversations that were active when it last replied, or since.
fn only_candidate(fork: &Conversation) -> io::Result<Option<Conversation>> {
    let since = fork.file(UNKNOWN_ORIGIN).read()?.and_then(|seconds| seconds.parse::<u32>().ok()).unwrap_or_default();
    let mut origins = BTreeSet::new();
    for other in fork.others_active_since(UNIX_EPOCH + Duration::from_secs(since.into()))? {
        origins.extend(known_origin(&other)?.map(|origin| origin.id));
    }
    Ok(origins.pop_first().filter(|_| origins.is_empty()).map(|id| fork.other(id)))
}
