//! Drives the gate: it gathers whatever waits into a batch, supplies the time, and does the gate's slow errands.
//!
//! It shares a thread with the connections, so a lone request is decided and committed with no hand-over. A larger
//! batch goes to another thread, and the connections meanwhile read the requests that will share the next commit.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DaemonView, Status};
use remit_shared::time::Timestamp;
use tokio::sync::{OwnedRwLockReadGuard, mpsc, oneshot, watch};
use tokio::task::{JoinError, spawn_blocking, yield_now};
use tokio::time::sleep;

use crate::fair_queue::{BATCH_COST, FairQueue, Sender};
use crate::gate::{self, Action, Command, Input, Job, Output, Prepared, Reply, Ticket};
use crate::monitor::{Metered, Monitor};
use crate::policy_file;
use crate::store::{Readers, StoreError};
use crate::system_time::Time;

/// Up to here, waking another thread costs more than it saves.
const MAX_INLINE_BATCH: usize = 4;
const MAX_INLINE_COST: usize = 8 << 10;
/// A result is stored and not judged, so it costs less for its length.
const REPORT_DISCOUNT: usize = 16;
const LEAST_COST: usize = 64;
const ALARM_SLACK: Duration = Duration::from_millis(1);
/// The system's clock can jump, and a sleep does not follow it.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// How long after a failed commit the store is tried again, if no request has tried it.
const PROBE_AFTER: Duration = Duration::from_secs(2);

type ReplyTo = oneshot::Sender<Result<Reply, RpcError>>;
type Gate = gate::Gate<Metered, ReplyTo>;

pub struct Runner {
    readers: Readers,
    time: Arc<Time>,
    monitor: Arc<Monitor>,
    /// Bounded by the limits on connections and on their requests in flight.
    inputs: mpsc::UnboundedReceiver<Arrival>,
    errands: mpsc::UnboundedSender<Arrival>,
    queue: FairQueue<Arrival>,
    pulse: watch::Sender<Pulse>,
}

/// The connection that a request came by.
pub struct Delivery {
    pub connection: u64,
    /// Of its message.
    pub bytes: usize,
    /// Held until the gate has taken the request, so that its connection can wait for that.
    pub _waiting: Option<OwnedRwLockReadGuard<()>>,
}

struct Arrival {
    input: Input<ReplyTo>,
    delivery: Option<Delivery>,
}

/// How the rest of the daemon reaches the gate.
#[derive(Clone)]
pub struct Handle {
    inputs: mpsc::UnboundedSender<Arrival>,
    time: Arc<Time>,
    pub pulse: watch::Receiver<Pulse>,
    pub monitor: Arc<Monitor>,
}

#[derive(Clone, Debug)]
pub struct Pulse {
    /// Of the last event committed.
    pub position: u64,
    pub status: Status,
    /// Why the gate denies every call, though its store is sound.
    pub trouble: Option<Text>,
}

impl Runner {
    pub fn new(gate: &Gate, time: Time, readers: Readers, monitor: Arc<Monitor>) -> (Self, Handle) {
        let (errands, inputs) = mpsc::unbounded_channel();
        let (pulse, pulses) =
            watch::channel(Pulse { position: gate.position(), status: gate.status().clone(), trouble: None });
        let time = Arc::new(time);
        time.advance_to(gate.time());
        let handle = Handle { inputs: errands.clone(), time: time.clone(), pulse: pulses, monitor: monitor.clone() };
        (Self { readers, time, monitor, inputs, errands, queue: FairQueue::default(), pulse }, handle)
    }

    /// When told to stop, it decides the requests that have arrived and seals the record.
    pub async fn run(mut self, gate: Gate, mut stop: oneshot::Receiver<()>) -> Result<(Self, Box<Gate>), JoinError> {
        let (mut gate, mut arrivals) = (Box::new(gate), Vec::new());
        let (mut alarm, mut alarm_due) = (pin!(sleep(Duration::ZERO)), None);
        loop {
            let outage = self.monitor.outage().map(|(age, _)| age);
            // A health check may have turned all requests away, so only this can show that the store is back.
            arrivals.extend(outage.filter(|age| *age >= PROBE_AFTER).map(|_| Input::Probe.into()));
            let batch = self.next_batch(&gate, std::mem::take(&mut arrivals), BATCH_COST);
            gate = self.step(gate, batch).await?;
            let (now, probe) = (self.time.now(), self.monitor.outage().map(|(age, _)| PROBE_AFTER.saturating_sub(age)));
            let rest = gate.deadline().map(|due| due.since(now)).into_iter().chain(probe).fold(LONGEST_SLEEP, Ord::min);
            // An alarm that is early does no harm, and setting one for every request would cost a system call.
            let due = tokio::time::Instant::now() + rest;
            if alarm_due.is_none_or(|set| due < set - ALARM_SLACK) {
                alarm.as_mut().reset(*alarm_due.insert(due));
            }
            tokio::select! {
                biased;
                _ = &mut stop => break,
                _ = self.inputs.recv_many(&mut arrivals, usize::MAX) => {}
                () = yield_now(), if !self.queue.is_empty() => {}
                () = &mut alarm => alarm_due = None,
            }
        }
        arrivals.extend(std::iter::from_fn(|| self.inputs.try_recv().ok()));
        let batch = self.next_batch(&gate, arrivals, usize::MAX);
        gate = self.step(gate, batch).await?;
        gate.seal();
        Ok((self, gate))
    }

    /// Agents' requests wait their turn once there are more than `room` holds. Nothing else waits.
    fn next_batch(&mut self, gate: &Gate, arrivals: Vec<Arrival>, room: usize) -> Vec<Arrival> {
        if self.queue.is_empty() && arrivals.iter().map(Arrival::cost).sum::<usize>() <= room {
            return arrivals;
        }
        let mut batch = Vec::new();
        for arrival in arrivals {
            match arrival.agents_request() {
                Some((job, &Delivery { connection, .. })) => {
                    let (key, session) = gate.origin(job);
                    self.queue.push(Sender { key, session, connection }, arrival.cost(), arrival);
                }
                None => batch.push(arrival),
            }
        }
        batch.extend(self.queue.take(room));
        batch
    }

    async fn step(&mut self, mut gate: Box<Gate>, batch: Vec<Arrival>) -> Result<Box<Gate>, JoinError> {
        let time = self.time.now();
        if !self.time.save_skew().is_doubted() {
            gate.trust_start();
        }
        let is_small =
            batch.len() <= MAX_INLINE_BATCH && batch.iter().map(Arrival::cost).sum::<usize>() <= MAX_INLINE_COST;
        let is_inline = is_small && !gate.is_shared();
        let (inputs, _deliveries): (Vec<_>, Vec<_>) = batch.into_iter().map(|it| (it.input, it.delivery)).unzip();
        let step = move || (gate.step(inputs, time), gate);
        let (output, gate) = if is_inline { step() } else { spawn_blocking(step).await? };
        self.pulse.send_if_modified(|pulse| {
            let moved = std::mem::replace(&mut pulse.position, gate.position()) != gate.position();
            let changed = (&pulse.status, pulse.trouble.as_ref()) != (gate.status(), gate.trouble());
            if changed {
                (pulse.status, pulse.trouble) = (gate.status().clone(), gate.trouble().cloned());
            }
            moved || changed
        });
        // Another daemon's events may be ahead of this one's clock, which must not then stand still.
        if gate.is_shared() {
            self.time.advance_to(gate.time());
        }
        self.deliver(output);
        Ok(gate)
    }

    fn deliver(&self, Output { replies, loads, listening, compile, litter }: Output<ReplyTo>) {
        replies.into_iter().for_each(|(ticket, reply)| _ = ticket.send(reply));
        for load in loads {
            self.read_aside(|readers| Input::Loaded(Box::new(load.run(readers))));
        }
        if let Some(loaded) = compile {
            self.read_aside(move |readers| Input::Compiled(loaded.hash, policy_file::compile(&loaded, readers)));
        }
        if !litter.is_empty() {
            spawn_blocking(move || drop(litter));
        }
        if let Some((session, listening)) = listening {
            let gate = self.errands.clone();
            spawn_blocking(move || gate.send(Input::Embeddings(session, listening.run()).into()).is_ok());
        }
    }

    fn read_aside(&self, errand: impl FnOnce(&Readers) -> Input<ReplyTo> + Send + 'static) {
        let (readers, gate) = (self.readers.clone(), self.errands.clone());
        tokio::spawn(async move { readers.aside(move |readers| gate.send(errand(readers).into()).is_ok()).await });
    }
}

impl Handle {
    pub fn submit(&self, command: Command) -> impl Future<Output = Result<Reply, RpcError>> + use<> {
        self.submit_with(None, None, command)
    }

    /// Queues the command at once, so that a connection's requests keep their order.
    pub fn submit_with(
        &self,
        key: Option<Digest>,
        delivery: Option<Delivery>,
        command: Command,
    ) -> impl Future<Output = Result<Reply, RpcError>> + use<> {
        let (ticket, reply) = oneshot::channel();
        let started = matches!(command, Command::Agent { action: Action::Authorize(_), .. }).then(Instant::now);
        let _ = self.inputs.send(Arrival { input: Input::Job(Job { command, key, ticket }), delivery });
        let monitor = self.monitor.clone();
        async move {
            let reply = reply.await.unwrap_or_else(|_| Err(RpcError::unavailable("the daemon is shutting down")));
            if let Ok(Reply::Decision(decision)) = &reply {
                monitor.decided(decision, started.map(|started| started.elapsed()));
            }
            reply
        }
    }

    /// The gate's time, which is the one to compare with an event's.
    pub fn now(&self) -> Timestamp {
        self.time.now()
    }

    /// A time that has surely come, for what cannot be undone.
    pub fn settled_time(&self) -> Timestamp {
        self.time.settled()
    }

    /// Takes a reading of a shared store's clock.
    pub fn hear_time(&self, time: Timestamp) {
        self.time.read(time);
    }

    pub fn hear_roster(&self, daemons: Vec<DaemonView>) {
        let _ = self.inputs.send(Input::Roster(daemons).into());
    }

    /// Blocks until the files are out of reach.
    pub fn protect(&self, paths: Vec<Text>) -> Result<(), RpcError> {
        pollster::block_on(self.submit(Command::Protect(paths))).map(drop)
    }

    /// Blocks until the policy is in force.
    pub fn adopt(&self, prepared: Prepared) -> Result<(), StoreError> {
        let (ticket, reply) = oneshot::channel();
        let _ = self.inputs.send(Input::Policy(Box::new(prepared), ticket).into());
        match reply.blocking_recv() {
            Ok(Err(error)) => Err(StoreError::Refused(error.message)),
            Ok(Ok(_)) | Err(_) => Ok(()),
        }
    }

    pub fn reject_policy(&self, error: String) {
        let _ = self.inputs.send(Input::BadPolicy(error.into()).into());
    }
}

impl Arrival {
    fn agents_request(&self) -> Option<(&Job<ReplyTo>, &Delivery)> {
        let Input::Job(job) = &self.input else { return None };
        let is_agents = matches!(job.command, Command::Open { .. } | Command::Agent { .. } | Command::RoleTools(_));
        Some(job).filter(|_| is_agents).zip(self.delivery.as_ref())
    }

    /// The time that deciding takes follows a request's length.
    fn cost(&self) -> usize {
        let Some((job, Delivery { bytes, .. })) = self.agents_request() else { return 0 };
        let is_report = matches!(job.command, Command::Agent { action: Action::Report { .. }, .. });
        LEAST_COST.max(if is_report { bytes / REPORT_DISCOUNT } else { *bytes })
    }
}

impl From<Input<ReplyTo>> for Arrival {
    fn from(input: Input<ReplyTo>) -> Self {
        Self { input, delivery: None }
    }
}

impl Ticket for ReplyTo {
    fn is_abandoned(&self) -> bool {
        self.is_closed()
    }
}
