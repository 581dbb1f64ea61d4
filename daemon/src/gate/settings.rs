//! Changes to the whole gate: its policy, its keys and its pause. Each is committed alone, and only then takes effect.

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::engine::{History, Regime};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{AddKey, KeyKind, KeyView, Mode, Status};
use remit_shared::record::Change;
use remit_shared::time::Moment;
use remit_shared::visible::Visible;

use super::{Gate, Halt, Ticket};
use crate::keys::hash_of;
use crate::store::{Reader, Store, StoreError, Write};

const MAX_KEYS: usize = 1000;
const MAX_KEY_NAME_BYTES: usize = 64;

/// A policy that is ready to be put in force.
pub struct Prepared {
    pub(super) regime: Regime,
    /// The ledger rows that it newly needs, as of a position in the record.
    filled: Option<(History, u64)>,
}

impl Prepared {
    /// This may read the whole record, so the gate does not do it.
    pub fn new(mut regime: Regime, reader: &Reader) -> Result<Self, StoreError> {
        regime.pepper = Some(reader.key()?.pepper);
        let missing = &regime.families() - &reader.families()?;
        if missing.is_empty() {
            return Ok(Self { regime, filled: None });
        }
        if !reader.is_whole()? {
            tracing::warn!(
                "the policy has a new lasting budget, key or rule, which counts only what retention has left"
            );
        }
        let (mut history, mut position) = (History::new(regime.clone(), missing), 0);
        reader.scan(|stored| {
            history.add(&stored.event);
            position = stored.position;
            Ok::<_, StoreError>(())
        })?;
        Ok(Self { regime, filled: Some((history, position)) })
    }
}

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn adopt(&mut self, prepared: Prepared) -> Result<(), StoreError> {
        self.commit();
        self.recover().inspect_err(|error| self.abort(&error.to_string()))?;
        if (prepared.regime.policy.hash, &prepared.regime.protected)
            == (self.regime.policy.hash, &self.regime.protected)
        {
            self.status.error = None;
            return Ok(());
        }
        self.enact(prepared).inspect_err(|error| self.abort(&error.to_string()))
    }

    pub(super) fn enact(&mut self, Prepared { regime, filled }: Prepared) -> Result<(), StoreError> {
        self.books.stage(Write::Families(regime.memories()));
        let mut rows = Default::default();
        if let Some((mut history, position)) = filled {
            self.books.store.events_after(position, &mut |stored| history.add(&stored.event))?;
            rows = history.into_rows();
        }
        self.books.fill(rows, self.clock)?;
        if let Err(error) = self.record(Change::PolicyLoaded(Box::new(regime.to_record()))) {
            self.doubt.get_or_insert_default().regime = Some(regime);
            return Err(error);
        }
        self.put_in_force(regime);
        Ok(())
    }

    pub(super) fn put_in_force(&mut self, regime: Regime) {
        self.status = Status { paused: self.status.paused, ..status_of(&regime, self.clock) };
        let outdated = std::mem::replace(&mut self.regime, regime);
        self.regime.paused = self.status.paused;
        self.litter = Some(Box::new((outdated, self.cache.invalidate_all())));
        tracing::info!(policy = %self.status.hash.short(), path = %Visible(&self.status.path), "a policy is in force");
        if self.status.mode == Mode::Audit {
            tracing::warn!("AUDIT MODE: the policy's findings are recorded, and stop nothing");
        }
    }

    pub(super) fn pause(&mut self, paused: bool, by: &Text) -> Result<(), Halt> {
        if paused != self.status.paused {
            self.record_alone(Write::Paused(paused), Change::Paused { paused, by: by.clone() })?;
            (self.status.paused, self.regime.paused) = (paused, paused);
        }
        Ok(())
    }

    pub(super) fn note_publication(&mut self, hash: Fingerprint, by: &Text) -> Result<(), Halt> {
        self.try_commit()?;
        self.record(Change::PolicyPublished { hash, by: by.clone() })?;
        tracing::info!(policy = %hash.short(), by = %Visible(by), "an operator publishes a policy");
        Ok(())
    }

    pub(super) fn add_key(&mut self, request: &AddKey, secret: &str, by: &Text) -> Result<(), Halt> {
        let AddKey { name, kind, roles, subjects } = request.clone();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c));
        if name.is_empty() || name.len() > MAX_KEY_NAME_BYTES || !is_plain {
            let advice = format!("a key's name is 1 to {MAX_KEY_NAME_BYTES} letters, digits and `-_.@`");
            return Err(Halt::Rejected(RpcError::invalid_params(advice)));
        }
        if kind != KeyKind::Agent && (roles.is_some() || subjects.is_some()) {
            return Err(Halt::Rejected(RpcError::invalid_params(
                "only an agent key can be limited to roles or subjects",
            )));
        }
        let keys = self.keyring.list();
        if keys.iter().any(|key| key.name == name) {
            return refused(format!("there is already a key named {name}"));
        }
        if keys.len() >= MAX_KEYS {
            return refused(format!("there may be {MAX_KEYS} keys"));
        }
        let (hash, key) =
            (hash_of(secret), KeyView { name: name.clone(), kind, roles, subjects, added: Some(self.tick()) });
        self.record_alone(Write::Key { hash, key: key.clone() }, Change::KeyAdded { name, kind, by: by.clone() })?;
        self.keyring.insert(hash, key);
        Ok(())
    }

    pub(super) fn revoke_key(&mut self, name: &Text, by: &Text) -> Result<(), Halt> {
        match self.keyring.list().iter().find(|key| key.name == *name).map(|key| key.added) {
            None => return refused(format!("there is no key named {name:?}")),
            Some(None) => {
                return refused(format!("to replace this key, delete {name}.key in the state folder and restart"));
            }
            Some(Some(_)) => {}
        }
        self.record_alone(Write::KeyRevoked(name.clone()), Change::KeyRevoked { name: name.clone(), by: by.clone() })?;
        self.keyring.remove(name);
        Ok(())
    }

    /// Seals the heads of the sessions that have moved. There must be nothing uncommitted.
    pub fn seal(&mut self) {
        if let Err(error) = self.recover().and_then(|()| self.books.seal().map_or(Ok(()), |seal| self.record(seal))) {
            self.abort(&error.to_string());
        }
    }

    /// Tries the store with a real commit: a seal, even of nothing. There must be nothing uncommitted.
    pub fn probe(&mut self) {
        if let Err(error) = self.recover().and_then(|()| self.seal_anyway()) {
            self.abort(&error.to_string());
        }
    }

    pub(super) fn seal_anyway(&mut self) -> Result<(), StoreError> {
        self.record(self.books.seal().unwrap_or(Change::Sealed { heads: Vec::new() }))
    }

    fn record_alone(&mut self, write: Write, change: Change) -> Result<(), StoreError> {
        self.try_commit()?;
        self.books.stage(write);
        self.record(change)
    }

    pub(super) fn record(&mut self, change: Change) -> Result<(), StoreError> {
        let at = self.tick();
        self.books.flush |= !matches!(change, Change::Sealed { .. });
        self.books.append_to_gate(at, change);
        self.try_commit()
    }
}

pub(super) fn status_of(Regime { policy, .. }: &Regime, loaded: Moment) -> Status {
    let path = policy.files.first().map(|file| file.name.clone()).unwrap_or_default();
    Status { hash: policy.hash, path, mode: policy.mode, loaded, error: None, paused: false }
}

fn refused(reason: String) -> Result<(), Halt> {
    Err(Halt::Rejected(RpcError::refused(reason)))
}
