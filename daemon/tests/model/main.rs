//! The real all-MiniLM-L6-v2, which the first run downloads.

// The helpers here are test code too, which clippy does not know.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic)]

mod live;
mod loading;
mod scores;

use std::path::Path;
use std::sync::LazyLock;

use remit_shared::engine::ActivePolicy;
use remit_shared::value::Protected;

const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const OFFICE: &str = include_str!("office.yaml");

/// Loaded once, so that tests do not download side by side.
static ACTIVE: LazyLock<ActivePolicy> = LazyLock::new(|| {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/model/office.yaml");
    ActivePolicy::new(remit_daemon::read_policy(&file).unwrap(), Protected::default())
});

fn without_model() -> String {
    OFFICE.replace(&format!("model: {MODEL}"), "")
}
