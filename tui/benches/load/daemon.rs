//! A stand-in for the daemon that makes up decisions at a steady rate, while sessions end and others open. Or else
//! it holds calls, of which some are answered and others arrive.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, UNIX_EPOCH};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub const SESSIONS: u64 = 1000;
pub const AGENTS_EACH: u64 = 10;
pub const HELD_EACH: u64 = 10;
/// The oldest held calls are one group, the next are groups of 50, and the rest are like no other.
const LARGEST_GROUP: u64 = 3000;
const GROUPED: u64 = 8000;
/// A new snapshot has the console list every held call again.
const SNAPSHOT_EVERY: Duration = Duration::from_secs(5);
const DECISIONS_A_SECOND: f64 = 5000.0;
/// The oldest session gives way to a new one after this many decisions.
const TURNOVER: u64 = 1000;
const LONGEST_POLL: Duration = Duration::from_secs(15);

pub struct Handle {
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    holds_calls: bool,
    loaded: AtomicBool,
    delivered: AtomicU64,
}

pub fn start(holds_calls: bool) -> Result<Handle> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let handle = Handle {
        url: format!("ws://{}/v1", listener.local_addr()?),
        state: Arc::new(State { holds_calls, ..State::default() }),
    };
    let state = handle.state.clone();
    std::thread::spawn(move || runtime.block_on(serve(listener, &state)).is_ok());
    Ok(handle)
}

impl Handle {
    pub fn set_load(&self, loaded: bool) {
        self.state.loaded.store(loaded, Relaxed);
    }

    pub fn delivered(&self) -> u64 {
        self.state.delivered.load(Relaxed)
    }
}

async fn serve(listener: tokio::net::TcpListener, state: &State) -> Result<()> {
    let (stream, _) = listener.accept().await?;
    stream.set_nodelay(true)?;
    let mut socket = tokio_tungstenite::accept_async(stream).await?;
    let (mut poll, mut load_began) = (None::<(Value, Instant)>, None);
    let mut snapshot_sent = Instant::now();
    loop {
        if let Ok(message) = tokio::time::timeout(Duration::from_millis(5), socket.next()).await
            && let Message::Text(text) = message.ok_or("the console has gone")??
        {
            let request: Value = serde_json::from_str(&text)?;
            let id = request.get("id").cloned().unwrap_or_default();
            match answer(&request, state) {
                Some(result) => socket.send(reply(id, result)).await?,
                None => poll = Some((id, Instant::now())),
            }
        }
        let loaded = state.loaded.load(Relaxed);
        if let Some((id, _)) = poll.take_if(|(_, asked)| loaded || asked.elapsed() >= LONGEST_POLL) {
            let mut updates = Vec::new();
            if loaded && state.holds_calls {
                if snapshot_sent.elapsed() >= SNAPSHOT_EVERY {
                    snapshot_sent = Instant::now();
                    socket.send(reply(id, snapshot())).await?;
                    continue;
                }
                updates.extend(answer_and_arrival(state.delivered.fetch_add(1, Relaxed)));
            } else if loaded {
                let due =
                    (load_began.get_or_insert_with(Instant::now).elapsed().as_secs_f64() * DECISIONS_A_SECOND) as u64;
                updates.extend((state.delivered.swap(due, Relaxed)..due).flat_map(updates_for));
            }
            socket.send(reply(id, watched("updates", updates.into()))).await?;
        }
    }
}

/// Nothing, for a poll that must wait.
fn answer(request: &Value, state: &State) -> Option<Value> {
    let param = |name: &str| request.get("params")?.get(name);
    Some(match request.get("method")?.as_str()? {
        "watch" if param("cursor").is_some() => return None,
        "watch" => snapshot(),
        "approval.list" if state.holds_calls => {
            let wanted = param("sessions").and_then(Value::as_array);
            let sessions = (0..SESSIONS).filter(|it| wanted.is_none_or(|ids| ids.contains(&format!("s{it}").into())));
            let numbers = sessions.flat_map(|session| session * HELD_EACH..(session + 1) * HELD_EACH);
            json!({"approvals": Vec::from_iter(numbers.map(|number| held(number, state.delivered.load(Relaxed))))})
        }
        "approval.list" => json!({"approvals": []}),
        "agent.describe" => json!({"agent": agent(0, 0), "words": ["Reconcile the accounts for March."], "chain": [],
            "tools": ["read_file", "http_post"], "rules": [], "lifts": [],
            "budgets": [{"meter": "usd", "owner": "lead", "spent": "620", "limit": "1000"}]}),
        "decision.describe" => json!({"decision": decision(param("decision")?.as_u64()?), "policy": "0".repeat(32),
            "args": {"resource": "ledger/2026/march.csv"}, "findings": []}),
        _ => json!({"decisions": []}),
    })
}

fn snapshot() -> Value {
    let sessions: Vec<_> = (0..SESSIONS).map(session).collect();
    watched("snapshot", json!({"sessions": sessions, "decisions": Vec::from_iter((0..500).map(decision))}))
}

/// The newest held call gives way to another.
fn answer_and_arrival(count: u64) -> [Value; 2] {
    let approval = |count| format!("s{}-{}", SESSIONS - 1, HELD_EACH + count);
    let arrival = json!({"type": "decided", "decision": 500 + count, "at": now(), "agent": format!("s{}.0", SESSIONS - 1),
        "label": "worker", "call": "new", "tool": "pay", "preview": "", "verdict": "ask", "approval": approval(count + 1)});
    [json!({"type": "answered", "approval": approval(count), "verdict": "allow", "by": "operator"}), arrival]
}

fn held(number: u64, replaced: u64) -> Value {
    let (session, place) = (number / HELD_EACH, number % HELD_EACH);
    let approval = 1 + place + if number + 1 == SESSIONS * HELD_EACH { replaced } else { 0 };
    let account = match number {
        ..LARGEST_GROUP => 0,
        LARGEST_GROUP..GROUPED => number / 50,
        _ => number,
    };
    let finding = json!({"check": "composition", "verdict": "ask", "rule": "large-payout", "reason": "Wait for a person.",
        "message": "the call matches the rule large-payout", "line": {"file": "policy.yaml", "line": 40}});
    let budget = json!({"meter": "usd", "owner": "lead", "spent": "620", "limit": "100000", "tightest": true,
        "cost": number.to_string()});
    json!({"approval": format!("s{session}-{approval}"), "session": format!("s{session}"),
        "agent": format!("s{session}.{place}"), "call": number.to_string(), "tool": "pay", "effect": "pay",
        "args": {"account": format!("acct_{account}"), "amount": number, "invoice": format!("INV-{number}")},
        "findings": [finding], "tested": ["amount"], "targets": ["account"], "asked": number,
        "expires": now() + 600_000_000, "subject": format!("user-{}", session % 40), "chain": ["lead", "worker"],
        "words": [format!("Pay the open invoices of branch {session}.")], "budgets": [budget]})
}

fn updates_for(count: u64) -> Vec<Value> {
    let (id, oldest) = (500 + count, count / TURNOVER);
    let tagged = |kind: &str, mut update: Value| {
        update.as_object_mut().map(|members| members.insert("type".into(), kind.into()));
        update
    };
    let mut updates = vec![tagged("decided", decision(id))];
    updates.push(json!({"type": "reported", "agent": caller(id), "call": id.to_string(), "outcome": "ok"}));
    if count.is_multiple_of(TURNOVER) {
        updates.push(json!({"type": "ended", "agent": format!("s{oldest}.0"), "ending": "closed"}));
        updates.push(tagged("opened", session(oldest + SESSIONS)));
    }
    updates
}

fn session(number: u64) -> Value {
    let agents: Vec<_> = (0..AGENTS_EACH).map(|place| agent(number, place)).collect();
    json!({"session": format!("s{number}"), "task": format!("Reconcile the accounts of branch {number}."), "agents": agents})
}

fn agent(session: u64, number: u64) -> Value {
    let parent = number.checked_sub(1).map(|before| format!("s{session}.{}", before / 3));
    json!({"agent": format!("s{session}.{number}"), "parent": parent, "role": "worker",
        "name": format!("w{session}-{number}"), "started": now(), "allowed": 0, "denied": 0})
}

fn caller(decision: u64) -> String {
    format!("s{}.{}", decision / TURNOVER + 1 + decision * 7919 % (SESSIONS - 2), decision % AGENTS_EACH)
}

fn decision(id: u64) -> Value {
    let denied = id.is_multiple_of(7);
    json!({"decision": id, "at": now(), "agent": caller(id), "label": caller(id), "call": id.to_string(),
        "tool": "read_file", "preview": format!("resource=ledger/2026/march/entries-{id}.csv offset=0 limit=500"),
        "verdict": if denied { "deny" } else { "allow" }, "check": denied.then_some("scope"),
        "message": denied.then_some("lead does not pass this path down")})
}

fn watched(field: &str, content: Value) -> Value {
    let status = json!({"hash": "0".repeat(32), "path": "policy.yaml", "mode": "enforce", "loaded": 0});
    json!({"cursor": "next", "now": now(), "status": status, "key": "operator", "kind": "operator",
        "groups": ["operators"], field: content})
}

fn reply(id: Value, result: Value) -> Message {
    Message::text(json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string())
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}
