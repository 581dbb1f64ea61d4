//! A recording to measure with.
//!
//! Each session is a lead and a payer, who make 100 calls and report those that are allowed: 60 file reads, 20 invoice
//! look-ups that vouch for an account, and 20 payouts with fresh keys. Fifty sessions are open at a time.

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use remit_shared::engine::MemoryEngine;
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Delegate, Ending, OpenSession, Outcome, Selection, Verdict};
use remit_shared::recording::Writer;
use remit_shared::time::Duration;

pub type Fallible<T> = Result<T, Box<dyn Error>>;

const CALLS_PER_SESSION: usize = 100;
const OPEN_AT_ONCE: usize = 50;

/// The demo's, with room for this many calls.
pub fn policy() -> String {
    let policy = include_str!("../../../policies/demo.yaml").replace("limit: 5000,", "limit: 1000000000,");
    policy.replace("{usd: 1000, calls: {limit: 60, per: 1m}}", "{usd: 4000, calls: {limit: 600, per: 1m}}")
}

pub fn record(policy: &str, calls: usize, path: &Path) -> Fallible<()> {
    let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", policy)?);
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
            gate.wait(Duration::from_secs(1))?;
        }
        teams.iter().try_for_each(|(_, lead)| gate.turn(&lead.session, |turn| turn.end(0, Ending::Closed, None)))?;
        gate.take_events().iter().try_for_each(|event| writer.add(event))?;
    }
    writer.finish()?;
    Ok(())
}

fn call(gate: &mut MemoryEngine, agent: &AgentId, step: usize, number: usize) -> Fallible<()> {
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
