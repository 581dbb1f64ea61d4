//! Who may connect. Only the hashes of keys and tokens are kept.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{KeyKind, KeyView};

/// The keys in force. Connections look theirs up for each request, so a revocation needs no restart.
#[derive(Clone, Debug)]
pub struct Keyring(Arc<RwLock<HashMap<Digest, Arc<KeyView>>>>);

impl Keyring {
    /// Starts with the two keys of the state folder.
    pub fn new(agent: &str, operator: &str) -> Self {
        let built_in = |secret, kind: KeyKind| {
            let key = KeyView { name: kind.word().into(), kind, roles: None, subjects: None, added: None };
            (hash_of(secret), Arc::new(key))
        };
        Self(Arc::new(RwLock::new([built_in(operator, KeyKind::Operator), built_in(agent, KeyKind::Agent)].into())))
    }

    pub fn find(&self, hash: &Digest) -> Option<Arc<KeyView>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(hash).cloned()
    }

    /// For a key that was once found.
    pub fn expect(&self, hash: &Digest) -> Result<Arc<KeyView>, RpcError> {
        self.find(hash).ok_or_else(|| RpcError::new(FORBIDDEN, "this key was revoked"))
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<KeyView> {
        let keys = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut list: Vec<KeyView> = keys.values().map(|key| KeyView::clone(key)).collect();
        list.sort_by_key(|key| (key.added, key.kind));
        list
    }

    pub fn insert(&self, hash: Digest, key: KeyView) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(hash, Arc::new(key));
    }

    /// Makes these the only keys besides the state folder's.
    pub fn restore(&self, added: Vec<(Digest, KeyView)>) {
        let mut keys = self.0.write().unwrap_or_else(PoisonError::into_inner);
        keys.retain(|_, key| key.added.is_none());
        keys.extend(added.into_iter().map(|(hash, key)| (hash, Arc::new(key))));
    }

    pub fn remove(&self, name: &str) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).retain(|_, key| key.name != name);
    }
}

/// 192 random bits behind a prefix that tells people and secret scanners what it is.
pub fn new_secret(prefix: &str) -> Text {
    format!("remit_{prefix}_{}", const_hex::encode(rand::random::<[u8; 24]>())).into()
}

pub fn hash_of(secret: &str) -> Digest {
    Digest::of(&[secret.as_bytes()])
}
