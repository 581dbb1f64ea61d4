//! Measures Remit beside its peers, and judges each target as a ratio within this run. Start it with `bench/run`.

mod conditions;
mod engines;
mod fleet;
mod floor;
mod footprint;
mod in_process;
mod network;
mod plot;
mod postgres;
mod report;
mod servers;
mod shell;
mod stalls;
mod transport;
mod wire;
mod workload;

use anyhow::{Result, bail};

use crate::report::Report;
use crate::transport::Transport;

/// The daemon's, so that the engines in this process all have it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PLOT: &str = "target/bench/performance.svg";

type Part = fn(&mut Report) -> Result<()>;

const PARTS: [(&str, Part); 9] = [
    ("engine", in_process::engines),
    ("flat", in_process::flatness),
    ("conditions", conditions::measure),
    ("shell", shell::measure),
    ("trip", |report| Transport::ALL.into_iter().try_for_each(|it| wire::block_on(network::round_trips(report, it)))),
    ("throughput", |report| {
        Transport::ALL.into_iter().try_for_each(|it| wire::block_on(network::throughput(report, it)))
    }),
    ("stalls", |report| wire::block_on(stalls::measure(report))),
    ("footprint", |report| wire::block_on(footprint::measure(report))),
    ("fleet", |report| wire::block_on(fleet::measure(report))),
];

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, address, database @ ..] = args.as_slice()
        && flag == floor::FLAG
    {
        return wire::block_on(floor::serve(address, database.first()));
    }
    if let Some(unknown) = args.iter().find(|arg| PARTS.iter().all(|(name, _)| name != arg)) {
        bail!("there is no part {unknown:?}; the parts are {}", PARTS.map(|(name, _)| name).join(", "));
    }
    let mut report = Report::default();
    for (_, part) in PARTS.iter().filter(|(name, _)| args.is_empty() || args.iter().any(|arg| arg == name)) {
        part(&mut report)?;
    }
    report.print_targets();
    if args.is_empty() {
        std::fs::write(PLOT, plot::svg(&report.charts))?;
        println!("\nThe plot is in {PLOT}");
    }
    Ok(())
}
