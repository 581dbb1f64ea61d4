//! What heavy work adds to other agents' latency.
//!
//! The agents call at a steady pace, and each call is timed from when it was due. A client that waited for each reply
//! before starting the clock would count a long stall as one slow call.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::report::{Report, Times, figure, table};
use crate::servers::{self, Kind, Server};
use crate::transport::{Address, Transport};
use crate::wire::{Socket, Team, block_on};
use crate::workload::{self, Payout, USUAL};

const SESSIONS: usize = 1000;
const PACE: Duration = Duration::from_millis(2);
const CALLS: u32 = 4000;
/// The heavy work starts again this long after it last started, or else as soon as it is done.
const EVERY: Duration = Duration::from_secs(1);
const RESULT_BYTES: usize = 10_000_000;

#[derive(Clone, Copy)]
enum Work {
    Nothing,
    Reload,
    LargeResult,
    Replay,
}

pub async fn measure(report: &mut Report) -> Result<()> {
    let server = Server::start(Kind::Remit { sync: "never" }, Transport::Tcp)?;
    let (mut socket, mut teams) = (Socket::connect(&server.address, &server.key("agent")?).await?, Vec::new());
    for _ in 0..SESSIONS {
        teams.push(socket.open().await?);
    }
    let mut rows = Vec::new();
    let works = [
        ("nothing", Work::Nothing),
        ("a reload of 1,000 tools", Work::Reload),
        ("a replay", Work::Replay),
        ("a result of 10 MB", Work::LargeResult),
    ];
    for (name, work) in works {
        let (address, key, teams) = (server.address.clone(), server.key("agent")?, teams.clone());
        let agents = std::thread::spawn(move || block_on(call_steadily(&address, &key, &teams)));
        while !agents.is_finished() {
            let started = Instant::now();
            work.run(&server, &mut socket).await?;
            std::thread::sleep(EVERY.saturating_sub(started.elapsed()));
        }
        rows.push((name, agents.join().map_err(|_| anyhow::anyhow!("the agents failed"))??));
    }
    let row = |(name, times): &(&str, Times)| {
        let [p50, p99, worst] = [0.5, 0.99, 1.0].map(|share| figure(times.quantile(share) / 1e3));
        [(*name).into(), p50, p99, worst]
    };
    table(["Each second", "p50, ms", "p99, ms", "Worst, ms"], rows.iter().map(row));
    for (name, times) in &rows[1..] {
        report.at_most(format!("Stalls: ms that {name} adds to p99"), (times.p99() - rows[0].1.p99()) / 1e3, 3.0);
    }
    Ok(())
}

async fn call_steadily(address: &Address, key: &str, teams: &[Team]) -> Result<Times> {
    let (mut socket, mut times, started) = (Socket::connect(address, key).await?, Times::default(), Instant::now());
    for (due, team) in (0..CALLS).map(|call| started + PACE * call).zip(teams.iter().cycle()) {
        let payout = Payout::fresh();
        // The runtime's timers are a millisecond coarse, and nothing else runs on this thread.
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        ensure!(socket.allows(team, &payout).await?, "a payout was not allowed");
        times.add(due.elapsed());
        socket.report(team, &payout).await?;
    }
    Ok(times)
}

impl Work {
    async fn run(self, server: &Server, socket: &mut Socket) -> Result<()> {
        match self {
            Self::Nothing => {}
            Self::Reload => {
                let mut operator = Socket::connect(&server.address, &server.key("operator")?).await?;
                let before = operator.ask("policy.status", json!({})).await?;
                let edit = format!("approvals: {{timeout: {}s}}\n", 600 + Payout::fresh().number);
                std::fs::write(server.folder.path().join("policy.yaml"), workload::remit_policy(USUAL) + &edit)?;
                while operator.ask("policy.status", json!({})).await? == before {
                    std::thread::sleep(Duration::from_millis(50));
                }
                ensure!(
                    operator.ask("policy.status", json!({})).await?["hash"] != before["hash"],
                    "the edit did not load"
                );
            }
            Self::LargeResult => {
                let token = socket.open().await?.lead;
                let call =
                    json!({"token": token, "call": "large", "tool": "read_file", "args": {"path": "ledger.csv"}});
                socket.ask("call.authorize", call).await?;
                let result = "2026-01-31;acct_MERCHANT_001;120.00;paid;".repeat(RESULT_BYTES / 41);
                let params = format!(r#"{{"token":"{token}","call":"large","outcome":"ok","result":"{result}"}}"#);
                ensure!(socket.exchange("call.report", &params).await?.contains(r#""result":{}"#), "the report failed");
                socket.ask("agent.close", json!({"token": token})).await?;
            }
            Self::Replay => {
                let mut replay = Command::new(servers::remit()?);
                replay.args(["replay", "--state=state", "--policy=policy.yaml"]).current_dir(&server.folder);
                ensure!(replay.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success(), "the replay failed");
            }
        }
        Ok(())
    }
}
