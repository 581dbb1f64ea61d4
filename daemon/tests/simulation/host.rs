//! The machine that the gate runs on: its clocks, its state folder, and the daemon's process.

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use remit_shared::protocol::KeyView;
use remit_shared::time::Timestamp;
use tempfile::TempDir;

use super::rules::Rules;
use super::sabotage::Sabotage;
use super::store::{Fault, Faulty, Weather};
use super::transcript::{DAY, Time};
use crate::SyncMode;
use crate::gate::{Gate, Input, KeyLimits, Load, Output, Prepared, Standalone};
use crate::keys::Keyring;
use crate::store::{Reader, ReaderPool};
use crate::time::clock::{Clock, Skew};

pub struct Host {
    process: Option<Process>,
    state: TempDir,
    pub weather: Arc<Mutex<Weather>>,
    pub sabotage: Option<Sabotage>,
    pub time: Time,
    /// What the system's clock says, in milliseconds.
    wall: u64,
    skew: Skew,
    /// Forward jumps that the gate has yet to follow.
    unfollowed: u64,
    /// When the gate's time was last seen, and what it was.
    seen: (u64, Timestamp),
    key_limits: KeyLimits,
}

struct Process {
    gate: Gate,
    clock: RefCell<Clock>,
    started: u64,
    keyring: Keyring,
    readers: ReaderPool,
}

impl Host {
    pub fn new(mut weather: Weather, sabotage: Option<Sabotage>) -> Self {
        // In memory where that can be had, since SQLite flushes whenever it is closed.
        let state = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        // In some runs, every session that can be is evicted.
        let evict_bytes = if weather.rng.u8(..3) == 0 { 0 } else { KeyLimits::default().evict_bytes };
        let (skew, key_limits) = (Skew::default(), KeyLimits { evict_bytes, ..KeyLimits::default() });
        let weather = Arc::new(Mutex::new(weather));
        Self {
            process: None,
            state,
            weather,
            sabotage,
            time: Time::default(),
            wall: 20_000 * DAY,
            skew,
            unfollowed: 0,
            seen: (0, Timestamp(u64::MAX)),
            key_limits,
        }
    }

    pub fn state(&self) -> &Path {
        self.state.path()
    }

    /// Ends the daemon with no warning, and starts it for as long as that fails.
    pub fn restart(&mut self, rules: Rules) {
        self.process = None;
        while self.process.is_none() {
            self.weather.lock().unwrap().has_crashed = false;
            let store = Faulty::open(self.state(), self.weather.clone(), self.sabotage);
            let (readers, keyring) =
                (ReaderPool::of(self.state(), None).unwrap(), Keyring::new("agent", "operator", None));
            let sync = if self.sabotage == Some(Sabotage::NeverFlushes) { SyncMode::Never } else { SyncMode::Effects };
            let (mut clock, possible) =
                Clock::start(readers.with(Reader::latest_time).unwrap(), self.wall(), self.skew);
            let (prepared, now) = (self.prepare_with(&readers, rules), clock.now(Duration::ZERO));
            let (store, topology) = (Box::new(store), Box::new(Standalone::default()));
            let Ok(mut gate) = Gate::start(store, topology, prepared, keyring.clone(), sync, now) else { continue };
            possible.into_iter().for_each(|possible| gate.may_have_started_at(possible));
            gate.sessions().set_key_limits(self.key_limits);
            clock.advance_to(gate.time(), Duration::ZERO);
            self.process = Some(Process { clock: clock.into(), gate, started: self.time.real, keyring, readers });
        }
    }

    pub fn step(&mut self, inputs: Vec<Input>) -> Output {
        let now = self.now();
        let skew = self.process().clock.borrow().skew(self.uptime());
        self.skew = skew;
        let (then, earlier) = std::mem::replace(&mut self.seen, (self.time.real, now));
        let jumped = (now.since(earlier).as_millis() as u64).saturating_sub(self.time.real - then).min(self.unfollowed);
        (self.time.most, self.unfollowed) = (self.time.most + jumped, self.unfollowed - jumped);
        self.process.as_mut().unwrap().gate.step(inputs, now)
    }

    /// How long the gate would sleep, in milliseconds.
    pub fn sleep(&self) -> Option<u64> {
        let due = self.process().gate.deadline().filter(|_| self.sabotage != Some(Sabotage::NeverWakes))?;
        Some(due.0.saturating_sub(self.now().0).div_ceil(1000))
    }

    pub fn load(&self, load: Load) -> Input {
        let fails = self.weather.lock().unwrap().brings(Fault::Load);
        let readers =
            if fails { &ReaderPool::of(&self.state().join("nowhere"), None).unwrap() } else { &self.process().readers };
        Input::Loaded(Box::new(load.run(readers)))
    }

    pub fn prepare(&self, rules: Rules) -> Prepared {
        self.prepare_with(&self.process().readers, rules)
    }

    /// What the daemon holds in memory of the whole gate, and a restart must not change.
    pub fn settings(&self) -> (u64, bool, Vec<KeyView>) {
        let Process { gate, keyring, .. } = self.process();
        (gate.position(), gate.status().paused, keyring.list())
    }

    pub fn pass(&mut self, span: u64) {
        self.time.real += span;
        self.time.most += span;
        self.wall += span;
    }

    pub fn set_forward(&mut self, span: u64) {
        self.unfollowed += span;
        self.time.most += span;
        self.wall += span;
    }

    pub fn set_back(&mut self, span: u64) {
        self.wall = self.wall.saturating_sub(span);
    }

    fn now(&self) -> Timestamp {
        if self.sabotage == Some(Sabotage::TrustsTheWallClock) {
            return self.wall();
        }
        let (mut clock, uptime) = (self.process().clock.borrow_mut(), self.uptime());
        clock.read(self.wall(), uptime);
        clock.now(uptime)
    }

    fn uptime(&self) -> Duration {
        Duration::from_millis(self.time.real - self.process().started)
    }

    fn wall(&self) -> Timestamp {
        Timestamp(self.wall * 1000)
    }

    fn prepare_with(&self, readers: &ReaderPool, rules: Rules) -> Prepared {
        readers.with(|reader| Prepared::new(Sabotage::active(self.sabotage, rules), reader)).unwrap()
    }

    fn process(&self) -> &Process {
        self.process.as_ref().unwrap()
    }
}
