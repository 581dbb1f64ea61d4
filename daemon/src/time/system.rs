//! Feeds the gate's [`Clock`] with this machine's readings, and keeps its skew in the state folder.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use remit_shared::time::Timestamp;
use rustix::time::{ClockId, clock_gettime};

use super::clock::{Clock, Skew};
use crate::state_folder::replace;
use crate::store::{Reader, ReaderPool, StoreError, roster};

const SKEW: &str = "clock-skew";
/// The one that goes on while the machine sleeps.
#[cfg(target_os = "linux")]
const STEADY: ClockId = ClockId::Boottime;
#[cfg(not(target_os = "linux"))]
const STEADY: ClockId = ClockId::Monotonic;

/// The time that all of a daemon's threads go by.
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
    pub fn start(state: &Path, readers: &ReaderPool) -> Result<(Self, Option<Timestamp>), StoreError> {
        let (file, is_own) = (state.join(SKEW), readers.url().is_none());
        let skew = std::fs::read(&file).ok().and_then(|saved| serde_json::from_slice(&saved).ok()).unwrap_or_default();
        let latest = readers.with(Reader::latest_time)?;
        let reading = if is_own { wall() } else { readers.with(roster::server_time)? };
        let (clock, possible) = Clock::start(latest, reading, skew);
        Ok((Self { clock: Mutex::new((clock, skew)), started: steady(), file, is_own }, possible))
    }

    pub fn now(&self) -> Timestamp {
        let (clock, _) = &mut *self.lock();
        let uptime = self.refresh(clock);
        clock.now(uptime)
    }

    /// A time that has surely come.
    pub fn settled(&self) -> Timestamp {
        let (clock, _) = &mut *self.lock();
        let uptime = self.refresh(clock);
        clock.settled(uptime)
    }

    /// Takes a reading of a shared store's clock.
    pub fn take_reading(&self, reading: Timestamp) {
        self.lock().0.read(reading, self.uptime());
    }

    /// Takes the time of an event, which is not in doubt.
    pub fn advance_to(&self, time: Timestamp) {
        self.lock().0.advance_to(time, self.uptime());
    }

    /// Takes the time of the record's latest event. Another daemon's may be ahead of this clock, which must not then
    /// stand still.
    pub fn follow_record(&self, latest: Timestamp) {
        if !self.is_own {
            self.advance_to(latest);
        }
    }

    /// The time for a step of the gate, and the skew, which is saved if it has changed.
    pub fn now_and_skew(&self) -> (Timestamp, Skew) {
        let (clock, saved) = &mut *self.lock();
        let uptime = self.refresh(clock);
        let skew = clock.skew(uptime);
        if skew.differs_from(*saved) {
            *saved = skew;
            skew.warn();
            if let Err(cause) = replace(&self.file, &serde_json::to_string(&skew).unwrap_or_default()) {
                tracing::warn!(%cause, "the next start will not know how far the clock is off");
            }
        }
        (clock.now(uptime), *saved)
    }

    /// Gives the clock this machine's reading, if it goes by that, and returns the uptime.
    fn refresh(&self, clock: &mut Clock) -> Duration {
        let (reading, uptime) = (self.is_own.then(wall), self.uptime());
        if let Some(reading) = reading {
            clock.read(reading, uptime);
        }
        uptime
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
