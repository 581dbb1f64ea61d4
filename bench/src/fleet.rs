//! One, two and three daemons on PostgreSQL, beside SQLite and beside `pgbench`. Every commit waits for the disk.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::network::{CLIENTS, burst};
use crate::postgres::Postgres;
use crate::report::{Report, Times, figure, table};
use crate::servers::{Kind, Server};
use crate::transport::Transport;
use crate::wire::Client;
use crate::workload::Payout;

const ROUNDS: usize = 5;
const CALLS_IN_A_ROUND: usize = 300;
const PGBENCH_SECONDS: u64 = 2;

#[derive(Default)]
struct Measures {
    latencies: Times,
    rates: Times,
    /// Of `pgbench`, with a connection for each daemon and the clients' calls shared out among them.
    batched: Times,
}

pub async fn measure(report: &mut Report) -> Result<()> {
    let postgres = Postgres::start()?;
    let bare = postgres.new_database("bare")?;
    drop(Server::join(&bare)?);
    let (mut measures, mut unbatched) = (<[Measures; 4]>::default(), Times::default());
    for round in 0..ROUNDS {
        // Only the daemons that are measured run, since the others would follow every event.
        for (daemons, measures) in measures.iter_mut().enumerate() {
            let servers = if daemons == 0 {
                vec![Server::start(Kind::Remit { sync: "effects" }, Transport::Tcp)?]
            } else {
                let store = postgres.new_database(&format!("fleet_{daemons}_{round}"))?;
                (0..daemons).map(|_| Server::join(&store)).collect::<Result<_>>()?
            };
            call_in_turn(&servers, &mut measures.latencies).await?;
            measures.rates.0.push(burst(&servers, false).await?);
            drop(servers);
            if let Some(calls) = CLIENTS.checked_div(daemons) {
                measures.batched.0.push(postgres.pgbench(&bare, daemons, calls, PGBENCH_SECONDS)?);
            }
        }
        unbatched.0.push(postgres.pgbench(&bare, CLIENTS, 1, PGBENCH_SECONDS)?);
    }
    let names = ["SQLite", "PostgreSQL, 1 daemon", "PostgreSQL, 2 daemons", "PostgreSQL, 3 daemons"];
    let row = |(name, Measures { latencies, rates, batched }): (&&str, &Measures)| {
        let batched = if batched.0.is_empty() { String::new() } else { figure(batched.p50()) };
        [(*name).into(), figure(latencies.p50()), figure(latencies.p99()), figure(rates.p50()), batched]
    };
    let last = ["pgbench, a call a transaction", "", "", &figure(unbatched.p50()), ""].map(String::from);
    let heads = ["Store", "p50, µs", "p99, µs", "Calls a second", "pgbench in batches"];
    table(heads, names.iter().zip(&measures).map(row).chain([last]));
    report.at_least("PostgreSQL: three daemons over one", measures[3].rates.p50() / measures[1].rates.p50(), 0.9);
    for (name, Measures { rates, batched, .. }) in names.iter().zip(&measures).skip(1) {
        report.at_least(format!("{name}: over pgbench, a call a transaction"), rates.p50() / unbatched.p50(), 0.5);
        report.at_least(format!("{name}: over pgbench in batches"), rates.p50() / batched.p50(), 0.5);
    }
    Ok(())
}

/// One call at a time, to each daemon in turn.
async fn call_in_turn(servers: &[Server], times: &mut Times) -> Result<()> {
    let mut clients = Vec::new();
    for server in servers {
        clients.push(Client::connect(server).await?);
    }
    for call in 0..CALLS_IN_A_ROUND {
        let (client, payout, started) = (&mut clients[call % servers.len()], Payout::fresh(), Instant::now());
        ensure!(client.allows(&payout).await?, "a payout was not allowed");
        times.add(started.elapsed());
        client.finish(&payout).await?;
    }
    Ok(())
}
