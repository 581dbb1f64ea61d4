//! Tells from memory that a row is not in the ledger's index. Nearly every idempotency key is new, and looking for one
//! in the index would read a page.

use fastbloom::BloomFilter;
use remit_shared::digest::Hash;
use remit_shared::ledger::RowKey;
use rusqlite::Connection;

/// 4 MiB. With five million rows, about one new key in twenty is still looked for.
const BITS: usize = if cfg!(test) { 1 << 8 } else { 32 << 20 };
const HASHES: u32 = 3;
/// The index is read a little at a time, so that the time to start does not grow with it.
const ROWS_READ_AT_ONCE: u32 = if cfg!(test) { 2 } else { 256 };

pub struct IndexFilter {
    /// Whoever crafts keys against it only has them looked for.
    rows: BloomFilter<foldhash::quality::FixedState>,
    reading: Reading,
}

/// How much of the index the filter has read.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Before(RowKey),
    Done,
    /// A damaged page should fail only the calls whose rows are on it.
    Failed,
}

impl Default for IndexFilter {
    fn default() -> Self {
        Self {
            rows: BloomFilter::with_num_bits(BITS).hasher(Default::default()).hashes(HASHES),
            reading: Reading::Before(RowKey { family: Hash::default(), id: Hash::default() }),
        }
    }
}

impl IndexFilter {
    pub fn may_have(&self, key: RowKey) -> bool {
        self.reading != Reading::Done || self.rows.contains(&key)
    }

    /// To be called for every row that is added to the index.
    pub fn add(&mut self, key: RowKey) {
        self.rows.insert(&key);
    }

    /// Reads some more of the index, if any is left.
    pub fn read_on(&mut self, database: &Connection) {
        if let Reading::Before(from) = self.reading {
            self.reading = self.read_from(database, from).unwrap_or_else(|cause| {
                tracing::warn!(%cause, "the ledger's index could not be read, so every key will be looked for in it");
                Reading::Failed
            });
        }
    }

    fn read_from(&mut self, database: &Connection, from: RowKey) -> rusqlite::Result<Reading> {
        let mut query = database.prepare_cached(
            "SELECT family, id FROM ledger_index WHERE (family, id) >= (?, ?) ORDER BY family, id LIMIT ?",
        )?;
        let keys = query.query_map((from.family.0, from.id.0, ROWS_READ_AT_ONCE + 1), |row| {
            Ok(RowKey { family: Hash(row.get(0)?), id: Hash(row.get(1)?) })
        })?;
        let keys: Vec<RowKey> = keys.collect::<Result<_, _>>()?;
        keys.iter().for_each(|key| self.add(*key));
        Ok(keys.get(ROWS_READ_AT_ONCE as usize).copied().map_or(Reading::Done, Reading::Before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u8) -> RowKey {
        RowKey { family: Hash([number % 3; 16]), id: Hash([number / 3; 16]) }
    }

    #[test]
    fn it_rules_out_nothing_if_the_index_cannot_be_read() {
        let mut filter = IndexFilter::default();
        filter.read_on(&Connection::open_in_memory().unwrap());
        assert!((0..100).all(|number| filter.may_have(key(number))));
    }

    #[test]
    fn it_rules_out_no_row_of_the_index_and_once_that_is_read_most_others() {
        let database = Connection::open_in_memory().unwrap();
        database.execute_batch(include_str!("schema.sql")).unwrap();
        for RowKey { family, id } in (0..9).map(key) {
            database.execute("INSERT INTO ledger_index VALUES (?, ?, 1)", (family.0, id.0)).unwrap();
        }
        let mut filter = IndexFilter::default();
        for _ in 0..6 {
            filter.read_on(&database);
            assert!((0..9).all(|number| filter.may_have(key(number))));
        }
        assert!((9..109).filter(|number| filter.may_have(key(*number))).count() < 10);
    }
}
