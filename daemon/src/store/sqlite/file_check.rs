//! Notices when the database or its log is deleted, moved or overwritten. SQLite would go on writing to the file that
//! it has open, and what it wrote would be lost.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use rusqlite::Connection;

use super::damage::check_file;
use super::log::{Log, log_of};
use crate::file_id::KnownFile;
use crate::store::error::StoreError;

pub struct FileCheck {
    database: KnownFile,
    log: KnownFile,
    /// The database's length and time of change, when it was last known to be sound.
    sound: (u64, Option<SystemTime>),
}

impl FileCheck {
    /// SQLite must have the database and its log open.
    pub fn of(database: &Path) -> io::Result<Self> {
        let now = database.metadata()?;
        let sound = (now.len(), now.modified().ok());
        Ok(Self { database: KnownFile::at(database)?, log: KnownFile::at(&log_of(database))?, sound })
    }

    /// Costs two system calls while all is well.
    pub fn run(&mut self, log: &mut Log, writer: &Connection) -> Result<(), StoreError> {
        let (database, log_bytes) = (self.database.metadata(), self.log.bytes());
        if let Some(bytes) = log_bytes
            && !log.fits_in(bytes, writer)?
        {
            return Err(StoreError::Overwritten(self.log.path().into()));
        }
        if let Some(file) = &database {
            let now = (file.len(), file.modified().ok());
            // Only a checkpoint writes to it, but that may be another program's.
            let is_suspect = !log.take_has_copied() && now != self.sound;
            if now.0 < self.sound.0 || is_suspect && check_file(self.database.path(), true).is_err() {
                return Err(StoreError::Overwritten(self.database.path().into()));
            }
            self.sound = now;
        }
        let displaced = match (database, log_bytes) {
            (Some(_), Some(_)) => return Ok(()),
            (None, _) => &self.database,
            (_, None) => &self.log,
        };
        // Both are still open, so the database can be made whole wherever it is. An empty log also cannot be applied to
        // a file that was put in its place.
        let _ = log.empty(writer);
        Err(StoreError::Displaced(displaced.path().into()))
    }
}
