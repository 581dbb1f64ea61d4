//! The order in which agents' requests reach the gate, when more wait than one batch holds.
//!
//! This is weighted fair queueing. Keys get equal shares, a key's sessions divide its share, and the request that would
//! finish first under those shares goes first. So a short request waits for one batch, however much others have sent.

use std::collections::BTreeMap;

use foldhash::HashMap;
use remit_shared::Text;
use remit_shared::ids::SessionId;

/// The cost of a batch, in bytes of requests.
pub const BATCH_COST: usize = 32 << 10;
/// Keeps a share of a small cost from rounding to nothing.
const SCALE: u128 = 1024;

/// Whose share a request is taken from.
#[derive(Clone, Debug)]
pub struct Sender {
    pub key: Text,
    /// None if the request opens one, or if the gate has yet to look its token up.
    pub session: Option<SessionId>,
    pub connection: u64,
}

pub struct FairQueue<T> {
    /// By when each would finish, and then by arrival.
    waiting: BTreeMap<(u128, u64), (Sender, usize, T)>,
    arrivals: u64,
    /// How much each key that has had requests waiting has been served.
    progress: u128,
    /// When the last request of each would finish.
    keys: HashMap<Text, HashMap<Flow, (u128, u64)>>,
    connections: HashMap<u64, (u128, u64)>,
}

#[derive(PartialEq, Eq, Hash)]
enum Flow {
    Session(SessionId),
    Connection(u64),
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        let (waiting, keys, connections) = Default::default();
        Self { waiting, arrivals: 0, progress: 0, keys, connections }
    }
}

impl<T> FairQueue<T> {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn push(&mut self, sender: Sender, cost: usize, request: T) {
        let flows = self.keys.entry(sender.key.clone()).or_default();
        let earlier = flows.remove(&sender.flow()).map_or(0, |(finish, _)| finish);
        let finish = earlier.max(self.progress) + cost as u128 * SCALE * (flows.len() as u128 + 1);
        // A connection's requests take effect in the order sent, whatever their sessions.
        let finish = self.connections.get(&sender.connection).map_or(finish, |(last, _)| finish.max(*last));
        self.arrivals += 1;
        let place = (finish, self.arrivals);
        flows.insert(sender.flow(), place);
        self.connections.insert(sender.connection, place);
        self.waiting.insert(place, (sender, cost, request));
    }

    /// The requests that come first and fit in `room`, or else the first alone.
    pub fn take(&mut self, room: usize) -> Vec<T> {
        let (mut batch, mut spent) = (Vec::new(), 0);
        while let Some(first) = self.waiting.first_entry().filter(|it| batch.is_empty() || spent + it.get().1 <= room) {
            let (place, (sender, cost, request)) = first.remove_entry();
            self.progress += cost as u128 * SCALE / self.keys.len().max(1) as u128;
            self.forget(&sender, place);
            batch.push(request);
            spent += cost;
        }
        batch
    }

    /// Drops what is kept about a sender, if nothing of its waits behind this place.
    fn forget(&mut self, sender: &Sender, place: (u128, u64)) {
        if self.connections.get(&sender.connection) == Some(&place) {
            self.connections.remove(&sender.connection);
        }
        let Some(flows) = self.keys.get_mut(&sender.key) else { return };
        if flows.get(&sender.flow()) == Some(&place) {
            flows.remove(&sender.flow());
        }
        if flows.is_empty() {
            self.keys.remove(&sender.key);
        }
    }
}

impl Sender {
    fn flow(&self) -> Flow {
        self.session.clone().map_or(Flow::Connection(self.connection), Flow::Session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: usize = 20 << 10;

    fn sender(key: &str, session: &str, connection: u64) -> Sender {
        Sender { key: key.into(), session: Some(session.into()), connection }
    }

    fn rest<T>(queue: &mut FairQueue<T>) -> Vec<T> {
        std::iter::from_fn(|| (!queue.is_empty()).then(|| queue.take(BATCH_COST))).flatten().collect()
    }

    #[test]
    fn a_short_request_is_in_the_next_batch_however_the_long_ones_are_spread() {
        for (keys, sessions) in [(1, 1), (1, 50), (50, 50)] {
            let mut queue = FairQueue::default();
            for number in 0..100 {
                let (key, session) = (format!("k{}", number % keys), format!("s{}", number % sessions));
                queue.push(sender(&key, &session, number), LONG, "long");
            }
            assert_eq!(queue.take(BATCH_COST), ["long"]);
            queue.push(sender("k0", "quiet", 100), 200, "short");
            assert!(queue.take(BATCH_COST).contains(&"short"), "{keys} keys, {sessions} sessions");
        }
    }

    #[test]
    fn a_key_gains_nothing_by_having_more_sessions() {
        let mut queue = FairQueue::default();
        for number in 0..400 {
            queue.push(sender("many", &format!("s{}", number % 20), number), LONG, "many");
            queue.push(sender("one", "s", 1000 + number), LONG, "one");
        }
        let served = rest(&mut queue).into_iter().take(400).filter(|key| *key == "one").count();
        assert!((180..=220).contains(&served), "{served}");
    }

    #[test]
    fn a_long_request_is_not_kept_waiting_for_ever_by_short_ones() {
        let mut queue = FairQueue::default();
        queue.push(sender("k", "long", 0), 10 * BATCH_COST, true);
        let is_served = |_| {
            (1..=100).for_each(|connection| queue.push(sender("k", "busy", connection), 400, false));
            queue.take(BATCH_COST).contains(&true)
        };
        assert!((0..25).any(is_served));
    }

    #[test]
    fn each_connection_keeps_its_order_and_nothing_is_left_behind() {
        let (mut rng, mut queue, mut served) = (fastrand::Rng::with_seed(1), FairQueue::default(), Vec::new());
        for number in 0..2000 {
            let (key, session, connection) = (rng.u8(..3).to_string(), rng.u8(..6).to_string(), rng.u64(..8));
            queue.push(sender(&key, &session, connection), rng.usize(1..LONG), (connection, number));
            if rng.u8(..5) == 0 {
                served.extend(queue.take(BATCH_COST));
            }
        }
        served.extend(rest(&mut queue));
        assert_eq!(served.len(), 2000);
        assert!((0..8).all(|wanted| served.iter().filter(|(connection, _)| *connection == wanted).is_sorted()));
        assert!(queue.keys.is_empty() && queue.connections.is_empty());
    }
}
