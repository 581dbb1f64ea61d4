//! Which calls the user refused before they began.
//!
//! The event that follows a no names no call, and also comes for a question that a running command puts. The
//! transcript tells the two apart.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use remit_shared::Text;

use crate::event::Event;
use crate::fields::Fields;

/// A refusal ends the turn, so its row is among the last.
const TAIL_BYTES: u64 = 1 << 20;
const MARK: &str = "toolDenialBeforeRun";

/// Their ids. A transcript that cannot be read shows none.
pub fn in_transcript(event: &Event) -> Vec<Text> {
    let tail = event.payload.text("transcript_path").and_then(|path| tail(&path).ok()).unwrap_or_default();
    let tail = String::from_utf8_lossy(&tail);
    let rows = tail.lines().filter(|line| line.contains(MARK)).filter_map(|line| Fields::of(line).ok());
    let refused = rows.filter(|row| row.source(MARK) == Some("true"));
    let messages = refused.filter_map(|row| row.object("message"));
    messages.filter_map(|message| message.each("content").find_map(|block| block.text("tool_use_id"))).collect()
}

fn tail(path: &str) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
