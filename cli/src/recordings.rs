//! Recordings as files.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;
use remit_daemon::StoredRecord;
use remit_shared::digest::Digest;
use remit_shared::protocol::Selection;
use remit_shared::record::{Chosen, Event, RecordHead};
use remit_shared::recording::{self, RecordingError, Writer};

use crate::failure::Failure;
use crate::output;
use crate::selection::expect_found;

/// A recording that is being read. Its errors name the file and the line.
pub struct Recording<'a> {
    path: &'a Path,
    reader: recording::Reader<Box<dyn BufRead + Send>>,
}

impl<'a> Recording<'a> {
    /// `bar` advances by the bytes read.
    pub fn open(path: &'a Path, bar: &ProgressBar) -> Result<Self, Failure> {
        let file =
            File::open(path).map_err(|cause| Failure::new(format!("cannot read {}: {cause}", path.display())))?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bar.wrap_read(file));
        let input: Box<dyn BufRead + Send> = Box::new(BufReader::with_capacity(256 << 10, text));
        Ok(Self { path, reader: recording::Reader::new(input).map_err(|error| located(path, &error))? })
    }

    pub fn is_complete(&self) -> bool {
        self.reader.is_complete()
    }

    pub fn reader(&self) -> &recording::Reader<impl BufRead> {
        &self.reader
    }
}

impl Iterator for Recording<'_> {
    type Item = Result<Event, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.reader.next()?.map_err(|error| located(self.path, &error)))
    }
}

/// A bar over the bytes of some files.
pub fn progress(doing: &'static str, paths: &[impl AsRef<Path>]) -> ProgressBar {
    output::progress(doing, paths.iter().filter_map(|path| path.as_ref().metadata().ok()).map(|file| file.len()).sum())
}

/// Finds a recording's sessions that began before the selection's period and went on into it.
pub fn choose(path: &Path, selection: Selection) -> Result<Chosen, Failure> {
    let mut chosen = Chosen::from(selection);
    if chosen.selection.since.is_none() {
        return Ok(chosen);
    }
    if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(Failure::new(format!(
            "--since reads a recording twice, so save {} to a file first",
            path.display()
        )));
    }
    for event in Recording::open(path, &ProgressBar::hidden())? {
        let Event { session, at, .. } = event?;
        chosen.active.extend(chosen.selection.spans(at).then_some(session));
    }
    Ok(chosen)
}

/// Writes the selected sessions of a stored record, which must hold `saved`. Returns how many there were, and the
/// recording's head.
pub fn export(
    record: &StoredRecord,
    selection: Selection,
    saved: Option<RecordHead>,
    output: impl Write,
) -> Result<(usize, Digest), Failure> {
    let chosen = record.choose(selection.clone())?;
    let mut writer = Writer::from_record(BufWriter::new(output), chosen, record.is_complete()?)?;
    let bar = output::progress("Exporting", record.last_position()?);
    // A recording has hashes of its own, which must not come to vouch for an altered record.
    record.verify(saved, |stored| {
        bar.set_position(stored.position);
        writer.add_stored(&stored.event, &stored.body).map_err(Failure::from)
    })?;
    expect_found(&selection, writer.sessions().iter())?;
    let sessions = writer.sessions().len();
    Ok((sessions, writer.finish_with_head()?.1))
}

fn located(path: &Path, RecordingError { line, cause }: &RecordingError) -> Failure {
    Failure::new(format!("{}:{line}: {cause}", path.display()))
}
