//! `remit demo`.

use std::io::{IsTerminal, stdin, stdout};
use std::net::Ipv4Addr;
use std::path::PathBuf;

use clap::Args;
use remit_client::StateDir;
use remit_daemon::{Config, Daemon};

use crate::demo;
use crate::failure::CliResult;

#[derive(Args)]
pub struct Demo {
    /// Print each decision instead of opening the console, and let a stand-in answer the held call
    #[arg(long)]
    headless: bool,
    /// Run headless, and write each story to this folder as a recording
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

impl Demo {
    pub async fn run(self) -> CliResult {
        let folder = tempfile::Builder::new().prefix("remit-demo-").rand_bytes(4).tempdir()?;
        let (policy, state) = (folder.path().join("policy.yaml"), folder.path().join("state"));
        std::fs::write(&policy, demo::POLICY)?;
        let config = Config::new(policy.clone(), state, (Ipv4Addr::LOCALHOST, 0).into());
        let _daemon = Daemon::start(&config)?;
        let state = StateDir(config.state);
        if let Some(folder) = self.record {
            demo::run_headless(&state).await?;
            demo::record(&state, &folder)
        } else if self.headless || !stdin().is_terminal() || !stdout().is_terminal() {
            demo::run_headless(&state).await
        } else {
            demo::run_with_console(&state, &policy).await
        }
    }
}
