//! Stops taking new work shortly before the disk is full, so that retention can still make room.
//!
//! Deleting is itself written to the log, and the log can be emptied only if the database has room to grow.

use remit_shared::record::{Change, Payload};
use rusqlite::Connection;

use super::log::Log;
use super::loose_pieces::LoosePieces;
use crate::state_folder::ReservedSpace;
use crate::store::error::StoreError;
use crate::store::retention::RetentionStep;
use crate::store::write::Write;

/// For one step of retention, besides the largest payload, which it overwrites in one commit.
const RESERVED_BYTES: u64 = 4 << 20;
/// For the pages that a commit changes, and for what is written between two looks at the disk.
const MARGIN_BYTES: u64 = 1 << 20;
/// With less than this to spare, the disk is looked at before every commit.
const PLENTY_BYTES: u64 = 4 << 20;
/// Otherwise it is looked at each time that about this much was written.
const STEP_BYTES: u64 = 256 << 10;
const SMALL_COMMIT_BYTES: u64 = 16 << 10;

pub struct SpaceCheck {
    reserved: ReservedSpace,
    /// Since the disk was last seen to have plenty. None if it was not.
    written: Option<u64>,
    /// Until then, a daemon that starts on a full disk needs the reserved space for its own files.
    has_seen_work: bool,
}

impl SpaceCheck {
    pub fn new(reserved: ReservedSpace) -> Self {
        Self { reserved, written: None, has_seen_work: false }
    }

    /// To be called before a commit. It may release the reserved space for it, until `reserve`.
    pub fn admit(
        &mut self,
        writes: &[Write],
        loose: &LoosePieces,
        log: &mut Log,
        writer: &Connection,
    ) -> Result<(), StoreError> {
        self.has_seen_work = self.has_seen_work || writes.iter().any(is_new_work);
        let bytes_of = |write: &Write| bytes_of(write, loose);
        let incoming: u64 = writes.iter().map(bytes_of).sum();
        self.written = self.written.map(|it| it + incoming + SMALL_COMMIT_BYTES).filter(|it| *it < STEP_BYTES);
        if self.written.is_some() {
            return Ok(());
        }
        let whole =
            |write: &Write| if let Write::Piece(piece) = write { piece.whole_bytes as u64 } else { bytes_of(write) };
        let largest = writes.iter().map(whole).max().unwrap_or_default();
        let wanted = RESERVED_BYTES + largest / STEP_BYTES * STEP_BYTES;
        // What is written goes first to the log, and then to the database too.
        let spare = |reserved: &ReservedSpace, log: &Log| {
            reserved.free_after_holding(wanted)?.checked_sub(log.bytes() + 2 * incoming + MARGIN_BYTES)
        };
        if let Some(spare) = spare(&self.reserved, log) {
            self.reserved.hold(wanted);
            self.written = (spare >= PLENTY_BYTES).then_some(0);
            return Ok(());
        }
        // It is released only for what needs it, since another program may take it meanwhile.
        if self.reserved.free() < 2 * log.bytes() {
            self.release();
        }
        if log.file_bytes() >= STEP_BYTES {
            // If it fails, the commit may still fit.
            let _ = log.empty(writer);
        }
        if matches!(writes, [Write::RetentionStep(RetentionStep::EmptyLog)]) {
            return Ok(());
        }
        if !writes.iter().any(is_new_work) || free_in(writer)? >= incoming + STEP_BYTES {
            self.release();
            return Ok(());
        }
        spare(&self.reserved, log).ok_or(StoreError::DiskFull)?;
        self.reserved.hold(wanted);
        Ok(())
    }

    /// For a daemon that stops. The space is held afterwards, also if no work ever came.
    pub fn while_released<T>(&mut self, write: impl FnOnce() -> T) -> T {
        self.release();
        let result = write();
        self.reserved.hold(RESERVED_BYTES);
        result
    }

    fn release(&mut self) {
        self.reserved.release();
        self.written = None;
    }

    /// Takes back what is left of the reserved space, before another program does.
    pub fn reserve(&mut self) {
        if self.has_seen_work && self.written.is_none() {
            self.reserved.hold(RESERVED_BYTES);
        }
    }

    /// A commit failed, perhaps since another program has filled the disk.
    pub fn look_again(&mut self) {
        self.written = None;
    }
}

/// What a full disk refuses. Sessions must still end, or retention would have nothing to delete.
fn is_new_work(write: &Write) -> bool {
    let Write::Event { event, .. } = write else { return matches!(write, Write::Piece(_)) };
    match &event.change {
        Change::Opened(_) | Change::Delegated { .. } | Change::Said { .. } => true,
        Change::Proposed { .. } | Change::Decided(_) | Change::Reported(_) => true,
        // A seal of nothing asks whether the store takes work again.
        Change::Sealed { heads } => heads.is_empty(),
        _ => false,
    }
}

fn bytes_of(write: &Write, loose: &LoosePieces) -> u64 {
    // A secret is stored both whole and masked. Pieces have taken their room already.
    let copies = |it: &Payload| if it.is_secret() { 2 } else { usize::from(!loose.are_of(it.digest())) };
    let stored = |it: &Payload| it.content().map_or(0, |(_, text)| text.len() * copies(it));
    (match write {
        Write::Event { event, body, .. } => body.len() + event.change.payload().map_or(0, stored),
        Write::Row { row, .. } => row.len(),
        Write::Piece(piece) => piece.bytes.len(),
        _ => 0,
    }) as u64
}

/// The bytes that retention has freed inside the database.
fn free_in(writer: &Connection) -> rusqlite::Result<u64> {
    let query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
    writer.prepare_cached(query)?.query_row([], |row| row.get(0))
}
