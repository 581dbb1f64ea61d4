//! What the console knows of the gate: a snapshot, with every update since folded into it.

mod held_call;
mod queue;
mod rate;
mod sessions;

use std::collections::VecDeque;

use jiff::tz::TimeZone;
use remit_shared::Text;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{
    ApprovalView, DecisionView, Group, KeyKind, LastCall, Mode, SessionView, Status, Update, WatchReply,
};
use remit_shared::time::Timestamp;

pub use self::held_call::{HeldCall, Likeness, Part, RowArgument};
pub use self::queue::Queue;
pub use self::rate::Rate;
pub use self::sessions::{Session, Sessions, TreePosition};
use crate::keys::Command;

/// Older decisions are read back from the store when they are wanted.
pub const MAX_RECENT_DECISIONS: usize = 2000;

pub struct Model {
    pub status: Status,
    /// The name of the console's key.
    pub key: Text,
    pub kind: KeyKind,
    /// Those that the key answers for.
    pub groups: Vec<Group>,
    pub sessions: Sessions,
    /// Newest first, with no gap.
    pub decisions: VecDeque<DecisionView>,
    pub approvals: Queue,
    pub rate: Rate,
    /// By the daemon's clock.
    pub now: Timestamp,
    pub zone: TimeZone,
    /// It is of the past, so nothing in it may be called live.
    pub is_replayed: bool,
}

impl Model {
    /// Knows nothing yet but whom the news is from.
    pub fn new(watched: &WatchReply, zone: TimeZone) -> Self {
        Self {
            status: watched.status.clone(),
            key: watched.key.clone(),
            kind: watched.kind,
            groups: watched.groups.clone(),
            now: watched.now,
            ..Self::empty(zone)
        }
    }

    /// Knows of no gate, and may only watch.
    pub fn empty(zone: TimeZone) -> Self {
        let (hash, path, loaded, paused_subjects, changed_tools, daemons) = Default::default();
        Self {
            status: Status {
                hash,
                path,
                mode: Mode::Enforce,
                loaded,
                error: None,
                changed_tools,
                paused: false,
                paused_subjects,
                daemons,
            },
            key: Text::default(),
            kind: KeyKind::Viewer,
            groups: Vec::new(),
            sessions: Sessions::default(),
            decisions: VecDeque::new(),
            approvals: Queue::default(),
            rate: Rate::default(),
            now: Timestamp::default(),
            zone,
            is_replayed: false,
        }
    }

    pub fn apply(&mut self, watched: WatchReply) {
        (self.status, self.key, self.kind, self.now) = (watched.status, watched.key, watched.kind, watched.now);
        self.groups = watched.groups;
        if let Some(snapshot) = watched.snapshot {
            (self.sessions, self.decisions, self.rate) = Default::default();
            snapshot.sessions.into_iter().for_each(|session| self.sessions.open(session));
            snapshot.decisions.into_iter().for_each(|decision| self.remember(decision));
        }
        watched.updates.into_iter().for_each(|update| self.update(update));
    }

    pub fn show_only(&mut self, session: SessionView) {
        (self.sessions, self.is_replayed) = (Sessions::default(), true);
        self.sessions.open(session);
    }

    /// The console's key may do more than look and answer.
    pub fn may_operate(&self) -> bool {
        self.kind == KeyKind::Operator
    }

    /// The console's key may answer some calls.
    pub fn may_answer(&self) -> bool {
        matches!(self.kind, KeyKind::Operator | KeyKind::Approver)
    }

    pub fn may_run(&self, command: Command) -> bool {
        !command.acts() || self.may_operate() || command.answers() && self.may_answer()
    }

    pub fn may_approve(&self, call: &ApprovalView) -> bool {
        call.may_approve(&self.key, &self.groups)
    }

    pub fn may_deny(&self, call: &ApprovalView) -> bool {
        call.may_deny(&self.groups)
    }

    /// An approver's attention is drawn only to the calls that wait for that approver.
    pub fn deserves_attention(&self, call: &ApprovalView) -> bool {
        self.kind != KeyKind::Approver || self.may_approve(call)
    }

    /// The local time of day.
    pub fn time(&self, at: Timestamp) -> String {
        self.format(at, "%H:%M:%S")
    }

    pub fn date_and_time(&self, at: Timestamp) -> String {
        self.format(at, "%Y-%m-%d %H:%M:%S")
    }

    fn format(&self, at: Timestamp, format: &str) -> String {
        let timestamp = i64::try_from(at.0).ok().and_then(|micros| jiff::Timestamp::from_microsecond(micros).ok());
        self.zone.to_datetime(timestamp.unwrap_or(jiff::Timestamp::MAX)).strftime(format).to_string()
    }

    fn update(&mut self, update: Update) {
        match update {
            Update::Opened(session) => self.sessions.open(session),
            Update::Delegated(agent) => self.sessions.delegate(agent),
            Update::Said { session, text } => self.sessions.set_task(&session, &text),
            Update::Decided(decision) => {
                let call = LastCall { tool: decision.tool.clone(), verdict: decision.verdict, at: decision.at };
                self.sessions.count(&decision.agent, call);
                self.remember(decision);
            }
            Update::Ended { agent, ending } => self.sessions.end(&agent, ending),
            Update::Reopened { session, was } => {
                was.into_iter().for_each(|was| self.sessions.open(was));
                self.sessions.reopen(&session);
            }
            Update::Paused { session, paused } => self.sessions.pause(&session, paused),
            // The list of approvals comes whole, and an outcome shows only in a decision's detail.
            Update::Answered { .. }
            | Update::PartlyApproved { .. }
            | Update::YesWithdrawn { .. }
            | Update::Settled { .. }
            | Update::Lapsed { .. }
            | Update::Reported { .. }
            | Update::Other => {}
        }
    }

    fn remember(&mut self, decision: DecisionView) {
        self.rate.count(decision.at);
        self.decisions.truncate(MAX_RECENT_DECISIONS - 1);
        self.decisions.push_front(decision);
    }
}

/// The session that an update is about, if it says.
pub fn session_of(update: &Update) -> Option<&SessionId> {
    match update {
        Update::Opened(view) => Some(&view.session),
        Update::Delegated(view) => Some(&view.agent.session),
        Update::Decided(view) => Some(&view.agent.session),
        Update::Said { session, .. } | Update::Reopened { session, .. } | Update::Paused { session, .. } => {
            Some(session)
        }
        Update::Reported { agent, .. } | Update::Ended { agent, .. } => Some(&agent.session),
        Update::Answered { approval, .. }
        | Update::PartlyApproved { approval, .. }
        | Update::YesWithdrawn { approval, .. }
        | Update::Settled { approval }
        | Update::Lapsed { approval } => Some(&approval.session),
        Update::Other => None,
    }
}
