//! The jobs that the gate holds. Each is ready, then perhaps waiting, then uncommitted, and only then answered.

use std::collections::VecDeque;

use foldhash::HashMap;
use remit_shared::ids::SessionId;
use remit_shared::protocol::rpc::RpcError;

use super::job::{Job, Scope, Unavailable};
use super::sessions::Wait;
use crate::store::StoreError;

/// Every one is executed again whenever one of the session's approvals is settled.
const MAX_AWAITS: usize = 1024;

#[derive(Default)]
pub struct JobQueue {
    ready: VecDeque<Job>,
    waiting_for_session: HashMap<SessionId, Vec<Job>>,
    waiting_for_all: Vec<Job>,
    /// Their replies may leave once the batch is committed.
    uncommitted: Vec<Job>,
    replies: Vec<PendingReply>,
}

/// A reply that may leave, since all that it rests on is committed.
pub struct PendingReply(Answered);

enum Answered {
    Job(Job),
    Adoption(AdoptionTicket, Result<(), StoreError>),
}

/// Is told whether a policy was put in force.
pub type AdoptionTicket = Box<dyn FnOnce(Result<(), StoreError>) + Send>;

impl JobQueue {
    pub fn push(&mut self, job: Job) {
        self.ready.push_back(job);
    }

    /// Puts jobs back, in their order, ahead of all others.
    pub fn put_back(&mut self, jobs: impl DoubleEndedIterator<Item = Job>) {
        jobs.rev().for_each(|job| self.ready.push_front(job));
    }

    /// The next jobs that can share a claim: up to `most` that each act on a session, or any other alone.
    pub fn next_batch(&mut self, most: usize) -> Option<Vec<Job>> {
        let is_of_session =
            |job: &&Job| matches!(job.scope(), Scope::Agent(_) | Scope::Session(_) | Scope::Opening { .. });
        let count = self.ready.iter().take_while(is_of_session).take(most).count().max(1);
        (!self.ready.is_empty()).then(|| self.ready.drain(..count).collect())
    }

    /// Sets a job aside until its wait is [released](Self::release).
    pub fn set_aside(&mut self, job: Job, wait: Wait) {
        let Wait::Session(id) = wait else { return self.waiting_for_all.push(job) };
        let waiting = self.waiting_for_session.entry(id).or_default();
        // Just before it would grow, so that clients that wait and hang up cannot fill memory.
        if waiting.len() == waiting.capacity() {
            waiting.retain(|job| !job.is_moot());
        }
        waiting.push(job);
    }

    /// Whether another job may wait for one of this session's approvals.
    pub fn check_room_for_await(&mut self, id: &SessionId) -> Result<(), RpcError> {
        if let Some(waiting) = self.waiting_for_session.get_mut(id).filter(|waiting| waiting.len() >= MAX_AWAITS) {
            waiting.retain(|job| !job.is_moot());
            if waiting.len() >= MAX_AWAITS {
                return Err(RpcError::refused(format!("a session may have {MAX_AWAITS} awaits waiting")));
            }
        }
        Ok(())
    }

    /// Makes the jobs that had these waits ready again.
    pub fn release(&mut self, waits: Vec<Wait>) {
        for wait in waits {
            let jobs = self.take_waiting(&wait);
            self.ready.extend(jobs);
        }
    }

    pub fn take_waiting(&mut self, wait: &Wait) -> Vec<Job> {
        let mut jobs = match wait {
            Wait::Session(id) => self.waiting_for_session.remove(id).unwrap_or_default(),
            Wait::All => std::mem::take(&mut self.waiting_for_all),
        };
        jobs.retain(|job| !job.is_moot());
        jobs
    }

    /// Keeps a job that has its reply until the next commit.
    pub fn answer_after_commit(&mut self, job: Job) {
        self.uncommitted.push(job);
    }

    pub fn answer_committed(&mut self) {
        self.replies.extend(self.uncommitted.drain(..).map(|job| PendingReply(Answered::Job(job))));
    }

    pub fn answer_adoption(&mut self, ticket: AdoptionTicket, result: Result<(), StoreError>) {
        self.replies.push(PendingReply(Answered::Adoption(ticket, result)));
    }

    /// A refusal rests on nothing, so it needs no commit.
    pub fn refuse(&mut self, jobs: impl IntoIterator<Item = Job>, why: Unavailable) {
        for mut job in jobs {
            job.refuse(why);
            self.replies.push(PendingReply(Answered::Job(job)));
        }
    }

    pub fn refuse_ready(&mut self, why: Unavailable) {
        let jobs = std::mem::take(&mut self.ready);
        self.refuse(jobs, why);
    }

    pub fn refuse_uncommitted(&mut self, why: Unavailable) {
        let jobs = std::mem::take(&mut self.uncommitted);
        self.refuse(jobs, why);
    }

    pub fn take_replies(&mut self) -> Vec<PendingReply> {
        std::mem::take(&mut self.replies)
    }
}

impl PendingReply {
    pub fn send(self) {
        match self.0 {
            Answered::Job(job) => job.send_reply(),
            Answered::Adoption(ticket, result) => ticket(result),
        }
    }
}
