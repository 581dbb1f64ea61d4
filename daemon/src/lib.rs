//! The daemon: it takes requests over WebSocket, has the engine decide them, and records each decision before it replies.

mod clock;
mod config;
mod daemon;
mod fair_queue;
mod file_id;
mod gate;
mod keys;
mod model;
mod monitor;
mod opening;
mod policy_file;
mod reload;
mod retention;
mod roster;
mod runner;
mod server;
#[cfg(test)]
#[path = "../tests/simulation/mod.rs"]
mod simulation;
mod start_error;
mod state_folder;
mod store;
mod system_time;

pub use config::{Config, Retention, SyncMode, TlsFiles};
pub use daemon::Daemon;
pub use opening::migrate;
pub use policy_file::{PolicyFileError, read_draft, read_policy, read_policy_text};
pub use start_error::StartError;
pub use state_folder::{DATABASE, is_state_file};
pub use store::{BadUrl, PostgresUrl, StoreError, Stored, StoredRecord as Reader, Verified};
