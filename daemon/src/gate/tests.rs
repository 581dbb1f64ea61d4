//! What the gate keeps in memory and what it loads, which no client can see.

use remit_shared::engine::Request;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Admitted, Ending};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::keys::{hash_of, new_secret};
use crate::state_folder::DATABASE;
use crate::store::Readers;
use crate::store::sqlite::Sqlite;

const POLICY: &str = "version: 1
tools:
  pay: {effect: pay, asked_by: any, cost: {usd: 60}}
  wire: {effect: write, asked_by: any, approval: always}
roles: {main: {root: true, tools: ['*'], budget: {usd: 100}}}
limits: {idle: 1d}";

struct Driver {
    gate: Gate<Sqlite, ()>,
    readers: Readers,
    /// Asked for, and not yet run.
    loads: Vec<Load>,
    loaded: usize,
    now: Timestamp,
}

impl Ticket for () {
    fn is_abandoned(&self) -> bool {
        false
    }
}

impl Driver {
    fn start(state: &TempDir, limits: KeyLimits) -> Self {
        let store = Sqlite::open(&state.path().join(DATABASE)).unwrap();
        let readers = Readers::of(state.path(), None).unwrap();
        let active = ActivePolicy::new(Policy::parse("p.yaml", POLICY).unwrap(), Default::default());
        let prepared = readers.with(|reader| Prepared::new(active, reader)).unwrap();
        let now = Timestamp::default() + Duration::from_secs(1_800_000_000);
        let mut gate = Gate::start(store, prepared, Keyring::new("a", "o", None), SyncMode::Never, now).unwrap();
        gate.set_key_limits(limits);
        Self { gate, readers, loads: Vec::new(), loaded: 0, now }
    }

    /// Runs only as many loads as the reply needs, the newest first.
    fn submit(&mut self, command: Command) -> Result<Reply, RpcError> {
        let mut input = Input::Job(Job { command, key: None, ticket: () });
        loop {
            let mut output = self.gate.step(vec![input], self.now);
            self.loads.append(&mut output.loads);
            if let Some(((), reply)) = output.replies.pop() {
                return reply;
            }
            input = self.next_load().unwrap();
        }
    }

    fn next_load(&mut self) -> Option<Input<()>> {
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
        let (request, token) = (Box::new(read(json!({"role": "main", "task": task}))), new_secret("token"));
        let session = SessionId(hash_of(&token).short().into());
        let Reply::Admitted(admitted) = self.submit(Command::Open { request, session, token, by: by.into() })? else {
            panic!("it was not admitted")
        };
        Ok(admitted)
    }

    fn call(&mut self, agent: &Admitted, call: &str, tool: &str) -> Result<Verdict, RpcError> {
        let request =
            Request::new(read(json!({"token": "", "call": call, "tool": tool, "args": {}})), Default::default());
        let command = Command::Agent { token: hash_of(&agent.token), action: Action::Authorize(request.unwrap()) };
        let Reply::Decision(decision) = self.submit(command)? else { panic!("it was not decided") };
        Ok(decision.verdict)
    }

    fn close(&mut self, agent: &Admitted) {
        self.submit(Command::Agent { token: hash_of(&agent.token), action: Action::Close }).unwrap();
    }

    fn live(&mut self) -> usize {
        let Ok(Reply::Sessions { live, .. }) = self.submit(Command::Sessions) else { panic!("there is no list") };
        live.len()
    }

    fn whole(&self, agents: &[Admitted]) -> Vec<bool> {
        agents.iter().map(|agent| self.gate.cache.residents.get(&agent.session).is_some()).collect()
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
    let Ok(Reply::Approvals(approvals)) = driver.submit(Command::Approvals) else { panic!("there is no list") };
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
    let ended = driver.readers.with(|reader| reader.ended_sessions(driver.gate.time(), 100)).unwrap();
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
