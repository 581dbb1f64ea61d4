//! The ledger rows that SQLite's index does not have yet.

use foldhash::HashMap;
use remit_shared::ledger::RowKey;

/// Rows are indexed a group at a time. A group's ids begin alike, so its rows share the index's pages.
const GROUPS: usize = if cfg!(test) { 4 } else { 256 };

/// Each with its number in the table `ledger`.
pub struct UnindexedRows {
    groups: Vec<Group>,
    len: usize,
}

#[derive(Clone, Default)]
struct Group {
    numbers: HashMap<RowKey, u64>,
    /// The lowest of them.
    oldest: Option<u64>,
}

impl Default for UnindexedRows {
    fn default() -> Self {
        Self { groups: vec![Group::default(); GROUPS], len: 0 }
    }
}

impl UnindexedRows {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, key: RowKey) -> Option<u64> {
        self.groups.get(group_of(key))?.numbers.get(&key).copied()
    }

    pub fn insert(&mut self, key: RowKey, number: u64) {
        if let Some(group) = self.groups.get_mut(group_of(key)) {
            self.len += usize::from(group.numbers.insert(key, number).is_none());
            group.oldest = Some(group.oldest.map_or(number, |oldest| oldest.min(number)));
        }
    }

    /// No row's number is lower.
    pub fn oldest(&self) -> Option<u64> {
        self.groups.iter().filter_map(|group| group.oldest).min()
    }

    /// Removes up to `most` rows of the oldest row's group, oldest first, and returns them in the index's order.
    pub fn take_oldest(&mut self, most: usize) -> Vec<(RowKey, u64)> {
        let oldest = self.oldest();
        let Some(group) = self.groups.iter_mut().find(|group| group.oldest == oldest) else { return Vec::new() };
        let mut taken: Vec<_> = group.numbers.drain().collect();
        group.numbers.shrink_to(most);
        group.oldest = None;
        self.len -= taken.len();
        // An agent can choose keys that all fall in one group.
        if taken.len() > most {
            taken.select_nth_unstable_by_key(most, |(_, number)| *number);
            taken.drain(most..).for_each(|(key, number)| self.insert(key, number));
        }
        taken.sort_unstable_by_key(|(key, _)| (key.family, key.id));
        taken
    }

    pub fn retain(&mut self, is_kept: impl Fn(u64) -> bool) {
        for group in &mut self.groups {
            group.numbers.retain(|_, number| is_kept(*number));
            group.oldest = group.numbers.values().copied().min();
        }
        self.len = self.groups.iter().map(|group| group.numbers.len()).sum();
    }
}

fn group_of(key: RowKey) -> usize {
    let [first, ..] = key.id.0;
    usize::from(first) * GROUPS / 256
}

#[cfg(test)]
mod tests {
    use remit_shared::digest::Hash;

    use super::*;

    #[test]
    fn rows_that_crowd_one_group_are_taken_a_few_at_a_time_and_oldest_first() {
        let key = |number: u64| RowKey { family: Hash::default(), id: Hash(u128::from(100 - number).to_be_bytes()) };
        let mut rows = UnindexedRows::default();
        (1..=5).for_each(|number| rows.insert(key(number), number));
        assert_eq!(rows.take_oldest(2), [(key(2), 2), (key(1), 1)]);
        assert_eq!((rows.len(), rows.oldest(), rows.get(key(1)), rows.get(key(5))), (3, Some(3), None, Some(5)));
        rows.retain(|number| number != 3);
        assert_eq!((rows.len(), rows.oldest()), (2, Some(4)));
    }
}
