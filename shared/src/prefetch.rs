//! Hints that memory is about to be read. They change no result.
//!
//! A session has usually left the processor's caches by its next call. Its parts would then be fetched one after
//! another, as the checks come to them. Asked for beforehand, they arrive together.

const LINE_BYTES: usize = 64;
/// A call reads little of a large session, so only the start of each part is asked for.
const MAX_BYTES: usize = 2048;
const MAX_ENTRIES: usize = 16;
const NEAREST_CACHE: i32 = 0;

/// Asks for the value itself, and not for what it points to.
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let lead = start.addr() % LINE_BYTES;
    for offset in (0..lead + size_of_val(value).min(MAX_BYTES)).step_by(LINE_BYTES) {
        branches::prefetch_read_data::<_, NEAREST_CACHE>(start.wrapping_add(offset));
    }
}

/// For a table, which does not show its memory as one value.
pub(crate) fn prefetch_entries<'a, K: 'a, V: 'a>(table: impl IntoIterator<Item = (&'a K, &'a V)>) {
    for (key, value) in table.into_iter().take(MAX_ENTRIES) {
        prefetch(key);
        prefetch(value);
    }
}
