//! What the daemon measures of itself. Every label comes from a closed set, or from the policy, so none can hold an
//! agent's text.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};
use remit_shared::ledger::RowKey;
use remit_shared::protocol::{Check, Decision, Mode, Status, Verdict};
use remit_shared::record::{Change, Event};
use remit_shared::review::HeldCalls;
use remit_shared::visible::Visible;

use crate::rule_metrics::RuleMetrics;
use crate::store::review::held_call;
use crate::store::{Claim, Reader, ResumePoint, Store, StoreError, StoredEvent, StoredRow, Write};

const BUCKETS_SECONDS: [f64; 16] =
    [25e-6, 50e-6, 1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0];

type Label = (&'static str, &'static str);

pub struct Monitor {
    registry: Registry,
    pub rules: RuleMetrics,
    decisions: Family<[Label; 2], Counter>,
    decision_seconds: Histogram,
    commit_seconds: Histogram,
    commit_failures: Counter,
    refusals: Family<[Label; 1], Counter>,
    posts: Family<[Label; 1], Counter>,
    approvals: Gauge,
    sessions: Gauge,
    connections: Gauge,
    healthy: Gauge,
    paused: Gauge,
    policy_stale: Gauge,
    policy_audit: Gauge,
    policy_loaded: Gauge,
    /// When and why the latest commit failed, if it did.
    outage: Mutex<Option<(Instant, String)>>,
}

/// Why a connection was turned away.
#[derive(Clone, Copy)]
pub enum Refusal {
    Tls,
    Key,
    Origin,
    Limit,
}

/// What came of a held call's turn at the webhook.
#[derive(Clone, Copy, PartialEq)]
pub enum PostOutcome {
    Delivered,
    Failed,
    /// The call no longer waited.
    Outdated,
    /// The queue was full.
    Dropped,
}

/// What is measured only when the metrics are read.
pub struct Gauges {
    pub status: Status,
    /// None while the gate cannot say, which leaves the last counts.
    pub counts: Option<Counts>,
    pub connections: usize,
    pub is_healthy: bool,
}

/// How many sessions are live, and how many approvals wait in them.
pub struct Counts {
    pub sessions: usize,
    pub approvals: usize,
}

impl Monitor {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("remit");
        registry.register("build", "The daemon's version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        let all = &mut registry;
        let histogram = || Histogram::new(BUCKETS_SECONDS);
        let gauge = |all: &mut Registry, name, help| add(all, name, help, Gauge::default());
        let monitor = Self {
            decisions: add(all, "decisions", "Decisions given to agents", Family::default()),
            decision_seconds: add(all, "decision_seconds", "From a parsed call to its committed decision", histogram()),
            commit_seconds: add(all, "commit_seconds", "The time that a commit takes", histogram()),
            commit_failures: add(all, "commit_failures", "Commits that failed", Counter::default()),
            refusals: add(all, "connections_refused", "Connections that were turned away", Family::default()),
            posts: add(all, "webhook_posts", "Posts of held calls to the webhook", Family::default()),
            approvals: gauge(all, "approvals_waiting", "Calls that wait for an operator"),
            sessions: gauge(all, "sessions_live", "Sessions that have not ended"),
            connections: gauge(all, "connections", "Open WebSocket connections"),
            healthy: gauge(all, "healthy", "1 while /healthz answers ok"),
            paused: gauge(all, "paused", "1 while the whole gate is paused"),
            policy_stale: gauge(all, "policy_stale", "1 while the policy on disk is not the one in force"),
            policy_audit: gauge(all, "policy_audit", "1 while the policy is in audit mode"),
            policy_loaded: gauge(all, "policy_loaded_timestamp_seconds", "When the policy was put in force"),
            rules: RuleMetrics::new(all),
            outage: Mutex::default(),
            registry,
        };
        // A rate misses the first event of a series that did not start at zero.
        let checks = || Check::ALL.iter().copied().map(Some).chain([None]);
        let stops = checks().flat_map(|check| [(Verdict::Ask, check), (Verdict::Deny, check)]);
        for (verdict, check) in stops.chain([(Verdict::Allow, None)]) {
            drop(monitor.decisions.get_or_create(&labels(verdict, check)));
        }
        for refusal in [Refusal::Tls, Refusal::Key, Refusal::Origin, Refusal::Limit] {
            drop(monitor.refusals.get_or_create(&refusal.labels()));
        }
        for outcome in [PostOutcome::Delivered, PostOutcome::Failed, PostOutcome::Outdated, PostOutcome::Dropped] {
            drop(monitor.posts.get_or_create(&outcome.labels()));
        }
        monitor
    }

    /// `took` is None for a call that was held, since that time is a person's.
    pub fn decided(&self, decision: &Decision, took: Option<Duration>) {
        self.decisions.get_or_create(&labels(decision.verdict, decision.check)).inc();
        if let Some(took) = took {
            self.decision_seconds.observe(took.as_secs_f64());
        }
    }

    pub fn refused(&self, refusal: Refusal) {
        self.refusals.get_or_create(&refusal.labels()).inc();
    }

    pub fn posted(&self, outcome: PostOutcome) {
        self.posts.get_or_create(&outcome.labels()).inc();
    }

    fn committed(&self, took: Duration, failure: Option<String>) {
        self.commit_seconds.observe(took.as_secs_f64());
        self.commit_failures.inc_by(failure.is_some().into());
        let has_recovered = failure.is_none();
        let earlier = std::mem::replace(&mut *self.lock_outage(), failure.map(|cause| (Instant::now(), cause)));
        if has_recovered && earlier.is_some() {
            tracing::info!("the store commits again");
        }
    }

    fn failed(&self, cause: String) {
        *self.lock_outage() = Some((Instant::now(), cause));
    }

    /// How long ago and why the latest commit failed, if it did.
    pub fn outage(&self) -> Option<(Duration, String)> {
        self.lock_outage().as_ref().map(|(at, cause)| (at.elapsed(), cause.clone()))
    }

    /// In the OpenMetrics text format.
    pub fn render(&self, Gauges { status, counts, connections, is_healthy }: Gauges) -> String {
        let count = |gauge: &Gauge, count: usize| gauge.set(count.try_into().unwrap_or(i64::MAX));
        if let Some(counts) = counts {
            count(&self.sessions, counts.sessions);
            count(&self.approvals, counts.approvals);
        }
        count(&self.connections, connections);
        self.healthy.set(is_healthy.into());
        self.paused.set(status.paused.into());
        self.policy_stale.set(status.error.is_some().into());
        self.policy_audit.set((status.mode == Mode::Audit).into());
        self.policy_loaded.set((status.loaded.0 / 1_000_000).cast_signed());
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    fn lock_outage(&self) -> MutexGuard<'_, Option<(Instant, String)>> {
        self.outage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A store whose commits are timed, since the gate has no clock, and whose events are counted once they are committed.
pub struct Metered {
    store: Box<dyn Store + Send>,
    monitor: Arc<Monitor>,
    held: HeldCalls,
}

impl Metered {
    pub fn new(store: Box<dyn Store + Send>, monitor: Arc<Monitor>) -> Self {
        Self { store, monitor, held: HeldCalls::default() }
    }

    /// The record is read only for a call that was held before this daemon started.
    fn count(&mut self, event: &Event, seq: u64) -> Result<(), StoreError> {
        let Self { store, monitor, held } = self;
        if let Change::Decided(decided) = &event.change
            && (decided.approval.is_none() || decided.approval != decided.follows)
        {
            monitor.rules.decided(decided);
        }
        let held = held.apply(event, |approval| held_call(store.reader()?, &event.session, seq, approval))?;
        if let Some((held, resolution)) = held.filter(|held| held.is_waiting).zip(event.change.resolution()) {
            monitor.rules.resolved(&held, resolution, event.at.since(held.asked));
        }
        Ok(())
    }
}

impl Store for Metered {
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        let started = Instant::now();
        let result = self.store.commit(writes, flush);
        self.monitor.committed(started.elapsed(), result.as_ref().err().map(ToString::to_string));
        let last = result?;
        let counted = writes.iter().try_for_each(|write| match write {
            Write::Event { event, head, .. } => self.count(event, head.length),
            _ => Ok(()),
        });
        if let Err(error) = counted {
            tracing::warn!("the metrics miss some of a commit's events: {}", Visible(error));
        }
        Ok(last)
    }

    /// A gate that cannot reach its server never gets as far as a commit.
    fn resume_point(&mut self) -> Result<ResumePoint, StoreError> {
        self.store.resume_point().inspect_err(|cause| self.monitor.failed(cause.to_string()))
    }

    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<StoredEvent>, StoreError> {
        let others = self.store.claim(claim, after)?;
        // Another daemon has counted these, but a call that it held may be answered here.
        others.iter().try_for_each(|stored| self.held.apply(&stored.event, |_| Ok::<_, StoreError>(None)).map(drop))?;
        Ok(others)
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        self.store.reader()
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        self.store.rows(keys)
    }

    fn release(&mut self) {
        self.store.release();
    }
}

impl PostOutcome {
    fn labels(self) -> [Label; 1] {
        let outcome = match self {
            Self::Delivered => "delivered",
            Self::Failed => "failed",
            Self::Outdated => "outdated",
            Self::Dropped => "dropped",
        };
        [("outcome", outcome)]
    }
}

impl Refusal {
    fn labels(self) -> [Label; 1] {
        let cause = match self {
            Self::Tls => "tls",
            Self::Key => "key",
            Self::Origin => "origin",
            Self::Limit => "limit",
        };
        [("cause", cause)]
    }
}

fn labels(verdict: Verdict, check: Option<Check>) -> [Label; 2] {
    [("verdict", verdict.word()), ("check", check.map_or("none", Check::word))]
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}
