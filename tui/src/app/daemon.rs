//! The daemon as the console last saw it: the model, the daemon's clock, and whether it can be reached.

use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use remit_shared::time::Timestamp;

use crate::keys::Command;
use crate::messages::Changes;
use crate::model::Model;
use crate::views::header::Outage;

const TICK: Duration = Duration::from_secs(1);

pub struct DaemonState {
    model: Model,
    connection: Connection,
    /// A time by the daemon's clock, and when it was received.
    clock: (Timestamp, Instant),
}

enum Connection {
    /// The console was started on a recording.
    None,
    Online,
    Offline {
        since: Instant,
        cause: String,
    },
}

impl DaemonState {
    pub fn online(model: Model, now: Instant) -> Self {
        Self { clock: (model.now, now), model, connection: Connection::Online }
    }

    pub fn absent(zone: TimeZone, now: Instant) -> Self {
        Self { connection: Connection::None, ..Self::online(Model::empty(zone), now) }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.connection, Connection::None)
    }

    /// Says whether a call has been held that was not before.
    pub fn apply(&mut self, Changes { watched, approvals }: Changes, now: Instant) -> bool {
        (self.clock, self.connection) = ((watched.now, now), Connection::Online);
        self.model.apply(watched);
        let Some(approvals) = approvals else { return false };
        let model = &self.model;
        let has_new = approvals
            .iter()
            .any(|held| model.approvals.get(&held.approval).is_none() && model.deserves_attention(held));
        self.model.approvals = approvals;
        has_new
    }

    pub fn go_offline(&mut self, cause: String, now: Instant) {
        let since = if let Connection::Offline { since, .. } = self.connection { since } else { now };
        self.connection = Connection::Offline { since, cause };
    }

    pub fn outage(&self, now: Instant) -> Option<Outage<'_>> {
        let Connection::Offline { since, cause } = &self.connection else { return None };
        Some(Outage { age: now.duration_since(*since), cause })
    }

    /// Why no action at all can be sent.
    pub fn why_cannot_act(&self) -> Option<&'static str> {
        match self.model.may_answer() {
            false => Some("This key can only watch."),
            true => self.is_offline().then_some("Offline: nothing was sent, and nothing is queued."),
        }
    }

    /// Why the key or the connection rules a command out.
    pub fn why_cannot(&self, command: Command) -> Option<&'static str> {
        let is_beyond_key = self.model.may_answer() && !self.model.may_run(command);
        let why = is_beyond_key.then_some("This key can only watch, and answer held calls.");
        why.or(self.why_cannot_act()).filter(|_| command.acts())
    }

    /// Moves the model's time on by as much as has passed here.
    pub fn advance(&mut self, now: Instant) {
        let (time, received) = self.clock;
        let elapsed = u64::try_from(now.duration_since(received).as_micros()).unwrap_or(u64::MAX);
        self.model.now = Timestamp(time.0.saturating_add(elapsed));
    }

    /// How long it is until a countdown, the rate or an outage's age next changes, if any is on screen.
    pub fn until_next_tick(&self) -> Option<Duration> {
        let Model { approvals, rate, now, .. } = &self.model;
        let is_ticking = self.is_offline() || !approvals.is_empty() || rate.per_second(*now) > 0.0;
        // Ticks fall just after a countdown changes, so that it never skips a second.
        let left = approvals.iter().next().map(|oldest| oldest.expires.since(*now)).filter(|left| !left.is_zero());
        is_ticking.then(|| left.map_or(TICK, |left| Duration::from_micros(u64::from(left.subsec_micros()) + 1)))
    }

    fn is_offline(&self) -> bool {
        matches!(self.connection, Connection::Offline { .. })
    }
}
