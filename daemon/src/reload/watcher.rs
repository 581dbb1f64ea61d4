//! The thread that puts a saved policy in force.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use remit_shared::policy::Policy;
use remit_shared::visible::Visible;

use super::saved_policy::{Attempt, FileSnapshot, SETTLE};
use super::watches::Watches;
use super::writers::Writers;
use crate::config::{Config, spellings};
use crate::gate::Prepared;
use crate::runner::Handle;
use crate::state_folder::LastPolicy;
use crate::store::ReaderPool;
use crate::{PolicyFileError, StartError};

/// The files are read this often even with no event, since a moved folder or a network file system sends none.
const POLL: Duration = Duration::from_secs(2);
/// After this long, a file that is still being written is reported. It is loaded whenever it becomes whole.
const PATIENCE: Duration = Duration::from_secs(2);

/// Stops watching when dropped.
pub struct Watcher {
    watches: SharedWatches,
    trigger: Trigger,
}

impl Watcher {
    /// `snapshot` is what the daemon started with. Each policy that is put in force is noted in `last_policy`.
    pub fn start(
        snapshot: FileSnapshot,
        config: &Config,
        gate: Handle,
        readers: ReaderPool,
        last_policy: Option<LastPolicy>,
    ) -> Result<Self, StartError> {
        let ((wake, wakes), writers) = (sync_channel(1), Writers::default());
        // The file may have changed since the daemon read it.
        let _ = wake.try_send(());
        let mut watches = Watches::new(wake.clone(), writers.clone())?;
        watches.follow(snapshot.paths())?;
        let watches = SharedWatches(Arc::new(Mutex::new(Some(watches))));
        let trigger = Trigger { wake, wants_reload: Arc::default() };
        let reloader = Reloader {
            root: snapshot.root().into(),
            config: config.clone(),
            gate,
            readers,
            last_policy,
            watches: watches.clone(),
            writers,
            trigger: trigger.clone(),
            handled: Some(snapshot).filter(|snapshot| snapshot.first_replaced().is_none()),
            reported: None,
        };
        std::thread::Builder::new().name("policy".into()).spawn(move || reloader.run(&wakes))?;
        Ok(Self { watches, trigger })
    }

    pub fn trigger(&self) -> Trigger {
        self.trigger.clone()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.watches.lock().take();
        self.trigger.reload();
    }
}

/// Wakes the watcher from another thread.
#[derive(Clone, Debug)]
pub struct Trigger {
    wake: SyncSender<()>,
    wants_reload: Arc<AtomicBool>,
}

impl Trigger {
    /// Has the watcher read the files now, and try again a policy that did not load.
    pub fn reload(&self) {
        self.wants_reload.store(true, Ordering::SeqCst);
        let _ = self.wake.try_send(());
    }
}

/// Empty once the watcher is dropped, which ends the thread.
#[derive(Clone)]
struct SharedWatches(Arc<Mutex<Option<Watches>>>);

impl SharedWatches {
    fn lock(&self) -> MutexGuard<'_, Option<Watches>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Reloader {
    root: PathBuf,
    config: Config,
    gate: Handle,
    readers: ReaderPool,
    last_policy: Option<LastPolicy>,
    watches: SharedWatches,
    writers: Writers,
    trigger: Trigger,
    /// What the files held when they were last loaded or refused. `None` if they must be tried again.
    handled: Option<FileSnapshot>,
    /// What the operator was last told of why the files are not in force.
    reported: Option<String>,
}

impl Reloader {
    fn run(mut self, wakes: &Receiver<()>) {
        loop {
            let _ = wakes.recv_timeout(POLL);
            if self.watches.lock().is_none() {
                return;
            }
            // Files that are in force are left alone: loading them would undo what was published to a shared store.
            if self.trigger.wants_reload.swap(false, Ordering::SeqCst) && self.reported.is_some() {
                self.handled = None;
            }
            if self.handled.as_ref().is_some_and(|handled| self.is_unchanged(handled)) {
                // A busy file in the same folder, such as a log, must not keep the policy's files being read.
                std::thread::sleep(SETTLE);
            } else {
                self.reload();
            }
        }
    }

    fn is_unchanged(&self, snapshot: &FileSnapshot) -> bool {
        // First, so that a change to wherever the paths now lead is not missed.
        self.follow(snapshot);
        snapshot.first_changed().is_none()
    }

    fn follow(&self, snapshot: &FileSnapshot) {
        if let Some(Err(error)) = self.watches.lock().as_mut().map(|watches| watches.follow(snapshot.paths())) {
            tracing::warn!(cause = %Visible(error), "cannot watch a policy file");
        }
    }

    fn reload(&mut self) {
        let Attempt { snapshot, mut policy } = Attempt::once_whole(&self.root, PATIENCE, &self.writers, |snapshot| {
            self.follow(snapshot);
            std::thread::sleep(SETTLE);
        });
        if let Some(path) = snapshot.first_replaced() {
            policy = Err(PolicyFileError::Replaced { path: path.into() });
        }
        match policy.map(|policy| self.adopt(policy)) {
            Ok(Ok(())) => (self.handled, self.reported) = (Some(snapshot), None),
            Ok(Err(cause)) => {
                self.handled = None;
                self.report(format!("{} is not yet in force: {cause}", self.root.display()));
            }
            Err(cause) => {
                let is_final = self.protect(&snapshot) && !matches!(cause, PolicyFileError::Unfinished { .. });
                self.handled = is_final.then_some(snapshot);
                self.report(cause.to_string());
            }
        }
    }

    fn adopt(&self, policy: Policy) -> Result<(), StartError> {
        let (hash, active) = (policy.hash, self.config.activate(policy));
        self.gate.adopt(self.readers.with(|reader| Prepared::new(active, reader))?)?;
        Ok(self.last_policy.iter().try_for_each(|last_policy| last_policy.write(hash))?)
    }

    /// Keeps agents out of files that did not load, and tells whether it could. An agent that could write a missing or
    /// bad file would choose what is loaded next.
    fn protect(&self, snapshot: &FileSnapshot) -> bool {
        // A folder that was included by mistake would take everything beneath it.
        let files = snapshot.paths().filter(|path| !path.is_dir());
        self.gate.protect(files.flat_map(spellings).collect()).is_ok()
    }

    /// Files that are tried again and again are logged only when the message changes.
    fn report(&mut self, message: String) {
        if self.handled.is_some() || self.reported.as_ref() != Some(&message) {
            tracing::error!(cause = %Visible(&message), "keeping the last good policy");
        }
        self.gate.reject_policy(message.clone());
        self.reported = Some(message);
    }
}
