//! 64 clients race on one budget, one set of keys and single-use grants, while daemons and the database fail.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::future::join_all;
use remit_client::Client;
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::{Answer, Authorize, Decision, Outcome, Report, Resolve, Verdict};
use serde_json::json;

use super::Fleet;
use super::auditor::{Deed, Line, audit};
use crate::harness::{fresh, psql, signal, until};

const CLIENTS: usize = 64;
const KEYS: u32 = 300;
const LIMIT: u64 = 600;
/// `REMIT_TEST_ROUNDS` sets another number. Each has every kind of failure.
const DEFAULT_ROUNDS: usize = 3;
const POLICY: &str = "
version: 1
tools:
  pay: {effect: pay, asked_by: any, args: {amount: {type: money, max: 10}, key: {type: text}}, idempotency_key: key,
        cost: {usd: amount}}
  erase: {effect: delete, asked_by: any, approval: always, args: {what: {type: text}}}
roles: {payer: {root: true, tools: [pay, erase]}}
budgets: [{name: daily, meter: usd, limit: 600, per: 24h, by: all}]
";

#[derive(Default)]
struct Run {
    log: Mutex<Vec<Line>>,
    /// When each payout was allowed.
    paid: Mutex<Vec<Instant>>,
    checks: Mutex<Vec<&'static str>>,
    is_over: AtomicBool,
}

struct Racer<'a> {
    run: &'a Run,
    /// Its own client first, and then those of its neighbours, which prefer the other daemons.
    clients: [Client; 3],
    operator: Client,
    token: Text,
    rng: Rng,
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nothing_is_overspent_used_twice_or_lost_while_daemons_and_the_database_fail() {
    let rounds = std::env::var("REMIT_TEST_ROUNDS").map_or(DEFAULT_ROUNDS, |rounds| rounds.parse().unwrap());
    let (mut fleet, run) = (Fleet::<3>::start(POLICY), Run::default());
    let [agent_key, operator_key] = ["agent.key", "operator.key"].map(|name| fleet.gates[0].read(name));
    let clients: Vec<_> = (0..CLIENTS).map(|number| Client::new(&fleet.urls(number), &agent_key)).collect();
    // Two clients to a session, so that daemons contend for sessions too.
    let open = |_| fleet.gates[0].admit("session.open", json!({"role": "payer"})).token;
    let tokens: Vec<String> = (0..CLIENTS / 2).map(open).collect();
    let racer = |number: usize| Racer {
        run: &run,
        clients: [0, 1, 2].map(|next| clients[(number + next) % CLIENTS].clone()),
        operator: Client::new(&fleet.urls(number + 1), &operator_key),
        token: tokens[number / 2].as_str().into(),
        rng: Rng::with_seed(number as u64),
    };
    let racers: Vec<_> = (0..CLIENTS).map(racer).collect();

    let stalls = std::thread::scope(|scope| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        scope.spawn(move || runtime.block_on(join_all(racers.into_iter().map(Racer::race))));
        let rounds = || (0..rounds).map(|round| wreak(&mut fleet, &run, round % 3)).collect::<Vec<_>>();
        let stalls = std::panic::catch_unwind(std::panic::AssertUnwindSafe(rounds));
        run.is_over.store(true, Ordering::Relaxed);
        stalls.unwrap()
    });

    let (gate, log, checks) = (&fleet.gates[0], run.log.into_inner().unwrap(), run.checks.into_inner().unwrap());
    assert_eq!(Vec::from_iter(audit(&log, LIMIT, &gate.run(&["export"]).out)), [""; 0]);
    assert_eq!((&gate.json(&["verify"])["ok"], &gate.json(&["replay"])["changed"]), (&json!(true), &json!([])));
    let counts = ["paid", "budget", "idempotency", "granted", "undecided"];
    let counts = counts.map(|what| (what, checks.iter().filter(|check| **check == what).count()));
    println!("{counts:?}; after each freeze, the others allowed a payout in {stalls:.1?}");
    assert!(counts.iter().all(|(_, count)| *count > 0));
    assert!(stalls.iter().all(|stall| *stall < Duration::from_secs(5)));
}

/// Returns how long a frozen daemon kept the last of the others from allowing a payout.
fn wreak(fleet: &mut Fleet<3>, run: &Run, victim: usize) -> Duration {
    run.carry_on();
    fleet.gates[victim].kill();
    run.carry_on();
    fleet.restart(victim);
    fleet.cluster.crash();
    fleet.cluster.resume();
    run.carry_on();
    fleet.cluster.restart();
    run.carry_on();

    let (store, mut victims) = (fleet.gates[0].store.as_ref().unwrap(), fleet.gates.iter().cycle().skip(victim));
    let is_in_the_way = "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Client' \
        AND state_change < now() - interval '250 ms' AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity)";
    let (frozen, since) = until(|| {
        let (process, since) = (victims.next().unwrap().pid(), Instant::now());
        signal("STOP", process);
        std::thread::sleep(Duration::from_millis(600));
        let has_stalled = run.paid.lock().unwrap().last().unwrap().elapsed() > Duration::from_millis(300);
        if has_stalled && psql(store, is_in_the_way) == ["t"] {
            return Some((process, since));
        }
        signal("CONT", process);
        run.carry_on();
        None
    });
    for gate in fleet.gates.iter().filter(|gate| gate.pid() != frozen) {
        let mut agent = gate.admit("session.open", json!({"role": "payer"}));
        assert_eq!(agent.authorize("pay", json!({"amount": 0, "key": fresh()})), "allow");
    }
    let stall = since.elapsed();
    run.carry_on();
    signal("CONT", frozen);
    stall
}

impl Run {
    fn carry_on(&self) {
        let enough = self.paid.lock().unwrap().len() + 100;
        until(|| (self.paid.lock().unwrap().len() >= enough).then_some(()));
    }

    fn note(&self, line: Line) {
        self.log.lock().unwrap().push(line);
    }
}

impl Racer<'_> {
    /// It keeps one payout for good, and holds a few others for a while, so that the budget stays about full.
    async fn race(mut self) {
        let (mut held, mut has_kept) = (VecDeque::new(), false);
        while !self.run.is_over.load(Ordering::Relaxed) {
            if self.rng.u8(..30) == 0 {
                self.contend_for_a_grant().await;
            }
            let (amount, key) = (self.rng.u64(1..=10), self.rng.u32(..KEYS).to_string());
            let (call, decision) = self.decide(0, Deed::Pay { amount, key }).await;
            held.extend((decision.verdict == Verdict::Allow).then_some(call));
            if let Some(call) = (held.len() > 2 || self.rng.u8(..4) == 0).then(|| held.pop_front()).flatten() {
                self.report(call, if std::mem::replace(&mut has_kept, true) { Outcome::Failed } else { Outcome::Ok })
                    .await;
            }
        }
    }

    async fn contend_for_a_grant(&self) {
        let what = fresh();
        let erase = |through| self.decide(through, Deed::Erase { what: what.clone() });
        let Some(approval) = erase(0).await.1.approval else { return };
        self.run.note(Line::Approving { what: what.clone() });
        let _ = self.operator.request(&Resolve { approval, verdict: Answer::Allow, note: None, extent: None }).await;
        // Those that came too late have asked again.
        for approval in join_all([0, 1, 2].map(erase)).await.into_iter().filter_map(|(_, decision)| decision.approval) {
            let _ = self.operator.request(&Resolve { approval, verdict: Answer::Deny, note: None, extent: None }).await;
        }
    }

    /// Sends one call until some daemon decides it.
    async fn decide(&self, through: usize, deed: Deed) -> (String, Decision) {
        let (tool, args) = match &deed {
            Deed::Pay { amount, key } => ("pay", json!({"amount": amount, "key": key})),
            Deed::Erase { what } => ("erase", json!({"what": what})),
        };
        let (call, args) = (fresh(), Json::parse(&args.to_string()).unwrap());
        let (token, id) = (self.token.clone(), call.as_str().into());
        let request = Authorize { token, call: id, tool: tool.into(), args, ..Authorize::default() };
        loop {
            let decision = self.clients[through].authorize(&request).await;
            let check = match (decision.check, tool) {
                (Some(check), _) => check.word(),
                _ if decision.verdict == Verdict::Deny => "undecided",
                (None, "pay") => "paid",
                (None, _) => "granted",
            };
            self.run.checks.lock().unwrap().push(check);
            self.run.paid.lock().unwrap().extend((check == "paid").then(Instant::now));
            // A held call that another has taken over is denied with no event of its own.
            if !(check == "undecided" || check == "approval" && decision.verdict == Verdict::Deny) {
                self.run.note(Line::Decided { call: call.clone(), deed, verdict: decision.verdict.word().into() });
                return (call, decision);
            }
            if check == "approval" || self.run.is_over.load(Ordering::Relaxed) {
                return (call, decision);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    async fn report(&self, call: String, outcome: Outcome) {
        if outcome == Outcome::Failed {
            self.run.note(Line::Failing { call: call.clone() });
        }
        let report = Report {
            token: self.token.clone(),
            call: call.as_str().into(),
            outcome,
            result: None,
            unread: false,
            cost: None,
        };
        while !self.run.is_over.load(Ordering::Relaxed) {
            if self.clients[0].request(&report).await.is_ok() {
                return self.run.note(Line::Reported { call, outcome: outcome.word().into() });
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}
