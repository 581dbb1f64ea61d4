//! How a command ends badly: what it says, and its exit code.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};
use remit_daemon::{PolicyFileError, StartError, StoreError};
use remit_shared::visible::Visible;

/// What a command, or a step of one, ends with.
pub type CliResult = Result<(), Failure>;

#[derive(Debug)]
pub struct Failure {
    code: u8,
    /// Ready for a terminal.
    text: String,
}

const NO: u8 = 1;
const UNAVAILABLE: u8 = 3;

impl Failure {
    /// The answer is no.
    pub fn new(cause: impl Display) -> Self {
        Self { code: NO, text: format!("remit: {}\n", Visible(cause)) }
    }

    /// The answer is no, and the output has said so.
    pub fn silent() -> Self {
        Self { code: NO, text: String::new() }
    }

    /// For a hook, whose host gives the exit codes their meaning.
    pub fn with_code(code: u8, cause: impl Display) -> Self {
        Self { code, ..Self::new(cause) }
    }

    /// Shows the place in a file, and the advice.
    pub fn diagnosed(diagnostic: &dyn Diagnostic) -> Self {
        let theme = if io::stderr().is_terminal() { GraphicalTheme::default() } else { GraphicalTheme::none() };
        let mut text = String::new();
        // Wrapping would break `FILE:LINE:COLUMN`, which editors look for.
        match GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).render_report(&mut text, diagnostic) {
            Ok(()) => Self { code: NO, text },
            Err(_) => Self::new(diagnostic),
        }
    }

    pub fn cause(&self) -> &str {
        self.text.trim_start_matches("remit: ").trim_end()
    }

    pub fn report(self) -> ExitCode {
        let _ = io::stderr().write_all(self.text.as_bytes());
        ExitCode::from(self.code)
    }

    fn unavailable(cause: impl Display) -> Self {
        Self::with_code(UNAVAILABLE, cause)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        // The reader of a pipe, such as `head`, has all it wants.
        if error.kind() == io::ErrorKind::BrokenPipe { Self { code: 0, text: String::new() } } else { Self::new(error) }
    }
}

impl From<remit_client::Error> for Failure {
    fn from(error: remit_client::Error) -> Self {
        use remit_client::Error::{BadKey, Rpc, TooLarge};
        if matches!(error, Rpc(_) | BadKey { .. } | TooLarge(_)) { Self::new(error) } else { Self::unavailable(error) }
    }
}

impl From<remit_tui::Error> for Failure {
    fn from(error: remit_tui::Error) -> Self {
        if let remit_tui::Error::Daemon(error) = error { error.into() } else { Self::new(error) }
    }
}

impl From<PolicyFileError> for Failure {
    fn from(error: PolicyFileError) -> Self {
        Self::diagnosed(&error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let is_absent = matches!(error, StoreError::Missing(_) | StoreError::Unreachable { .. });
        if is_absent { Self::unavailable(error) } else { Self::new(error) }
    }
}

impl From<StartError> for Failure {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Policy(error) => error.into(),
            StartError::Store(error) => error.into(),
            error => Self::new(error),
        }
    }
}
