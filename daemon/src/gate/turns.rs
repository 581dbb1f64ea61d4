//! Has the engine act on one session, and stages what comes of it.

use remit_shared::engine::{ActivePolicy, Fault, Session, Turn};
use remit_shared::ids::SessionId;
use remit_shared::protocol::{Effect, Ending, Verdict};
use remit_shared::record::{Change, Event};
use remit_shared::visible::Visible;

use super::{Gate, Halt, Ticket};
use crate::store::{Store, Write};

impl<S: Store, T: Ticket> Gate<S, T> {
    /// Runs one turn of the engine, and stages its events.
    pub(super) fn turn<R>(
        &mut self,
        id: &SessionId,
        act: impl FnOnce(&mut Turn) -> Result<R, Fault>,
    ) -> Result<R, Halt> {
        self.expect_current_policy()?;
        let now = self.tick();
        let Some(cached) = self.cache.get(id) else { return Err(Halt::Wait(id.clone())) };
        if !self.books.holds(id) {
            return Err(Halt::Unclaimed);
        }
        let (before, mut events) = (Standing::of(&cached.session), Vec::new());
        let turn = Turn::begin(&self.active, &mut cached.session, &mut self.books, now, &mut events);
        let result = turn.map_err(Fault::from).and_then(|mut turn| {
            // Here, so that no crash or other daemon can come between a key's revocation and its agents' end.
            if !self.keyring.owns(turn.session()) {
                turn.end(0, Ending::Revoked, None)?;
            }
            self.unsure_start.map_or(Ok(()), |(started, possible)| turn.expire_by(started, possible))?;
            act(&mut turn)
        });
        let wakes = events.iter().any(settles_an_approval);
        if !events.is_empty() {
            self.books.touch(id);
        }
        if events.iter().any(ends_earlier_tokens) {
            self.books.remove_tokens(id);
        }
        // A session can go idle, reopen and end again in one turn.
        let has_ended = events.iter().any(|event| matches!(event.change, Change::Ended { agent: 0, .. }));
        for event in events {
            self.books.flush |= must_flush(&self.active, &event);
            warn_if_audited(&event);
            self.books.append(event, &mut cached.head);
        }
        let after = Standing::of(&cached.session);
        if after.has_ended && has_ended {
            self.books.stage(Write::Ended { view: cached.session.view(), at: now });
        } else if before.has_ended && !after.has_ended {
            self.books.stage(Write::Reopened(id.clone()));
        }
        if after.is_held != before.is_held {
            self.books.stage(Write::Held(id.clone(), after.is_held));
        }
        self.cache.update(id, &self.active, now);
        self.note_words(id);
        if wakes {
            self.queue.extend(self.cache.release(id));
        }
        result.map_err(|fault| match fault {
            Fault::Rejected(error) => Halt::Rejected(error),
            Fault::Ledger(error) => {
                self.books.touch(id);
                Halt::Store(error.to_string())
            }
        })
    }

    /// Has the engine describe a session, which changes nothing and so needs no claim.
    pub(super) fn look<R>(
        &mut self,
        id: &SessionId,
        act: impl FnOnce(&mut Turn) -> Result<R, Fault>,
    ) -> Result<R, Halt> {
        let Some(cached) = self.cache.get(id) else { return Err(Halt::Wait(id.clone())) };
        let mut none = Vec::new();
        let looked = act(&mut Turn::frozen(&self.active, &mut cached.session, &mut self.books, self.clock, &mut none));
        looked.map_err(|fault| match fault {
            Fault::Rejected(error) => Halt::Rejected(error),
            Fault::Ledger(error) => Halt::Store(error.to_string()),
        })
    }
}

/// What the store's index of sessions says of one.
struct Standing {
    has_ended: bool,
    is_held: bool,
}

impl Standing {
    fn of(session: &Session) -> Self {
        Self { has_ended: session.ending().is_some(), is_held: session.approvals_waiting() > 0 }
    }
}

/// Whoever was stopped by a revocation stays stopped.
pub(super) fn ends_earlier_tokens(event: &Event) -> bool {
    matches!(event.change, Change::Reopened { was_revoked: true })
}

pub(super) fn settles_an_approval(event: &Event) -> bool {
    match &event.change {
        Change::Decided(decided) => decided.follows.is_some(),
        change => matches!(change, Change::Answered(_) | Change::Lapsed { .. } | Change::Ended { .. }),
    }
}

/// Whether forgetting the event in a power cut could let something happen twice, or give authority back.
fn must_flush(active: &ActivePolicy, event: &Event) -> bool {
    match &event.change {
        Change::Decided(decided) if decided.verdict == Verdict::Allow => {
            active.policy.tool(&decided.tool).is_none_or(|tool| tool.effect != Effect::Read)
        }
        // What time has ended, it would end again.
        Change::Ended { ending, .. } => matches!(ending, Ending::Closed | Ending::Revoked),
        change => matches!(change, Change::Paused { .. } | Change::LiftRevoked { .. }),
    }
}

fn warn_if_audited(event: &Event) {
    let Change::Decided(decided) = &event.change else { return };
    if let Some(finding) = decided.would() {
        let (agent, tool, message) =
            (event.session.agent(decided.agent), Visible(&decided.tool), Visible(&finding.message));
        tracing::warn!("AUDIT MODE: would {} {tool} by {agent} ({}): {message}", finding.verdict, finding.check);
    }
}
