//! The starter policy for coding agents, and the user's copy of it.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use remit_shared::digest::Fingerprint;

use crate::failure::{CliResult, Failure};

pub const TEXT: &str = include_str!("../../policies/coding-agent.yaml");
pub const FILE: &str = "coding-agent.yaml";
/// Its root role.
pub const ROLE: &str = "coder";
/// Beside the copy. It holds the hash of what was last written, which tells an earlier starter from an edited one.
const WRITTEN: &str = ".coding-agent.hash";

/// The user's copy, which need not exist.
pub struct Starter {
    pub path: PathBuf,
    pub condition: Condition,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Missing,
    Current,
    /// It is just as an earlier version wrote it.
    Earlier,
    Edited,
}

impl Starter {
    /// `None` if there is no home folder.
    pub fn find() -> Option<Self> {
        let named = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let folder = named.or_else(|| Some(std::env::home_dir()?.join(".config")))?;
        let path = std::path::absolute(folder.join("remit").join(FILE)).ok()?;
        let written = std::fs::read_to_string(path.with_file_name(WRITTEN)).ok();
        let condition = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Condition::Missing,
            Ok(text) if text == TEXT.as_bytes() => Condition::Current,
            Ok(text) if written == Some(hash(&text)) && !path.is_symlink() => Condition::Earlier,
            _ => Condition::Edited,
        };
        Some(Self { path, condition })
    }

    /// Whether [`Self::write`] would replace or make the copy.
    pub fn is_due(&self) -> bool {
        matches!(self.condition, Condition::Missing | Condition::Earlier)
    }

    /// Never touches an edited copy.
    pub fn write(&self) -> CliResult {
        if !self.is_due() {
            return Ok(());
        }
        replace(&self.path, TEXT)
            .and_then(|()| replace(&self.path.with_file_name(WRITTEN), &hash(TEXT.as_bytes())))
            .map_err(|cause| Failure::new(format!("cannot write {}: {cause}", self.path.display())))
    }
}

fn hash(text: &[u8]) -> String {
    Fingerprint::of(&[text]).to_string()
}

/// In one step, since a running daemon loads each save.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}
