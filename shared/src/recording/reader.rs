//! Reading a recording, which checks it.

use std::io::{self, BufRead, Read};

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::format::{HASH_KEY, Header, VERSION, chained};
use crate::digest::Digest;
use crate::ids::SessionId;
use crate::record::{Change, Event, Salt, excerpt};
use crate::time::Timestamp;

/// Room for the largest message with every character escaped.
const MAX_LINE_BYTES: u64 = 128 << 20;
/// So that a large file of another kind is refused without being read.
const MAX_HEADER_BYTES: u64 = 4096;

/// Yields each event once its line has been checked. Only reaching the end shows that none is missing.
#[derive(Debug)]
pub struct Reader<R> {
    input: R,
    complete: bool,
    has_seals: bool,
    line: String,
    number: u64,
    hash: Digest,
    /// How many agents each session has had.
    agents: HashMap<SessionId, u32>,
    done: bool,
}

/// A recording cannot be read past some line.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct RecordingError {
    /// Counted from 1.
    pub line: u64,
    /// What is wrong with that line.
    pub cause: LineError,
}

/// Why a line of a recording is refused.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    /// The first line is no header.
    #[error("this is not a Remit recording; `remit export` makes one")]
    Foreign,
    /// The header has this version, which is later than any that is known.
    #[error("the recording has format version {0}, from a newer Remit; this one reads up to {VERSION}")]
    Newer(u32),
    /// The file ends within a line, or before its last line.
    #[error("the recording was cut short here")]
    Truncated,
    /// The line does not give the hash that it ends with.
    #[error("the recording was altered: this line was edited, reformatted or moved, or the one before it was removed")]
    Altered,
    /// The line comes after the one that ends the recording.
    #[error("there is more after the end of the recording; give each recording as a file of its own")]
    Trailing,
    /// The line was not read to its end.
    #[error("a line may be {} MiB long", MAX_LINE_BYTES >> 20)]
    TooLong,
    /// With this event, a session's agents would not form a tree.
    #[error("this agent cannot have started here: a session opens once, and each agent comes after its parent")]
    Misplaced,
    /// The hash is right, but the content is not an event.
    #[error("this is not an event: {}", excerpt(&.0.to_string().into()))]
    Malformed(#[from] serde_json::Error),
    /// The input failed, or is not UTF-8.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

#[derive(Deserialize)]
struct Line<'a> {
    session: SessionId,
    at: Timestamp,
    change: Change,
    salt: Option<Salt>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

impl<R: BufRead> Reader<R> {
    /// Reads and checks the first line.
    pub fn new(input: R) -> Result<Self, RecordingError> {
        let (line, hash, agents) = Default::default();
        let mut reader = Self { input, complete: false, has_seals: false, line, number: 0, hash, agents, done: false };
        reader.read_header().map_err(|cause| RecordingError { line: reader.number, cause })?;
        Ok(reader)
    }

    /// Whether it holds every session of the record that it came from.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Whether it can be checked against a head of that record, with an [`Anchor`](super::Anchor).
    pub fn has_seals(&self) -> bool {
        self.has_seals
    }

    /// The text of the last event's change, as it stands in the recording.
    pub fn body(&self) -> Option<&str> {
        #[derive(Deserialize)]
        struct Body<'a> {
            #[serde(borrow)]
            change: &'a RawValue,
        }
        serde_json::from_str::<Body>(&self.line).ok().map(|line| line.change.get())
    }

    /// The hash of the last line that was read. At the end it is the recording's head, which covers every line.
    pub fn hash(&self) -> Digest {
        self.hash
    }

    fn read_header(&mut self) -> Result<(), LineError> {
        let header = self.advance(MAX_HEADER_BYTES).ok().and_then(|_| serde_json::from_str::<Header>(&self.line).ok());
        match header.ok_or(LineError::Foreign)? {
            // Before the hash, which a newer version may make in another way.
            Header { remit_recording, .. } if remit_recording > VERSION => {
                return Err(LineError::Newer(remit_recording));
            }
            Header { complete, seals, .. } => (self.complete, self.has_seals) = (complete, seals),
        }
        self.check()
    }

    fn read_event(&mut self) -> Result<Option<Event>, LineError> {
        if !self.advance(MAX_LINE_BYTES)? {
            return Err(LineError::Truncated);
        }
        self.check()?;
        if self.line.trim_start().starts_with(r#"{"end":"#) {
            return if self.advance(MAX_LINE_BYTES)? { Err(LineError::Trailing) } else { Ok(None) };
        }
        // The hash has been read, and is a fifth of the line.
        self.line.truncate(self.line.trim_end().len().saturating_sub(HASH_KEY.len() + 2 * size_of::<Digest>() + 2));
        self.line.push('}');
        let Line { session, at, mut change, salt, payload } = serde_json::from_str(&self.line)?;
        if let (Some(digest), Some(salt)) = (change.payload_mut(), salt) {
            digest.attach(salt, payload.map_or("null", RawValue::get).into());
        }
        self.count_agent(&session, &change)?;
        Ok(Some(Event { session, at, change }))
    }

    /// Anyone can make the hashes, and whatever takes the events relies on a session's agents forming a tree.
    fn count_agent(&mut self, session: &SessionId, change: &Change) -> Result<(), LineError> {
        let number = match change {
            Change::Opened(_) => 0,
            Change::Delegated { agent, parent, .. } if parent < agent => *agent,
            Change::Delegated { .. } => return Err(LineError::Misplaced),
            _ => return Ok(()),
        };
        let count = self.agents.entry(session.clone()).or_default();
        if number != *count {
            return Err(LineError::Misplaced);
        }
        *count += 1;
        Ok(())
    }

    /// Moves to the next line that is not blank, and says whether there is one.
    fn advance(&mut self, limit: u64) -> Result<bool, LineError> {
        loop {
            self.line.clear();
            self.number += 1;
            match (&mut self.input).take(limit).read_line(&mut self.line)? as u64 {
                0 => return Ok(false),
                length if length == limit => return Err(LineError::TooLong),
                _ if self.line.trim_start().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn check(&mut self) -> Result<(), LineError> {
        let parts = self.line.trim().strip_suffix("\"}").and_then(|line| {
            let (content, hash) = line.split_at_checked(line.len().checked_sub(2 * size_of::<Digest>())?)?;
            Some((content.strip_suffix(HASH_KEY)?, hash.parse::<Digest>().ok()?))
        });
        let Some((content, hash)) = parts else {
            return Err(if self.line.ends_with('\n') { LineError::Altered } else { LineError::Truncated });
        };
        self.hash = chained(&self.hash, content.as_bytes());
        if self.hash == hash { Ok(()) } else { Err(LineError::Altered) }
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Event, RecordingError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        let next = self.read_event().map_err(|cause| RecordingError { line: self.number, cause });
        self.done = !matches!(next, Ok(Some(_)));
        next.transpose()
    }
}
