//! What one decision costs, beside the peers and as the gate's load grows.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::engines::{Cedar, Engine, Regorus, Remit};
use crate::report::{Chart, Report, Times};
use crate::workload::{Payout, Size, USUAL};

/// The engines take turns of this many calls, so that they meet the same noise.
const TURN: usize = 500;
const TURNS: usize = 100;
const SESSIONS: usize = 100;
const HISTORY: usize = 100_000;

pub fn engines(report: &mut Report) -> Result<()> {
    let names = ["Remit", "Remit, only the peers' checks", "Regorus", "Cedar", "Cedar, context built by hand"];
    let mut engines: [&mut dyn Engine; 5] = [
        &mut Remit::new(USUAL, 1)?,
        &mut Remit::as_peers()?,
        &mut Regorus::new()?,
        &mut Cedar::new(false)?,
        &mut Cedar::new(true)?,
    ];
    for (name, engine) in names.iter().zip(&mut engines) {
        for (what, payout, allowed) in Payout::edges() {
            let request = engine.request(&payout);
            ensure!(engine.allows(&request)? == allowed, "{name} disagrees about {what}");
            if allowed {
                engine.finish(&payout)?;
            }
        }
    }
    let times = race(engines, TURNS)?;
    report.latencies("Engine", names.iter().copied().zip(&times));
    let [remit, as_peers, regorus, cedar, hand_built] = times.each_ref().map(Times::p50);
    report.at_least("Engine: times as fast as Regorus", regorus / remit, 1.0);
    report.at_least("Engine: times as fast as Regorus, on only its checks", regorus / as_peers, 2.0);
    let bars = names.into_iter().zip([remit, as_peers, regorus, cedar, hand_built]).collect();
    report.charts.push(Chart { title: "A decision in process, median µs (less is better)", bars });
    Ok(())
}

pub fn flatness(report: &mut Report) -> Result<()> {
    let mut old = Remit::new(USUAL, 1)?;
    run(&mut old, HISTORY, &mut Times::default())?;
    let grown = [
        ("100,000 calls of history", 1, old),
        ("10,000 tools", 1, Remit::new(Size { tools: USUAL.tools * 10, ..USUAL }, 1)?),
        ("1,000 rules", 1, Remit::new(Size { rules: USUAL.rules * 10, ..USUAL }, 1)?),
        ("1,000 sessions against 100", SESSIONS, Remit::new(USUAL, SESSIONS * 10)?),
    ];
    for (what, sessions, mut large) in grown {
        // Few turns, or the usual gate would soon have a long history too.
        let mut ratios = Vec::new();
        for _ in 0..9 {
            let [usual, large] = race([&mut Remit::new(USUAL, sessions)?, &mut large], 6)?;
            ratios.push(large.p50() / usual.p50());
        }
        report.at_most(format!("Flat: cost with {what}"), Times(ratios).p50(), 1.3);
    }
    Ok(())
}

fn race<const N: usize>(mut engines: [&mut dyn Engine; N], turns: usize) -> Result<[Times; N]> {
    engines.iter_mut().try_for_each(|engine| run(*engine, TURN * 2, &mut Times::default()))?;
    let mut times = std::array::from_fn(|_| Times::default());
    for _ in 0..turns {
        engines.iter_mut().zip(&mut times).try_for_each(|(engine, times)| run(*engine, TURN, times))?;
    }
    Ok(times)
}

fn run(engine: &mut dyn Engine, calls: usize, times: &mut Times) -> Result<()> {
    for _ in 0..calls {
        let payout = Payout::fresh();
        let (request, started) = (engine.request(&payout), Instant::now());
        let allowed = engine.allows(&request)?;
        times.add(started.elapsed());
        ensure!(allowed, "a payout was not allowed: {request}");
        engine.finish(&payout)?;
    }
    Ok(())
}
