//! Changes to the whole gate: its keys and its pause. Each is committed alone, and only then takes effect.

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{AddKey, KeyKind, KeyView};
use remit_shared::record::Change;
use remit_shared::visible::Visible;

use super::{Gate, Halt, Ticket};
use crate::keys::hash_of;
use crate::store::{Store, StoreError, Write};

const MAX_KEYS: usize = 1000;
const MAX_KEY_NAME_BYTES: usize = 64;

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn pause(&mut self, paused: bool, by: &Text) -> Result<(), Halt> {
        if paused != self.status.paused {
            self.record_alone(Write::Paused(paused), Change::Paused { paused, by: by.clone() })?;
            (self.status.paused, self.active.paused) = (paused, paused);
        }
        Ok(())
    }

    pub(super) fn note_publication(&mut self, hash: Fingerprint, by: &Text) -> Result<(), Halt> {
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
        self.cache.residents.wake_owned(|owner| owner == name, self.clock);
        Ok(())
    }

    /// Takes the keys as the store has them, and has the sessions of those that are gone ended.
    pub(super) fn restore_keys(&mut self, keys: Vec<(Digest, KeyView)>) {
        let gone = self.keyring.restore(keys);
        if !gone.is_empty() {
            self.cache.residents.wake_owned(|owner| gone.contains(owner), self.clock);
        }
    }

    fn record_alone(&mut self, write: Write, change: Change) -> Result<(), StoreError> {
        self.books.stage(write);
        self.record(change)
    }

    /// The gate must have claimed everything, and have no session's events uncommitted.
    pub(super) fn record(&mut self, change: Change) -> Result<(), StoreError> {
        let at = self.tick();
        self.books.flush |= !matches!(change, Change::Sealed { .. });
        self.books.append_to_gate(at, change);
        self.try_commit()
    }
}

fn refused(reason: String) -> Result<(), Halt> {
    Err(Halt::Rejected(RpcError::refused(reason)))
}
