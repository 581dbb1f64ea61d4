//! Who may connect. Only the hashes of keys and tokens are kept.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use foldhash::HashMap;
use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::engine::Session;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{KeyKind, KeyView};
use remit_shared::time::Timestamp;

/// The keys in force. Connections look theirs up for each request, so a revocation needs no restart.
#[derive(Clone, Debug)]
pub struct Keyring(Arc<RwLock<Keys>>);

#[derive(Debug, Default)]
struct Keys {
    by_hash: HashMap<Digest, Arc<KeyView>>,
    by_name: HashMap<Text, Arc<KeyView>>,
    /// When the state folder's agent key replaced another.
    replaced: Option<Timestamp>,
}

impl Keyring {
    /// Starts with the two keys of the state folder.
    pub fn new(agent: &str, operator: &str, replaced: Option<Timestamp>) -> Self {
        let keyring = Self(Arc::new(RwLock::new(Keys { replaced, ..Keys::default() })));
        for (secret, kind) in [(operator, KeyKind::Operator), (agent, KeyKind::Agent)] {
            let key = KeyView {
                name: kind.word().into(),
                kind,
                roles: None,
                subjects: None,
                groups: Vec::new(),
                added: None,
            };
            keyring.insert(hash_of(secret), key);
        }
        keyring
    }

    pub fn find(&self, hash: &Digest) -> Option<Arc<KeyView>> {
        self.read().by_hash.get(hash).cloned()
    }

    /// For a key that was once found.
    pub fn expect(&self, hash: &Digest) -> Result<Arc<KeyView>, RpcError> {
        self.find(hash).ok_or_else(|| RpcError::new(FORBIDDEN, "this key was revoked"))
    }

    /// Whether the key that opened the session is in force. A later key of the same name is another key.
    pub fn owns(&self, session: &Session) -> bool {
        let Some((name, opened)) = session.owner() else { return true };
        let keys = self.read();
        keys.by_name.get(name).is_some_and(|key| key.added.or(keys.replaced).is_none_or(|since| since < opened))
    }

    /// Whether this very key is in force.
    pub fn has(&self, key: &KeyView) -> bool {
        self.read().by_name.get(&key.name).is_some_and(|current| current.added == key.added)
    }

    /// Whether the key that had this name at that time is in force.
    pub fn has_had_since(&self, name: &Text, time: Timestamp) -> bool {
        self.read().by_name.get(name).is_some_and(|key| key.added.is_none_or(|added| added < time))
    }

    /// Whether a key that the session rests on has been revoked: its owner's, or one whose yes still counts.
    pub fn lacks_a_key_of(&self, session: &Session) -> bool {
        !self.owns(session) || session.approving_keys().any(|(name, time)| !self.has_had_since(name, time))
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<KeyView> {
        let mut list: Vec<KeyView> = self.read().by_hash.values().map(|key| KeyView::clone(key)).collect();
        list.sort_by_key(|key| (key.added, key.kind));
        list
    }

    pub fn insert(&self, hash: Digest, key: KeyView) {
        self.change(|keys| _ = keys.insert(hash, Arc::new(key)));
    }

    /// Makes these the only keys besides the state folder's, and returns the names of those that are gone.
    pub fn restore(&self, added: Vec<(Digest, KeyView)>) -> Vec<Text> {
        self.change(|keys| {
            let earlier: Vec<_> = keys.extract_if(|_, key| key.added.is_some()).collect();
            keys.extend(added.into_iter().map(|(hash, key)| (hash, Arc::new(key))));
            earlier.into_iter().filter(|(hash, _)| !keys.contains_key(hash)).map(|(_, key)| key.name.clone()).collect()
        })
    }

    pub fn remove(&self, name: &str) {
        self.change(|keys| keys.retain(|_, key| key.name != name));
    }

    fn read(&self) -> RwLockReadGuard<'_, Keys> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut HashMap<Digest, Arc<KeyView>>) -> T) -> T {
        let mut keys = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let result = change(&mut keys.by_hash);
        keys.by_name = keys.by_hash.values().map(|key| (key.name.clone(), key.clone())).collect();
        result
    }
}

/// 192 random bits behind a prefix that tells people and secret scanners what it is.
pub fn new_secret(prefix: &str) -> Text {
    format!("remit_{prefix}_{}", const_hex::encode(rand::random::<[u8; 24]>())).into()
}

pub fn hash_of(secret: &str) -> Digest {
    Digest::of(&[secret.as_bytes()])
}
