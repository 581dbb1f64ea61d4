//! A note beside the record of how far it has come, by which a later start knows that some or all of it is lost.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{fmt, io};

use super::files::{LAST_POSITION, open_private};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastPosition {
    /// Of the latest event that was committed, and the latest that was flushed. A new folder has 0 for both.
    Sqlite { committed: u64, flushed: u64 },
    /// PostgreSQL has at least one event.
    Shared,
}

/// Writes the note after each commit. It is never flushed, since a note that lags raises no false alarm.
pub struct PositionFile {
    file: File,
    flushed: u64,
    /// Whether the folder has never had an event committed.
    is_new: bool,
}

impl LastPosition {
    pub const NEW: Self = Self::Sqlite { committed: 0, flushed: 0 };
    /// All of the record is in the database's own file, so a backup may be put in its place.
    pub const CLOSED: Self = Self::Sqlite { committed: 1, flushed: 0 };

    /// None if there is no note, or it is damaged.
    pub fn read(state: &Path) -> Option<Self> {
        let text = fs::read_to_string(state.join(LAST_POSITION)).ok()?;
        match text.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["postgres"] => Some(Self::Shared),
            ["sqlite", committed, flushed] => {
                Some(Self::Sqlite { committed: committed.parse().ok()?, flushed: flushed.parse().ok()? })
            }
            _ => None,
        }
    }

    /// Whether a database that ends at `position` has lost events. A power cut may take those that were not flushed,
    /// but it leaves the log's header, so then the log is not empty.
    pub fn is_past(self, position: u64, has_log: bool) -> bool {
        matches!(self, Self::Sqlite { committed, flushed } if position < flushed || position < committed && !has_log)
    }
}

/// The numbers have a fixed width, so that one write replaces them.
impl fmt::Display for LastPosition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite { committed, flushed } => write!(formatter, "sqlite {committed:020} {flushed:020}"),
            Self::Shared => formatter.write_str("postgres"),
        }
    }
}

impl PositionFile {
    pub fn open(state: &Path) -> io::Result<Self> {
        let is_new = LastPosition::read(state) == Some(LastPosition::NEW);
        Ok(Self { file: open_private(&state.join(LAST_POSITION))?, flushed: 0, is_new })
    }

    pub fn advance(&mut self, committed: u64, is_flushed: bool) {
        self.is_new = false;
        self.flushed = if is_flushed { committed } else { self.flushed };
        self.write(LastPosition::Sqlite { committed, flushed: self.flushed });
    }

    /// To be called once the log has been moved into the database.
    pub fn mark_closed(&self) {
        // After a first start that failed, the next would take the empty record for one that had lost its events.
        if !self.is_new {
            self.write(LastPosition::CLOSED);
        }
    }

    /// The commit stands whether or not this works.
    fn write(&self, note: LastPosition) {
        let _ = self.file.write_all_at(note.to_string().as_bytes(), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_cut_is_no_loss_unless_it_took_a_flushed_event() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = PositionFile::open(folder.path()).unwrap();
        file.advance(10, true);
        file.advance(12, false);
        let note = LastPosition::read(folder.path()).unwrap();
        assert_eq!([9, 10, 11, 12].map(|position| note.is_past(position, true)), [true, false, false, false]);
        assert_eq!([9, 10, 11, 12].map(|position| note.is_past(position, false)), [true, true, true, false]);
    }
}
