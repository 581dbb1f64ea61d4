//! The sessions whose words the sentence model has yet to embed. That is done away from the gate, which holds back
//! only the calls that need a score.

use std::collections::{BTreeSet, VecDeque};

use remit_shared::engine::ActivePolicy;
use remit_shared::ids::SessionId;
use remit_shared::paraphrase::{EmbeddingJob, Embeddings};

use super::cache::SessionCache;

/// One session is embedded at a time, since the model takes several cores.
#[derive(Default)]
pub struct EmbeddingQueue {
    /// A call waits for each of these.
    urgent: VecDeque<SessionId>,
    backlog: BTreeSet<SessionId>,
    is_busy: bool,
}

impl EmbeddingQueue {
    /// Queues a session if it has words that are not embedded.
    pub fn offer(&mut self, id: &SessionId, sessions: &SessionCache, active: &ActivePolicy) {
        if active.policy.model.is_some()
            && sessions.table().get(id).is_some_and(|session| session.has_words_to_embed(active))
        {
            self.backlog.insert(id.clone());
        }
    }

    /// Puts a session ahead of those that no call waits for.
    pub fn hurry(&mut self, id: SessionId) {
        self.urgent.push_back(id);
    }

    /// There must be nothing uncommitted, so that no words are embedded that the record may yet lose.
    pub fn start_next(
        &mut self,
        sessions: &mut SessionCache,
        active: &ActivePolicy,
    ) -> Option<(SessionId, EmbeddingJob)> {
        while !self.is_busy {
            let urgent = self.urgent.pop_front();
            let is_awaited = urgent.is_some();
            let id = urgent.or_else(|| self.backlog.pop_first())?;
            let Some(session) = sessions.table().get(&id) else {
                // It was dropped meanwhile. Its calls try again once it is loaded.
                sessions.load_if_awaited(&id);
                continue;
            };
            if let Some(work) = session.embedding_job(active).filter(|_| is_awaited || session.is_live()) {
                self.is_busy = true;
                return Some((id, work));
            }
        }
        None
    }

    /// Gives a session its embeddings, and releases the calls that waited for them.
    pub fn finish(&mut self, id: &SessionId, found: Embeddings, sessions: &mut SessionCache, active: &ActivePolicy) {
        self.is_busy = false;
        if let Some(cached) = sessions.get_mut(id) {
            cached.session.update_embeddings(active, found);
        }
        self.offer(id, sessions, active);
        sessions.release(id);
    }
}
