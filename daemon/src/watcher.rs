//! Puts a saved policy in force.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use remit_shared::visible::Visible;

use crate::gate::Prepared;
use crate::runner::Handle;
use crate::store::Readers;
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
    gate: Handle,
    readers: Readers,
    folders: Arc<Mutex<Option<Folders>>>,
}

impl Watcher {
    pub fn start(config: &Config, gate: Handle, readers: Readers) -> Result<Self, StartError> {
        let (changed, changes) = sync_channel(1);
        // The file may have changed since the daemon read it.
        let _ = changed.try_send(());
        let mut folders = Folders::new(changed)?;
        folders.follow(&config.policy)?;
        let folders = Arc::new(Mutex::new(Some(folders)));
        let reloader = Reloader { config: config.clone(), gate, readers, folders: folders.clone() };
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
    fn run(&self, changes: &Receiver<()>) {
        let mut handled = None;
        while changes.recv().is_ok() {
            loop {
                let text = self.settled_text();
                let seen = Some((text.clone(), self.config.policy.canonicalize().ok()));
                if seen == handled || self.load(text) {
                    handled = seen;
                    break;
                }
                std::thread::sleep(RETRY);
            }
        }
    }

    fn settled_text(&self) -> Result<String, String> {
        let read = || {
            // First, so that a change to wherever the path now leads is not missed.
            let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(Err(error)) = folders.as_mut().map(|folders| folders.follow(&self.config.policy)) {
                tracing::warn!("cannot watch the policy file: {error}");
            }
            policy_file::read_text(&self.config.policy).map_err(|error| error.to_string())
        };
        let mut text = read();
        loop {
            std::thread::sleep(SETTLE);
            if std::mem::replace(&mut text, read()) == text {
                return text;
            }
        }
    }

    /// Returns false if the store failed, which is worth another try.
    fn load(&self, text: Result<String, String>) -> bool {
        let Config { policy: path, state, .. } = &self.config;
        let policy = text.and_then(|text| policy_file::parse(path, &text).map_err(|error| error.to_string()));
        let (error, is_final) = match policy {
            Err(error) => (error, true),
            Ok(policy) => {
                let prepared =
                    self.readers.with(|reader| Prepared::new(policy_file::regime(policy, path, state), reader));
                match prepared.and_then(|prepared| self.gate.adopt(prepared)) {
                    Ok(()) => return true,
                    Err(error) => (format!("{} is not yet in force: {error}", path.display()), false),
                }
            }
        };
        tracing::error!("keeping the last good policy: {}", Visible(&error));
        self.gate.reject_policy(error);
        is_final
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
    fn follow(&mut self, file: &Path) -> notify::Result<()> {
        let wanted = folders_on_the_way(&std::path::absolute(file)?);
        for gone in self.watched.difference(&wanted) {
            let _ = self.notify.unwatch(gone);
        }
        // Again even if it was watched, as the folder may have been replaced by another of the same name.
        let watched = wanted.iter().try_for_each(|folder| self.notify.watch(folder, RecursiveMode::NonRecursive));
        self.watched = wanted;
        watched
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
