//! What happens by itself when time passes.

use super::{Regime, Session, Turn};
use crate::ledger::LedgerError;
use crate::protocol::Ending;
use crate::record::Change;
use crate::time::Moment;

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
    pub fn deadline(&self, regime: &Regime) -> Option<Moment> {
        self.next_timer(regime).map(|(due, _)| due)
    }

    fn next_timer(&self, regime: &Regime) -> Option<(Moment, Timer)> {
        let (limits, timeout) = (&regime.policy.limits, regime.policy.approval_timeout);
        let lapses = self.approvals.all().map(|(number, approval)| (approval.since() + timeout, Timer::Lapse(number)));
        let overdue = self.in_flight.keys().next().map(|allowed| (*allowed + limits.in_flight, Timer::Overdue));
        let expiry = self.expiries.first().map(|(expires, agent)| (*expires, Timer::Expiry(*agent)));
        let idle = self.is_live().then(|| (self.last_used + limits.idle, Timer::Idle));
        lapses.chain(overdue).chain(expiry).chain(idle).min()
    }
}

impl Turn<'_> {
    pub(super) fn fire_timers(&mut self) -> Result<(), LedgerError> {
        while let Some((_, timer)) = self.session.next_timer(self.regime).filter(|(due, _)| *due <= self.now) {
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
