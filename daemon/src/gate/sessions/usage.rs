//! How many sessions and how much memory each key's sessions take, so that no key can take all there is.

use foldhash::HashMap;
use remit_shared::Text;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::time::{Duration, Timestamp};

/// How long to wait before looking again through sessions that could not be evicted.
const EVICT_AGAIN_AFTER: Duration = Duration::from_secs(1);

/// What the sessions of one key may take.
#[derive(Clone, Copy)]
pub struct KeyLimits {
    /// How many may be live.
    pub sessions: usize,
    /// Past this, the sessions that were used longest ago leave memory.
    pub evict_bytes: usize,
    /// Past this, the key's sessions take on nothing more.
    pub most_bytes: usize,
}

impl Default for KeyLimits {
    fn default() -> Self {
        Self { sessions: 100_000, evict_bytes: 192 << 20, most_bytes: 320 << 20 }
    }
}

#[derive(Default)]
pub struct Usage {
    limits: KeyLimits,
    keys: HashMap<Text, Total>,
    /// The keys that are past `evict_bytes`, each with when to evict.
    over_limit: HashMap<Text, Timestamp>,
}

/// What one session adds to its key's total.
#[derive(Clone, Default)]
pub struct Footprint {
    pub key: Text,
    pub is_live: bool,
    pub bytes: usize,
}

#[derive(Clone, Copy, Default)]
struct Total {
    sessions: usize,
    bytes: usize,
}

impl Usage {
    #[cfg(test)]
    pub fn set_limits(&mut self, limits: KeyLimits) {
        self.limits = limits;
    }

    pub fn add(&mut self, Footprint { key, is_live, bytes }: &Footprint) {
        let total = self.keys.entry(key.clone()).or_default();
        *total = Total { sessions: total.sessions + usize::from(*is_live), bytes: total.bytes + bytes };
        if total.bytes > self.limits.evict_bytes {
            self.over_limit.entry(key.clone()).or_default();
        }
    }

    pub fn remove(&mut self, Footprint { key, is_live, bytes }: &Footprint) {
        if let Some(total) = self.keys.get_mut(key) {
            *total = Total { sessions: total.sessions - usize::from(*is_live), bytes: total.bytes - bytes };
        }
    }

    pub fn clear(&mut self) {
        *self = Self { limits: self.limits, ..Self::default() };
    }

    /// No key is near its limit on memory.
    pub fn is_under_limits(&self) -> bool {
        self.over_limit.is_empty()
    }

    pub fn check_room_for_session(&self, key: &Text) -> Result<(), RpcError> {
        let most = self.limits.sessions;
        if self.total(key).sessions >= most {
            return Err(RpcError::refused(format!("one key may have {most} live sessions; close those that are done")));
        }
        self.check_room(key)
    }

    pub fn check_room(&self, key: &Text) -> Result<(), RpcError> {
        let most = self.limits.most_bytes;
        if self.total(key).bytes > most {
            return Err(RpcError::refused(format!(
                "one key's sessions may keep {} MiB in memory; answer their held calls, or close some",
                most >> 20
            )));
        }
        Ok(())
    }

    /// A key whose sessions are due to be evicted.
    pub fn next_to_evict(&mut self, now: Timestamp) -> Option<Text> {
        let (key, due) = self.over_limit.iter_mut().find(|(_, due)| **due <= now)?;
        *due = now + EVICT_AGAIN_AFTER;
        Some(key.clone())
    }

    /// Eviction goes on to well under the limit, so that it is seldom needed.
    pub fn is_eviction_done(&mut self, key: &Text) -> bool {
        let (bytes, limit) = (self.total(key).bytes, self.limits.evict_bytes);
        let is_done = bytes <= limit - limit / 8;
        if is_done {
            self.over_limit.remove(key);
        }
        is_done
    }

    fn total(&self, key: &Text) -> Total {
        self.keys.get(key).copied().unwrap_or_default()
    }
}
