//! Puts a saved policy in force.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use remit_shared::engine::Regime;
use remit_shared::policy::Policy;
use remit_shared::visible::Visible;

use crate::gate::Prepared;
use crate::policy_file::Reading;
use crate::runner::Handle;
use crate::store::Readers;
use crate::{Config, PolicyFileError, StartError, policy_file, state_folder};

/// Half a file can be a valid policy without its prohibitions, so two reads this far apart must agree.
const SETTLE: Duration = Duration::from_millis(200);
/// How long to wait before trying again when the store would not take a policy.
const RETRY: Duration = Duration::from_secs(1);
const MAX_LINKS: usize = 40;

/// Stops watching when dropped.
pub struct Watcher(Arc<Mutex<Option<Folders>>>);

struct Folders {
    notify: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
}

struct Reloader {
    root: PathBuf,
    config: Config,
    gate: Handle,
    readers: Readers,
    folders: Arc<Mutex<Option<Folders>>>,
}

impl Watcher {
    /// `reading` is what the daemon started with.
    pub fn start(
        root: &Path,
        reading: Reading,
        config: &Config,
        gate: Handle,
        readers: Readers,
    ) -> Result<Self, StartError> {
        let (changed, changes) = sync_channel(1);
        // The file may have changed since the daemon read it.
        let _ = changed.try_send(());
        let mut folders = Folders::new(changed)?;
        folders.follow(reading.paths())?;
        let folders = Arc::new(Mutex::new(Some(folders)));
        let reloader = Reloader { root: root.into(), config: config.clone(), gate, readers, folders: folders.clone() };
        std::thread::Builder::new().name("policy".into()).spawn(move || reloader.run(reading, &changes))?;
        Ok(Self(folders))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Reloader {
    fn run(&self, mut handled: Reading, changes: &Receiver<()>) {
        while changes.recv().is_ok() {
            if self.still_holds(&handled) {
                // A busy neighbour, such as a log, must not keep the files being read.
                std::thread::sleep(SETTLE);
                continue;
            }
            handled = loop {
                let (reading, policy) = Reading::take(&self.root);
                std::thread::sleep(SETTLE);
                if !self.still_holds(&reading) {
                    continue;
                }
                if self.load(&reading, policy) {
                    break reading;
                }
                std::thread::sleep(RETRY);
            };
        }
    }

    fn still_holds(&self, reading: &Reading) -> bool {
        // First, so that a change to wherever the paths now lead is not missed.
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Err(error)) = folders.as_mut().map(|folders| folders.follow(reading.paths())) {
            tracing::warn!(cause = %Visible(error), "cannot watch a policy file");
        }
        reading.still_holds()
    }

    /// Returns false if the store failed, which is worth another try.
    fn load(&self, reading: &Reading, policy: Result<Policy, PolicyFileError>) -> bool {
        let (error, is_final) = match policy.map(|policy| self.adopt(policy_file::regime(policy, &self.config))) {
            Ok(Ok(())) => return true,
            Ok(Err(error)) => (format!("{} is not yet in force: {error}", self.root.display()), false),
            Err(error) => (error.to_string(), self.protect(reading)),
        };
        tracing::error!(cause = %Visible(&error), "keeping the last good policy");
        self.gate.reject_policy(error);
        is_final
    }

    /// An agent that could write a missing or bad file would choose what is loaded next.
    fn protect(&self, reading: &Reading) -> bool {
        // A folder that was included by mistake would take everything beneath it.
        self.gate
            .protect(reading.paths().filter(|path| !path.is_dir()).flat_map(policy_file::spellings).collect())
            .is_ok()
    }

    fn adopt(&self, regime: Regime) -> Result<(), StartError> {
        let hash = regime.policy.hash;
        self.gate.adopt(self.readers.with(|reader| Prepared::new(regime, reader))?)?;
        self.readers.url().map_or(Ok(()), |_| state_folder::note_policy(&self.config.state, hash))
    }
}

impl Folders {
    fn new(changed: SyncSender<()>) -> notify::Result<Self> {
        let notify = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Reading the file is an event too.
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = changed.try_send(());
            }
        })?;
        Ok(Self { notify, watched: BTreeSet::new() })
    }

    /// Editors save by rename and deployments swap links, so it is folders that are watched.
    fn follow<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> notify::Result<()> {
        let mut wanted = BTreeSet::new();
        for file in files {
            wanted.extend(folders_on_the_way(&std::path::absolute(file)?));
        }
        for gone in self.watched.difference(&wanted) {
            let _ = self.notify.unwatch(gone);
        }
        // Again even if it was watched, as the folder may have been replaced by another of the same name.
        let watched: Vec<_> =
            wanted.iter().map(|folder| self.notify.watch(folder, RecursiveMode::NonRecursive)).collect();
        self.watched = wanted;
        watched.into_iter().collect()
    }
}

/// The folder of each link that leads to a file, and the nearest one above the file that exists.
fn folders_on_the_way(file: &Path) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    let mut remaining = vec![file.to_owned()];
    for _ in 0..MAX_LINKS {
        let Some(path) = remaining.pop() else { break };
        folders.extend(path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()));
        for (folder, target) in path.ancestors().filter_map(|link| link.parent().zip(link.read_link().ok())) {
            folders.extend(folder.canonicalize());
            remaining.push(folder.join(target));
        }
    }
    folders
}
