//! `remit bench`.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use clap::Args;
use remit_client::{Client, StateDir};
use remit_daemon::{Config, Daemon};
use remit_shared::Text;
use remit_shared::json::Json;

use crate::bench::{Figures, Workload};
use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::output::{self, Format};

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Bench {
    /// A tool that the role may call
    tool: Text,
    /// The call's arguments, as a JSON object; each {n} becomes a text of its own, as an idempotency key needs
    #[arg(default_value = "{}")]
    args: String,
    /// The caller's role, or the chain from the root down to it, as in `lead,payer`
    #[arg(long, value_name = "ROLES", value_delimiter = ',', required = true)]
    role: Vec<Text>,
    /// The user's words
    #[arg(long, value_name = "TEXT")]
    task: Option<Text>,
    /// The values that the session knows, as in '{"account": ["acct_1"]}'
    #[arg(long, value_name = "JSON", value_parser = Json::parse)]
    known: Option<Json>,
    /// Measure a temporary daemon under this policy, and not the running one
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// How many calls to time with each number of clients
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    calls: u32,
    /// The numbers of clients to try, each with its own connection and session
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "1,16")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=256))]
    clients: Vec<u32>,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

const AFTER_HELP: &str = "\
No tool runs, so each call is reported as `failed`, which frees its key and refunds every meter but `calls`. A running
daemon records the calls, under the subject `remit-bench`.

Example:
  remit bench create_payout '{\"account\": \"acct_1\", \"amount\": 5, \"key\": \"{n}\"}' \\
      --role assistant --task 'Pay acct_1' --policy policy.yaml";

impl Bench {
    pub async fn run(self) -> CliResult {
        let Self { tool, args, role, task, known, policy, calls, clients, access, format } = self;
        Json::parse(&args).map_err(|cause| Failure::new(format!("the arguments are not JSON: {cause}")))?;
        let workload = Workload { tool, args, roles: role, task, known };
        let temporary = match policy {
            Some(policy) => {
                let folder = tempfile::Builder::new().prefix("remit-bench-").tempdir()?;
                let config = Config::new(policy, folder.path().join("state"), (Ipv4Addr::LOCALHOST, 0).into());
                Some((Daemon::start(&config)?, StateDir(config.state), folder))
            }
            None => None,
        };
        let connect = || temporary.as_ref().map_or_else(|| access.agent(), |(_, state, _)| Ok(Client::agent(state)));
        let mut runs = Vec::new();
        for clients in clients {
            let gates = (0..clients).map(|_| connect()).collect::<Result<_, _>>()?;
            runs.push(workload.measure(gates, calls).await?);
        }
        format.print(&serde_json::json!({"runs": runs}), |_| print(&runs))
    }
}

fn print(runs: &[Figures]) -> CliResult {
    let row = |run: &Figures| {
        let Figures { clients, p50_us, p99_us, max_us, per_second, .. } = run;
        [
            clients.to_string(),
            format!("{p50_us} µs"),
            format!("{p99_us} µs"),
            format!("{max_us} µs"),
            per_second.to_string(),
        ]
    };
    output::table(["CLIENTS", "P50", "P99", "SLOWEST", "CALLS A SECOND"], runs.iter().map(row))?;
    output::line("Times are of a decision's round trip. The rate is of calls that were decided and then reported.")
}
