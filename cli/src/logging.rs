//! The daemon's log, on standard error.

use clap::ValueEnum;
use remit_shared::visible::Visible;

use crate::failure::Failure;

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    /// Lines for people
    Text,
    /// One object to a line
    Json,
}

impl LogFormat {
    pub fn install(self) {
        let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
        match self {
            Self::Text => log.init(),
            Self::Json => {
                log.json().flatten_event(true).init();
                std::panic::set_hook(Box::new(|panic| tracing::error!(cause = %Visible(panic), "a thread panicked")));
            }
        }
    }

    /// Logs the failure that ends the daemon in the log's format.
    pub fn conclude(self, failure: Failure) -> Failure {
        match self {
            Self::Text => failure,
            Self::Json => {
                tracing::error!(cause = failure.cause(), "the daemon cannot run");
                Failure::silent()
            }
        }
    }
}
