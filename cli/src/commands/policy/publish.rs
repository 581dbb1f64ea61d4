//! `remit policy publish` and `remit policy restore`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use remit_client::Client;
use remit_daemon::read_policy_text;
use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{GetPolicy, GetStatus, PublishPolicy, Published, ReadPolicy, RestorePolicy};
use serde_json::json;

use super::history::hash_beginning_with;
use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::output::{Format, line};

/// A daemon waits until its file has settled, and may then have a ledger to fill from the record.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Publish {
    /// The draft of the policy's root file; what it includes is found from the daemon's file
    file: PathBuf,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Restore {
    /// The start of its hash, as `remit policy history` lists it
    hash: String,
    #[command(flatten)]
    target: Target,
}

// The daemon whose policy is replaced.
#[derive(Args)]
struct Target {
    /// Replace the daemon's file even if it has edits that are not in force, which the record does not keep
    #[arg(long)]
    discard_edits: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

/// The policy that is about to be replaced.
struct Replaced {
    hash: Fingerprint,
    /// The fingerprint of its file.
    base: Fingerprint,
}

impl Publish {
    pub async fn run(self) -> CliResult {
        let (text, client) = (read_policy_text(&self.file)?, self.target.access.operator()?);
        let replaced = self.target.replaced(&client).await?;
        let published = client.request(&PublishPolicy { text: text.into(), base: replaced.base }).await?;
        self.target.conclude(&client, &replaced, published).await
    }
}

impl Restore {
    pub async fn run(self) -> CliResult {
        let client = self.target.access.operator()?;
        let hash = hash_beginning_with(&self.hash, &client).await?;
        let replaced = self.target.replaced(&client).await?;
        let published = client.request(&RestorePolicy { hash, base: replaced.base }).await?;
        self.target.conclude(&client, &replaced, published).await
    }
}

impl Target {
    async fn replaced(&self, client: &Client) -> Result<Replaced, Failure> {
        let (file, in_force) = (client.request(&ReadPolicy {}).await?, client.request(&GetPolicy::default()).await?);
        if file.text != in_force.root_text() && !self.discard_edits {
            let path = &file.path;
            return Err(Failure::new(format!("{path} has edits that are not in force; --discard-edits replaces them")));
        }
        Ok(Replaced { hash: in_force.hash, base: file.fingerprint })
    }

    async fn conclude(&self, client: &Client, replaced: &Replaced, Published { hash }: Published) -> CliResult {
        wait_until_in_force(client, hash).await?;
        self.format.print(&json!({"hash": hash, "replaced": replaced.hash}), |_| {
            let (new, old) = (hash.short(), replaced.hash.short());
            line(match hash == replaced.hash {
                true => format!("Policy {new} was already in force."),
                false => format!("Policy {new} is in force. `remit policy restore {old}` takes it back."),
            })
        })
    }
}

/// So that the next command of a script meets the policy.
pub(super) async fn wait_until_in_force(client: &Client, hash: Fingerprint) -> CliResult {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let status = client.request(&GetStatus {}).await?;
        if status.hash == hash {
            return Ok(());
        }
        if Instant::now() >= deadline {
            let cause = status.error.map(|error| format!(": {error}")).unwrap_or_default();
            return Err(Failure::new(format!("the daemon took {}, but it is not in force{cause}", hash.short())));
        }
        tokio::time::sleep(POLL).await;
    }
}
