//! Writing a recording.

use std::io::{self, Write};

use foldhash::HashSet;

use super::format::{HASH_KEY, Header, VERSION, chained};
use crate::digest::Digest;
use crate::ids::SessionId;
use crate::protocol::Selection;
use crate::record::{Change, Event, GATE};

/// Takes a record's events in order, and writes the selected sessions with the policies and pauses that governed them.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    selection: Selection,
    selected: HashSet<SessionId>,
    /// The gate's latest policy and pause, kept until a selected session needs them.
    pending: Vec<Event>,
    line: Vec<u8>,
    hash: Digest,
    events: u64,
}

impl<W: Write> Writer<W> {
    /// Writes the first line, for a record that has all of its sessions.
    pub fn new(output: W, selection: Selection) -> io::Result<Self> {
        Self::from_record(output, selection, true)
    }

    /// The record is `complete` unless it lacks sessions that it once had.
    pub fn from_record(output: W, selection: Selection, complete: bool) -> io::Result<Self> {
        let complete = complete && selection.is_everything();
        let mut line = serde_json::to_vec(&Header { remit_recording: VERSION, complete })?;
        line.pop();
        let (selected, pending, hash) = Default::default();
        let mut writer = Self { output, selection, selected, pending, line, hash, events: 0 };
        writer.end_line()?;
        Ok(writer)
    }

    /// Writes the event if its session is selected. Payloads that hold secrets are left out.
    pub fn add(&mut self, event: &Event) -> io::Result<()> {
        if event.session == GATE && matches!(event.change, Change::PolicyLoaded(_) | Change::Paused { .. }) {
            let kind = std::mem::discriminant(&event.change);
            self.pending.retain(|earlier| std::mem::discriminant(&earlier.change) != kind);
            self.pending.push(event.clone());
        }
        if self.selection.opens(event) {
            self.selected.insert(event.session.clone());
        }
        if self.selected.contains(&event.session) {
            std::mem::take(&mut self.pending).iter().chain([event]).try_for_each(|event| self.write(event))?;
        }
        Ok(())
    }

    /// The sessions written so far.
    pub fn sessions(&self) -> &HashSet<SessionId> {
        &self.selected
    }

    /// Writes the last line, without which the recording counts as cut short.
    pub fn finish(mut self) -> io::Result<W> {
        write!(self.line, r#"{{"end":{}"#, self.events)?;
        self.end_line()?;
        self.output.flush()?;
        Ok(self.output)
    }

    fn write(&mut self, event: &Event) -> io::Result<()> {
        write!(self.line, r#"{{"session":{},"at":{},"change":"#, serde_json::to_string(&event.session)?, event.at.0)?;
        serde_json::to_writer(&mut self.line, &event.change)?;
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
