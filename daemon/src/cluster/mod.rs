//! What a daemon does only when it shares its store with others.
//!
//! The gate meets it as a [`Topology`](crate::gate::Topology), which is chosen once, when the daemon starts.

mod membership;
mod replication;

pub use membership::Membership;
pub use replication::Cluster;
