//! What the gate keeps in memory and what it loads, which no client can see.

use remit_shared::engine::ActivePolicy;
use remit_shared::ids::SessionId;
use remit_shared::policy::Policy;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Admitted, Authorize, Close, Ending, Verdict};
use remit_shared::time::{Duration, Timestamp};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::oneshot;

use super::*;
use crate::config::SyncMode;
use crate::keys::{Keyring, hash_of, new_secret};
use crate::rpc::Agent;
use crate::rpc::handler::{Handler, Plan, Work};
use crate::rpc::methods::session;
use crate::rpc::views::{held_calls, live_sessions};
use crate::state_folder::DATABASE;
use crate::store::sqlite::Sqlite;
use crate::store::{ReaderPool, search};

const POLICY: &str = "version: 1
tools:
  pay: {effect: pay, asked_by: any, cost: {usd: 60}}
  wire: {effect: write, asked_by: any, approval: always}
roles: {main: {root: true, tools: ['*'], budget: {usd: 100}}}
limits: {idle: 1d}";

struct Driver {
    gate: Gate,
    readers: ReaderPool,
    /// Asked for, and not yet run.
    loads: Vec<Load>,
    loaded: usize,
    now: Timestamp,
}

impl Driver {
    fn start(state: &TempDir, limits: KeyLimits) -> Self {
        let store = Sqlite::open(&state.path().join(DATABASE)).unwrap();
        let readers = ReaderPool::of(state.path(), None).unwrap();
        let active = ActivePolicy::new(Policy::parse("p.yaml", POLICY).unwrap(), Default::default());
        let prepared = readers.with(|reader| Prepared::new(active, reader)).unwrap();
        let now = Timestamp::default() + Duration::from_secs(1_800_000_000);
        let (topology, keyring) = (Box::new(Standalone::default()), Keyring::new("a", "o", None));
        let mut gate = Gate::start(Box::new(store), topology, prepared, keyring, SyncMode::Never, now).unwrap();
        gate.sessions().set_key_limits(limits);
        Self { gate, readers, loads: Vec::new(), loaded: 0, now }
    }

    /// Runs only as many loads as the reply needs, the newest first.
    fn submit<R: Send + 'static>(&mut self, plan: impl Plan<R>) -> Result<R, RpcError> {
        let (ticket, mut replied) = oneshot::channel();
        let Work::Job(job) = plan.into_work(None, ticket) else { panic!("it is not for the gate") };
        let mut input = Input::Job(job);
        loop {
            let output = self.gate.step(vec![input], self.now);
            self.loads.extend(output.loads);
            output.replies.into_iter().for_each(|reply| reply.send());
            if let Ok(reply) = replied.try_recv() {
                return reply;
            }
            input = self.next_load().unwrap();
        }
    }

    fn next_load(&mut self) -> Option<Input> {
        let load = self.loads.pop()?;
        self.loaded += 1;
        Some(Input::Loaded(Box::new(load.run(&self.readers))))
    }

    fn wait(&mut self, span: &str) {
        self.now = self.now + span.parse().unwrap();
        while self.gate.deadline().is_some_and(|due| due <= self.now) || !self.loads.is_empty() {
            let inputs = self.next_load().into_iter().collect();
            self.loads.extend(self.gate.step(inputs, self.now).loads);
        }
    }

    fn open(&mut self, by: &str, task: &str) -> Result<Admitted, RpcError> {
        let (request, token) = (read(json!({"role": "main", "task": task})), new_secret("token"));
        let fresh = SessionId(hash_of(&token).short().into());
        self.submit(session::open(request, by.into(), fresh, token))
    }

    fn call(&mut self, agent: &Admitted, call: &str, tool: &str) -> Result<Verdict, RpcError> {
        let request: Authorize = read(json!({"token": agent.token, "call": call, "tool": tool, "args": {}}));
        Ok(self.submit(request.plan(Agent)?)?.verdict)
    }

    fn close(&mut self, agent: &Admitted) {
        self.submit(Close { token: agent.token.clone(), idle: false }.plan(Agent).unwrap()).unwrap();
    }

    fn live(&mut self) -> usize {
        self.submit(live_sessions()).unwrap().sessions.len()
    }

    fn whole(&mut self, agents: &[Admitted]) -> Vec<bool> {
        agents.iter().map(|agent| self.gate.sessions().table().get(&agent.session).is_some()).collect()
    }
}

fn read<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn long_task() -> String {
    "Pay it. ".repeat(1000)
}

#[test]
fn held_calls_are_listed_after_a_restart_without_loading_the_other_sessions() {
    let state = TempDir::new().unwrap();
    let mut driver = Driver::start(&state, KeyLimits::default());
    let agents: Vec<_> = (0..30).map(|_| driver.open("agent", "").unwrap()).collect();
    agents[..3].iter().for_each(|agent| assert_eq!(driver.call(agent, "c", "wire"), Ok(Verdict::Ask)));
    driver.close(&agents[0]);
    drop(driver);

    let mut driver = Driver::start(&state, KeyLimits::default());
    let approvals = driver.submit(held_calls(Default::default())).unwrap();
    assert_eq!((approvals.len(), driver.loaded), (2, 2));
    assert_eq!(driver.live(), 29);
}

#[test]
fn an_evicted_session_is_still_listed_bound_and_timed() {
    let state = TempDir::new().unwrap();
    let mut driver = Driver::start(&state, KeyLimits { evict_bytes: 64 << 10, ..KeyLimits::default() });
    let others = [driver.open("operator", &long_task()).unwrap()];
    let first = [driver.open("agent", &long_task()).unwrap()];
    assert_eq!(driver.call(&first[0], "a", "pay"), Ok(Verdict::Allow));
    for _ in 0..10 {
        driver.open("agent", &long_task()).unwrap();
        driver.wait("2s");
    }
    assert_eq!((driver.whole(&first), driver.whole(&others)), (vec![false], vec![true]));
    assert_eq!((driver.live(), driver.loaded), (12, 0));
    assert_eq!((driver.call(&first[0], "b", "pay"), driver.loaded), (Ok(Verdict::Deny), 1));

    driver.wait("2d");
    let ended = driver.readers.with(|reader| search::ended_sessions(reader, driver.gate.time(), 100)).unwrap();
    assert_eq!(ended.iter().filter(|view| view.agents[0].ended == Some(Ending::Idle)).count(), 12);
}

#[test]
fn a_key_at_a_limit_is_refused_until_it_makes_room_and_others_are_not() {
    let memory = KeyLimits { evict_bytes: 16 << 10, most_bytes: 256 << 10, ..KeyLimits::default() };
    for (limits, name) in
        [(KeyLimits { sessions: 3, ..KeyLimits::default() }, "3 live sessions"), (memory, "in memory")]
    {
        let state = TempDir::new().unwrap();
        let (mut driver, mut agents) = (Driver::start(&state, limits), Vec::new());
        let refusal = (0..100).find_map(|_| {
            // A session with a held call is never evicted.
            let held = driver.open("agent", &long_task()).and_then(|it| driver.call(agents.push_mut(it), "c", "wire"));
            held.err()
        });
        assert!(format!("{refusal:?}").contains(name), "{refusal:?}");
        driver.open("operator", &long_task()).unwrap();
        agents.iter().for_each(|agent| driver.close(agent));
        driver.wait("1m");
        driver.open("agent", &long_task()).unwrap();
    }
}
