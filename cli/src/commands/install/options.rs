//! The flags that `remit install` takes both for hooks and for servers.

use std::path::PathBuf;

use clap::Args;

use crate::flags::Access;
use crate::hooks::hold;

#[derive(Args)]
pub struct Options {
    /// The settings file [default: the host's own, for this user]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The policy to start the daemon with [default: the last one, else the starter or a draft]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Start no daemon, because you run `remit serve` yourself
    #[arg(long)]
    pub no_start: bool,
    /// The role of each session and of its sub-agents [default: the installed one, else coder, or agent for servers]
    #[arg(long)]
    pub role: Option<String>,
    /// How long a held call waits before the model is told to retry [default: the installed hooks', else 9m in Claude
    /// Code, 30s in the other agents and 50s for servers]
    #[arg(long, value_name = "DURATION", value_parser = |text: &str| hold(text).map(|_| text.to_owned()))]
    pub hold: Option<String>,
    /// Take Remit out of the settings again
    #[arg(long)]
    pub undo: bool,
    /// Show the change, and do not make it
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub access: Access,
}
