//! A fork has a new id and stays in the session of the conversation that it came from.
//! The first conversation of such a line is its *origin*. It names the session, and keeps the tokens for all.
//!
//! No host names a fork's parent to a hook. Its transcript does, but may be written only after the first prompt.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader};
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use remit_shared::Text;

use crate::conversation::Conversation;
use crate::event::Event;

/// Holds the origin's id. A conversation without it is its own origin.
const ORIGIN: &str = "origin";
/// Marks a fork whose origin is not known yet, and holds the second from which its parent was last active.
const UNKNOWN_ORIGIN: &str = "unknown-origin";
/// How long a fork's first call waits for the transcript.
const WAIT_FOR: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// Gives the conversations that a transcript says it came from, the earliest first.
pub type Ancestors = fn(BufReader<File>) -> io::Result<Vec<Text>>;

/// Notes a fork of a parent that was last active in this second of Unix time, or later.
pub fn begin(fork: &Conversation, since: u64) -> io::Result<()> {
    fork.file(UNKNOWN_ORIGIN).write(&since.to_string())
}

pub fn set_origin(fork: &Conversation, origin: &str) -> io::Result<()> {
    fork.file(ORIGIN).write(origin)
}

/// `None` for a fork whose parent cannot be told, or not yet. Only a call waits for that, and its process has nothing
/// else to do meanwhile.
pub fn origin(conversation: &Conversation, event: &Event, ancestors: Ancestors) -> io::Result<Option<Conversation>> {
    let (started, transcript) = (Instant::now(), event.payload.text("transcript_path"));
    let found = loop {
        if let Some(origin) = known_origin(conversation)? {
            return Ok(Some(origin));
        }
        match transcript.as_ref().map(|path| from_transcript(conversation, path, ancestors)).transpose()? {
            Some(Some(origin)) => break Some(origin),
            _ if !event.is_call() => break None,
            Some(None) if started.elapsed() < WAIT_FOR => sleep(LOOK_EVERY),
            _ => break only_candidate(conversation)?,
        }
    };
    if let Some(origin) = &found {
        set_origin(conversation, &origin.id)?;
    }
    Ok(found)
}

pub fn known_origin(conversation: &Conversation) -> io::Result<Option<Conversation>> {
    Ok(match conversation.file(ORIGIN).read()? {
        Some(origin) => Some(conversation.other(origin.into())),
        None => conversation.file(UNKNOWN_ORIGIN).read()?.is_none().then(|| conversation.clone()),
    })
}

fn from_transcript(fork: &Conversation, path: &str, ancestors: Ancestors) -> io::Result<Option<Conversation>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    let mut latest_first = ancestors(BufReader::new(file))?.into_iter().rev().filter(|id| *id != fork.id);
    latest_first.find_map(|id| known_origin(&fork.other(id)).transpose()).transpose()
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
