//! The `remit` command.

mod background;
mod bench;
mod commands;
mod demo;
mod doctor;
mod draft;
mod eval;
mod failure;
mod flags;
mod hooks;
mod logging;
mod output;
mod output_file;
mod policies;
mod recordings;
mod selection;
mod starter;
mod upstream;
mod webhook;
mod wrapping;

use std::process::ExitCode;

use clap::Parser;

use self::commands::Cli;
use self::failure::Failure;

/// A decision makes many small allocations, and replay frees on one thread what another made.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Failure::from).and_then(|runtime| runtime.block_on(cli.run())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
