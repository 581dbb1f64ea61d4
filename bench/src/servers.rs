//! The servers, each a process of its own, with a folder on the project's disk.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::floor;
use crate::transport::{Address, Transport};
use crate::workload::{self, USUAL};

const REMIT: &str = "target/dist/remit";
const FOLDERS: &str = "target/bench";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Remit { sync: &'static str },
    Opa,
    Floor { commits: bool },
}

pub struct Server {
    pub kind: Kind,
    transport: Transport,
    pub address: Address,
    pub process: Process,
    pub folder: TempDir,
}

pub struct Process(pub Child);

impl Server {
    pub fn start(kind: Kind, transport: Transport) -> Result<Self> {
        let folder = tempfile::tempdir_in(fs::canonicalize(FOLDERS)?)?;
        match kind {
            Kind::Remit { .. } => fs::write(folder.path().join("policy.yaml"), workload::remit_policy(USUAL))?,
            Kind::Opa => workload::tools(USUAL).try_for_each(|tool| {
                fs::write(folder.path().join(format!("{tool}.rego")), workload::rego_policy(&tool))
            })?,
            Kind::Floor { .. } => {}
        }
        Self::start_in(kind, transport, folder)
    }

    /// A daemon that keeps its record in this PostgreSQL database.
    pub fn join(store: &str) -> Result<Self> {
        let folder = tempfile::tempdir_in(fs::canonicalize(FOLDERS)?)?;
        fs::write(folder.path().join("policy.yaml"), workload::remit_policy(USUAL))?;
        fs::create_dir(folder.path().join("state"))?;
        fs::write(folder.path().join("state/store"), store)?;
        Self::start_in(Kind::Remit { sync: "effects" }, Transport::Tcp, folder)
    }

    /// Kills it, and starts it on what it stored.
    pub fn restart(self) -> Result<Self> {
        drop(self.process);
        fs::remove_file(self.folder.path().join("state/url"))?;
        Self::start_in(self.kind, self.transport, self.folder)
    }

    pub fn key(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.folder.path().join(format!("state/{name}.key")))?.trim().into())
    }

    pub fn memory_mb(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
        Ok(kibibytes.context("the server has ended")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    fn start_in(kind: Kind, transport: Transport, folder: TempDir) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let socket = if matches!(kind, Kind::Remit { .. }) { "state/remit.sock" } else { "server.sock" };
        let (address, listen) = match transport {
            Transport::Tcp => (Address::Tcp(port.clone()), port.clone()),
            // A relative path, since a socket's must be short.
            Transport::Unix => {
                let name = folder.path().file_name().context("the folder has no name")?;
                (Address::Unix(Path::new(FOLDERS).join(name).join(socket)), format!("unix://{socket}"))
            }
        };
        let (program, args) = match kind {
            Kind::Remit { sync } => {
                (remit()?, vec!["serve", "--policy=policy.yaml", "--state=state", "--sync", sync, "--listen", &port])
            }
            Kind::Opa => (
                "opa".into(),
                vec!["run", "--server", "--skip-version-check", "--log-level=error", ".", "--addr", &listen],
            ),
            Kind::Floor { commits } => (
                std::env::current_exe()?,
                [floor::FLAG, &listen].into_iter().chain(commits.then_some("floor.db")).collect(),
            ),
        };
        let child = Command::new(&program).args(args).current_dir(&folder).stderr(Stdio::null()).spawn();
        let mut process = Process(child.with_context(|| format!("cannot start {}", program.display()))?);
        let (started, url) = (Instant::now(), folder.path().join("state/url"));
        while !if matches!(kind, Kind::Remit { .. }) { url.exists() } else { address.is_listening() } {
            ensure!(
                process.0.try_wait()?.is_none() && started.elapsed() < PATIENCE,
                "{} did not start",
                program.display()
            );
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(Self { kind, transport, address, process, folder })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// `REMIT` in the environment names another build.
pub fn remit() -> Result<PathBuf> {
    let program = std::env::var("REMIT").unwrap_or(REMIT.into());
    Path::new(&program).canonicalize().with_context(|| format!("{program} is missing; start this with bench/run"))
}
