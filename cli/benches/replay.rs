//! Replays a million recorded calls with the real binary: `cargo bench --bench replay`.
//!
//! Each session is a lead and a payer, who make 100 calls and report those that are allowed: 60 file reads, 20 invoice
//! look-ups that vouch for an account, and 20 payouts with fresh keys. Fifty sessions are open at a time.

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use remit_shared::engine::Sandbox;
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Delegate, Ending, OpenSession, Outcome, Verdict};
use remit_shared::recording::{Selection, Writer};
use remit_shared::time::Span;

type Fallible<T> = Result<T, Box<dyn Error>>;

const CALLS_PER_SESSION: usize = 100;
const OPEN_AT_ONCE: usize = 50;
const RUNS: usize = 3;

fn main() -> Fallible<()> {
    let calls = std::env::var("CALLS").map_or(Ok(1_000_000), |calls| calls.parse())?;
    let policy = include_str!("../../policies/demo.yaml").replace("limit: 5000,", "limit: 1000000000,");
    let policy =
        policy.replace("{usd: 1000, calls: {limit: 60, per: 1m}}", "{usd: 4000, calls: {limit: 600, per: 1m}}");
    let folder = tempfile::tempdir()?;
    let (draft, recording) = (folder.path().join("draft.yaml"), folder.path().join("calls.jsonl"));
    std::fs::write(&draft, policy.replace("max: 200", "max: 195"))?;
    println!("{:>9}  {:<22}{:>9}{:>12}{:>8}{:>9}", "calls", "command", "seconds", "calls/s", "MB", "changed");
    for calls in [10_000, calls] {
        record(&policy, calls, &recording)?;
        let commands = [
            ("verify (reading alone)", "verify", None),
            ("replay as recorded", "replay", None),
            ("replay with an edit", "replay", Some(&draft)),
        ];
        for (name, verb, draft) in commands {
            let mut command = Command::new(env!("CARGO_BIN_EXE_remit"));
            command
                .args([verb, "--json"])
                .arg(&recording)
                .args(draft.iter().flat_map(|draft| ["--policy".as_ref(), draft.as_os_str()]));
            let mut runs = (0..RUNS).map(|_| measure(&mut command, folder.path())).collect::<Fallible<Vec<_>>>()?;
            runs.sort();
            let (time, kilobytes, changed) = runs.swap_remove(RUNS / 2);
            let (seconds, megabytes) = (time.as_secs_f64(), kilobytes / 1000);
            println!("{calls:>9}  {name:<22}{seconds:>9.3}{:>12.0}{megabytes:>8}{changed:>9}", calls as f64 / seconds);
        }
    }
    Ok(())
}

fn record(policy: &str, calls: usize, path: &Path) -> Fallible<()> {
    let mut gate = Sandbox::new(Policy::parse("policy.yaml", policy)?);
    let mut writer = Writer::new(BufWriter::new(File::create(path)?), Selection::default())?;
    for round in 0..calls / (CALLS_PER_SESSION * OPEN_AT_ONCE) {
        let mut teams = Vec::new();
        for _ in 0..OPEN_AT_ONCE {
            let lead = gate.open(OpenSession {
                role: "lead".into(),
                task: Some("Pay the invoices that are due.".into()),
                ..OpenSession::default()
            })?;
            teams.push((gate.delegate(&lead, Delegate { role: "payer".into(), ..Delegate::default() })?, lead));
        }
        for step in 0..CALLS_PER_SESSION {
            for (team, (payer, lead)) in teams.iter().enumerate() {
                let number = (round * OPEN_AT_ONCE + team) * CALLS_PER_SESSION + step;
                call(&mut gate, if step % 5 < 3 { lead } else { payer }, step, number)?;
            }
            gate.wait(Span::from_secs(1))?;
        }
        teams.iter().try_for_each(|(_, lead)| gate.turn(&lead.session, |turn| turn.end(0, Ending::Closed, None)))?;
        gate.take_events().iter().try_for_each(|event| writer.add(event))?;
    }
    writer.finish()?;
    Ok(())
}

fn call(gate: &mut Sandbox, agent: &AgentId, step: usize, number: usize) -> Fallible<()> {
    let (account, amount) = (format!("acct_{}", number / 5 % 1000), number % 199 + 1);
    let (tool, args, result) = match step % 5 {
        3 => {
            ("get_invoice", format!(r#"{{"id":"INV-{number}"}}"#), format!(r#"{{"payee":{{"account":"{account}"}}}}"#))
        }
        4 => (
            "create_payout",
            format!(r#"{{"account":"{account}","amount":{amount},"key":"k{number}"}}"#),
            r#"{"status":"paid"}"#.into(),
        ),
        _ => ("read_file", format!(r#"{{"path":"books/{number}.csv"}}"#), r#""revenue,412000\nplan,396000""#.into()),
    };
    let id = format!("c{step}");
    if gate.authorize(agent, &id, tool, Json::parse(&args)?)?.verdict == Verdict::Allow {
        gate.report(agent, &id, Outcome::Ok, Some(Json::parse(&result)?))?;
    }
    Ok(())
}

/// The wall time, the peak resident kilobytes (on Linux), and how many calls changed.
fn measure(command: &mut Command, folder: &Path) -> Fallible<(Duration, u64, usize)> {
    let (report, started, mut peak) = (folder.join("report.json"), Instant::now(), 0);
    let mut child = command.stdout(File::create(&report)?).stderr(Stdio::inherit()).spawn()?;
    let status = loop {
        let memory = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let high = memory.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak = peak.max(high.unwrap_or(0));
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    };
    let time = started.elapsed();
    if !status.success() {
        return Err(format!("{command:?} failed").into());
    }
    let report: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(report)?)?;
    Ok((time, peak, report.get("changed").and_then(|changed| changed.as_array()).map_or(0, Vec::len)))
}
