//! Drives the gate: it gathers whatever waits into a step, supplies the time, and has the gate's slow work done.
//!
//! It shares a thread with the connections, so a lone request is decided and committed with no hand-over. A larger
//! step goes to another thread, and the connections meanwhile read the requests that will share the next commit.

mod fair_queue;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use remit_shared::Text;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DaemonView, Status};
use tokio::runtime::{self, Runtime};
use tokio::sync::{OwnedRwLockReadGuard, mpsc, oneshot, watch};
use tokio::task::{JoinError, spawn_blocking, yield_now};
use tokio::time::{Instant, sleep, timeout};

use self::fair_queue::{BATCH_COST, FairQueue, Sender};
use crate::gate::{self, Gate, Input, Job, Operation, Output, Prepared, Scope, Task, Ticket};
use crate::monitor::Monitor;
use crate::policy_file;
use crate::store::{ReaderPool, StoreError};
use crate::time::Time;

/// Up to here, waking another thread costs more than it saves.
const MAX_INLINE_INPUTS: usize = 4;
const MAX_INLINE_COST: usize = 8 << 10;
/// After a step with this many inputs, a gate with a database server waits a moment for more before the next.
const BUSY_INPUTS: usize = 8;
const LONGEST_GATHERING: Duration = Duration::from_millis(1);
const LEAST_COST: usize = 64;
/// Freeing dropped sessions at once would take a core from the loads that calls wait for after a reload.
const FREE_AFTER: Duration = Duration::from_millis(20);
const ALARM_SLACK: Duration = Duration::from_millis(1);
/// The system's clock can jump, and a sleep does not follow it.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// How long after a failed commit the store is tried again, if no request has tried it.
const PROBE_AFTER: Duration = Duration::from_secs(2);

pub struct Runner {
    readers: ReaderPool,
    /// Bounded by the limits on connections and on their requests in flight.
    submissions: mpsc::UnboundedReceiver<Submission>,
    queue: FairQueue<Submission>,
    status: watch::Sender<GateStatus>,
    handle: Handle,
    /// How many inputs the latest step had.
    last_inputs: usize,
}

/// How the rest of the daemon reaches the gate.
#[derive(Clone)]
pub struct Handle {
    submissions: mpsc::UnboundedSender<Submission>,
    /// The gate's time, which is the one to compare with an event's.
    pub time: Arc<Time>,
    pub status: watch::Receiver<GateStatus>,
    pub monitor: Arc<Monitor>,
}

/// How the gate stood after its latest step.
#[derive(Clone, Debug)]
pub struct GateStatus {
    /// Of the last event committed.
    pub position: u64,
    pub policy: Status,
    /// Why the gate denies every call, though its store is sound.
    pub trouble: Option<Text>,
}

/// The connection that a job came by.
pub struct Delivery {
    pub connection: u64,
    /// What an agent's job counts for in the fair queue, in bytes. Any other job has none, and never waits there.
    pub cost: Option<usize>,
    /// Held until the gate has taken the job, so that its connection can wait for that.
    pub _untaken: Option<OwnedRwLockReadGuard<()>>,
}

struct Submission {
    input: Input,
    delivery: Option<Delivery>,
}

/// The inputs of one step.
struct Step {
    submissions: Vec<Submission>,
    cost: usize,
}

impl Runner {
    pub fn new(gate: &Gate, time: Time, readers: ReaderPool, monitor: Arc<Monitor>) -> (Self, Handle) {
        let (sender, submissions) = mpsc::unbounded_channel();
        let first = GateStatus { position: gate.position(), policy: gate.status().clone(), trouble: None };
        let (status, receiver) = watch::channel(first);
        time.advance_to(gate.time());
        monitor.rules.follow(&gate.policy().policy);
        let handle = Handle { submissions: sender, time: Arc::new(time), status: receiver, monitor };
        (
            Self { readers, submissions, queue: FairQueue::default(), status, handle: handle.clone(), last_inputs: 0 },
            handle,
        )
    }

    /// When told to stop, it decides the requests that have arrived and seals the record. It returns what still holds
    /// unanswered jobs, since dropping that refuses them. `steps` is from [`step_runtime`].
    pub async fn run(
        mut self,
        gate: Gate,
        steps: runtime::Handle,
        mut stop: oneshot::Receiver<()>,
    ) -> Result<(Self, Box<Gate>), JoinError> {
        let (mut gate, mut arrived) = (Box::new(gate), Vec::new());
        let (mut alarm, mut alarm_due) = (pin!(sleep(Duration::ZERO)), None);
        loop {
            // A health check may have turned all requests away, so only this can show that the store is back.
            if self.until_probe() == Some(Duration::ZERO) {
                arrived.push(Submission { input: Input::Probe, delivery: None });
            }
            let (step, started) = (self.next_step(&gate, std::mem::take(&mut arrived), BATCH_COST), Instant::now());
            gate = self.step(gate, step, &steps).await?;
            let waiting = self.submissions.len();
            // An alarm that is early does no harm, and setting one for every request would cost a system call.
            let rests = [gate.deadline().map(|due| due.since(gate.time())), self.until_probe()];
            let due = started + rests.into_iter().flatten().fold(LONGEST_SLEEP, Ord::min);
            if alarm_due.is_none_or(|set| due < set - ALARM_SLACK) {
                alarm.as_mut().reset(*alarm_due.insert(due));
            }
            tokio::select! {
                biased;
                _ = &mut stop => break,
                _ = self.submissions.recv_many(&mut arrived, usize::MAX) => {}
                () = yield_now(), if !self.queue.is_empty() => {}
                () = &mut alarm => alarm_due = None,
            }
            if gate.is_remote() && self.last_inputs >= BUSY_INPUTS && self.queue.is_empty() {
                // Until half of the clients that were just answered have asked again.
                self.gather(&mut arrived, waiting + self.last_inputs / 2).await;
            }
        }
        arrived.extend(std::iter::from_fn(|| self.submissions.try_recv().ok()));
        let step = self.next_step(&gate, arrived, usize::MAX);
        gate = self.step(gate, step, &steps).await?;
        gate.seal();
        Ok((self, gate))
    }

    /// Each step costs round trips to the server and a turn at its locks, so a busy gate does better with fewer.
    async fn gather(&mut self, arrived: &mut Vec<Submission>, wanted: usize) {
        let gathering =
            async { while arrived.len() < wanted && self.submissions.recv_many(arrived, usize::MAX).await > 0 {} };
        let _ = timeout(LONGEST_GATHERING, gathering).await;
    }

    /// None unless the latest commit failed.
    fn until_probe(&self) -> Option<Duration> {
        self.handle.monitor.outage().map(|(age, _)| PROBE_AFTER.saturating_sub(age))
    }

    /// Agents' jobs wait their turn once they cost more than `most`. Nothing else waits.
    fn next_step(&mut self, gate: &Gate, arrived: Vec<Submission>, most: usize) -> Step {
        if self.queue.is_empty() {
            let cost = total_cost(&arrived);
            if cost <= most {
                return Step { submissions: arrived, cost };
            }
        }
        let mut submissions = Vec::new();
        for submission in arrived {
            match (&submission.input, &submission.delivery, submission.cost()) {
                (Input::Job(job), &Some(Delivery { connection, .. }), Some(cost)) => {
                    let (key, session) = gate.origin(job);
                    self.queue.push(Sender { key, session, connection }, cost, submission);
                }
                _ => submissions.push(submission),
            }
        }
        submissions.extend(self.queue.take(most));
        Step { cost: total_cost(&submissions), submissions }
    }

    async fn step(
        &mut self,
        mut gate: Box<Gate>,
        Step { submissions, cost }: Step,
        steps: &runtime::Handle,
    ) -> Result<Box<Gate>, JoinError> {
        let (now, skew) = self.handle.time.now_and_skew();
        if !skew.is_doubted() {
            gate.trust_start();
        }
        self.last_inputs = submissions.len();
        let is_inline = submissions.len() <= MAX_INLINE_INPUTS && cost <= MAX_INLINE_COST && !gate.is_remote();
        let (inputs, _deliveries): (Vec<_>, Vec<_>) = submissions.into_iter().map(|it| (it.input, it.delivery)).unzip();
        let step = move || (gate.step(inputs, now), gate);
        let (output, gate) = if is_inline { step() } else { steps.spawn_blocking(step).await? };
        self.publish_status(&gate);
        self.handle.time.follow_record(gate.time());
        self.dispatch(output);
        Ok(gate)
    }

    fn publish_status(&self, gate: &Gate) {
        self.status.send_if_modified(|status| {
            let moved = std::mem::replace(&mut status.position, gate.position()) != gate.position();
            let changed = (&status.policy, status.trouble.as_ref()) != (gate.status(), gate.trouble());
            if status.policy.hash != gate.status().hash {
                self.handle.monitor.rules.follow(&gate.policy().policy);
            }
            if changed {
                (status.policy, status.trouble) = (gate.status().clone(), gate.trouble().cloned());
            }
            moved || changed
        });
    }

    /// Sends the replies, and starts the slow work on other threads.
    fn dispatch(&self, Output { replies, loads, embed, compile, deferred_drops }: Output) {
        replies.into_iter().for_each(|reply| reply.send());
        for load in loads {
            self.read_aside(|readers| Input::Loaded(Box::new(load.run(readers))));
        }
        if let Some(loaded) = compile {
            self.read_aside(move |readers| {
                let compiled = policy_file::load_stored(&loaded, readers);
                Input::Compiled(loaded.hash, compiled.map(Box::new).map_err(|error| error.to_string().into()))
            });
        }
        if !deferred_drops.is_empty() {
            tokio::spawn(sleep(FREE_AFTER).map(|()| drop(spawn_blocking(move || drop(deferred_drops)))));
        }
        if let Some((session, work)) = embed {
            let gate = self.handle.clone();
            spawn_blocking(move || gate.send(Input::Embeddings(session, work.run())));
        }
    }

    fn read_aside(&self, read: impl FnOnce(&ReaderPool) -> Input + Send + 'static) {
        let (readers, gate) = (self.readers.clone(), self.handle.clone());
        tokio::spawn(async move { readers.aside(move |readers| gate.send(read(readers))).await });
    }
}

impl Handle {
    /// Queues a connection's job at once, so that its requests keep their order.
    pub fn deliver(&self, job: Job, delivery: Delivery) {
        let _ = self.submissions.send(Submission { input: Input::Job(job), delivery: Some(delivery) });
    }

    /// Queues an operation of the daemon's own.
    pub fn submit<O: Operation>(&self, operation: O) -> impl Future<Output = Result<O::Reply, RpcError>> + use<O> {
        let (ticket, reply) = oneshot::channel();
        self.send(Input::Job(Job::new(operation, None, ticket)));
        reply.map(|sent| sent.unwrap_or_else(|_| Err(shutting_down())))
    }

    /// Blocks until the files are out of reach.
    pub fn protect(&self, paths: Vec<Text>) -> Result<(), RpcError> {
        pollster::block_on(self.submit(Task::new(Scope::Everything, move |state| Ok(gate::protect(state, &paths)?))))
    }

    /// Blocks until the policy is in force.
    pub fn adopt(&self, prepared: Prepared) -> Result<(), StoreError> {
        let (ticket, adopted) = oneshot::channel();
        self.send(Input::Policy(Box::new(prepared), Box::new(|result| _ = ticket.send(result))));
        adopted.blocking_recv().unwrap_or(Ok(()))
    }

    /// Shows operators why the policy on disk is not in force.
    pub fn reject_policy(&self, error: String) {
        self.send(Input::BadPolicy(error.into()));
    }

    /// Shows operators the daemons that share the store.
    pub fn set_daemons(&self, daemons: Vec<DaemonView>) {
        self.send(Input::Daemons(daemons));
    }

    /// A gate that has stopped takes nothing, and whoever waits for its reply learns so.
    fn send(&self, input: Input) {
        let _ = self.submissions.send(Submission { input, delivery: None });
    }
}

/// Runs the larger steps, on one thread. Allocators keep memory for each thread, so on a pool's threads the gate would
/// take it many times over.
pub fn step_runtime() -> std::io::Result<Runtime> {
    runtime::Builder::new_current_thread().max_blocking_threads(1).thread_name("step").build()
}

/// The answer to a request that the gate dropped.
pub fn shutting_down() -> RpcError {
    RpcError::unavailable("the daemon is shutting down")
}

impl Submission {
    fn cost(&self) -> Option<usize> {
        Some(self.delivery.as_ref()?.cost?.max(LEAST_COST))
    }
}

fn total_cost(submissions: &[Submission]) -> usize {
    submissions.iter().filter_map(Submission::cost).sum()
}

impl<R: Send + 'static> Ticket<R> for oneshot::Sender<Result<R, RpcError>> {
    fn is_abandoned(&self) -> bool {
        self.is_closed()
    }

    fn send(self, reply: Result<R, RpcError>) {
        let _ = oneshot::Sender::send(self, reply);
    }
}
