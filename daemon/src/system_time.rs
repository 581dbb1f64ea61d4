//! Feeds the gate's [`Clock`] with this machine's readings, and keeps its skew in the state folder.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use remit_shared::time::Timestamp;
use rustix::time::{ClockId, clock_gettime};

use crate::clock::{Clock, Skew};
use crate::state_folder::replace;
use crate::store::{Reader, Readers, StoreError};

const SKEW: &str = "clock-skew";
/// The one that goes on while the machine sleeps.
#[cfg(target_os = "linux")]
const STEADY: ClockId = ClockId::Boottime;
#[cfg(not(target_os = "linux"))]
const STEADY: ClockId = ClockId::Monotonic;

pub struct Time {
    /// With the skew as last saved.
    clock: Mutex<(Clock, Skew)>,
    started: Duration,
    file: PathBuf,
    /// Daemons that share a store go by its clock, so that no host with a wrong one can make budgets lapse.
    is_own: bool,
}

impl Time {
    /// If the length of the stop is not believed, it also gives the time that it may be.
    pub fn start(state: &Path, readers: &Readers) -> Result<(Self, Option<Timestamp>), StoreError> {
        let (file, is_own) = (state.join(SKEW), readers.url().is_none());
        let skew = std::fs::read(&file).ok().and_then(|saved| serde_json::from_slice(&saved).ok()).unwrap_or_default();
        let latest = readers.with(Reader::latest_time)?;
        let reading = if is_own { wall() } else { readers.with(Reader::time)? };
        let (clock, possible) = Clock::start(latest, reading, skew);
        Ok((Self { clock: Mutex::new((clock, skew)), started: steady(), file, is_own }, possible))
    }

    pub fn now(&self) -> Timestamp {
        self.ask(Clock::now)
    }

    /// A time that has surely come.
    pub fn settled(&self) -> Timestamp {
        self.ask(Clock::settled)
    }

    /// Takes a reading of a shared store's clock.
    pub fn read(&self, reading: Timestamp) {
        self.lock().0.read(reading, self.uptime());
    }

    pub fn advance_to(&self, time: Timestamp) {
        self.lock().0.advance_to(time, self.uptime());
    }

    /// Returns the skew, and saves it only if it has changed.
    pub fn save_skew(&self) -> Skew {
        let (clock, saved) = &mut *self.lock();
        let skew = clock.skew(self.uptime());
        if !skew.differs_from(*saved) {
            return *saved;
        }
        *saved = skew;
        saved.warn();
        if let Err(cause) = replace(&self.file, &serde_json::to_string(saved).unwrap_or_default()) {
            tracing::warn!(%cause, "the next start will not know how far the clock is off");
        }
        *saved
    }

    fn ask(&self, question: fn(&Clock, Duration) -> Timestamp) -> Timestamp {
        let (clock, _) = &mut *self.lock();
        let (reading, uptime) = (self.is_own.then(wall), self.uptime());
        reading.into_iter().for_each(|reading| clock.read(reading, uptime));
        question(clock, uptime)
    }

    fn uptime(&self) -> Duration {
        steady().saturating_sub(self.started)
    }

    fn lock(&self) -> MutexGuard<'_, (Clock, Skew)> {
        self.clock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn wall() -> Timestamp {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Timestamp(since_epoch.as_micros().try_into().unwrap_or(u64::MAX))
}

fn steady() -> Duration {
    clock_gettime(STEADY).try_into().unwrap_or_default()
}
