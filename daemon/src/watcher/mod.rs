//! Puts a saved policy in force.

mod watches;
mod whole;
mod writers;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use remit_shared::engine::ActivePolicy;
use remit_shared::policy::Policy;
use remit_shared::visible::Visible;

use self::watches::Watches;
use self::whole::SETTLE;
use self::writers::Writers;
use crate::gate::Prepared;
use crate::policy_file::Reading;
use crate::runner::Handle;
use crate::store::Readers;
use crate::{Config, PolicyFileError, StartError, policy_file, state_folder};

/// The files are read this often even with no event, since a moved folder or a network file system sends none.
const POLL: Duration = Duration::from_secs(2);
/// After this long, a file that is still being written is reported. It is loaded whenever it becomes whole.
const PATIENCE: Duration = Duration::from_secs(2);

/// Stops watching when dropped.
pub struct Watcher {
    watches: Arc<Mutex<Option<Watches>>>,
    trigger: Trigger,
}

/// Has the watcher read the files now, and try again a policy that did not load.
#[derive(Clone, Debug)]
pub struct Trigger {
    wake: SyncSender<()>,
    is_pulled: Arc<AtomicBool>,
}

struct Reloader {
    root: PathBuf,
    config: Config,
    gate: Handle,
    readers: Readers,
    watches: Arc<Mutex<Option<Watches>>>,
    writers: Writers,
    trigger: Trigger,
    /// What the files held when they were last loaded or refused. `None` if they must be tried again.
    handled: Option<Reading>,
    /// Why the files are not in force.
    error: Option<String>,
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
        let ((wake, wakes), writers) = (sync_channel(1), Writers::default());
        // The file may have changed since the daemon read it.
        let _ = wake.try_send(());
        let mut watches = Watches::new(wake.clone(), writers.clone())?;
        watches.follow(reading.paths())?;
        let (watches, trigger) = (Arc::new(Mutex::new(Some(watches))), Trigger { wake, is_pulled: Arc::default() });
        let reloader = Reloader {
            root: root.into(),
            config: config.clone(),
            gate,
            readers,
            watches: watches.clone(),
            writers,
            trigger: trigger.clone(),
            handled: Some(reading).filter(|reading| reading.replaced().is_none()),
            error: None,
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
        lock(&self.watches).take();
        self.trigger.pull();
    }
}

impl Trigger {
    pub fn pull(&self) {
        self.is_pulled.store(true, Ordering::SeqCst);
        let _ = self.wake.try_send(());
    }
}

impl Reloader {
    fn run(mut self, wakes: &Receiver<()>) {
        loop {
            let _ = wakes.recv_timeout(POLL);
            if lock(&self.watches).is_none() {
                return;
            }
            if self.trigger.is_pulled.swap(false, Ordering::SeqCst) {
                // Files that are in force are left alone: loading them would undo what was published to a shared store.
                self.handled.take_if(|_| self.error.is_some());
            }
            if self.handled.as_ref().is_some_and(|handled| self.still_holds(handled)) {
                // A busy neighbour, such as a log, must not keep the files being read.
                std::thread::sleep(SETTLE);
                continue;
            }
            let (reading, policy) = whole::read(&self.root, PATIENCE, &self.writers, |reading| {
                self.follow(reading);
                std::thread::sleep(SETTLE);
            });
            self.handled = self.load(&reading, policy).then_some(reading);
        }
    }

    fn still_holds(&self, reading: &Reading) -> bool {
        // First, so that a change to wherever the paths now lead is not missed.
        self.follow(reading);
        reading.changed().is_none()
    }

    fn follow(&self, reading: &Reading) {
        if let Some(Err(error)) = lock(&self.watches).as_mut().map(|watches| watches.follow(reading.paths())) {
            tracing::warn!(cause = %Visible(error), "cannot watch a policy file");
        }
    }

    /// Returns false if the same files are worth another try: they were unfinished, or the store failed.
    fn load(&mut self, reading: &Reading, policy: Result<Policy, PolicyFileError>) -> bool {
        let policy = reading.replaced().map_or(policy, |path| Err(PolicyFileError::Replaced { path: path.into() }));
        let (error, is_final) = match policy.map(|policy| self.adopt(policy_file::active(policy, &self.config))) {
            Ok(Ok(())) => (None, true),
            Ok(Err(error)) => (Some(format!("{} is not yet in force: {error}", self.root.display())), false),
            Err(error) => {
                (Some(error.to_string()), self.protect(reading) && !matches!(error, PolicyFileError::Unfinished { .. }))
            }
        };
        if let Some(error) = &error {
            if is_final || self.error.as_ref() != Some(error) {
                tracing::error!(cause = %Visible(error), "keeping the last good policy");
            }
            self.gate.reject_policy(error.clone());
        }
        self.error = error;
        is_final
    }

    /// An agent that could write a missing or bad file would choose what is loaded next.
    fn protect(&self, reading: &Reading) -> bool {
        // A folder that was included by mistake would take everything beneath it.
        self.gate
            .protect(reading.paths().filter(|path| !path.is_dir()).flat_map(policy_file::spellings).collect())
            .is_ok()
    }

    fn adopt(&self, active: ActivePolicy) -> Result<(), StartError> {
        let hash = active.policy.hash;
        self.gate.adopt(self.readers.with(|reader| Prepared::new(active, reader))?)?;
        self.readers.url().map_or(Ok(()), |_| state_folder::note_policy(&self.config.state, hash))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
