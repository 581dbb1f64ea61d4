//! Has the sentence model read the user's words elsewhere, and holds back only the calls that need its score.

use std::collections::{BTreeSet, VecDeque};

use remit_shared::ids::SessionId;
use remit_shared::paraphrase::{Embeddings, Listening};

use super::{Action, Gate, Halt, Ticket};
use crate::store::Store;

/// The sessions with unheard words. One is read at a time, since the model takes several cores.
#[derive(Default)]
pub(super) struct Listener {
    /// A call waits on each of these.
    urgent: VecDeque<SessionId>,
    backlog: BTreeSet<SessionId>,
    is_busy: bool,
}

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn note_words(&mut self, id: &SessionId) {
        if self.active.policy.model.is_some()
            && self.cache.get(id).is_some_and(|cached| cached.session.has_unheard_words(&self.active))
        {
            self.listener.backlog.insert(id.clone());
        }
    }

    pub(super) fn wait_for_model(&mut self, id: &SessionId, action: &Action) -> Result<(), Halt> {
        let cached = self.active.policy.model.as_ref().and_then(|_| self.cache.get(id));
        let must_wait = cached.is_some_and(|cached| match action {
            Action::Authorize(request) => cached.session.needs_listening_for(&self.active, &request.tool),
            Action::Await(_) => cached.session.has_unheard_words(&self.active),
            _ => false,
        });
        if !must_wait {
            return Ok(());
        }
        self.listener.urgent.push_back(id.clone());
        Err(Halt::Wait(id.clone()))
    }

    /// There must be nothing uncommitted, so that no words are heard that the record may yet lose.
    pub(super) fn next_listening(&mut self) -> Option<(SessionId, Listening)> {
        while !self.listener.is_busy {
            let urgent = self.listener.urgent.pop_front();
            let is_awaited = urgent.is_some();
            let id = urgent.or_else(|| self.listener.backlog.pop_first())?;
            let Some(cached) = self.cache.get(&id) else {
                // It was dropped meanwhile. Parking its calls again has it loaded, which wakes them.
                self.cache.release(&id).into_iter().for_each(|job| self.cache.park(id.clone(), job));
                continue;
            };
            let listening = cached.session.listening(&self.active).filter(|_| is_awaited || cached.session.is_live());
            if let Some(listening) = listening {
                self.listener.is_busy = true;
                return Some((id, listening));
            }
        }
        None
    }

    pub(super) fn hear(&mut self, id: &SessionId, heard: Embeddings) {
        self.listener.is_busy = false;
        if let Some(cached) = self.cache.get(id) {
            cached.session.hear(&self.active, heard);
        }
        self.note_words(id);
        self.queue.extend(self.cache.release(id));
    }
}
