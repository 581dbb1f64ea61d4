//! Loading a policy, from the disk or from the copy that a shared store holds.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use remit_shared::engine::ActivePolicy;
use remit_shared::policy::{MAX_POLICY_BYTES, Policy, PolicyError};
use remit_shared::record::PolicyLoaded;

use crate::model;
use crate::store::{Reader, ReaderPool, StoreError};

/// Loads the policy at `path`, with the files that it includes and the sentence model that it names.
pub fn read_policy(path: &Path) -> Result<Policy, PolicyFileError> {
    read_draft(path, &read_policy_text(path)?)
}

/// Loads `text` as if it were saved at `path`, which is not read. What it includes is found from there.
pub fn read_draft(path: &Path, text: &str) -> Result<Policy, PolicyFileError> {
    parse(path, text, read_included)
}

/// Reads one file of a policy as text. A byte order mark may say that it is UTF-16.
pub fn read_policy_text(path: &Path) -> Result<String, PolicyFileError> {
    let mut bytes = Vec::new();
    // Enough that the text is still over the limit when two bytes make one, so a cut file never parses.
    let read = File::open(path).and_then(|file| file.take(2 * MAX_POLICY_BYTES as u64 + 8).read_to_end(&mut bytes));
    read.map_err(|cause| PolicyFileError::Unreadable { path: path.into(), cause })?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| malformed && text.len() <= MAX_POLICY_BYTES) {
        Some((before, _)) => {
            let (line, column) =
                (before.split('\n').count(), before.chars().rev().take_while(|c| *c != '\n').count() + 1);
            Err(PolicyFileError::NotText { path: path.into(), line, column })
        }
        None => Ok(text.into_owned()),
    }
}

/// `read` gives the text of an included file, or the message for why it cannot.
pub(crate) fn parse(
    path: &Path,
    text: &str,
    mut read: impl FnMut(&Path) -> Result<String, String>,
) -> Result<Policy, PolicyFileError> {
    Ok(model::load(Policy::parse_with(&path.to_string_lossy(), text, |name| read(Path::new(name)))?)?)
}

pub(crate) fn read_included(path: &Path) -> Result<String, String> {
    // Opening a pipe would wait for ever.
    if path.exists() && !path.is_file() {
        return Err(format!("{} is not a file", path.display()));
    }
    read_policy_text(path).map_err(|error| error.to_string())
}

/// Loads a policy that a shared store holds.
pub(crate) fn load_stored(loaded: &PolicyLoaded, readers: &ReaderPool) -> Result<ActivePolicy, StoredPolicyError> {
    let policy = Policy::from_files(&loaded.files).and_then(model::load)?;
    let mut active = ActivePolicy::new(policy, loaded.protected.clone());
    active.pepper = Some(readers.with(Reader::checked_pepper)?);
    Ok(active)
}

/// Why a policy on the disk does not load.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum PolicyFileError {
    /// An included file that cannot be read makes the policy [`Self::Invalid`] instead.
    #[error("cannot read the policy {}: {cause}", path.display())]
    Unreadable {
        /// As it was given.
        path: PathBuf,
        /// Most often, that there is no such file.
        cause: std::io::Error,
    },
    /// The file has bytes that are not valid in its encoding.
    #[error("{}:{line}:{column}: this is not UTF-8 text", path.display())]
    #[diagnostic(help("save the file as UTF-8"))]
    NotText {
        /// As it was given.
        path: PathBuf,
        /// Of the first such byte, from 1.
        line: usize,
        /// In characters, from 1.
        column: usize,
    },
    /// A program has a file open for writing, or keeps changing it.
    #[error("{} is still being written, so it may be only part of a policy", path.display())]
    #[diagnostic(help("close it in the program that writes it, or write another file and rename that into place"))]
    Unfinished {
        /// The root file or an included one.
        path: PathBuf,
    },
    /// Later saves of a file cannot be seen from here, as happens in a container when an editor saves by rename.
    #[error("{} is a mount of a file that has since been replaced; mount its folder instead", path.display())]
    Replaced {
        /// The root file or an included one.
        path: PathBuf,
    },
    /// The text was read, and the compiler refused it or its model did not load.
    #[error(transparent)]
    #[diagnostic(transparent)]
    Invalid(#[from] PolicyError),
}

/// Why this daemon cannot use a policy that another put in force.
#[derive(Debug, thiserror::Error)]
pub enum StoredPolicyError {
    #[error(transparent)]
    Invalid(#[from] PolicyError),
    #[error(transparent)]
    Store(#[from] StoreError),
}
