//! Reading a policy from the disk.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::engine::ActivePolicy;
use remit_shared::policy::{MAX_POLICY_BYTES, Policy, PolicyError};
use remit_shared::record::PolicyLoaded;
use remit_shared::value::Protected;

use crate::store::{Reader, Readers};
use crate::{Config, PostgresUrl, model, state_folder};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum PolicyFileError {
    #[error("cannot read the policy {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{}:{line}:{column}: this is not UTF-8 text", path.display())]
    #[diagnostic(help("save the file as UTF-8"))]
    NotText { path: PathBuf, line: usize, column: usize },
    #[error("{} is still being written, so it may be only part of a policy", path.display())]
    #[diagnostic(help("close it in the program that writes it, or write another file and rename that into place"))]
    Unfinished { path: PathBuf },
    #[error("{} is a mount of a file that has since been replaced; mount its folder instead", path.display())]
    Replaced { path: PathBuf },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Invalid(#[from] PolicyError),
}

/// It loads the sentence model too, if the policy names one.
pub fn read_policy(path: &Path) -> Result<Policy, PolicyFileError> {
    read_draft(path, &read_policy_text(path)?)
}

/// Loads `text` as if it were saved at `path`, which is not read. What it includes is found from there.
pub fn read_draft(path: &Path, text: &str) -> Result<Policy, PolicyFileError> {
    parse(path, text, read_included)
}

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

/// Loads a policy that a shared store holds.
pub(crate) fn compile(loaded: &PolicyLoaded, readers: &Readers) -> Result<Box<ActivePolicy>, Text> {
    let policy = Policy::from_files(&loaded.files).and_then(model::load).map_err(|error| error.to_string())?;
    let mut active = ActivePolicy::new(policy, loaded.protected.clone());
    active.pepper = Some(readers.with(Reader::checked_pepper).map_err(|error| error.to_string())?);
    Ok(Box::new(active))
}

impl Config {
    /// The files that a daemon started with this would keep agents out of, under that policy.
    pub fn protected(&self, policy: &Policy) -> Protected {
        protected(Some(policy), self)
    }
}

/// Protects the policy's files, its model's folders, the state folder, the socket and the TLS files.
pub(crate) fn active(policy: Policy, config: &Config) -> ActivePolicy {
    let protected = protected(Some(&policy), config);
    ActivePolicy::new(policy, protected)
}

pub(crate) fn protected(policy: Option<&Policy>, config: &Config) -> Protected {
    let included = policy.iter().flat_map(|policy| policy.files.iter().skip(1)).map(|file| Path::new(&file.name));
    let model = policy.map(model::folders).unwrap_or_default();
    let tls = config.tls.iter().flat_map(|tls| [&tls.cert, &tls.key]);
    let store = config.store.clone().or_else(|| state_folder::shared_store(&config.state).ok().flatten());
    let own = config.policy.iter().chain([&config.state]).chain(tls).chain(&config.socket);
    let own = own.chain(store.iter().flat_map(PostgresUrl::files)).map(PathBuf::as_path);
    let mut paths: Vec<_> = own.chain(included).chain(model.iter().map(PathBuf::as_path)).flat_map(spellings).collect();
    paths.dedup();
    Protected { paths }
}

/// A path as it was named, and where its links lead.
pub(crate) fn spellings(path: &Path) -> impl Iterator<Item = Text> {
    let absolute = std::path::absolute(path).ok();
    // A file that is missing has no real path, though the nearest folder above it has.
    let real = absolute.as_deref().and_then(|path| {
        let (above, mut real) = path.ancestors().find_map(|above| Some((above, above.canonicalize().ok()?)))?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    });
    absolute.into_iter().chain(real).map(|path| path.to_string_lossy().into())
}
