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
use remit_shared::policy_tests;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{PolicyFile, PublishPolicy, Published, RestorePolicy};
use remit_shared::record::{Change, PolicyLoaded};
use remit_shared::visible::Visible;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use super::plans::gate_change;
use crate::config::spellings;
use crate::gate::Prepared;
use crate::model;
use crate::policy_file::{self, read_draft, read_policy_text};
use crate::runner::Handle;
use crate::store::{ReaderPool, policies};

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
        let read = move || publisher.file.as_deref().map_or_else(|| root_of(&publisher.stored(None)?), read_file);
        spawn_blocking(read).await.map_err(RpcError::refused)?
    }

    /// `by` is the name of the operator's key.
    pub async fn publish(&self, PublishPolicy { text, base }: PublishPolicy, by: Text) -> Result<Published, RpcError> {
        self.replace(Replacement::Draft(text), base, by).await
    }

    pub async fn restore(&self, RestorePolicy { hash, base }: RestorePolicy, by: Text) -> Result<Published, RpcError> {
        let publisher = self.clone();
        let earlier = spawn_blocking(move || publisher.stored(Some(hash))).await.map_err(RpcError::refused)??;
        self.replace(Replacement::Earlier(earlier), base, by).await
    }

    /// Loading a policy and running its tests are slow, so this has a thread of its own.
    async fn replace(&self, with: Replacement, base: Fingerprint, by: Text) -> Result<Published, RpcError> {
        let publisher = self.clone();
        let replace = move || {
            let _alone = publisher.publishing.lock().unwrap_or_else(PoisonError::into_inner);
            match &publisher.file {
                Some(path) => publisher.replace_file(path, &with, base, by),
                None => publisher.replace_stored(&with, base, by),
            }
        };
        Ok(Published { hash: spawn_blocking(replace).await.map_err(RpcError::refused)?? })
    }

    /// Without a hash, the policy in force.
    fn stored(&self, hash: Option<Fingerprint>) -> Result<PolicyLoaded, RpcError> {
        self.readers.with(|reader| policies::find(reader, hash))?.ok_or_else(|| no_such_policy(hash))
    }

    /// What a draft includes stays as it was last published.
    fn replace_stored(&self, with: &Replacement, base: Fingerprint, by: Text) -> Result<Fingerprint, RpcError> {
        let mut loaded = self.stored(None)?;
        if root_of(&loaded)?.fingerprint != base {
            return Err(RpcError::refused("the live policy has changed since the draft was taken"));
        }
        match with {
            Replacement::Draft(text) => {
                loaded.files.iter_mut().take(1).for_each(|root| root.text = text.clone());
                self.test(Policy::from_edited_files(&loaded.files).and_then(model::load).map_err(RpcError::refused)?)?;
            }
            Replacement::Earlier(earlier) => loaded.files.clone_from(&earlier.files),
        }
        let active = policy_file::load_stored(&loaded, &self.readers).map_err(RpcError::refused)?;
        let hash = active.policy.hash;
        let prepared = self.readers.with(|reader| Prepared::new(active, reader))?;
        self.record_publisher(hash, with, by)?;
        self.gate.adopt(prepared.replacing(loaded.hash)).map_err(RpcError::refused)?;
        Ok(hash)
    }

    fn replace_file(
        &self,
        path: &Path,
        with: &Replacement,
        base: Fingerprint,
        by: Text,
    ) -> Result<Fingerprint, RpcError> {
        let unwritable = |cause| RpcError::refused(format!("cannot write {}: {cause}", path.display()));
        let expect_base = || match read_file(path)?.fingerprint == base {
            true => Ok(()),
            false => Err(RpcError::refused("the live policy file has changed since the draft was taken")),
        };
        expect_base()?;
        let text = match with {
            Replacement::Draft(text) => text.clone(),
            Replacement::Earlier(earlier) => root_of(earlier)?.text,
        };
        let policy = read_draft(path, &text).map_err(RpcError::refused)?;
        let hash = policy.hash;
        match with {
            Replacement::Draft(_) => self.test(policy)?,
            Replacement::Earlier(earlier) => expect_same_includes(&policy, earlier)?,
        }
        let target = path.canonicalize().map_err(unwritable)?;
        let staged = stage(&target, &text).map_err(unwritable)?;
        self.record_publisher(hash, with, by)?;
        // Loading and recording took time, and an editor takes no lock.
        expect_base()?;
        staged.persist(&target).map_err(|error| unwritable(error.error))?;
        // The file is replaced whether or not its folder can be flushed.
        let _ = target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(hash)
    }

    /// The tests meet the protected files that the draft would have in force.
    fn test(&self, draft: Policy) -> Result<(), RpcError> {
        let mut protected = self.stored(None)?.protected;
        protected.paths.extend(draft.files.iter().skip(1).flat_map(|file| spellings(Path::new(&file.name))));
        policy_tests::check(draft, protected).map_err(RpcError::refused)
    }

    /// This comes first, so that no policy is ever published in nobody's name.
    fn record_publisher(&self, hash: Fingerprint, with: &Replacement, by: Text) -> Result<(), RpcError> {
        let restored = matches!(with, Replacement::Earlier(_));
        let record = gate_change(move |state| {
            state.record(Change::PolicyPublished { hash, by: by.clone(), restored })?;
            tracing::info!(policy = %hash.short(), by = %Visible(&by), restored, "an operator publishes a policy");
            Ok(())
        });
        pollster::block_on(self.gate.submit(record)).map(drop)
    }
}

/// What is to take the place of the policy.
enum Replacement {
    /// A new text for the root file.
    Draft(Text),
    /// It was in force before, so its tests are not run: taking back a bad edit must not depend on them.
    Earlier(PolicyLoaded),
}

/// Without a hash, it was the policy in force that was wanted.
pub fn no_such_policy(hash: Option<Fingerprint>) -> RpcError {
    RpcError::refused(hash.map_or("the store has no policy".into(), |hash| format!("policy {hash} was never in force")))
}

/// Only the root file is replaced, since other policies may include the same files. With other includes, the result
/// would be a policy that nobody has seen.
fn expect_same_includes(now: &Policy, earlier: &PolicyLoaded) -> Result<(), RpcError> {
    let Some((changed, _)) = now.files.iter().zip(&earlier.files).find(|(now, then)| now.text != then.text) else {
        return Ok(());
    };
    let (name, hash) = (&changed.name, earlier.hash.short());
    Err(RpcError::refused(format!(
        "{name} has changed since policy {hash} included it; put it back first, from `remit policy show {hash} --file NAME`"
    )))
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
