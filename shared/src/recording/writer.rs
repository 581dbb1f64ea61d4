//! Writing a recording.

use std::io::{self, Write};

use foldhash::{HashMap, HashSet};

use super::format::{HASH_KEY, Header, VERSION, chained};
use crate::Text;
use crate::digest::Digest;
use crate::ids::SessionId;
use crate::protocol::Selection;
use crate::record::{Change, Chosen, Event, GATE};

/// Takes a record's events in order, and writes the selected sessions with the policies and pauses that governed them.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    chosen: Chosen,
    /// It writes all of the gate's own events too.
    has_seals: bool,
    selected: HashSet<SessionId>,
    /// The gate's latest policy and pause, kept until a selected session needs them.
    pending: Vec<Event>,
    /// The pauses of the subjects that no selected session has yet had, so that a recording names no subject but its own.
    pending_by_subject: HashMap<Text, Event>,
    /// Those of the selected sessions.
    subjects: HashSet<Text>,
    line: Vec<u8>,
    hash: Digest,
    events: u64,
}

impl<W: Write> Writer<W> {
    /// Writes the first line, for events that were never stored. The selection must have no `since`.
    pub fn new(output: W, selection: Selection) -> io::Result<Self> {
        let header = Header { remit_recording: VERSION, complete: selection.is_everything(), seals: false };
        Self::start(output, selection.into(), &header)
    }

    /// For a stored record, which is `complete` unless it lacks sessions that it once had.
    pub fn from_record(output: W, chosen: Chosen, complete: bool) -> io::Result<Self> {
        let is_whole = chosen.selection.is_everything();
        Self::start(
            output,
            chosen,
            &Header { remit_recording: VERSION, complete: complete && is_whole, seals: is_whole },
        )
    }

    /// Writes the event if its session is selected. Payloads that hold secrets are left out.
    pub fn add(&mut self, event: &Event) -> io::Result<()> {
        self.select(event, None)
    }

    /// As [`Self::add`]. `body` is the stored text of the event's change, which the record's hashes cover.
    pub fn add_stored(&mut self, event: &Event, body: &str) -> io::Result<()> {
        self.select(event, Some(body))
    }

    /// The sessions written so far.
    pub fn sessions(&self) -> &HashSet<SessionId> {
        &self.selected
    }

    /// Writes the last line, without which the recording counts as cut short.
    pub fn finish(self) -> io::Result<W> {
        self.finish_with_head().map(|(output, _)| output)
    }

    /// As [`Self::finish`], and also gives that line's hash, which covers every line.
    pub fn finish_with_head(mut self) -> io::Result<(W, Digest)> {
        write!(self.line, r#"{{"end":{}"#, self.events)?;
        self.end_line()?;
        self.output.flush()?;
        Ok((self.output, self.hash))
    }

    fn start(output: W, chosen: Chosen, header: &Header) -> io::Result<Self> {
        let mut line = serde_json::to_vec(header)?;
        line.pop();
        let (selected, pending, pending_by_subject, subjects, hash) = Default::default();
        let has_seals = header.seals;
        let mut writer =
            Self { output, chosen, has_seals, selected, pending, pending_by_subject, subjects, line, hash, events: 0 };
        writer.end_line()?;
        Ok(writer)
    }

    fn select(&mut self, event: &Event, body: Option<&str>) -> io::Result<()> {
        if event.session == GATE {
            if self.has_seals {
                return self.write(event, body);
            }
            self.keep(event);
            return Ok(());
        }
        if let Change::Opened(opened) = &event.change
            && self.chosen.opens(event)
        {
            self.selected.insert(event.session.clone());
            self.subjects.extend(opened.subject.clone());
            self.pending.extend(opened.subject.as_ref().and_then(|subject| self.pending_by_subject.remove(subject)));
            self.pending.sort_by_key(|pending| pending.at);
        }
        if self.selected.contains(&event.session) {
            std::mem::take(&mut self.pending).iter().try_for_each(|pending| self.write(pending, None))?;
            self.write(event, body)?;
        }
        Ok(())
    }

    /// Keeps one of the gate's own events, if it may govern a session.
    fn keep(&mut self, event: &Event) {
        match &event.change {
            Change::PolicyLoaded(_) | Change::Paused { .. } => {
                let kind = std::mem::discriminant(&event.change);
                self.pending.retain(|earlier| std::mem::discriminant(&earlier.change) != kind);
                self.pending.push(event.clone());
            }
            Change::SubjectPaused { subject, .. } if self.subjects.contains(subject) => {
                self.pending.push(event.clone())
            }
            Change::SubjectPaused { subject, paused: true, .. } => {
                self.pending_by_subject.insert(subject.clone(), event.clone());
            }
            Change::SubjectPaused { subject, .. } => _ = self.pending_by_subject.remove(subject),
            _ => {}
        }
    }

    fn write(&mut self, event: &Event, body: Option<&str>) -> io::Result<()> {
        write!(self.line, r#"{{"session":{},"at":{},"change":"#, serde_json::to_string(&event.session)?, event.at.0)?;
        match body {
            Some(body) => self.line.extend_from_slice(body.as_bytes()),
            None => serde_json::to_writer(&mut self.line, &event.change)?,
        }
        if let Some((salt, text)) = event.change.payload().filter(|it| !it.is_secret()).and_then(|it| it.content()) {
            write!(self.line, r#","salt":"{salt}","payload":{text}"#)?;
        }
        self.events += 1;
        self.end_line()
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.hash = chained(&self.hash, &self.line);
        writeln!(self.line, "{HASH_KEY}{}\"}}", self.hash)?;
        self.output.write_all(&self.line)?;
        self.line.clear();
        Ok(())
    }
}
