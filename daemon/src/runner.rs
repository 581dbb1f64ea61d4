//! Drives the gate: it gathers whatever waits into a batch, supplies the time, and does the gate's slow errands.
//!
//! It shares a thread with the connections. A lone request is therefore decided and committed with no hand-over, and
//! under load the requests that arrive during one commit share the next.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use remit_shared::protocol::Status;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::time::Moment;
use tokio::sync::{mpsc, oneshot, watch};

use crate::clock::Clock;
use crate::gate::{Action, Command, Gate, Input, Job, Prepared, Reply, Ticket};
use crate::monitor::{Metered, Monitor};
use crate::store::{Readers, Sqlite, StoreError};

const MAX_BATCH: usize = 512;
/// The wall clock can jump, and a sleep does not follow it.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// How long after a failed commit the store is tried again, if no request has tried it.
const PROBE_AFTER: Duration = Duration::from_secs(2);
const NOTABLE_LEAD: Duration = Duration::from_secs(60);

type ReplyTo = oneshot::Sender<Result<Reply, RpcError>>;

pub struct Runner {
    gate: Gate<Metered<Sqlite>, ReplyTo>,
    readers: Readers,
    time: Arc<Time>,
    is_ahead: bool,
    monitor: Arc<Monitor>,
    /// Bounded by the limits on connections and on their requests in flight.
    inputs: mpsc::UnboundedReceiver<Input<ReplyTo>>,
    errands: mpsc::UnboundedSender<Input<ReplyTo>>,
    pulse: watch::Sender<Pulse>,
}

/// How the rest of the daemon reaches the gate.
#[derive(Clone)]
pub struct Handle {
    inputs: mpsc::UnboundedSender<Input<ReplyTo>>,
    time: Arc<Time>,
    pub pulse: watch::Receiver<Pulse>,
    pub monitor: Arc<Monitor>,
}

struct Time {
    clock: Clock,
    started: Instant,
}

#[derive(Clone, Debug)]
pub struct Pulse {
    /// Of the last event committed.
    pub position: u64,
    pub status: Status,
}

impl Runner {
    pub fn new(gate: Gate<Metered<Sqlite>, ReplyTo>, readers: Readers, monitor: Arc<Monitor>) -> (Self, Handle) {
        let (errands, inputs) = mpsc::unbounded_channel();
        let (pulse, pulses) = watch::channel(Pulse { position: gate.position(), status: gate.status().clone() });
        let time = Arc::new(Time { clock: Clock::new(gate.time()), started: Instant::now() });
        let handle = Handle { inputs: errands.clone(), time: time.clone(), pulse: pulses, monitor: monitor.clone() };
        (Self { gate, readers, time, is_ahead: false, monitor, inputs, errands, pulse }, handle)
    }

    /// When told to stop, it decides the requests that have arrived and seals the record.
    pub async fn run(mut self, mut stop: oneshot::Receiver<()>) -> Self {
        let mut batch = Vec::new();
        loop {
            // A health check may have turned all requests away, so only this can show that the store is back.
            if self.monitor.outage().is_some_and(|(age, _)| age >= PROBE_AFTER) {
                self.gate.probe();
            }
            self.step(std::mem::take(&mut batch));
            let longest = self.monitor.outage().map_or(LONGEST_SLEEP, |(age, _)| PROBE_AFTER.saturating_sub(age));
            let sleep = self.gate.deadline().map_or(longest, |due| due.since(self.time.now()).min(longest));
            tokio::select! {
                biased;
                _ = &mut stop => break,
                _ = self.inputs.recv_many(&mut batch, MAX_BATCH) => {}
                () = tokio::time::sleep(sleep) => {}
            }
        }
        batch.extend(std::iter::from_fn(|| self.inputs.try_recv().ok()));
        self.step(batch);
        self.gate.seal();
        self
    }

    fn step(&mut self, batch: Vec<Input<ReplyTo>>) {
        let (wall, time) = (now(), self.time.now());
        let lead = time.since(wall);
        if !std::mem::replace(&mut self.is_ahead, lead > NOTABLE_LEAD) && self.is_ahead {
            tracing::warn!(seconds = lead.as_secs(), "the system's clock was set back, so the record runs ahead of it");
        }
        let output = self.gate.step(batch, time);
        let (position, status) = (self.gate.position(), self.gate.status());
        self.pulse.send_if_modified(|pulse| {
            let moved = std::mem::replace(&mut pulse.position, position) != position;
            let changed = pulse.status != *status;
            if changed {
                pulse.status = status.clone();
            }
            moved || changed
        });
        output.replies.into_iter().for_each(|(ticket, reply)| _ = ticket.send(reply));
        for load in output.loads {
            let (readers, gate) = (self.readers.clone(), self.errands.clone());
            tokio::task::spawn_blocking(move || gate.send(Input::Loaded(Box::new(load.run(&readers)))).is_ok());
        }
        if let Some(litter) = output.litter {
            tokio::task::spawn_blocking(move || drop(litter));
        }
        if let Some((session, listening)) = output.listening {
            let gate = self.errands.clone();
            tokio::task::spawn_blocking(move || gate.send(Input::Heard(session, listening.run())).is_ok());
        }
    }
}

impl Handle {
    /// Queues the command at once, so that a connection's requests keep their order.
    pub fn submit(&self, command: Command) -> impl Future<Output = Result<Reply, RpcError>> + use<> {
        let (ticket, reply) = oneshot::channel();
        let started = matches!(command, Command::Agent { action: Action::Authorize(_), .. }).then(Instant::now);
        let _ = self.inputs.send(Input::Job(Job { command, ticket }));
        let monitor = self.monitor.clone();
        async move {
            let reply = reply.await.unwrap_or_else(|_| Err(RpcError::refused("the daemon is shutting down")));
            if let Ok(Reply::Decision(decision)) = &reply {
                monitor.decided(decision, started.map(|started| started.elapsed()));
            }
            reply
        }
    }

    /// The gate's time, which is the one to compare with an event's.
    pub fn now(&self) -> Moment {
        self.time.now()
    }

    pub fn is_running(&self) -> bool {
        !self.inputs.is_closed()
    }

    /// Blocks until the policy is in force.
    pub fn adopt(&self, prepared: Prepared) -> Result<(), StoreError> {
        let (ticket, reply) = oneshot::channel();
        let _ = self.inputs.send(Input::Policy(Box::new(prepared), ticket));
        match reply.blocking_recv() {
            Ok(Err(error)) => Err(StoreError::Refused(error.message)),
            Ok(Ok(_)) | Err(_) => Ok(()),
        }
    }

    pub fn reject_policy(&self, error: String) {
        let _ = self.inputs.send(Input::BadPolicy(error.into()));
    }
}

impl Time {
    fn now(&self) -> Moment {
        self.clock.read(now(), self.started.elapsed())
    }
}

impl Ticket for ReplyTo {
    fn is_abandoned(&self) -> bool {
        self.is_closed()
    }
}

/// By the system's clock, which can go back.
pub fn now() -> Moment {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Moment(since_epoch.as_micros().try_into().unwrap_or(u64::MAX))
}
