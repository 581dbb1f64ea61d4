//! The daemon's memory, and how soon it is ready.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use crate::network::burst;
use crate::report::Report;
use crate::servers::{Kind, Server};
use crate::transport::Transport;
use crate::wire::{Client, Socket};
use crate::workload::Payout;

const SESSIONS: usize = 10_000;
const CALLS_PER_SESSION: usize = 5;
const EVENTS: i64 = 1_000_000;

pub async fn measure(report: &mut Report) -> Result<()> {
    let server = Server::start(Kind::Remit { sync: "never" }, Transport::Tcp)?;
    std::thread::sleep(Duration::from_secs(3));
    report.at_most("Footprint: MB when idle, with 1,000 tools", server.memory_mb()?, 20.0);

    let mut socket = Socket::connect(&server.address, &server.key("agent")?).await?;
    for _ in 0..SESSIONS {
        let team = socket.open().await?;
        for payout in std::iter::repeat_with(Payout::fresh).take(CALLS_PER_SESSION) {
            ensure!(socket.allows(&team, &payout).await?, "a payout was not allowed");
            socket.report(&team, &payout).await?;
        }
    }
    report.at_most("Footprint: MB with 10,000 live sessions", server.memory_mb()?, 200.0);

    while events(&server)? < EVENTS {
        burst(std::slice::from_ref(&server), true).await?;
    }
    let started = Instant::now();
    let server = server.restart()?;
    ensure!(Client::connect(&server).await?.allows(&Payout::fresh()).await?, "a payout was not allowed");
    let what = "Footprint: seconds from a kill to an allow, on a million events";
    report.at_most(what, started.elapsed().as_secs_f64(), 1.0);
    Ok(())
}

fn events(server: &Server) -> Result<i64> {
    let database = Connection::open(server.folder.path().join("state/remit.db"))?;
    Ok(database.query_row("SELECT max(position) FROM events", [], |row| row.get(0))?)
}
