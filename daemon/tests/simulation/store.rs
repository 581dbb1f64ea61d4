//! The real SQLite store, behind faults.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use remit_shared::ledger::RowKey;
use remit_shared::record::GATE;

use super::sabotage::Sabotage;
use crate::state_folder::DATABASE;
use crate::store::sqlite::Sqlite;
use crate::store::{Claim, Reader, ResumePoint, Store, StoreError, StoredEvent, StoredRow, Write};

/// What goes wrong in a run, and how often. It outlasts the gate's crashes.
pub struct Weather {
    pub rng: Rng,
    /// Each kind of fault is left out of some runs and common in others, so that none hides the work of another.
    rates: [f64; FAULTS.len()],
    /// So many more uses of the store will fail.
    outage: u32,
    pub has_crashed: bool,
    pub flushed: u64,
    /// Since they were last taken.
    pub happened: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Read,
    Commit,
    CommitThatLands,
    Outage,
    Load,
    Connection,
    Clock,
    Crash,
}

/// With the highest rate of each.
const FAULTS: [(Fault, &str, f64); 8] = [
    (Fault::Read, "failed read", 0.04),
    (Fault::Commit, "failed commit", 0.06),
    (Fault::CommitThatLands, "failed commit that took effect", 0.06),
    (Fault::Outage, "outage", 0.01),
    (Fault::Load, "failed load", 0.3),
    (Fault::Connection, "dropped connection", 0.1),
    (Fault::Clock, "clock jump", 0.02),
    (Fault::Crash, "crash", 0.01),
];

pub struct Faulty {
    store: Sqlite,
    state: PathBuf,
    weather: Arc<Mutex<Weather>>,
    sabotage: Option<Sabotage>,
}

impl Weather {
    pub fn random(mut rng: Rng) -> Self {
        let rates = FAULTS.map(|(.., highest)| if rng.u8(..3) == 0 { 0.0 } else { highest * rng.f64() });
        Self { rng, rates, outage: 0, has_crashed: false, flushed: 0, happened: Vec::new() }
    }

    pub fn brings(&mut self, fault: Fault) -> bool {
        let ((_, name, _), rate) = FAULTS.iter().zip(self.rates).find(|((kind, ..), _)| *kind == fault).unwrap();
        let happens = self.rng.f64() < rate;
        self.happened.extend(happens.then_some(name));
        happens
    }

    pub fn calm(&mut self) {
        (self.rates, self.outage) = Default::default();
    }

    fn permit(&mut self, fault: Fault) -> Result<(), StoreError> {
        if self.brings(Fault::Outage) {
            self.outage = self.rng.u32(2..20);
        }
        self.outage = self.outage.saturating_sub(1);
        if self.has_crashed || self.outage > 0 || self.brings(fault) { Err(injected()) } else { Ok(()) }
    }
}

impl Faulty {
    pub fn open(state: &Path, weather: Arc<Mutex<Weather>>, sabotage: Option<Sabotage>) -> Self {
        Self { store: open(state), state: state.into(), weather, sabotage }
    }

    fn reading(&mut self) -> Result<&mut Sqlite, StoreError> {
        self.weather.lock().unwrap().permit(Fault::Read).map(|()| &mut self.store)
    }
}

impl Store for Faulty {
    fn resume_point(&mut self) -> Result<ResumePoint, StoreError> {
        self.reading()?.resume_point()
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        self.reading()?.reader()
    }

    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<StoredEvent>, StoreError> {
        self.reading()?.claim(claim, after)
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        let stored = self.reading()?.rows(keys)?.into_iter();
        Ok(stored.map(|stored| StoredRow { row: Sabotage::misread(self.sabotage, stored.row), ..stored }).collect())
    }

    fn release(&mut self) {
        self.store.release();
    }

    /// Nothing is really flushed, which would only be slow.
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        let mut weather = self.weather.lock().unwrap();
        weather.permit(Fault::Commit)?;
        weather.has_crashed = weather.brings(Fault::Crash);
        // The gate's own events are rare, and most hangs on them.
        let is_the_gates =
            writes.iter().any(|write| matches!(write, Write::Event { event, .. } if event.session == GATE));
        let chances = if is_the_gates { 5 } else { 1 };
        if (0..chances).any(|_| weather.brings(Fault::CommitThatLands)) || weather.has_crashed && weather.rng.bool() {
            // By another connection, so that the gate's own learns nothing of it.
            open(&self.state).commit(writes, false)?;
            return Err(injected());
        }
        if weather.has_crashed {
            return Err(injected());
        }
        let position = self.store.commit(writes, false)?;
        if flush {
            weather.flushed = position.unwrap_or(weather.flushed);
        }
        Ok(position)
    }
}

fn open(state: &Path) -> Sqlite {
    Sqlite::open(&state.join(DATABASE)).unwrap()
}

fn injected() -> StoreError {
    StoreError::Refused("an injected fault".into())
}
