//! The engine: `decide(policy, state, request, now)` gives events, and a session is a fold of its events.
//!
//! A [`Turn`] is one request against one session. The daemon, replay and [`MemoryEngine`] differ only in where the turn's
//! time and ledger come from, and in what they do with its events.

mod active_policy;
mod admit;
mod agent;
mod apply;
mod approvals;
mod authorize;
mod call;
mod calls;
mod checks;
mod conceal;
mod echo;
mod gaps;
mod history;
mod leaks;
mod life;
mod memory_engine;
mod needs;
mod operate;
mod paraphrases;
mod provenance;
mod reopen;
mod report;
mod room;
mod rules;
mod secret_memory;
mod session;
mod timers;
mod views;

pub use active_policy::ActivePolicy;
pub(crate) use active_policy::phrases_of;
pub use authorize::Request;
pub(crate) use authorize::Ruling;
pub(crate) use gaps::{Gaps, LedgerGaps, Missing};
pub use history::History;
pub use memory_engine::MemoryEngine;
pub use session::Session;

use self::call::Notes;
use crate::ledger::{Ledger, LedgerError};
use crate::limits::MAX_LINE_BYTES;
use crate::paraphrase::Paraphrase;
use crate::protocol::rpc::RpcError;
use crate::record::{Change, Event};
use crate::time::Timestamp;

pub struct Turn<'a> {
    active: &'a ActivePolicy,
    session: &'a mut Session,
    ledger: &'a mut dyn Ledger,
    now: Timestamp,
    events: &'a mut Vec<Event>,
    /// A recorded score, to use in place of the sentence model's.
    recalled: Option<Paraphrase>,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The request changed nothing, and this is its answer.
    #[error(transparent)]
    Rejected(#[from] RpcError),
    /// The session may be half changed: drop it, and the turn's events.
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

impl<'a> Turn<'a> {
    /// Starts a turn by firing the session's timers, so that no verdict depends on how promptly they run.
    ///
    /// `now` must be later than that of every turn before, in any session: it is what orders calls.
    pub fn begin(
        active: &'a ActivePolicy,
        session: &'a mut Session,
        ledger: &'a mut dyn Ledger,
        now: Timestamp,
        events: &'a mut Vec<Event>,
    ) -> Result<Self, LedgerError> {
        let mut turn = Self::frozen(active, session, ledger, now, events);
        turn.fire_timers()?;
        Ok(turn)
    }

    /// A turn that fires no timer, for looking at a session.
    pub fn frozen(
        active: &'a ActivePolicy,
        session: &'a mut Session,
        ledger: &'a mut dyn Ledger,
        now: Timestamp,
        events: &'a mut Vec<Event>,
    ) -> Self {
        Self { active, session, ledger, now, events, recalled: None }
    }

    pub fn session(&self) -> &Session {
        self.session
    }

    /// The only way that a turn changes anything.
    pub(crate) fn record(&mut self, change: Change) -> Result<(), LedgerError> {
        self.record_with(Notes::default(), change)
    }

    fn record_with(&mut self, notes: Notes, mut change: Change) -> Result<(), LedgerError> {
        self.session.conceal(self.active, self.now, &mut change);
        let postings = self.session.apply_with(notes, self.active, self.now, &change);
        self.events.push(Event { session: self.session.id.clone(), at: self.now, change });
        self.ledger.post(postings)
    }
}

fn refused<T>(reason: impl ToString) -> Result<T, Fault> {
    Err(RpcError::refused(reason).into())
}

fn invalid<T>(message: impl ToString) -> Result<T, Fault> {
    Err(RpcError::invalid_params(message).into())
}

fn check_length(name: &str, text: Option<&str>, limit: usize) -> Result<(), Fault> {
    match text {
        Some(text) if text.len() > limit => invalid(format!("`{name}` may be at most {limit} bytes long")),
        _ => Ok(()),
    }
}

fn check_folder(name: &str, folder: Option<&str>) -> Result<(), Fault> {
    check_length(name, folder, MAX_LINE_BYTES)?;
    match folder {
        Some(folder) if !folder.starts_with('/') => invalid(format!("`{name}` must be an absolute path")),
        _ => Ok(()),
    }
}
