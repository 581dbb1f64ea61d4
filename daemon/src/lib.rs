//! The daemon: it takes requests over WebSocket, has the engine decide them, and records each decision before it replies.

mod cluster;
mod config;
mod daemon;
mod file_id;
mod gate;
mod keys;
mod model;
mod monitor;
mod net;
mod opening;
mod policy_file;
mod reload;
mod retention;
mod rpc;
mod rule_metrics;
mod runner;
#[cfg(test)]
#[path = "../tests/simulation/mod.rs"]
mod simulation;
mod start_error;
mod state_folder;
mod store;
mod time;
mod webhook;
mod webhook_url;

pub use config::{Config, Retention, SyncMode, TlsFiles, WebhookConfig};
pub use daemon::Daemon;
pub use opening::migrate;
pub use policy_file::{PolicyFileError, read_draft, read_policy, read_policy_text};
pub use start_error::StartError;
pub use state_folder::{DATABASE, WEBHOOK_URL, is_state_file};
pub use store::review::Log;
pub use store::{BadUrl, PostgresUrl, StoreError, StoredEvent, StoredRecord, Verified};
pub use webhook_url::{BadWebhookUrl, WebhookUrl};

/// The JSON-RPC wrapping of messages, which the fuzz targets test without a daemon.
#[doc(hidden)]
pub mod envelope {
    pub use crate::rpc::reply::{Id, message as reply};
    pub use crate::rpc::request::{brief, unwrap_envelope as open};
}
