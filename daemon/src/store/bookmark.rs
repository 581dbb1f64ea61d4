//! Where a record stands, for a gate that is to carry on from there.

use foldhash::HashMap;
use remit_shared::digest::Digest;
use remit_shared::ids::SessionId;
use remit_shared::protocol::KeyView;
use remit_shared::record::{GATE, Head};
use remit_shared::time::Timestamp;

use super::sql::values;
use super::{Reader, StoreError};

#[derive(Debug, Default)]
pub struct Bookmark {
    pub position: u64,
    /// No event is later.
    pub latest: Timestamp,
    pub gate: Head,
    pub paused: bool,
    pub live: Vec<Live>,
    /// The sessions that have moved since the last seal.
    pub unsealed: HashMap<SessionId, Head>,
    pub keys: Vec<(Digest, KeyView)>,
}

#[derive(Debug)]
pub struct Live {
    pub session: SessionId,
    /// A call may be held in it.
    pub is_held: bool,
}

impl Reader {
    /// Of the last event, unless the record is new.
    pub(crate) fn latest_time(&self) -> Result<Option<Timestamp>, StoreError> {
        self.connection.find("SELECT at FROM events ORDER BY position DESC LIMIT 1", values![])
    }

    pub(super) fn bookmark(&self) -> Result<Bookmark, StoreError> {
        let sql = &self.connection;
        sql.snapshot(|| {
            let live = sql.list("SELECT id, held FROM sessions WHERE ended IS NULL", values![])?;
            let mut bookmark = Bookmark {
                paused: sql.find("SELECT paused FROM gate", values![])?.unwrap_or_default(),
                live: live.into_iter().map(|(session, is_held)| Live { session, is_held }).collect(),
                keys: self.keys()?,
                ..Bookmark::default()
            };
            let seal = r#"SELECT position FROM chains WHERE session = 'gate' AND body LIKE '{"sealed"%'
                          ORDER BY seq DESC LIMIT 1"#;
            let seal: u64 = sql.find(seal, values![])?.unwrap_or_default();
            let since = "SELECT position, session, seq, hash, at FROM events WHERE position >= ?1 ORDER BY position";
            sql.scan(since, values![seal], |(position, session, length, hash, at)| {
                (bookmark.position, bookmark.latest) = (position, bookmark.latest.max(at));
                bookmark.unsealed.insert(session, Head { length, hash });
                Ok(true)
            })?;
            bookmark.gate = bookmark.unsealed.remove(&GATE).unwrap_or_default();
            Ok(bookmark)
        })
    }

    pub(crate) fn has_key(&self, hash: &Digest) -> Result<bool, StoreError> {
        Ok(self.connection.find("SELECT 1 FROM keys WHERE hash = ?1", values![*hash])?.unwrap_or_default())
    }

    pub(crate) fn keys(&self) -> Result<Vec<(Digest, KeyView)>, StoreError> {
        let keys: Vec<(Digest, String)> = self.connection.list("SELECT hash, view FROM keys", values![])?;
        keys.into_iter().map(|(hash, view)| Ok((hash, serde_json::from_str(&view)?))).collect()
    }
}
