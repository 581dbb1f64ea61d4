//! Requests are decided in rounds: the gate claims what they need, hears what other gates have
//! written, decides, and commits. With a store of its own it claims nothing, and rounds may share a commit.

use std::collections::BTreeSet;

use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::RowKey;
use remit_shared::protocol::Outcome;

use super::dispatch::join_of;
use super::{Action, Command, Gate, Halt, Job, Order, Ticket, refusal, unavailable};
use crate::store::{Claim, MAX_NEWS, Removal, Store, StoreError};

/// Each session of a round takes a lock, and a server has room for a few thousand.
pub(super) const MAX_ROUND: usize = 128;
/// The first outlasts a daemon that has stopped while it holds a lock.
const MAX_TRIES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// It needs no store.
    Memory,
    Look,
    Sessions,
    /// A part of retention that no decision depends on.
    Sweep,
    Everything,
}

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn drain(&mut self) {
        while !self.queue.is_empty() {
            let round = self.next_round();
            if let Err(error) = self.prepare(&round) {
                let cause = error.to_string();
                self.abort(&cause);
                let refuse = |job: Job<T>| (job.ticket, unavailable(job.command.wants_decision(), &cause));
                // With a server that does not answer, each further round would wait for it again.
                let later = if self.books.store.is_shared() { self.queue.len() } else { 0 };
                self.replies.extend(round.into_iter().chain(self.queue.drain(..later)).map(refuse));
                continue;
            }
            let mut round = round.into_iter();
            while let Some(job) = round.next() {
                if !self.serve(job) {
                    round.by_ref().rev().for_each(|job| self.queue.push_front(job));
                }
            }
            if self.books.store.is_shared() {
                self.commit();
            }
        }
    }

    /// Returns false if the store failed, which ends the round.
    fn serve(&mut self, job: Job<T>) -> bool {
        let wants_decision = job.command.wants_decision();
        let key = job.key.map(|key| self.keyring.expect(&key)).transpose().map_err(Halt::Rejected);
        match key.and_then(|_| self.dispatch(&job.command)) {
            Ok(reply) => self.uncommitted.push((job.ticket, wants_decision, Ok(reply))),
            Err(Halt::Rejected(error)) => self.uncommitted.push((job.ticket, wants_decision, Err(error))),
            Err(Halt::Wait(session)) => self.cache.park(session, job),
            Err(Halt::WaitForAll) => self.cache.park_for_all(job),
            Err(Halt::Unclaimed) => self.queue.push_back(job),
            Err(Halt::Unavailable(cause)) => {
                self.replies.push((job.ticket, refusal(wants_decision, &format!("lags behind its fleet ({cause})"))));
            }
            Err(Halt::Store(cause)) => {
                self.replies.push((job.ticket, unavailable(wants_decision, &cause)));
                self.abort(&cause);
                return false;
            }
        }
        true
    }

    /// Takes the requests that can share a claim.
    fn next_round(&mut self) -> Vec<Job<T>> {
        let most = if self.books.store.is_shared() { MAX_ROUND } else { usize::MAX };
        let of_sessions = self.queue.iter().take_while(|job| job.command.reach() == Reach::Sessions).take(most).count();
        self.queue.drain(..of_sessions.max(1).min(self.queue.len())).collect()
    }

    fn prepare(&mut self, round: &[Job<T>]) -> Result<(), StoreError> {
        let Some(reach) = round.first().map(|first| first.command.reach()) else { return Ok(()) };
        // A viewer follows on from a position, and the gate's own events are committed alone.
        if !matches!(reach, Reach::Sessions | Reach::Memory) {
            self.try_commit()?;
        }
        match reach {
            Reach::Memory => Ok(()),
            Reach::Look => self.claim(Claim::Nothing),
            Reach::Sweep => self.claim(Claim::Sessions(BTreeSet::new(), BTreeSet::new())),
            Reach::Everything => self.claim(Claim::Everything),
            Reach::Sessions => self.insist(|gate| {
                let claim = gate.sessions_of(round)?;
                gate.try_claim(claim)?;
                let rows = round.iter().map(|job| gate.rows_of(&job.command)).collect::<Result<Vec<_>, _>>()?;
                gate.books.fetch(rows.into_iter().flatten())
            }),
        }
    }

    /// There must be nothing uncommitted.
    pub(super) fn claim(&mut self, claim: Claim) -> Result<(), StoreError> {
        self.insist(|gate| gate.try_claim(claim.clone()))
    }

    fn insist(&mut self, mut claim: impl FnMut(&mut Self) -> Result<(), StoreError>) -> Result<(), StoreError> {
        self.recover()?;
        if !self.books.store.is_shared() {
            return Ok(());
        }
        (0..MAX_TRIES)
            .map(|_| claim(self))
            .find(|tried| !matches!(tried, Err(StoreError::Busy)))
            .ok_or(StoreError::Busy)?
    }

    fn try_claim(&mut self, claim: Claim) -> Result<(), StoreError> {
        loop {
            // A gate that is far behind lets go between pages, so that it holds up no other.
            self.books.discard();
            let news = self.books.store.claim(&claim, self.books.position)?;
            let is_all = news.len() < MAX_NEWS;
            self.follow(news)?;
            if is_all {
                (self.books.claim, self.last_news) = (claim, self.clock);
                return Ok(());
            }
        }
    }

    fn sessions_of(&mut self, round: &[Job<T>]) -> Result<Claim, StoreError> {
        let (mut sessions, mut joins) = (BTreeSet::new(), BTreeSet::new());
        for job in round {
            match &job.command {
                Command::Agent { token, .. } => sessions.extend(self.books.agent_of(token)?.map(|agent| agent.session)),
                Command::Operator { order, .. } => sessions.extend(order.session().cloned()),
                Command::Open { request, session, by, .. } => {
                    sessions.insert(session.clone());
                    if let Some(join) = join_of(request) {
                        joins.insert(join);
                        sessions.extend(self.books.joined(join, by)?);
                    }
                }
                _ => {}
            }
        }
        Ok(Claim::Sessions(sessions, joins))
    }

    /// Taken together and in order, the rows cost one round trip and cannot deadlock.
    fn rows_of(&mut self, command: &Command) -> Result<Vec<RowKey>, StoreError> {
        let Command::Agent { token, action } = command else { return Ok(Vec::new()) };
        let Some(AgentId { session, number }) = self.books.agent_of(token)? else { return Ok(Vec::new()) };
        let Some(session) = self.cache.get(&session).map(|cached| &cached.session) else { return Ok(Vec::new()) };
        Ok(match action {
            Action::Authorize(request) => session.rows_to_decide(&self.active, number, &request.tool, &request.input),
            Action::Await(call) => session.rows_to_resume(&self.active, number, call),
            Action::Report { call, outcome, cost, .. } => {
                session.rows_to_report(&self.active, number, call, *outcome == Outcome::Failed || cost.is_some())
            }
            _ => Vec::new(),
        })
    }
}

impl Command {
    fn reach(&self) -> Reach {
        match self {
            Self::Knock | Self::Census => Reach::Memory,
            Self::News | Self::Sessions | Self::Approvals | Self::Describe(_) | Self::RoleTools(_) => Reach::Look,
            Self::Open { .. } | Self::Agent { .. } => Reach::Sessions,
            Self::Operator { order, .. } if order.session().is_some() => Reach::Sessions,
            Self::Operator { .. } | Self::Protect(_) | Self::Remove(Removal::Begin(..)) => Reach::Everything,
            Self::Remove(_) => Reach::Sweep,
        }
    }
}

impl Order {
    /// None for an order about the whole gate.
    fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Resolve(answer) => Some(&answer.approval.session),
            Self::Revoke(agent) => Some(&agent.session),
            Self::PauseSession(pause) => Some(&pause.session),
            Self::Brief(brief) => Some(&brief.session),
            Self::RevokeLift(revoke) => Some(&revoke.session),
            Self::PauseGate(_) | Self::AddKey { .. } | Self::RevokeKey(_) | Self::Publish(_) => None,
        }
    }
}
