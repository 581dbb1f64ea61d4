//! Has the store take a large result in [pieces](crate::store::pieces), with other agents' requests between them.

use std::sync::Arc;

use remit_shared::protocol::rpc::RpcError;
use remit_shared::record::Payload;
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::gate::{Scope, State, Task};
use crate::runner::Handle;
use crate::store::Write;
use crate::store::pieces::Reference;

pub struct LargeResults {
    /// None for PostgreSQL, which takes no pieces.
    gate: Option<Handle>,
    /// One result at a time, so that a step has one piece at most.
    turn: Arc<Mutex<()>>,
}

/// Dropping it deletes the pieces, unless the report has been recorded with them.
pub struct StagedResult {
    gate: Handle,
    reference: Reference,
}

impl LargeResults {
    pub fn new(gate: Option<Handle>) -> Self {
        Self { gate, turn: Arc::default() }
    }

    /// None for a result that is written at once. If the task fails, the report's own commit writes it whole.
    pub fn stage(&self, result: &Payload) -> Option<JoinHandle<Option<StagedResult>>> {
        let staged = StagedResult { reference: Reference::new(result)?, gate: self.gate.clone()? };
        let (turn, result) = (self.turn.clone(), result.clone());
        // In a task, so that a connection that stalls cannot keep its turn.
        Some(tokio::spawn(async move {
            let (_turn, reference) = (turn.lock().await, staged.reference);
            for number in 0.. {
                let result = result.clone();
                let Some(piece) = spawn_blocking(move || reference.piece(&result, number)).await.ok()? else { break };
                commit(&staged.gate, move || Write::Piece(piece.clone())).await.ok()?;
            }
            Some(staged)
        }))
    }
}

impl Drop for StagedResult {
    fn drop(&mut self) {
        let payload = self.reference.payload;
        drop(commit(&self.gate, move || Write::LoosePiecesDeleted(payload)));
    }
}

fn commit<W: Fn() -> Write + Send + 'static>(
    gate: &Handle,
    write: W,
) -> impl Future<Output = Result<(), RpcError>> + use<W> {
    gate.submit(Task::new(Scope::Retention, move |state: &mut State| {
        state.store.stage(write());
        Ok(state.commit()?)
    }))
}
