//! Putting a policy in force. It is committed alone, and only then takes effect.

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::engine::{ActivePolicy, History};
use remit_shared::protocol::{Mode, Status};
use remit_shared::record::{Change, PolicyLoaded};
use remit_shared::time::Timestamp;
use remit_shared::value::Protected;
use remit_shared::visible::Visible;

use super::{Gate, Ticket};
use crate::store::{Claim, Reader, Store, StoreError, Stored, Write};

/// A policy that is ready to be put in force.
pub struct Prepared {
    pub(super) active: ActivePolicy,
    /// The hash of the policy that it must replace, if that matters.
    base: Option<Fingerprint>,
    /// The families of ledger rows that it newly needs, and their rows as of a position in the record.
    filled: Option<(Vec<Fingerprint>, History, u64)>,
    /// It was read from a shared store, so whichever policy is in force there stays.
    pub(super) is_inherited: bool,
}

impl Prepared {
    /// This may read the whole record, so the gate does not do it.
    pub fn new(mut active: ActivePolicy, reader: &Reader) -> Result<Self, StoreError> {
        active.pepper = Some(reader.checked_pepper()?);
        let (current, mut missing) = (reader.families()?, active.families());
        missing.retain(|family| !current.contains_key(family));
        if missing.is_empty() {
            return Ok(Self { active, base: None, filled: None, is_inherited: false });
        }
        if !reader.is_whole()? {
            tracing::warn!(
                "the policy has a new lasting budget, key or rule, which counts only what retention has left"
            );
        }
        let (mut history, mut position) = (History::new(active.clone(), missing.clone()), 0);
        reader.scan(|stored| {
            position = stored.position;
            add_to(&mut history, &stored, reader)
        })?;
        let filled = Some((missing.into_iter().collect(), history, position));
        Ok(Self { active, base: None, filled, is_inherited: false })
    }

    /// For a gate that joins others under their policy. It only adds its own files to those that are protected.
    pub fn inherited(mut active: ActivePolicy, reader: &Reader) -> Result<Self, StoreError> {
        active.pepper = Some(reader.checked_pepper()?);
        Ok(Self { active, base: None, filled: None, is_inherited: true })
    }

    pub fn replacing(self, base: Fingerprint) -> Self {
        Self { base: Some(base), ..self }
    }
}

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn adopt(&mut self, mut prepared: Prepared) -> Result<(), StoreError> {
        self.commit();
        self.claim(Claim::Everything).inspect_err(|error| self.abort(&error.to_string()))?;
        let (hash, protected) = match &self.lag {
            Some(lag) => (lag.loaded.hash, &lag.loaded.protected),
            None => (self.active.policy.hash, &self.active.protected),
        };
        // Every daemon's files stay protected, whichever of them publishes.
        if self.books.store.is_shared() {
            prepared.active.protected = with_paths(protected, &prepared.active.protected.paths);
        }
        if prepared.base.is_some_and(|base| base != hash) {
            self.commit();
            return Err(StoreError::Refused("the live policy has changed since the draft was taken".into()));
        }
        let adopted = match (prepared.active.policy.hash, &prepared.active.protected) == (hash, protected) {
            true => self.try_commit(),
            false => self.enact(prepared),
        };
        adopted.inspect_err(|error| self.abort(&error.to_string())).map(|()| self.status.error = None)
    }

    /// Records the policy that a gate starts with.
    pub(super) fn begin(&mut self, prepared: Prepared) -> Result<(), StoreError> {
        if !self.books.store.is_shared() {
            return self.enact(prepared);
        }
        self.claim(Claim::Everything)?;
        let Some(mut in_force) = self.books.store.reader()?.policy()? else { return self.enact(prepared) };
        // The first release put it in force, and a replay must know where its rules for secrets ended.
        let is_unnoted = !std::mem::replace(&mut in_force.all_secrets, true);
        self.follow_policy(in_force.clone(), self.clock);
        if is_unnoted {
            self.record(Change::PolicyLoaded(Box::new(in_force)))?;
            self.claim(Claim::Everything)?;
        }
        if !prepared.is_inherited {
            return self.adopt(prepared);
        }
        self.protect(&prepared.active.protected.paths)?;
        self.announce();
        self.try_commit()
    }

    /// Keeps the policy, and puts more files out of reach. The gate must have claimed everything.
    pub(super) fn protect(&mut self, paths: &[Text]) -> Result<(), StoreError> {
        let current = self.lag.as_ref().map_or_else(|| self.active.to_record(), |lag| lag.loaded.clone());
        let protected = with_paths(&current.protected, paths);
        if protected != current.protected {
            let loaded = PolicyLoaded { protected, ..current };
            self.record(Change::PolicyLoaded(Box::new(loaded.clone())))?;
            self.follow_policy(loaded, self.clock);
        }
        Ok(())
    }

    fn enact(&mut self, Prepared { active, filled, .. }: Prepared) -> Result<(), StoreError> {
        let (reader, mut needed, mut rows) = (self.books.store.reader()?, active.families(), Default::default());
        if let Some((families, mut history, position)) = filled {
            let mut later = Vec::new();
            reader.between(position, u64::MAX, |stored| later.push(stored))?;
            later.iter().try_for_each(|stored| add_to(&mut history, stored, reader))?;
            families.iter().for_each(|family| _ = needed.remove(family));
            rows = history.into_rows();
        }
        let current = reader.families()?;
        if !needed.iter().all(|family| current.contains_key(family)) {
            return Err(StoreError::Refused("another policy was published meanwhile; try again".into()));
        }
        self.books.stage(Write::Families(active.memories()));
        self.books.fill(rows, self.clock)?;
        if let Err(error) = self.record(Change::PolicyLoaded(Box::new(active.to_record()))) {
            self.doubt.get_or_insert_default().active = Some(active);
            return Err(error);
        }
        self.put_in_force(active);
        Ok(())
    }

    pub(super) fn put_in_force(&mut self, active: ActivePolicy) {
        let Status { hash, path, mode, loaded, .. } = status_of(&active, self.clock);
        self.status = Status { hash, path, mode, loaded, error: None, ..self.status.clone() };
        let outdated = std::mem::replace(&mut self.active, active);
        (self.active.paused, self.lag) = (self.status.paused, None);
        self.litter.push(Box::new((outdated, self.cache.invalidate_all())));
        self.queue.extend(self.cache.release_for_all());
        self.announce();
    }

    fn announce(&self) {
        tracing::info!(policy = %self.status.hash.short(), path = %Visible(&self.status.path), "a policy is in force");
        if self.status.mode == Mode::Audit {
            tracing::warn!("AUDIT MODE: the policy's findings are recorded, and stop nothing");
        }
    }
}

pub(super) fn status_of(ActivePolicy { policy, .. }: &ActivePolicy, loaded: Timestamp) -> Status {
    let path = policy.files.first().map(|file| file.name.clone()).unwrap_or_default();
    Status { hash: policy.hash, path, mode: policy.mode, loaded, error: None, paused: false, daemons: Vec::new() }
}

fn add_to(history: &mut History, stored: &Stored, reader: &Reader) -> Result<(), StoreError> {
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
