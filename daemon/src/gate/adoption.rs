//! Putting a policy in force. It is committed alone, and only then takes effect.

use std::collections::BTreeSet;

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::engine::{ActivePolicy, History};
use remit_shared::record::{Change, PolicyLoaded};
use remit_shared::time::Duration;
use remit_shared::value::{CATALOGUE_VERSION, Protected};

use super::state::State;
use super::topology::Topology;
use crate::store::{Claim, Reader, StoreError, StoredEvent, Write};

/// A policy that is ready to be put in force.
pub struct Prepared {
    active: ActivePolicy,
    /// The hash of the policy that it must replace, if that matters.
    base: Option<Fingerprint>,
    new_rows: Option<NewRows>,
    /// It was read from a shared store, so whichever policy is in force there stays.
    is_inherited: bool,
}

/// The ledger rows that a policy needs and the store does not keep, as its history has made them.
struct NewRows {
    families: BTreeSet<Fingerprint>,
    history: History,
    /// How much of the record the history has had.
    position: u64,
}

/// What came of a policy, with a store that worked.
#[must_use]
pub enum Adoption {
    InForce,
    /// It was to replace a policy that is no longer in force.
    Stale,
}

impl Prepared {
    /// This may read the whole record, so the gate does not do it.
    pub fn new(mut active: ActivePolicy, reader: &Reader) -> Result<Self, StoreError> {
        active.pepper = Some(reader.checked_pepper()?);
        let (current, mut missing) = (reader.families()?, active.families());
        missing.retain(|family| !current.contains_key(family));
        if missing.is_empty() {
            return Ok(Self { active, base: None, new_rows: None, is_inherited: false });
        }
        if !reader.has_all_payloads()? {
            tracing::warn!(
                "the policy has a new lasting budget, key or rule, which counts only what retention has left"
            );
        }
        let (mut history, mut position) = (History::new(active.clone(), missing.clone()), 0);
        reader.scan(|stored| {
            position = stored.position;
            add_to(&mut history, &stored, reader)
        })?;
        let new_rows = Some(NewRows { families: missing, history, position });
        Ok(Self { active, base: None, new_rows, is_inherited: false })
    }

    /// For a gate that joins others under their policy. It only adds its own files to those that are protected.
    pub fn inherited(mut active: ActivePolicy, reader: &Reader) -> Result<Self, StoreError> {
        active.pepper = Some(reader.checked_pepper()?);
        Ok(Self { active, base: None, new_rows: None, is_inherited: true })
    }

    pub(super) fn active(&self) -> &ActivePolicy {
        &self.active
    }

    /// Has it refused unless the policy with this hash is still in force.
    pub fn replacing(self, base: Fingerprint) -> Self {
        Self { base: Some(base), ..self }
    }
}

impl Adoption {
    pub fn into_result(self) -> Result<(), StoreError> {
        match self {
            Self::InForce => Ok(()),
            Self::Stale => Err(StoreError::Refused("the live policy has changed since the draft was taken".into())),
        }
    }
}

/// Replaces the policy in force. There must be nothing uncommitted.
pub fn adopt(state: &mut State, topology: &mut dyn Topology, mut prepared: Prepared) -> Result<Adoption, StoreError> {
    topology.claim(state, Claim::Everything)?;
    let (hash, protected) = state.policy.in_force();
    if topology.keeps_protected_files() {
        prepared.active.protected = with_paths(protected, &prepared.active.protected.paths);
    }
    if prepared.base.is_some_and(|base| base != hash) {
        return state.commit().map(|()| Adoption::Stale);
    }
    if (prepared.active.policy.hash, &prepared.active.protected) == (hash, protected) {
        state.commit()?;
    } else {
        store_policy(state, prepared)?;
    }
    state.policy.set_file_error(None);
    Ok(Adoption::InForce)
}

/// Records the policy that a gate starts with, unless it is to take that of the gates that it joins.
pub fn adopt_at_start(state: &mut State, topology: &mut dyn Topology, prepared: Prepared) -> Result<(), StoreError> {
    topology.claim(state, Claim::Everything)?;
    let Some(mut running) = topology.running_policy(state)? else { return store_policy(state, prepared) };
    // The first release put it in force, and a replay must know where its rules for secrets ended.
    let is_from_first_release = !std::mem::replace(&mut running.all_secrets, true);
    // Likewise where another catalogue of programs began to read its commands.
    let own = || Text::from(CATALOGUE_VERSION);
    let has_new_catalogue = running.catalogue.as_mut().is_some_and(|it| std::mem::replace(it, own()) != own());
    state.follow_policy(running.clone(), state.now());
    if is_from_first_release || has_new_catalogue {
        state.record(Change::PolicyLoaded(Box::new(running)))?;
        topology.claim(state, Claim::Everything)?;
    }
    if !prepared.is_inherited {
        return adopt(state, topology, prepared)?.into_result();
    }
    protect(state, &prepared.active.protected.paths)?;
    state.policy.announce();
    state.commit()
}

/// Keeps the policy, and puts more files out of reach. The gate must have claimed everything.
pub fn protect(state: &mut State, paths: &[Text]) -> Result<(), StoreError> {
    let current = state.policy.to_record();
    let protected = with_paths(&current.protected, paths);
    if protected != current.protected {
        let loaded = PolicyLoaded { protected, ..current };
        state.record(Change::PolicyLoaded(Box::new(loaded.clone())))?;
        state.follow_policy(loaded, state.now());
    }
    Ok(())
}

/// Commits a policy with the ledger rows that it newly needs.
fn store_policy(state: &mut State, Prepared { active, new_rows, .. }: Prepared) -> Result<(), StoreError> {
    let (reader, wanted) = (state.store.reader()?, active.retention_times());
    let (mut filled, mut rows) = (BTreeSet::new(), Default::default());
    if let Some(NewRows { families, mut history, position }) = new_rows {
        let mut later = Vec::new();
        reader.between(position, u64::MAX, |stored| later.push(stored))?;
        later.iter().try_for_each(|stored| add_to(&mut history, stored, reader))?;
        (filled, rows) = (families, history.into_rows());
    }
    let current = reader.families()?;
    if !wanted.keys().all(|family| current.contains_key(family) || filled.contains(family)) {
        return Err(StoreError::Refused("another policy was published meanwhile; try again".into()));
    }
    if !wanted.iter().map(|(family, memory)| (*family, memory.map(Duration::micros))).eq(current) {
        state.store.stage(Write::Families(wanted));
    }
    state.store.fill(rows, state.now())?;
    state.record_policy(active)
}

fn add_to(history: &mut History, stored: &StoredEvent, reader: &Reader) -> Result<(), StoreError> {
    if history.lacks(&stored.event) {
        reader.session(&stored.event.session, |earlier| {
            if earlier.position < stored.position {
                history.restore(&earlier.event);
            }
        })?;
    }
    history.add(&stored.event);
    Ok(())
}

fn with_paths(protected: &Protected, more: &[Text]) -> Protected {
    let mut paths = protected.paths.clone();
    for path in more {
        if !paths.contains(path) {
            paths.push(path.clone());
        }
    }
    Protected { paths }
}
