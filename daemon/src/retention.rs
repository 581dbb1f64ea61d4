//! Finds what is old enough to erase or prune, on other threads, and hands it to the gate a little at a time.

use std::time::Duration;

use remit_shared::ids::SessionId;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::record::Change;
use remit_shared::time;
use remit_shared::visible::Visible;

use crate::config::Retention;
use crate::gate::{Halt, Scope, State, Task};
use crate::runner::Handle;
use crate::store::{ReaderPool, RetentionKind, RetentionStep, Write, retention};

const SHORTEST_REST: Duration = Duration::from_millis(100);
const LONGEST_REST: Duration = Duration::from_secs(3600);
/// On a full disk, every call may be waiting for it.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(10);

pub struct RetentionTask {
    pub retention: Retention,
    pub gate: Handle,
    pub readers: ReaderPool,
}

impl RetentionTask {
    /// With nothing to delete it still makes one round, to finish what an earlier daemon began.
    pub async fn run(self) {
        let shortest = self.retention.erase_after.into_iter().chain(self.retention.prune_after).min();
        loop {
            let round = self.round().await;
            if let Err(error) = &round {
                tracing::error!("retention has stopped until its next round: {}", Visible(&error.message));
            }
            let Some(shortest) = shortest else { return };
            let longest = if round.is_ok() { LONGEST_REST } else { REST_AFTER_FAILURE };
            tokio::time::sleep(Duration::from_micros(shortest.micros() / 10).clamp(SHORTEST_REST, longest)).await;
        }
    }

    async fn round(&self) -> Result<(), RpcError> {
        let Retention { erase_after, prune_after } = self.retention;
        let has_deleted = self.finish_deletions().await?;
        if let Some(age) = prune_after {
            self.apply_to_old_sessions(RetentionKind::Prune, age).await?;
            self.expire_rows(age).await?;
        }
        if let Some(age) = erase_after {
            self.apply_to_old_sessions(RetentionKind::Erase, age).await?;
        }
        // In every round, since a reader may have kept the last from doing it.
        if has_deleted || erase_after.or(prune_after).is_some() {
            self.commit(RetentionStep::EmptyLog).await?;
        }
        Ok(())
    }

    async fn apply_to_old_sessions(&self, kind: RetentionKind, age: time::Duration) -> Result<(), RpcError> {
        let (before, mut count) = (self.gate.time.settled() - age, 0);
        loop {
            let sessions = self.readers.read(move |reader| retention::due(reader, kind, before)).await?;
            if sessions.is_empty() {
                break;
            }
            count += sessions.len();
            self.gate.submit(Task::new(Scope::Everything, move |state| begin(state, kind, sessions.clone()))).await?;
            self.finish_deletions().await?;
        }
        match kind {
            _ if count == 0 => {}
            RetentionKind::Erase => {
                tracing::info!(sessions = count, "erased the arguments and results of old sessions")
            }
            RetentionKind::Prune => tracing::info!(sessions = count, "pruned old sessions"),
        }
        Ok(())
    }

    /// Deletes what the record says is erased or pruned, and returns whether there was any.
    async fn finish_deletions(&self) -> Result<bool, RpcError> {
        let unfinished = self.readers.read(retention::unfinished).await?;
        for (session, kind) in &unfinished {
            let mut seq = 0;
            loop {
                let session = session.clone();
                let (positions, reached) =
                    self.readers.read(move |reader| retention::positions_to_delete(reader, &session, seq)).await?;
                if positions.is_empty() {
                    break;
                }
                self.commit(RetentionStep::Delete(*kind, positions)).await?;
                seq = reached;
            }
            self.commit(RetentionStep::Finish(*kind, session.clone())).await?;
        }
        Ok(!unfinished.is_empty())
    }

    async fn expire_rows(&self, age: time::Duration) -> Result<(), RpcError> {
        let (now, mut row) = (self.gate.time.settled(), 0);
        while let Some((rows, reached)) =
            self.readers.read(move |reader| retention::expired_rows(reader, row, now - age, now)).await?
        {
            if !rows.is_empty() {
                self.commit(RetentionStep::ExpireRows(rows, now - age)).await?;
            }
            row = reached;
        }
        Ok(())
    }

    async fn commit(&self, step: RetentionStep) -> Result<(), RpcError> {
        let commit = Task::new(Scope::Retention, move |state| {
            state.store.stage(Write::RetentionStep(step.clone()));
            Ok(state.commit()?)
        });
        self.gate.submit(commit).await
    }
}

/// Has the record say which sessions are erased or pruned, before anything of theirs is deleted.
fn begin(state: &mut State, kind: RetentionKind, mut sessions: Vec<SessionId>) -> Result<(), Halt> {
    // A seal is how the record knows how many events a pruned session had.
    if sessions.iter().any(|session| state.store.is_unsealed(session)) {
        state.record_seal()?;
        return Err(Halt::Unfinished);
    }
    // One may have been reopened since it was found to be due.
    let reopened = state.store.reader()?.live_among(&sessions)?;
    sessions.retain(|session| !reopened.contains(session));
    if sessions.is_empty() {
        return Ok(state.commit()?);
    }
    state.store.forget_tokens();
    state.store.stage(Write::RetentionStep(RetentionStep::Begin(kind, sessions.clone())));
    Ok(state.record(match kind {
        RetentionKind::Erase => Change::Erased { sessions },
        RetentionKind::Prune => Change::Pruned { sessions },
    })?)
}
