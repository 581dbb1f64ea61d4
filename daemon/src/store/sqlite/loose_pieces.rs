//! The [pieces](crate::store::pieces) of the results that no event has taken yet.

use foldhash::HashMap;
use remit_shared::digest::Digest;
use rusqlite::{Connection, params};

use super::connection::run;
use crate::store::pieces::{Piece, Reference, count_of};

/// Their keys are only here, so those that outlive the daemon are of no use.
pub struct LoosePieces(HashMap<Digest, Reference>);

impl LoosePieces {
    /// On a full disk this fails, and the daemon must still start, so that retention can make room.
    pub fn clear(database: &Connection) -> Self {
        let delete = "DELETE FROM pieces WHERE payload IN loose_pieces; DELETE FROM loose_pieces";
        let has_some = database.query_row("SELECT count(*) > 0 FROM loose_pieces", [], |row| row.get(0));
        if let Err(cause) = has_some.and_then(|has_some| database.execute_batch(if has_some { delete } else { "" })) {
            tracing::warn!(%cause, "the pieces of unfinished reports stay until the next start");
        }
        Self(HashMap::default())
    }

    pub fn are_of(&self, payload: Digest) -> bool {
        self.0.contains_key(&payload)
    }

    pub fn add(&mut self, database: &Connection, piece: &Piece) -> rusqlite::Result<()> {
        let payload = piece.reference.payload;
        self.0.insert(payload, piece.reference);
        run(database, "INSERT OR IGNORE INTO loose_pieces VALUES (?)", [payload.0])?;
        run(database, "INSERT INTO pieces VALUES (?, ?, ?)", params![payload.0, piece.number, &*piece.bytes]).map(drop)
    }

    /// What to store in the place of a payload of this length, if all its pieces are there.
    pub fn take(
        &mut self,
        database: &Connection,
        payload: Digest,
        bytes: usize,
    ) -> rusqlite::Result<Option<Reference>> {
        let Some(reference) = self.0.remove(&payload) else { return Ok(None) };
        let take =
            "DELETE FROM loose_pieces WHERE payload = ?1 AND (SELECT count(*) FROM pieces WHERE payload = ?1) = ?2";
        Ok((run(database, take, params![payload.0, count_of(bytes)])? == 1).then_some(reference))
    }

    /// Does nothing if an event has taken them.
    pub fn delete(&mut self, database: &Connection, payload: Digest) -> rusqlite::Result<()> {
        self.0.remove(&payload);
        if run(database, "DELETE FROM loose_pieces WHERE payload = ?", [payload.0])? == 1 {
            run(database, "DELETE FROM pieces WHERE payload = ?", [payload.0])?;
        }
        Ok(())
    }
}
