//! What a hook is told on its command line, and how long it may take.

use std::path::PathBuf;
use std::time::Duration;

use remit_client::{Client, StateDir};
use remit_shared::Text;

/// How long the installed settings let a hook run before its host gives up on it.
pub(crate) const TIMEOUT_SECONDS: u64 = 600;
/// The most that [`Config::hold`] may be. It leaves a minute for a slow daemon before the host gives up on the hook.
pub const LONGEST_HOLD: Duration = Duration::from_secs(TIMEOUT_SECONDS - 60);

/// How a hook reaches the gate, and whose calls it puts there.
pub struct Config {
    /// Holds an agent key.
    pub client: Client,
    /// Where tokens are kept, which need not be the daemon's own folder.
    pub state: StateDir,
    /// The role of the session and of its sub-agents.
    pub role: Text,
    /// How long a held call waits for an answer.
    pub hold: Duration,
    /// The file that the hooks were installed in, if it has an unusual name or place.
    pub settings: Option<PathBuf>,
}
