//! Reading a policy from the disk.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use remit_shared::engine::Regime;
use remit_shared::policy::{MAX_POLICY_BYTES, Policy, PolicyError};
use remit_shared::value::Protected;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum PolicyFileError {
    #[error("cannot read the policy {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{}:{line}:{column}: this is not UTF-8 text", path.display())]
    #[diagnostic(help("save the file as UTF-8"))]
    NotText { path: PathBuf, line: usize, column: usize },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Invalid(#[from] PolicyError),
}

pub fn read_policy(path: &Path) -> Result<Policy, PolicyFileError> {
    parse(path, &read_text(path)?)
}

pub(crate) fn parse(path: &Path, text: &str) -> Result<Policy, PolicyFileError> {
    Ok(Policy::parse(&path.to_string_lossy(), text)?)
}

pub(crate) fn read_text(path: &Path) -> Result<String, PolicyFileError> {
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

/// Protects the policy file and the state folder, both as they were named and where their links lead.
pub(crate) fn regime(policy: Policy, file: &Path, state: &Path) -> Regime {
    let spellings = [file, state].into_iter().flat_map(|path| [std::path::absolute(path), path.canonicalize()]);
    let mut paths: Vec<_> = spellings.flatten().map(|path| path.to_string_lossy().into()).collect();
    paths.dedup();
    Regime::new(policy, Protected { paths })
}
