//! The daemon's time: a [`Clock`](clock::Clock) that is pure, and what feeds it.

pub mod clock;
mod system;

pub use system::Time;
