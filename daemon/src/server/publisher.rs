//! Reading and replacing the policy file for an operator. The watcher puts it in force, as it does any other save.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{KeyView, PolicyFile, PublishPolicy};
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use crate::gate::{Command, Order};
use crate::policy_file::{read_draft, read_policy_text};
use crate::runner::Handle;

#[derive(Clone)]
pub struct Publisher {
    path: PathBuf,
    gate: Handle,
    /// Of two texts with one base, the second must find the file changed.
    turn: Arc<Mutex<()>>,
}

impl Publisher {
    pub fn new(path: PathBuf, gate: Handle) -> Self {
        Self { path, gate, turn: Arc::default() }
    }

    pub async fn read(&self) -> Result<PolicyFile, RpcError> {
        let publisher = self.clone();
        spawn_blocking(move || publisher.file()).await.map_err(RpcError::refused)?
    }

    pub async fn publish(&self, request: PublishPolicy, key: Arc<KeyView>) -> Result<(), RpcError> {
        let publisher = self.clone();
        spawn_blocking(move || publisher.replace(request, key)).await.map_err(RpcError::refused)?
    }

    fn file(&self) -> Result<PolicyFile, RpcError> {
        let text = read_policy_text(&self.path).map_err(RpcError::refused)?;
        let path = std::path::absolute(&self.path).map_err(RpcError::refused)?;
        Ok(PolicyFile::new(path.to_string_lossy().into(), text.into()))
    }

    fn replace(&self, PublishPolicy { text, base }: PublishPolicy, key: Arc<KeyView>) -> Result<(), RpcError> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let unwritable = |cause| RpcError::refused(format!("cannot write {}: {cause}", self.path.display()));
        let expect_base = || match self.file()?.fingerprint == base {
            true => Ok(()),
            false => Err(RpcError::refused("the live policy file has changed since the draft was taken")),
        };
        expect_base()?;
        let policy = read_draft(&self.path, &text).map_err(RpcError::refused)?;
        let target = self.path.canonicalize().map_err(unwritable)?;
        let staged = stage(&target, &text).map_err(unwritable)?;
        // Recorded first, so that no policy is ever published in nobody's name.
        let recorded = self.gate.submit(Command::Operator { key, order: Order::Publish(policy.hash) });
        tokio::runtime::Handle::current().block_on(recorded)?;
        // Loading and recording took time, and an editor takes no lock.
        expect_base()?;
        staged.persist(&target).map_err(|error| unwritable(error.error))?;
        // The file is replaced whether or not its folder can be flushed.
        let _ = target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

/// A file beside `target` with its owner and permissions, ready to take its place.
fn stage(target: &Path, text: &str) -> io::Result<NamedTempFile> {
    // A rename would replace even a file that was made read-only.
    let old = File::options().append(true).open(target)?.metadata()?;
    let mut staged = NamedTempFile::new_in(target.parent().unwrap_or(target))?;
    staged.write_all(text.as_bytes())?;
    fchown(staged.as_file(), Some(old.uid()), Some(old.gid()))?;
    staged.as_file().set_permissions(old.permissions())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}
