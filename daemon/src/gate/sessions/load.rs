//! Folding a session from the store, which is done away from the gate.

use remit_shared::engine::{ActivePolicy, Session};
use remit_shared::ids::SessionId;
use remit_shared::record::{Head, Tampering};

use crate::store::{Reader, ReaderPool, StoreError};

/// A session to fold, under the policy that was in force when it was asked for.
pub struct Load {
    pub(super) id: SessionId,
    pub(super) active: ActivePolicy,
    pub(super) generation: u64,
}

/// What came of a [`Load`].
pub struct Loaded {
    pub(super) id: SessionId,
    pub(super) generation: u64,
    pub(super) folded: Result<(Session, Head), StoreError>,
}

impl Loaded {
    pub fn session(&self) -> &SessionId {
        &self.id
    }
}

impl Load {
    pub fn run(self, readers: &ReaderPool) -> Loaded {
        let folded = readers.with(|reader| self.fold(reader));
        Loaded { id: self.id, generation: self.generation, folded }
    }

    /// SQLite has no checksums, and a damaged event that still parses could give spending or authority back.
    fn fold(&self, reader: &Reader) -> Result<(Session, Head), StoreError> {
        let (mut session, mut head, mut broken_at) = (Session::new(self.id.clone()), Head::default(), None);
        let mut is_opened = false;
        reader.session(&self.id, |stored| {
            is_opened |= stored.head.length == 1;
            head = head.extended(&self.id, stored.event.at, &stored.body);
            broken_at = broken_at.or((head != stored.head).then_some(head.length));
            if broken_at.is_none() {
                session.apply(&self.active, stored.event.at, &stored.event.change);
            }
        })?;
        match broken_at {
            // Pruning deletes the first event first, and a session that was never opened permits nothing.
            Some(1) if !is_opened => Ok((session, Head::default())),
            Some(length) => Err(Tampering::Edited { session: self.id.clone(), length }.into()),
            None => Ok((session, head)),
        }
    }
}
