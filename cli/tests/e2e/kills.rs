//! `kill -9` under load loses no acknowledged decision, and overspends nothing.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::harness::{Gate, Link, brief, fresh, until};

/// `REMIT_TEST_KILLS` sets another number.
const DEFAULT_KILLS: usize = 10;
const IN_FLIGHT: usize = 8;
const POLICY: &str = "
version: 1
tools:
  pay:
    effect: pay
    asked_by: any
    args: {amount: {type: money, max: 10}, key: {type: text}}
    idempotency_key: key
    cost: {usd: amount}
roles:
  lead: {root: true, tools: [pay], delegates: {roles: [payer]}, budget: {usd: 700}}
  payer: {tools: [pay], budget: {usd: 400}}
budgets: [{name: daily, meter: usd, limit: 1300, per: 24h, by: subject}]
";

/// One of the four agents, in two sessions, that work for a subject.
struct Payer {
    id: String,
    token: String,
    rng: Rng,
    /// Sent and not answered, or yet to be sent: methods with their params.
    pending: VecDeque<(&'static str, Value)>,
    answered: Vec<Answered>,
}

struct Answered {
    params: Value,
    /// A call's verdict and check, or a report's outcome.
    answer: String,
}

#[test]
fn a_killed_daemon_forgets_nothing_that_it_acknowledged() {
    let kills = std::env::var("REMIT_TEST_KILLS").map_or(DEFAULT_KILLS, |kills| kills.parse().unwrap());
    let (mut gate, mut rng) = (Gate::start(POLICY), Rng::with_seed(1));
    let (mut payers, mut retired, mut cut_off) = (hire(&gate, &mut rng), Vec::new(), 0);
    for _ in 0..kills {
        let (replies, enough) = (&AtomicUsize::new(0), rng.usize(100..200));
        let links: Vec<Link> = payers.iter().map(|_| gate.agents()).collect();
        std::thread::scope(|scope| {
            for (payer, link) in payers.iter_mut().zip(links) {
                scope.spawn(move || payer.work(link, replies));
            }
            until(|| (replies.load(Ordering::Relaxed) >= enough).then_some(()));
            gate.kill();
        });
        cut_off += payers.iter().map(|payer| payer.pending.len()).sum::<usize>();
        assert_within_limits(&payers);
        gate.restart();
        if count(&payers, "deny:budget") >= 100 {
            retired.extend(std::mem::replace(&mut payers, hire(&gate, &mut rng)));
        }
    }
    gate.kill();
    retired.extend(payers);
    assert_recorded(&gate, &retired);
    assert_eq!(gate.json(&["verify"])["ok"], true);
    assert_eq!(gate.json(&["replay"])["changed"], json!([]));

    let counts = ["allow", "deny:budget", "deny:idempotency", "ok", "failed"].map(|what| (what, count(&retired, what)));
    println!("{kills} kills cut off {cut_off} requests; acknowledged: {counts:?}");
    assert!(cut_off >= kills && counts.iter().all(|(_, count)| *count > 0));
}

fn hire(gate: &Gate, rng: &mut Rng) -> Vec<Payer> {
    let subject = fresh();
    let leads = [(); 2].map(|()| gate.admit("session.open", json!({"role": "lead", "subject": subject})).token);
    let hire = |lead| {
        let agent = gate.admit("agent.delegate", json!({"token": lead, "role": "payer"}));
        Payer { id: agent.id, token: agent.token, rng: rng.fork(), pending: VecDeque::new(), answered: Vec::new() }
    };
    leads.iter().flat_map(|lead| [lead, lead]).map(hire).collect()
}

fn count(payers: &[Payer], answer: &str) -> usize {
    payers.iter().flat_map(|payer| &payer.answered).filter(|answered| answered.answer == answer).count()
}

fn assert_within_limits(payers: &[Payer]) {
    for (size, limit) in [(1, 400), (2, 700), (4, 1300)] {
        for group in payers.chunks(size) {
            let spent: u64 = group.iter().flat_map(Payer::paid).map(|args| args["amount"].as_u64().unwrap()).sum();
            assert!(spent <= limit, "{spent} of {limit} was spent");
        }
    }
    let mut keys = HashSet::new();
    for args in payers.iter().flat_map(Payer::paid) {
        assert!(keys.insert(&args["key"]), "{args} was paid twice");
    }
}

fn assert_recorded(gate: &Gate, payers: &[Payer]) {
    let query = "SELECT session || ' ' || body FROM events WHERE body LIKE '{_decided%' OR body LIKE '{_reported%'";
    let fact = |row: &String| {
        let (session, body) = row.split_once(' ').unwrap();
        let (_, event) = serde_json::from_str::<HashMap<String, Value>>(body).unwrap().into_iter().next().unwrap();
        let answer = event["verdict"].as_str().or(event["outcome"].as_str()).unwrap();
        format!("{session}.{} {} {answer}", event["agent"], event["call"].as_str().unwrap())
    };
    let recorded: HashSet<String> = gate.select(query).iter().map(fact).collect();
    for payer in payers {
        for Answered { params, answer } in &payer.answered {
            let (call, answer) = (params["call"].as_str().unwrap(), answer.split(':').next().unwrap());
            let fact = format!("{} {call} {answer}", payer.id);
            assert!(recorded.contains(&fact), "`{fact}` was acknowledged, and is not on record");
        }
    }
}

impl Payer {
    /// Until the daemon dies. What was then unanswered is sent again next time.
    fn work(&mut self, mut link: Link, replies: &AtomicUsize) -> Option<()> {
        loop {
            while self.pending.len() < IN_FLIGHT {
                let args = json!({"amount": self.rng.u8(1..=10), "key": self.rng.u16(..1000).to_string()});
                let params = json!({"token": self.token, "call": fresh(), "tool": "pay", "args": args});
                self.pending.push_back(("call.authorize", params));
            }
            for (method, params) in &self.pending {
                let request = json!({"jsonrpc": "2.0", "id": params["call"], "method": method, "params": params});
                link.0.send(Message::text(request.to_string())).ok()?;
            }
            for _ in 0..IN_FLIGHT {
                self.hear(&serde_json::from_str(link.0.read().ok()?.to_text().unwrap()).unwrap());
                replies.fetch_add(1, Ordering::Relaxed);
            }
        }
    }

    fn hear(&mut self, reply: &Value) {
        let result = reply.get("result").unwrap_or_else(|| panic!("{reply}"));
        let sent = self.pending.iter().position(|(_, params)| params["call"] == reply["id"]);
        let (_, params) = self.pending.remove(sent.unwrap()).unwrap();
        let answer = params["outcome"].as_str().map_or_else(|| brief(result), String::from);
        if answer == "allow" {
            let outcome = if self.rng.u8(..5) == 0 { "failed" } else { "ok" };
            let report = json!({"token": self.token, "call": params["call"], "outcome": outcome});
            self.pending.push_back(("call.report", report));
        }
        self.answered.push(Answered { params, answer });
    }

    /// The arguments of each call that was allowed and did not fail.
    fn paid(&self) -> impl Iterator<Item = &Value> {
        let sent = self.answered.iter().map(|answered| &answered.params).chain(self.pending.iter().map(|sent| &sent.1));
        let failed: HashSet<_> = sent.filter(|sent| sent["outcome"] == "failed").map(|sent| &sent["call"]).collect();
        let allowed = self.answered.iter().filter(|answered| answered.answer == "allow").map(|allowed| &allowed.params);
        allowed.filter(move |params| !failed.contains(&params["call"])).map(|params| &params["args"])
    }
}
