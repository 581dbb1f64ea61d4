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
use crate::store::{Readers, StoreError};
use crate::{Config, StartError, policy_file};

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
    config: Config,
    last_good: Regime,
    gate: Handle,
    readers: Readers,
    folders: Arc<Mutex<Option<Folders>>>,
}

impl Watcher {
    pub fn start(config: &Config, last_good: Regime, gate: Handle, readers: Readers) -> Result<Self, StartError> {
        let (changed, changes) = sync_channel(1);
        // The file may have changed since the daemon read it.
        let _ = changed.try_send(());
        let mut folders = Folders::new(changed)?;
        folders
            .follow(last_good.policy.files.iter().skip(1).map(|file| Path::new(&file.name)).chain([&*config.policy]))?;
        let folders = Arc::new(Mutex::new(Some(folders)));
        let mut reloader = Reloader { config: config.clone(), last_good, gate, readers, folders: folders.clone() };
        std::thread::Builder::new().name("policy".into()).spawn(move || reloader.run(&changes))?;
        Ok(Self(folders))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Reloader {
    fn run(&mut self, changes: &Receiver<()>) {
        let mut handled = None;
        while changes.recv().is_ok() {
            if handled.as_ref().is_some_and(|reading| self.still_holds(reading)) {
                // A busy neighbour, such as a log, must not keep the files being read.
                std::thread::sleep(SETTLE);
                continue;
            }
            handled = loop {
                let (reading, policy) = Reading::take(&self.config.policy);
                std::thread::sleep(SETTLE);
                if !self.still_holds(&reading) {
                    continue;
                }
                if self.load(&reading, policy) {
                    break Some(reading);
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
    fn load(&mut self, reading: &Reading, policy: Result<Policy, String>) -> bool {
        let (error, is_final) = match policy {
            Err(error) => (error, self.protect(reading).is_ok()),
            Ok(policy) => {
                let regime = policy_file::regime(policy, &self.config);
                match self.adopt(regime.clone()) {
                    Ok(()) => {
                        self.last_good = regime;
                        return true;
                    }
                    Err(error) => (format!("{} is not yet in force: {error}", self.config.policy.display()), false),
                }
            }
        };
        tracing::error!(cause = %Visible(&error), "keeping the last good policy");
        self.gate.reject_policy(error);
        is_final
    }

    /// An agent that could write a missing or bad file would choose what is loaded next.
    fn protect(&self, reading: &Reading) -> Result<(), StoreError> {
        let mut regime = self.last_good.clone();
        // A folder that was included by mistake would take everything beneath it.
        for path in reading.paths().filter(|path| !path.is_dir()).flat_map(policy_file::spellings) {
            if !regime.protected.paths.contains(&path) {
                regime.protected.paths.push(path);
            }
        }
        self.adopt(regime)
    }

    fn adopt(&self, regime: Regime) -> Result<(), StoreError> {
        self.gate.adopt(self.readers.with(|reader| Prepared::new(regime, reader))?)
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
