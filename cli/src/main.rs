//! The `remit` command.

mod bench;
mod commands;
mod demo;
mod draft;
mod eval;
mod failure;
mod logging;
mod output;
mod output_file;
mod recordings;
mod selection;

use std::process::ExitCode;

use clap::Parser;

/// A decision makes many small allocations, and replay frees on one thread what another made.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A gate outside the model that decides every tool call of an AI agent.
#[derive(Parser)]
#[command(name = "remit", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "\
New here? Run `remit demo`.

Exit codes:
  0  done
  1  the answer is no: a bad policy, an altered record, a refused request
  2  the command line is wrong
  3  there is no daemon or record to work with";

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(failure::Failure::from).and_then(|runtime| runtime.block_on(command.run())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
