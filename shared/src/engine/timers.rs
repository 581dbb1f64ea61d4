//! What happens by itself when time passes.

use super::agent::Agent;
use super::{ActivePolicy, Session, Turn};
use crate::ledger::LedgerError;
use crate::protocol::Ending;
use crate::record::Change;
use crate::time::Timestamp;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Lapse(u32),
    /// Of the call that has been in flight longest.
    Overdue,
    Expiry(u32),
    Idle,
}

impl Session {
    /// When a turn will next have something to do of its own accord.
    pub fn deadline(&self, active: &ActivePolicy) -> Option<Timestamp> {
        self.next_timer(active).map(|(due, _)| due)
    }

    fn next_timer(&self, active: &ActivePolicy) -> Option<(Timestamp, Timer)> {
        let (limits, timeout) = (&active.policy.limits, active.policy.approval_timeout);
        let lapses = self.approvals.all().map(|(number, approval)| (approval.since() + timeout, Timer::Lapse(number)));
        let overdue = self.in_flight.keys().next().map(|allowed| (*allowed + limits.in_flight, Timer::Overdue));
        let expiry = self.expiries.first().map(|(expires, agent)| (*expires, Timer::Expiry(*agent)));
        let idle = self.is_live().then(|| (self.last_used + limits.idle, Timer::Idle));
        lapses.chain(overdue).chain(expiry).chain(idle).min()
    }
}

impl Turn<'_> {
    /// For when the gate cannot tell how long it was stopped: ends the approvals and the `ttl`s that began before
    /// `stopped`, and that would have run out by `latest`.
    pub fn expire_by(&mut self, stopped: Timestamp, latest: Timestamp) -> Result<(), LedgerError> {
        let (session, timeout) = (&*self.session, self.active.policy.approval_timeout);
        let lapsed = session.approvals.all().filter(|(_, it)| it.since() <= stopped && it.since() + timeout <= latest);
        let lapsed: Vec<u32> = lapsed.map(|(number, _)| number).collect();
        // Those that went idle too, which the request may be about to reopen.
        let has_expired = |it: &&Agent| it.view.started <= stopped && it.expires().is_some_and(|due| due <= latest);
        let expired: Vec<u32> = session.agents.iter().filter(has_expired).map(Agent::number).collect();
        lapsed.into_iter().try_for_each(|approval| self.record(Change::Lapsed { approval }))?;
        for agent in expired {
            if self.session.agent(agent).is_some_and(|agent| agent.can_end(Ending::Expired)) {
                self.record(Change::Ended { agent, ending: Ending::Expired, by: None })?;
            }
        }
        Ok(())
    }

    pub(super) fn fire_timers(&mut self) -> Result<(), LedgerError> {
        while let Some((_, timer)) = self.session.next_timer(self.active).filter(|(due, _)| *due <= self.now) {
            let change = match timer {
                Timer::Lapse(approval) => Change::Lapsed { approval },
                Timer::Overdue => match self.session.in_flight.pop_first() {
                    Some((_, (agent, call))) => Change::Overdue { agent, call },
                    None => break,
                },
                Timer::Expiry(agent) => Change::Ended { agent, ending: Ending::Expired, by: None },
                Timer::Idle => Change::Ended { agent: 0, ending: Ending::Idle, by: None },
            };
            self.record(change)?;
        }
        Ok(())
    }
}
