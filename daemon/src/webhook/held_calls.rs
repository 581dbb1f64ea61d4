//! How the sender learns of held calls.

use std::sync::Arc;

use remit_shared::ids::ApprovalId;
use remit_shared::ledger::RowKey;
use remit_shared::protocol::{ApprovalView, Verdict};
use remit_shared::record::Change;
use tokio::sync::mpsc;

use super::schedule::MAX_WAITING;
use crate::gate::{Operation, Scope, Task, execute};
use crate::monitor::{Monitor, PostOutcome};
use crate::store::{Claim, Reader, ResumePoint, Store, StoreError, StoredEvent, StoredRow, Write};

/// The approvals that this daemon has tried to commit.
pub type HeldCalls = mpsc::Receiver<ApprovalId>;

/// Wraps the gate's store.
pub fn watch_commits(store: Box<dyn Store + Send>, monitor: Arc<Monitor>) -> (Box<dyn Store + Send>, HeldCalls) {
    let (held, held_calls) = mpsc::channel(MAX_WAITING);
    (Box::new(WatchedStore { store, held, monitor }), held_calls)
}

/// The call that waits on an approval, if one still does.
pub fn still_waiting(id: ApprovalId) -> impl Operation<Reply = Option<ApprovalView>> {
    Task::new(Scope::Session(id.session.clone()), move |state| {
        let waiting = execute::inspect(state, &id.session, |turn| Ok(turn.approvals()?))?;
        Ok(waiting.into_iter().find(|held| held.approval == id))
    })
}

struct WatchedStore {
    store: Box<dyn Store + Send>,
    held: mpsc::Sender<ApprovalId>,
    monitor: Arc<Monitor>,
}

impl Store for WatchedStore {
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        let result = self.store.commit(writes, flush);
        // A commit that fails may still have taken effect. The sender asks the gate before it posts.
        for approval in writes.iter().filter_map(new_approval) {
            if self.held.try_send(approval).is_err() {
                self.monitor.posted(PostOutcome::Dropped);
            }
        }
        result
    }

    fn resume_point(&mut self) -> Result<ResumePoint, StoreError> {
        self.store.resume_point()
    }

    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<StoredEvent>, StoreError> {
        self.store.claim(claim, after)
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        self.store.reader()
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        self.store.rows(keys)
    }

    fn release(&mut self) {
        self.store.release();
    }
}

/// A call that is sent again takes over its approval, and is no new question.
fn new_approval(write: &Write) -> Option<ApprovalId> {
    let Write::Event { event, .. } = write else { return None };
    let Change::Decided(decided) = &event.change else { return None };
    let is_new = decided.verdict == Verdict::Ask && decided.approval != decided.follows;
    decided.approval.filter(|_| is_new).map(|number| event.session.approval(number))
}
