//! Keeps a gate in step with the others. Before each batch it claims what the batch needs, and with the claim come the
//! events that they have written, so it has every live session and the policy in force.

use std::collections::BTreeSet;

use remit_shared::ids::AgentId;
use remit_shared::ledger::RowKey;
use remit_shared::protocol::PausedSubject;
use remit_shared::record::{Change, GATE, PolicyLoaded};
use remit_shared::time::{Duration, Timestamp};

use crate::gate::execute::{ends_earlier_tokens, settles_an_approval};
use crate::gate::{Batching, Job, Scope, State, Topology};
use crate::store::{Claim, MAX_CLAIM_EVENTS, StoreError, StoredEvent};

/// Each session of a batch takes a lock, and a server has room for a few thousand.
const MAX_BATCH: usize = 128;
/// The first outlasts a daemon that has stopped while it holds a lock.
const MAX_TRIES: usize = 2;
/// The longest that an idle gate goes without reading what the others have written.
const POLL_EVERY: Duration = Duration::from_millis(100);

/// A gate that shares its store.
#[derive(Default)]
pub struct Cluster {
    /// When it last had all that the others had written.
    last_poll: Timestamp,
}

impl Topology for Cluster {
    fn batching(&self) -> Batching {
        Batching::Remote(MAX_BATCH)
    }

    fn recover(&mut self, state: &mut State) -> Result<(), StoreError> {
        if state.is_uncertain() {
            let live = state.catch_up()?;
            state.reload_sessions();
            state.sessions.expect(live);
            state.mark_certain();
        }
        Ok(())
    }

    fn claim(&mut self, state: &mut State, claim: Claim) -> Result<(), StoreError> {
        self.recover(state)?;
        retry_if_busy(|| self.try_claim(state, &claim))
    }

    fn claim_batch(&mut self, state: &mut State, batch: &[Job]) -> Result<(), StoreError> {
        self.recover(state)?;
        retry_if_busy(|| {
            let claim = sessions_of(state, batch)?;
            self.try_claim(state, &claim)?;
            let rows = rows_of(state, batch)?;
            state.store.fetch(rows)
        })
    }

    fn after_commit(&mut self, state: &mut State) -> Result<(), StoreError> {
        let missed = state.store.take_missed();
        follow(state, missed)
    }

    /// The server may have restarted, and lost commits that did not wait for its disk.
    fn after_failure(&mut self, state: &mut State) {
        state.mark_uncertain();
    }

    fn poll_due(&self) -> Option<Timestamp> {
        Some(self.last_poll + POLL_EVERY)
    }

    fn running_policy(&mut self, state: &mut State) -> Result<Option<PolicyLoaded>, StoreError> {
        state.store.reader()?.policy()
    }

    /// Every daemon's files stay protected, whichever of them publishes.
    fn keeps_protected_files(&self) -> bool {
        true
    }
}

impl Cluster {
    fn try_claim(&mut self, state: &mut State, claim: &Claim) -> Result<(), StoreError> {
        // A gate that is far behind lets go between pages, so that it holds up no other.
        loop {
            let events = state.store.claim(claim.clone())?;
            let is_last_page = events.len() < MAX_CLAIM_EVENTS;
            follow(state, events)?;
            if is_last_page {
                self.last_poll = state.now();
                return Ok(());
            }
        }
    }
}

fn retry_if_busy(mut claim: impl FnMut() -> Result<(), StoreError>) -> Result<(), StoreError> {
    (0..MAX_TRIES).map(|_| claim()).find(|tried| !matches!(tried, Err(StoreError::Busy))).ok_or(StoreError::Busy)?
}

fn sessions_of(state: &mut State, batch: &[Job]) -> Result<Claim, StoreError> {
    let (mut sessions, mut joins) = (BTreeSet::new(), BTreeSet::new());
    for job in batch {
        match job.scope() {
            Scope::Agent(token) => sessions.extend(state.store.agent_of(token)?.map(|agent| agent.session)),
            Scope::Session(session) => _ = sessions.insert(session.clone()),
            Scope::Opening { fresh, join, key } => {
                sessions.insert(fresh.clone());
                if let Some(join) = *join {
                    joins.insert(join);
                    sessions.extend(state.store.joined(join, key)?);
                }
            }
            Scope::Memory | Scope::Read | Scope::Retention | Scope::Everything => {}
        }
    }
    Ok(Claim::Sessions(sessions, joins))
}

/// Taken together and in order, the rows cost one round trip and cannot deadlock.
fn rows_of(state: &mut State, batch: &[Job]) -> Result<Vec<RowKey>, StoreError> {
    let mut rows = Vec::new();
    for job in batch {
        if let Scope::Agent(token) = job.scope()
            && let Some(AgentId { session, number }) = state.store.agent_of(token)?
            && let Some(session) = state.sessions.table().get(&session)
        {
            rows.extend(job.rows(session, state.policy.active(), number));
        }
    }
    Ok(rows)
}

/// Applies events that other gates have committed.
fn follow(state: &mut State, events: Vec<StoredEvent>) -> Result<(), StoreError> {
    for stored in events {
        state.store.follow(&stored);
        state.advance_to(stored.event.at);
        if stored.event.session == GATE {
            follow_gate(state, stored.event.change, stored.event.at)?;
        } else {
            follow_session(state, stored);
        }
    }
    Ok(())
}

fn follow_session(state: &mut State, stored: StoredEvent) {
    if ends_earlier_tokens(&stored.event) {
        state.store.forget_tokens();
    }
    let (id, releases, now) = (stored.event.session.clone(), settles_an_approval(&stored.event), state.now());
    if state.sessions.follow(stored, state.policy.active(), now) && releases {
        state.sessions.release(&id);
    }
}

fn follow_gate(state: &mut State, change: Change, at: Timestamp) -> Result<(), StoreError> {
    match change {
        Change::PolicyLoaded(loaded) => state.follow_policy(*loaded, at),
        Change::Paused { paused, .. } => state.policy.set_paused(paused),
        Change::SubjectPaused { subject, paused, by } => {
            let mut subjects = state.policy.status().paused_subjects.clone();
            subjects.retain(|it| it.subject != subject);
            subjects.extend(paused.then_some(PausedSubject { subject, by, at }));
            state.policy.set_paused_subjects(subjects);
        }
        Change::KeyAdded { .. } | Change::KeyRevoked { .. } => {
            let keys = state.store.reader()?.keys()?;
            state.restore_keys(keys);
        }
        Change::Erased { .. } | Change::Pruned { .. } => state.store.forget_tokens(),
        _ => {}
    }
    Ok(())
}
