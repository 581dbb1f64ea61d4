//! Round trips and throughput between processes. The servers take turns, so that they meet the same noise.

use std::io;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;

use crate::report::{Chart, Report, Times, figure, table};
use crate::servers::{self, Kind, Process, Server};
use crate::transport::Transport;
use crate::wire::Client;
use crate::workload::Payout;

const SERVERS: [(&str, Kind); 5] = [
    ("Remit, --sync never", Kind::Remit { sync: "never" }),
    ("Remit, default sync", Kind::Remit { sync: "effects" }),
    ("OPA, nothing stored", Kind::Opa),
    ("Floor: echo and a commit", Kind::Floor { commits: true }),
    ("Floor: echo", Kind::Floor { commits: false }),
];
const CALLS_IN_A_TURN: usize = 500;
const TURNS: usize = 30;
pub const CLIENTS: usize = 64;
const BURST: Duration = Duration::from_secs(2);
const BURSTS: usize = 5;

pub async fn round_trips(report: &mut Report, transport: Transport) -> Result<()> {
    let (title, mut entrants) = (format!("Round trip on {}", transport.name()), Vec::new());
    for (name, kind) in SERVERS {
        let server = Server::start(kind, transport)?;
        let mut client = Client::connect(&server).await?;
        for (what, payout, allowed) in Payout::edges().into_iter().filter(|_| !matches!(kind, Kind::Floor { .. })) {
            ensure!(client.allows(&payout).await? == allowed, "{name} disagrees about {what}");
        }
        take_turn(&mut client, &mut Times::default()).await?;
        entrants.push((server, client, Times::default()));
    }
    for _ in 0..TURNS {
        for (_, client, times) in &mut entrants {
            take_turn(client, times).await?;
        }
    }
    let rows = || SERVERS.iter().zip(&entrants).map(|((name, _), (.., times))| (*name, times));
    report.latencies(&title, rows());
    let [remit, _, opa, floor] = [0, 1, 2, 3].map(|index| &entrants[index].2);
    report.at_most(format!("{title}: p50 over the floor with a commit"), remit.p50() / floor.p50(), 1.3);
    report.at_most(format!("{title}: p50 over OPA's"), remit.p50() / opa.p50(), 1.0);
    report.at_most(format!("{title}: p99 over OPA's"), remit.p99() / opa.p99(), 1.0);
    if matches!(transport, Transport::Unix) {
        let bars = rows().map(|(name, times)| (name, times.p50())).collect();
        report.charts.push(Chart { title: "A round trip on a Unix socket, median µs (less is better)", bars });
    }
    Ok(())
}

async fn take_turn(client: &mut Client, times: &mut Times) -> Result<()> {
    for _ in 0..CALLS_IN_A_TURN {
        let (payout, started) = (Payout::fresh(), Instant::now());
        ensure!(client.allows(&payout).await?, "a payout was not allowed");
        times.add(started.elapsed());
        client.finish(&payout).await?;
    }
    Ok(())
}

pub async fn throughput(report: &mut Report, transport: Transport) -> Result<()> {
    let title = format!("Throughput on {}", transport.name());
    let servers: Vec<Server> =
        SERVERS.iter().map(|(_, kind)| Server::start(*kind, transport)).collect::<Result<_>>()?;
    let names = SERVERS.iter().map(|(name, _)| *name);
    let names: Vec<&str> =
        names.chain(["Remit, --sync never, with a console", "Remit, --sync never, also reported"]).collect();
    let mut rates: Vec<Times> = names.iter().map(|_| Times::default()).collect();
    for _ in 0..BURSTS {
        let console = attach_console(&servers[0])?;
        rates[5].0.push(burst(&servers[..1], false).await?);
        drop(console);
        for (server, rates) in servers.chunks(1).zip(&mut rates) {
            rates.0.push(burst(server, false).await?);
        }
        rates[6].0.push(burst(&servers[..1], true).await?);
    }
    let rates: Vec<f64> = rates.iter().map(Times::p50).collect();
    table([&title, "Calls a second"], names.iter().zip(&rates).map(|(name, rate)| [(*name).into(), figure(*rate)]));
    report.at_least(format!("{title}: over OPA's, with --sync never"), rates[0] / rates[2], 2.0);
    report.at_least(format!("{title}: over OPA's, with the default sync"), rates[1] / rates[2], 1.5);
    report.at_most(format!("{title}: percent that a console costs"), 100.0 * (1.0 - rates[5] / rates[0]), 10.0);
    if matches!(transport, Transport::Unix) {
        let bars = names.into_iter().zip(rates).take(4).collect();
        report.charts.push(Chart { title: "Calls a second from 64 clients on a Unix socket (more is better)", bars });
    }
    Ok(())
}

/// Allowed calls a second. Each client has a connection and a session of its own, and one request in flight.
pub async fn burst(servers: &[Server], reports: bool) -> Result<f64> {
    let mut clients = Vec::new();
    for server in servers.iter().cycle().take(CLIENTS) {
        clients.push(Client::connect(server).await?);
    }
    let started = Instant::now();
    let work = clients.into_iter().map(|mut client| {
        tokio::spawn(async move {
            let mut calls = 0.0;
            while started.elapsed() < BURST {
                let payout = Payout::fresh();
                ensure!(client.allows(&payout).await?, "a payout was not allowed");
                if reports {
                    client.finish(&payout).await?;
                }
                calls += 1.0;
            }
            Ok((client, calls))
        })
    });
    let (worked, elapsed) = (try_join_all(work).await?, started.elapsed());
    let mut total = 0.0;
    for worked in worked {
        let (client, calls) = worked?;
        client.close().await?;
        total += calls;
    }
    Ok(total / elapsed.as_secs_f64())
}

/// The real console, drawing to a pseudo-terminal on the same cores.
fn attach_console(server: &Server) -> Result<Process> {
    let (mut screen, terminal) = pty_process::blocking::open()?;
    screen.resize(pty_process::Size::new(40, 120))?;
    let command = pty_process::blocking::Command::new(servers::remit()?).args(["console", "--state=state"]);
    let mut console = Process(command.current_dir(&server.folder).env("TERM", "xterm-256color").spawn(terminal)?);
    std::thread::spawn(move || io::copy(&mut screen, &mut io::sink()));
    std::thread::sleep(Duration::from_secs(1));
    ensure!(console.0.try_wait()?.is_none(), "the console did not start");
    Ok(console)
}
