//! Opening again a session that has ended. The model still holds all that it read, so its history must still bind.

use super::agent::Agent;
use super::{Fault, Session, Turn};
use crate::Text;
use crate::ledger::LedgerError;
use crate::protocol::{Ending, OpenSession};
use crate::record::Change;

impl Session {
    /// It has ended, and a `join` name or one of its tokens can open it again.
    pub fn can_reopen(&self) -> bool {
        match self.ending() {
            Some(Ending::Idle) => self.is_reopenable(),
            Some(Ending::Revoked) => self.reopens_on_use && self.has_join_name(),
            _ => false,
        }
    }

    fn is_reopenable(&self) -> bool {
        self.reopens_on_use || self.has_join_name()
    }

    fn has_join_name(&self) -> bool {
        self.agent(0).is_some_and(|root| root.terms.join.is_some())
    }
}

impl Turn<'_> {
    /// Joins the session, if it is live or can be reopened, and says whether it did.
    ///
    /// In place of a revoked session the request would get a new one, with no prohibitions and a whole budget. So a
    /// conversation that goes on gets the old one back.
    pub fn join(&mut self, request: OpenSession, by: &Text) -> Result<bool, Fault> {
        let is_wanted = self.session.ending() == Some(Ending::Idle) || request.reopen;
        let fits = |root: &Agent| root.has_bounds(&request.scope, &request.budget);
        if is_wanted && self.session.can_reopen() && self.session.agent(0).is_some_and(fits) {
            // A request that is refused must change nothing.
            self.check_opening(&request)?;
            self.reopen()?;
        }
        let is_live = self.session.is_live();
        if is_live { self.open(request, by).map(|()| true) } else { Ok(false) }
    }

    /// Does nothing unless the session can be reopened.
    pub(crate) fn reopen(&mut self) -> Result<(), LedgerError> {
        if !self.session.can_reopen() {
            return Ok(());
        }
        self.record(Change::Reopened { was_revoked: self.session.ending() == Some(Ending::Revoked) })?;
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
