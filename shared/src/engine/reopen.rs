//! Opening again a session that went idle. The model still holds all that it read, so its history must still bind.

use super::agent::Agent;
use super::{Fault, Session, Turn};
use crate::ledger::LedgerError;
use crate::protocol::Ending;
use crate::record::Change;

impl Session {
    /// It has ended by going idle, and a `join` name or one of its tokens can open it again.
    pub fn can_reopen(&self) -> bool {
        self.ending() == Some(Ending::Idle) && self.is_reopenable()
    }

    fn is_reopenable(&self) -> bool {
        self.reopens_on_use || self.agent(0).is_some_and(|root| root.terms.join.is_some())
    }
}

impl Turn<'_> {
    /// Does nothing unless the session can be reopened.
    pub fn reopen(&mut self) -> Result<(), LedgerError> {
        if !self.session.can_reopen() {
            return Ok(());
        }
        self.record(Change::Reopened {})?;
        // A `ttl` has been running meanwhile.
        self.fire_timers()
    }

    /// Has a session go idle before its time. An agent that could not come back is closed.
    pub fn leave(&mut self, agent: u32) -> Result<(), Fault> {
        let session = &*self.session;
        if agent != 0 || !session.is_reopenable() {
            return self.end(agent, Ending::Closed, None);
        }
        // Another process may be at work in it.
        let is_busy = !session.in_flight.is_empty() || !session.approvals.open.is_empty();
        if is_busy { Ok(()) } else { self.end(0, Ending::Idle, None) }
    }

    /// Reopens the session for one of its agents, if it was opened with `reopen`.
    pub(crate) fn reopen_for(&mut self, agent: u32) -> Result<(), LedgerError> {
        let went_idle = || self.session.agent(agent).is_some_and(Agent::is_idle);
        if self.session.reopens_on_use && went_idle() { self.reopen() } else { Ok(()) }
    }
}
