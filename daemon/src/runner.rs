//! Drives the gate: it gathers whatever waits into a batch, supplies the time, and does the gate's slow errands.
//!
//! It shares a thread with the connections, so a lone request is decided and committed with no hand-over. A larger
//! batch goes to another thread, and the connections meanwhile read the requests that will share the next commit.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DaemonView, Status};
use remit_shared::time::Moment;
use tokio::sync::{RwLock, mpsc, oneshot, watch};
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::sleep;

use crate::clock::Clock;
use crate::gate::{self, Action, Command, Input, Job, Output, Prepared, Reply, Ticket};
use crate::monitor::{Metered, Monitor};
use crate::policy_file;
use crate::store::{Readers, StoreError};

const MAX_BATCH: usize = 512;
/// Up to here, waking another thread costs more than it saves.
const MAX_INLINE_BATCH: usize = 4;
const ALARM_SLACK: Duration = Duration::from_millis(1);
/// The wall clock can jump, and a sleep does not follow it.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// How long after a failed commit the store is tried again, if no request has tried it.
const PROBE_AFTER: Duration = Duration::from_secs(2);
const NOTABLE_LEAD: Duration = Duration::from_secs(60);

type ReplyTo = oneshot::Sender<Result<Reply, RpcError>>;
type Gate = gate::Gate<Metered, ReplyTo>;

pub struct Runner {
    readers: Readers,
    time: Arc<Time>,
    is_ahead: bool,
    monitor: Arc<Monitor>,
    /// Bounded by the limits on connections and on their requests in flight.
    inputs: mpsc::UnboundedReceiver<Input<ReplyTo>>,
    errands: mpsc::UnboundedSender<Input<ReplyTo>>,
    pulse: watch::Sender<Pulse>,
    /// Held while a batch is on another thread.
    busy: Arc<RwLock<()>>,
}

/// How the rest of the daemon reaches the gate.
#[derive(Clone)]
pub struct Handle {
    inputs: mpsc::UnboundedSender<Input<ReplyTo>>,
    time: Arc<Time>,
    busy: Arc<RwLock<()>>,
    pub pulse: watch::Receiver<Pulse>,
    pub monitor: Arc<Monitor>,
}

struct Time {
    clock: Clock,
    started: Instant,
    /// Daemons that share a store go by its clock, so that no host with a wrong one can make budgets lapse.
    is_own: bool,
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
    pub fn new(gate: &Gate, readers: Readers, monitor: Arc<Monitor>) -> (Self, Handle) {
        let (errands, inputs) = mpsc::unbounded_channel();
        let (pulse, pulses) =
            watch::channel(Pulse { position: gate.position(), status: gate.status().clone(), trouble: None });
        let time =
            Arc::new(Time { clock: Clock::new(gate.time()), started: Instant::now(), is_own: !gate.is_shared() });
        let handle = Handle {
            inputs: errands.clone(),
            time: time.clone(),
            busy: Arc::default(),
            pulse: pulses,
            monitor: monitor.clone(),
        };
        (Self { readers, time, is_ahead: false, monitor, inputs, errands, pulse, busy: handle.busy.clone() }, handle)
    }

    /// When told to stop, it decides the requests that have arrived and seals the record.
    pub async fn run(mut self, gate: Gate, mut stop: oneshot::Receiver<()>) -> Result<(Self, Box<Gate>), JoinError> {
        let (mut gate, mut batch) = (Box::new(gate), Vec::new());
        let (mut alarm, mut alarm_due) = (pin!(sleep(Duration::ZERO)), None);
        loop {
            let outage = self.monitor.outage().map(|(age, _)| age);
            // A health check may have turned all requests away, so only this can show that the store is back.
            batch.extend(outage.filter(|age| *age >= PROBE_AFTER).map(|_| Input::Probe));
            gate = self.step(gate, std::mem::take(&mut batch)).await?;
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
                _ = self.inputs.recv_many(&mut batch, MAX_BATCH) => {}
                () = &mut alarm => alarm_due = None,
            }
        }
        batch.extend(std::iter::from_fn(|| self.inputs.try_recv().ok()));
        gate = self.step(gate, batch).await?;
        gate.seal();
        Ok((self, gate))
    }

    async fn step(&mut self, mut gate: Box<Gate>, batch: Vec<Input<ReplyTo>>) -> Result<Box<Gate>, JoinError> {
        let time = self.time.now();
        let lead = time.since(now());
        if !std::mem::replace(&mut self.is_ahead, lead > NOTABLE_LEAD) && self.is_ahead {
            tracing::warn!(seconds = lead.as_secs(), "the system's clock is behind the record's, which runs on");
        }
        let is_inline = batch.len() <= MAX_INLINE_BATCH && !gate.is_shared();
        let step = move || (gate.step(batch, time), gate);
        let (output, gate) = if is_inline {
            step()
        } else {
            let _busy = self.busy.write().await;
            spawn_blocking(step).await?
        };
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
            self.time.hear(gate.time());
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
            spawn_blocking(move || gate.send(Input::Heard(session, listening.run())).is_ok());
        }
    }

    fn read_aside(&self, errand: impl FnOnce(&Readers) -> Input<ReplyTo> + Send + 'static) {
        let (readers, gate) = (self.readers.clone(), self.errands.clone());
        tokio::spawn(async move { readers.aside(move |readers| gate.send(errand(readers)).is_ok()).await });
    }
}

impl Handle {
    pub fn submit(&self, command: Command) -> impl Future<Output = Result<Reply, RpcError>> + use<> {
        self.submit_with(None, command)
    }

    /// Queues the command at once, so that a connection's requests keep their order.
    pub fn submit_with(
        &self,
        key: Option<Digest>,
        command: Command,
    ) -> impl Future<Output = Result<Reply, RpcError>> + use<> {
        let (ticket, reply) = oneshot::channel();
        let started = matches!(command, Command::Agent { action: Action::Authorize(_), .. }).then(Instant::now);
        let _ = self.inputs.send(Input::Job(Job { command, key, ticket }));
        let monitor = self.monitor.clone();
        async move {
            let reply = reply.await.unwrap_or_else(|_| Err(RpcError::unavailable("the daemon is shutting down")));
            if let Ok(Reply::Decision(decision)) = &reply {
                monitor.decided(decision, started.map(|started| started.elapsed()));
            }
            reply
        }
    }

    /// Waits out the batch that is being decided, if there is one.
    pub async fn batch_done(&self) {
        drop(self.busy.read().await);
    }

    /// The gate's time, which is the one to compare with an event's.
    pub fn now(&self) -> Moment {
        self.time.now()
    }

    /// Takes a reading of a shared store's clock.
    pub fn hear_time(&self, time: Moment) {
        self.time.hear(time);
    }

    pub fn hear_roster(&self, daemons: Vec<DaemonView>) {
        let _ = self.inputs.send(Input::Roster(daemons));
    }

    /// Blocks until the files are out of reach.
    pub fn protect(&self, paths: Vec<Text>) -> Result<(), RpcError> {
        pollster::block_on(self.submit(Command::Protect(paths))).map(drop)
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
    fn hear(&self, time: Moment) {
        self.clock.read(time, self.started.elapsed());
    }

    fn now(&self) -> Moment {
        self.clock.read(if self.is_own { now() } else { Moment::default() }, self.started.elapsed())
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
