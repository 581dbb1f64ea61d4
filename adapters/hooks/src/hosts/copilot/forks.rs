//! No event says that a conversation is a fork. Its transcript starts as a copy of its parent's, though, and so keeps
//! the payloads that the first conversation of the line gave to its hooks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;

use remit_shared::Text;

use crate::conversation::Conversation;
use crate::fields::Fields;
use crate::forks::{known_origin, set_origin};

/// `folder` is the one that holds Copilot's settings.
pub fn origin(conversation: &Conversation, folder: &Path) -> io::Result<Option<Conversation>> {
    let known = known_origin(conversation)?;
    if known.as_ref().is_none_or(|origin| origin.id != conversation.id) || conversation.token(None).read()?.is_some() {
        return Ok(known);
    }
    match first_id(&folder.join("session-state").join(conversation.id.as_str()).join("events.jsonl"))? {
        Some(first) if first != conversation.id => {
            set_origin(conversation, &first)?;
            Ok(Some(conversation.other(first)))
        }
        _ => Ok(known),
    }
}

fn first_id(transcript: &Path) -> io::Result<Option<Text>> {
    let rows = match File::open(transcript) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => BufReader::new(opened?).lines(),
    };
    let id = |row: &str| {
        let row = Fields::of(row).ok().filter(|row| row.is("type", "hook.start"))?;
        row.object("data")?.object("input")?.text("sessionId")
    };
    Ok(rows.map_while(Result::ok).find_map(|row| id(&row)))
}
