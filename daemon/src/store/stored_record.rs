//! Finds a state folder's record, in whichever database it is, and opens it for reading.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::ids::SessionId;
use remit_shared::learning::Recorded;
use remit_shared::protocol::{GetStats, Selection, Stats};
use remit_shared::record::{Chosen, Pepper, RecordHead};

use super::encryption::KeyFile;
use super::error::StoreError;
use super::postgres::{self, PostgresUrl};
use super::reader::{Reader, StoredEvent};
use super::review::{self, Log};
use super::sql::values;
use super::sqlite;
use super::verify::{Verified, verify_shared};
use super::{learning, period};
use crate::state_folder::{DATABASE, FileError, LastPosition, STORE_URL};

/// A record that is open for reading. It needs no daemon, and holds none up.
#[derive(Debug)]
pub struct StoredRecord(Opened);

#[derive(Debug)]
enum Opened {
    Sqlite(Reader<rusqlite::Connection>),
    Postgres(Reader<postgres::Connection>),
}

impl StoredRecord {
    /// Opens the record that a state folder holds or points to.
    pub fn open(state: &Path) -> Result<Self, StoreError> {
        Location::of(state, None)?.open()
    }

    /// Opens a record in PostgreSQL. The state folder has the key to its secrets.
    pub fn open_postgres(state: &Path, url: PostgresUrl) -> Result<Self, StoreError> {
        Location::of(state, Some(url))?.open()
    }

    /// Visits every event in the order stored, with its payload decrypted. It stops at the first error.
    pub fn scan<E: From<StoreError>>(&self, visit: impl FnMut(StoredEvent) -> Result<(), E>) -> Result<(), E> {
        self.reader().scan(visit)
    }

    /// Checks every page, chain, seal and payload, and visits each event that has passed. The record must still hold
    /// `saved`, which is a head that an earlier check gave.
    pub fn verify<E: From<StoreError>>(
        &self,
        saved: Option<RecordHead>,
        visit: impl FnMut(&StoredEvent) -> Result<(), E>,
    ) -> Result<Verified, E> {
        match &self.0 {
            Opened::Sqlite(reader) => sqlite::verify(reader, saved, visit),
            Opened::Postgres(reader) => verify_shared(reader, saved, visit),
        }
    }

    /// The log of the selected sessions and period, from its start.
    pub fn log(&self, selection: Selection) -> Result<Log<'_>, StoreError> {
        Log::new(self.reader(), selection)
    }

    /// As the method `stats` gives them.
    pub fn stats(&self, request: GetStats) -> Result<Stats, StoreError> {
        review::stats(self.reader(), request)
    }

    /// Finds the sessions that began before a selection's period and went on into it.
    pub fn choose(&self, selection: Selection) -> Result<Chosen, StoreError> {
        period::choose(self.reader(), selection)
    }

    /// The selected sessions, and every other in which a person refused a call.
    pub fn to_learn_from(&self, selection: Selection) -> Result<Recorded, StoreError> {
        Ok(learning::recorded(self.reader(), selection, usize::MAX)?.unwrap_or_default())
    }

    /// Writes a SQLite database, as it stands at one moment, to a file that is new or empty.
    pub fn copy_to(&self, file: &Path) -> Result<(), StoreError> {
        match &self.0 {
            Opened::Sqlite(reader) => sqlite::copy_to(reader.database(), file),
            Opened::Postgres(_) => Err(StoreError::NotCopyable),
        }
    }

    /// The position of the latest event, or 0 if there is none.
    pub fn last_position(&self) -> Result<u64, StoreError> {
        self.reader().last_position()
    }

    /// Whether the record still has every session that it ever had.
    pub fn is_complete(&self) -> Result<bool, StoreError> {
        self.reader().is_complete()
    }

    /// What the record's fingerprints of secrets are peppered with. None if the key is not there, and not needed.
    pub fn pepper(&self) -> Result<Option<Pepper>, StoreError> {
        self.reader().pepper()
    }

    /// The paths that agents are kept out of, such as the policy's files. An export must not replace one either.
    pub fn protected_paths(&self) -> Result<Vec<Text>, StoreError> {
        Ok(self.reader().policy()?.map(|policy| policy.protected.paths).unwrap_or_default())
    }

    /// The sessions that were ever reopened, so that their first end was not their last event.
    pub fn reopened(&self) -> Result<Vec<SessionId>, StoreError> {
        let query = r#"SELECT DISTINCT session FROM events WHERE body LIKE '{"reopened"%'"#;
        self.reader().database().column(query, values![])
    }

    pub(crate) fn into_sqlite(self) -> Option<Reader<rusqlite::Connection>> {
        match self.0 {
            Opened::Sqlite(reader) => Some(reader),
            Opened::Postgres(_) => None,
        }
    }

    pub(super) fn reader(&self) -> &Reader {
        match &self.0 {
            Opened::Sqlite(reader) => reader,
            Opened::Postgres(reader) => reader,
        }
    }

    pub(super) fn is_connected(&self) -> bool {
        match &self.0 {
            Opened::Sqlite(_) => true,
            Opened::Postgres(reader) => !reader.database().is_closed(),
        }
    }
}

/// Where a record is, and the key to its secrets.
#[derive(Debug)]
pub(super) struct Location {
    /// Not used if there is a `url`.
    database: PathBuf,
    url: Option<PostgresUrl>,
    key_file: KeyFile,
}

impl Location {
    /// Without `url`, the state folder says where the record is.
    pub fn of(state: &Path, url: Option<PostgresUrl>) -> Result<Self, StoreError> {
        let url = if url.is_some() { url } else { shared_store(state)? };
        Ok(Self { database: state.join(DATABASE), url, key_file: KeyFile::of(state) })
    }

    pub fn url(&self) -> Option<&PostgresUrl> {
        self.url.as_ref()
    }

    pub fn open(&self) -> Result<StoredRecord, StoreError> {
        let key_file = self.key_file.clone();
        Ok(StoredRecord(match &self.url {
            Some(url) => Opened::Postgres(Reader::new(postgres::open_to_read(url)?, key_file)),
            None => Opened::Sqlite(Reader::new(sqlite::open_to_read(&self.database)?, key_file)),
        }))
    }
}

/// The shared store that a state folder was last used with.
pub fn shared_store(state: &Path) -> Result<Option<PostgresUrl>, StoreError> {
    let path = state.join(STORE_URL);
    match std::fs::read_to_string(&path).and_then(|text| text.parse().map_err(io::Error::other)) {
        Ok(url) => Ok(Some(url)),
        Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(FileError { path, cause }.into())
        }
        Err(_) if LastPosition::read(state) == Some(LastPosition::Shared) => Err(StoreError::NoPointer(path)),
        Err(_) => Ok(None),
    }
}
