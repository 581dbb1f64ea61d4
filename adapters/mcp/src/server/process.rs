//! Starts a server so that it can be ended whole.
//!
//! A launcher such as `npx` or `uvx` is the server's parent, and killing it would leave the server running. So the
//! command gets a process group, and a watchdog ends that group once a pipe from this process closes. The system closes
//! the pipe however this process ends, even by SIGKILL.

use std::io;
use std::process::Stdio;

use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::GRACE;
use crate::log;

/// `$1` is the group. The first `kill` fails if nothing is left in it.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$1" || exit; sleep 1; kill -s KILL -- "-$1""#;

/// A running stdio server, with whatever it has started.
pub struct ServerProcess {
    /// The command itself, which may be only a launcher.
    pub child: Child,
    watchdog: Option<Child>,
}

impl ServerProcess {
    /// Its standard input and output are pipes.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).kill_on_drop(true).spawn()?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG, "remit-watchdog"]).args(child.id().map(|group| group.to_string()));
        // In a group of its own, so that a signal to this process's group spares it.
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let watchdog = watchdog.spawn().inspect_err(|cause| {
            log(format!("what the server starts may outlive it, since /bin/sh cannot be run: {cause}"));
        });
        Ok(Self { child, watchdog: watchdog.ok() })
    }

    /// Close its input first: it has a moment to leave by itself.
    pub async fn end(self) {
        let Self { mut child, watchdog } = self;
        let _ = timeout(GRACE, child.wait()).await;
        if let Some(mut watchdog) = watchdog {
            // Waiting closes its input.
            let _ = watchdog.wait().await;
        }
        let _ = child.kill().await;
    }
}
