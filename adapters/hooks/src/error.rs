//! What can go wrong while an event is handled, and while settings are edited.

use std::io;
use std::path::{Path, PathBuf};

use remit_adapter_core::Refusal;
use remit_shared::Text;

/// Why an event did not reach the gate, or why its call must not run.
#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error(transparent)]
    Daemon(#[from] remit_client::Error),
    #[error("cannot use the hook's files in the state folder: {0}")]
    Files(#[from] io::Error),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(
        "The call was not run: Remit cannot tell which conversation this one was forked from, and so what it has read. \
         Tell the user, who can resume the original, fork it with its transcript saved, or start a new conversation."
    )]
    UnknownOrigin,
    /// The call may run only if the user says yes to this question.
    #[error("the call needs the user's yes")]
    NeedsYes(Text),
    #[error("The call was not run: the user was asked about a call with this id before. Call again.")]
    AskedBefore,
}

/// Why a settings file was left as it was.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// The file cannot be read or replaced.
    #[error(transparent)]
    File(#[from] io::Error),
    /// The file does not parse.
    #[error("it is not JSON: {0}")]
    Syntax(String),
    /// A part of the file, and what the host expects it to be.
    #[error("{0} must be {1}")]
    Shape(String, &'static str),
    /// The file has this key, with which the host runs no hook.
    #[error("its `{0}` would turn Remit off, so remove that first")]
    Disabled(&'static str),
    /// A word of the hook's command holds a NUL.
    #[error("the hook's command cannot be written for a shell: {0}")]
    Command(#[from] shlex::QuoteError),
    /// A cause that only one host has.
    #[error("{0}")]
    Other(String),
    /// Any of the others, with the file that it is about.
    #[error("{} was not changed: {}", .0.display(), .1)]
    In(PathBuf, Box<Self>),
}

impl SettingsError {
    /// The error without its file.
    pub fn cause(&self) -> &Self {
        if let Self::In(_, cause) = self { cause } else { self }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::In(path.into(), Box::new(self))
    }
}
