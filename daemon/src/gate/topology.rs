//! How a gate stands to other gates: it has its store to itself, or it is one of a cluster.

use remit_shared::record::PolicyLoaded;
use remit_shared::time::Timestamp;

use super::job::Job;
use super::state::State;
use crate::store::{Claim, StoreError};

/// All that differs when other gates write to the same store. The defaults are for when none does.
pub trait Topology: Send {
    fn batching(&self) -> Batching {
        Batching::Local
    }

    /// Makes the gate agree with its record after an uncertain commit. It does nothing if there was none.
    fn recover(&mut self, state: &mut State) -> Result<(), StoreError>;

    /// Recovers, takes the claim, and brings the gate up to date. There must be nothing uncommitted.
    fn claim(&mut self, state: &mut State, _claim: Claim) -> Result<(), StoreError> {
        self.recover(state)
    }

    /// Likewise, for the sessions and ledger rows that these jobs need.
    fn claim_batch(&mut self, state: &mut State, _batch: &[Job]) -> Result<(), StoreError> {
        self.recover(state)
    }

    /// Follows a commit of sessions' events.
    fn after_commit(&mut self, _state: &mut State) -> Result<(), StoreError> {
        Ok(())
    }

    /// Follows any failure of the store.
    fn after_failure(&mut self, _state: &mut State) {}

    /// When to claim nothing, just to be brought up to date.
    fn poll_due(&self) -> Option<Timestamp> {
        None
    }

    /// The policy that other gates are deciding under as this one starts. The gate must have claimed everything.
    fn running_policy(&mut self, _state: &mut State) -> Result<Option<PolicyLoaded>, StoreError> {
        Ok(None)
    }

    /// Whether a new policy keeps the files that the last one protected.
    fn keeps_protected_files(&self) -> bool {
        false
    }
}

/// How jobs are grouped.
#[derive(Clone, Copy, PartialEq)]
pub enum Batching {
    /// Batches are as large as they come, and a step's batches share a commit.
    Local,
    /// Each batch holds locks on a server, so it has at most this many jobs and is committed at once.
    Remote(usize),
}

impl Batching {
    pub fn most_jobs(self) -> usize {
        match self {
            Self::Local => usize::MAX,
            Self::Remote(most) => most,
        }
    }
}

/// A gate that has its store to itself.
#[derive(Default)]
pub struct Standalone {
    /// A commit that reported failure has been found in the store, and may not have reached the disk.
    is_unflushed: bool,
}

impl Topology for Standalone {
    fn recover(&mut self, state: &mut State) -> Result<(), StoreError> {
        if !state.is_uncertain() {
            return Ok(());
        }
        if state.store.reader()?.last_position()? > state.store.position() {
            tracing::warn!("a commit that reported failure had taken effect");
            state.catch_up()?;
            self.is_unflushed = true;
        }
        // A call that is sent again is told what the record says, and that must first survive a power cut.
        if self.is_unflushed {
            state.store.require_flush();
            state.record_seal()?;
            self.is_unflushed = false;
        }
        state.mark_certain();
        Ok(())
    }
}
