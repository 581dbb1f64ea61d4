//! Reading and replacing the policy for an operator. A daemon that runs alone replaces its file, and the watcher puts
//! that in force as it does any other save. One that shares a store publishes to the store, and touches no file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::policy::Policy;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{PolicyFile, PublishPolicy};
use remit_shared::record::{Change, PolicyLoaded};
use remit_shared::visible::Visible;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use super::plans::gate_change;
use crate::gate::Prepared;
use crate::policy_file::{self, read_draft, read_policy_text};
use crate::runner::Handle;
use crate::store::{Reader, ReaderPool};

#[derive(Clone)]
pub struct Publisher {
    /// None where the store is shared.
    file: Option<PathBuf>,
    gate: Handle,
    readers: ReaderPool,
    /// Of two texts with one base, the second must find the policy changed.
    publishing: Arc<Mutex<()>>,
}

impl Publisher {
    pub fn new(file: Option<PathBuf>, gate: Handle, readers: ReaderPool) -> Self {
        Self { file, gate, readers, publishing: Arc::default() }
    }

    pub async fn read(&self) -> Result<PolicyFile, RpcError> {
        let publisher = self.clone();
        let read = move || publisher.file.as_deref().map_or_else(|| root_of(&publisher.stored()?), read_file);
        spawn_blocking(read).await.map_err(RpcError::refused)?
    }

    /// `by` is the name of the operator's key.
    pub async fn publish(&self, request: PublishPolicy, by: Text) -> Result<(), RpcError> {
        let publisher = self.clone();
        let publish = move || {
            let _alone = publisher.publishing.lock().unwrap_or_else(PoisonError::into_inner);
            match &publisher.file {
                Some(path) => publisher.replace_file(path, request, by),
                None => publisher.replace_stored(request, by),
            }
        };
        spawn_blocking(publish).await.map_err(RpcError::refused)?
    }

    fn stored(&self) -> Result<PolicyLoaded, RpcError> {
        self.readers.with(Reader::policy)?.ok_or_else(|| RpcError::refused("the store has no policy"))
    }

    /// What it includes stays as it was last published.
    fn replace_stored(&self, PublishPolicy { text, base }: PublishPolicy, by: Text) -> Result<(), RpcError> {
        let mut loaded = self.stored()?;
        if root_of(&loaded)?.fingerprint != base {
            return Err(RpcError::refused("the live policy has changed since the draft was taken"));
        }
        loaded.files.iter_mut().take(1).for_each(|root| root.text = text.as_str().into());
        Policy::from_edited_files(&loaded.files).map_err(RpcError::refused)?;
        let active = policy_file::load_stored(&loaded, &self.readers).map_err(RpcError::refused)?;
        let hash = active.policy.hash;
        let prepared = self.readers.with(|reader| Prepared::new(active, reader))?;
        self.record_publisher(hash, by)?;
        self.gate.adopt(prepared.replacing(loaded.hash)).map_err(RpcError::refused)
    }

    /// This comes first, so that no policy is ever published in nobody's name.
    fn record_publisher(&self, hash: Fingerprint, by: Text) -> Result<(), RpcError> {
        let record = gate_change(move |state| {
            state.record(Change::PolicyPublished { hash, by: by.clone() })?;
            tracing::info!(policy = %hash.short(), by = %Visible(&by), "an operator publishes a policy");
            Ok(())
        });
        pollster::block_on(self.gate.submit(record)).map(drop)
    }

    fn replace_file(&self, path: &Path, PublishPolicy { text, base }: PublishPolicy, by: Text) -> Result<(), RpcError> {
        let unwritable = |cause| RpcError::refused(format!("cannot write {}: {cause}", path.display()));
        let expect_base = || match read_file(path)?.fingerprint == base {
            true => Ok(()),
            false => Err(RpcError::refused("the live policy file has changed since the draft was taken")),
        };
        expect_base()?;
        let policy = read_draft(path, &text).map_err(RpcError::refused)?;
        let target = path.canonicalize().map_err(unwritable)?;
        let staged = stage(&target, &text).map_err(unwritable)?;
        self.record_publisher(policy.hash, by)?;
        // Loading and recording took time, and an editor takes no lock.
        expect_base()?;
        staged.persist(&target).map_err(|error| unwritable(error.error))?;
        // The file is replaced whether or not its folder can be flushed.
        let _ = target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

fn read_file(path: &Path) -> Result<PolicyFile, RpcError> {
    let text = read_policy_text(path).map_err(RpcError::refused)?;
    let path = std::path::absolute(path).map_err(RpcError::refused)?;
    Ok(PolicyFile::new(path.to_string_lossy().into(), text.into()))
}

fn root_of(loaded: &PolicyLoaded) -> Result<PolicyFile, RpcError> {
    let root = loaded.files.first().ok_or_else(|| RpcError::refused("the stored policy has no file"))?;
    Ok(PolicyFile::new(root.name.clone(), (*root.text).into()))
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
