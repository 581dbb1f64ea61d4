//! Millions of allowed, reported payouts with fresh keys, while consoles watch. It shows the daemon's memory and its
//! write-ahead log as they go, and fails if either passes its bound. Linux only.

mod daemon;
mod memory;

use std::cell::Cell;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use remit_client::{Client, StateDir};
use remit_shared::json::Json;
use remit_shared::protocol::{Authorize, Close, OpenSession, Outcome, Report, Verdict, Watch};
use tokio::time::sleep;

use self::daemon::Daemon;

const PAYOUTS: u64 = 5_000_000;
const CLIENTS: usize = 64;
const CONSOLES: usize = 2;
const PAYOUTS_PER_SESSION: u64 = 5000;
const MOST_MEMORY_MB: u64 = 100;
const MOST_LOG_MB: u64 = 100;
const POLICY: &str = "\
version: 1
tools:
  create_payout:
    effect: pay
    asked_by: [pay]
    args: {account: {type: text, in: [acct_1]}, amount: {type: money, max: 500}, key: {type: text}}
    idempotency_key: key
    cost: {usd: amount}
roles: {payer: {root: true, tools: [create_payout], budget: {usd: 1000000}}}
budgets: [{name: daily, meter: usd, limit: 1000000000000, per: 24h, by: all}]
";

type Fallible<T> = Result<T, Box<dyn Error>>;

/// The first argument that is a number says how many payouts to make. Those after `--serve` are the daemon's.
fn main() -> Fallible<()> {
    let payouts = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(PAYOUTS);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(soak(payouts))
}

async fn soak(payouts: u64) -> Fallible<()> {
    let flags = std::env::args().skip_while(|arg| arg != "--serve").skip(1).filter(|arg| arg != "--bench");
    let daemon = Daemon::start(daemon::BUILT, POLICY, &flags.collect::<Vec<_>>())?;
    let state = StateDir(daemon.folder().join("state"));
    let (begun, done) = (Cell::new(0), Cell::new(0));
    let next = || Some(begun.replace(begun.get() + 1)).filter(|number| *number < payouts);
    let agents = try_join_all((0..CLIENTS).map(|_| pay(Client::agent(&state), &next, &done)));
    let consoles = try_join_all((0..CONSOLES).map(|_| watch(Client::operator(&state))));
    let measured = measure(daemon.process.id(), &state.0, &done, payouts);
    tokio::select! {
        ended = async { tokio::try_join!(agents, measured) } => ended.map(drop),
        failed = consoles => failed.map(drop),
    }
}

async fn pay(gate: Client, next: &impl Fn() -> Option<u64>, done: &Cell<u64>) -> Fallible<()> {
    loop {
        let open = OpenSession { role: "payer".into(), task: Some("Pay the invoices.".into()), ..Default::default() };
        let token = gate.request(&open).await?.token;
        for _ in 0..PAYOUTS_PER_SESSION {
            let Some(number) = next() else { return Ok(()) };
            let args = Json::parse(&format!(r#"{{"account":"acct_1","amount":"12.50","key":"invoice-{number}"}}"#))?;
            let (call, tool) = (format!("toolu_{number:024}").into(), "create_payout".into());
            let request = Authorize { token: token.clone(), call, tool, args, ..Authorize::default() };
            let decision = gate.authorize(&request).await;
            if decision.verdict != Verdict::Allow {
                return Err(format!("payout {number} was not allowed: {:?}", decision.reason).into());
            }
            let (Authorize { token, call, .. }, result) = (request, Some(Json::Text("paid".into())));
            gate.request(&Report { token, call, outcome: Outcome::Ok, result, unread: false, cost: None }).await?;
            done.set(done.get() + 1);
        }
        gate.request(&Close { token, idle: false }).await?;
    }
}

async fn watch(gate: Client) -> Fallible<()> {
    let mut cursor = None;
    loop {
        cursor = Some(gate.request(&Watch { cursor }).await?.cursor);
        sleep(Duration::from_millis(50)).await;
    }
}

/// Prints a row for each tenth of the run, with the peaks within it.
async fn measure(daemon: u32, state: &Path, done: &Cell<u64>, payouts: u64) -> Fallible<()> {
    let megabytes = |file: &str| fs::metadata(state.join(file)).map_or(0, |file| file.len() / 1_000_000);
    let memory_mb = |field| memory::megabytes(daemon, field).ok_or("the daemon ended");
    let (mut most_log, mut before) = (0, 0);
    println!("  payouts   a second   memory MB   log MB   database MB");
    for tenth in 1..=10 {
        let (mut memory, mut log, started) = (0, 0, Instant::now());
        while done.get() < payouts * tenth / 10 {
            sleep(Duration::from_millis(50)).await;
            (memory, log) = (memory.max(memory_mb("VmRSS:")?), log.max(megabytes("remit.db-wal")));
        }
        let rate = (done.get() - before) as f64 / started.elapsed().as_secs_f64();
        (most_log, before) = (most_log.max(log), done.get());
        println!("{before:>9} {rate:>10.0} {memory:>11} {log:>8} {:>13}", megabytes("remit.db"));
    }
    let most_memory = memory_mb("VmHWM:")?;
    println!("peak memory {most_memory} MB, peak log {most_log} MB");
    if most_memory >= MOST_MEMORY_MB || most_log >= MOST_LOG_MB {
        return Err(format!("the bounds are {MOST_MEMORY_MB} MB of memory and {MOST_LOG_MB} MB of log").into());
    }
    Ok(())
}
