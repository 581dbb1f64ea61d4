//! The real daemon, in a temporary folder.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

/// The `remit` that was built with this benchmark.
pub const BUILT: &str = env!("CARGO_BIN_EXE_remit");

pub struct Daemon {
    pub process: Child,
    folder: TempDir,
}

impl Daemon {
    /// Returns once it is ready.
    pub fn start(program: &str, policy: &str, flags: &[String]) -> io::Result<Self> {
        // Not the system's temporary folder, which may be in memory and so make a sync free.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        std::fs::write(folder.path().join("policy.yaml"), policy)?;
        let mut serve = remit(program, folder.path(), &["serve", "--policy=policy.yaml", "--listen=127.0.0.1:0"]);
        let mut daemon = Self { process: serve.args(flags).stderr(Stdio::null()).spawn()?, folder };
        while !daemon.folder().join("state/url").exists() {
            if let Some(status) = daemon.process.try_wait()? {
                return Err(io::Error::other(format!("the daemon ended with {status}")));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(daemon)
    }

    /// It holds `policy.yaml` and `state`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

/// A command that finds the daemon in that folder.
pub fn remit(program: &str, folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(folder).env("REMIT_STATE", folder.join("state")).env_remove("CLAUDE_PROJECT_DIR");
    // Cargo sets it, and the loader would search its folders at each start, as it does for no user.
    command.env_remove("LD_LIBRARY_PATH");
    command
}
