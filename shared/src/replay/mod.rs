//! Deciding recorded calls again, under the policies as recorded or under a draft.
//!
//! State is built from the new verdicts, so one change can cause others.

mod rerun;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use self::rerun::Rerun;
use crate::Text;
use crate::engine::{Fault, Regime};
use crate::ids::{AgentId, SessionId};
use crate::ledger::{Ledger, LedgerError, Posting, Reading, RowKey, Rows};
use crate::policy::{Policy, PolicyError};
use crate::protocol::{Check, Verdict, is_default};
use crate::record::{Change, Event, GATE, PolicyLoaded};
use crate::time::Moment;
use crate::value::Protected;

/// Takes a record's events in the order stored.
#[derive(Debug)]
pub struct Replay {
    /// None until the record's first policy, if there is no draft.
    regime: Option<Regime>,
    has_draft: bool,
    sessions: HashMap<SessionId, Rerun>,
    rows: Rows,
    report: Report,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// How many calls were decided. Collecting a grant is not another call.
    pub calls: u64,
    pub changed: Vec<Changed>,
}

/// A call whose first verdict is now another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changed {
    pub session: SessionId,
    pub agent: AgentId,
    pub call: Text,
    pub tool: Text,
    pub was: Verdict,
    pub now: Verdict,
    /// The check behind the new verdict or, if that is `allow`, behind the old one.
    pub check: Option<Check>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Text>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("the record has a session before any policy")]
    NoPolicy,
    #[error("a recorded policy does not load: {0}")]
    Policy(#[from] PolicyError),
    #[error("a recorded request cannot be made again: {0}")]
    Engine(#[from] Fault),
}

impl Replay {
    pub fn new(draft: Option<Policy>) -> Self {
        Self {
            has_draft: draft.is_some(),
            regime: draft.map(|policy| Regime::new(policy, Protected::default())),
            sessions: HashMap::default(),
            rows: Rows::default(),
            report: Report::default(),
        }
    }

    pub fn add(&mut self, event: &Event) -> Result<(), ReplayError> {
        if let Change::PolicyLoaded(loaded) = &event.change {
            return self.load(loaded);
        }
        let regime = self.regime.as_mut().ok_or(ReplayError::NoPolicy)?;
        match &event.change {
            Change::Paused { paused, .. } if event.session == GATE => regime.paused = *paused,
            Change::Opened(_) => _ = self.sessions.insert(event.session.clone(), Rerun::new(&event.session)),
            Change::Decided(decided) => self.report.calls += u64::from(!decided.collected),
            _ => {}
        }
        // A session is let go once it has ended, and under any policy its calls are then denied, as they were.
        let Some(rerun) = self.sessions.get_mut(&event.session) else { return Ok(()) };
        let mut recorded = AsRead(if let Change::Decided(decided) = &event.change { &decided.readings } else { &[] });
        let ledger: &mut dyn Ledger = if self.has_draft { &mut self.rows } else { &mut recorded };
        self.report.changed.extend(rerun.add(regime, ledger, event)?);
        if self.has_draft {
            rerun.forget_events();
        }
        if rerun.is_over() {
            self.sessions.remove(&event.session);
        }
        Ok(())
    }

    pub fn finish(self) -> Report {
        self.report
    }

    fn load(&mut self, loaded: &PolicyLoaded) -> Result<(), ReplayError> {
        if let Some(draft) = self.regime.as_mut().filter(|_| self.has_draft) {
            draft.protected = loaded.protected.clone();
            return Ok(());
        }
        let mut regime = Regime::recorded(loaded)?;
        regime.paused = self.regime.as_ref().is_some_and(|earlier| earlier.paused);
        self.sessions.values_mut().for_each(|rerun| rerun.refold(&regime));
        self.regime = Some(regime);
        Ok(())
    }
}

/// The ledger as one decision recorded it.
struct AsRead<'a>(&'a [Reading]);

impl Ledger for AsRead<'_> {
    fn read(&mut self, _: &[RowKey], _: Moment) -> Result<Vec<Reading>, LedgerError> {
        Ok(self.0.to_vec())
    }

    fn post(&mut self, _: Vec<Posting>) -> Result<(), LedgerError> {
        Ok(())
    }
}
