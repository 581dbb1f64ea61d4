//! Estimates of the memory that the indexes take.

use crate::Text;

/// The bytes that a table takes, without what its entries point to.
pub fn table_bytes<Key, Value>(table: &foldhash::HashMap<Key, Value>) -> usize {
    // An eighth of its slots stay empty, and each has a byte of its own.
    table.capacity() * 8 / 7 * (size_of::<(Key, Value)>() + 1)
}

/// The bytes that a text takes apart from itself. A short one takes none.
pub fn heap_bytes(text: &Text) -> usize {
    if text.is_heap_allocated() { text.len() + 2 * size_of::<usize>() } else { 0 }
}
