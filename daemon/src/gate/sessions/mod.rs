//! The gate's sessions in memory. They are a cache of the store, from which any of them can be folded again.

mod cache;
mod embedding_queue;
mod load;
mod table;
mod usage;

pub use cache::{SessionCache, Wait};
pub use embedding_queue::EmbeddingQueue;
pub use load::{Load, Loaded};
pub use table::CachedSession;
#[cfg(test)]
pub use usage::KeyLimits;
