//! Writes the file that a command was told to, and destroys nothing that Remit depends on.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use remit_daemon::is_state_file;

use crate::failure::Failure;

/// As many as the system follows.
const MAX_LINKS: usize = 40;
/// How the files that must not be replaced begin, whatever their names.
const KEPT_CONTENTS: [(&[u8], &str); 3] =
    [(b"SQLite format 3\0", "a database"), (b"remit_", "a key"), (b"-----BEGIN ", "a certificate or a key")];

pub struct OutputFile<'a> {
    path: &'a Path,
    mode: u32,
    inputs: Vec<PathBuf>,
}

impl<'a> OutputFile<'a> {
    /// `mode` is the permissions of a file that it makes, before the umask.
    pub fn new(path: &'a Path, mode: u32) -> Self {
        Self { path, mode, inputs: Vec::new() }
    }

    /// Only its owner can read it.
    pub fn private(path: &'a Path) -> Self {
        Self::new(path, 0o600)
    }

    /// It is refused if it is one of these, such as a policy's files.
    pub fn sparing(self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self { inputs: inputs.into_iter().map(|input| input.as_ref().into()).collect(), ..self }
    }

    /// Whether anything else that the command prints would end up in it.
    pub fn is_stdout(&self) -> bool {
        self.path.metadata().is_ok_and(|found| stream_to(&found, io::stdout().as_fd()).is_some())
    }

    /// A link is followed, and a pipe or a device is written to. A file is replaced whole or not at all.
    pub fn write<T>(&self, write: impl FnOnce(&File) -> Result<T, Failure>) -> Result<T, Failure> {
        let failed = |cause: io::Error| Failure::new(format!("cannot write {}: {cause}", self.path.display()));
        let (names, found) = (names_of(self.path).map_err(failed)?, self.path.metadata().ok());
        if let Some(what) = self.kept(&names, found.as_ref()) {
            return Err(Failure::new(format!("{} is {what}; write to another file", self.path.display())));
        }
        if let Some(found) = &found {
            // The shell may have opened it to be appended to.
            let standard = stream_to(found, io::stdout().as_fd()).or_else(|| stream_to(found, io::stderr().as_fd()));
            match standard {
                Some(stream) => return write(&stream),
                None if !found.is_file() => {
                    return write(&OpenOptions::new().write(true).open(self.path).map_err(failed)?);
                }
                None => {}
            }
        }
        let target = names.last().map_or(self.path, PathBuf::as_path);
        let mut partial = tempfile::Builder::new();
        let partial =
            partial.permissions(Permissions::from_mode(self.mode)).tempfile_in(target.parent().unwrap_or(target));
        let partial = partial.map_err(failed)?;
        let written = write(partial.as_file())?;
        partial.as_file().sync_all().map_err(failed)?;
        partial.persist(target).map_err(|error| failed(error.error))?;
        Ok(written)
    }

    /// What it is, if it must be left alone.
    fn kept(&self, names: &[PathBuf], found: Option<&Metadata>) -> Option<&'static str> {
        if names.iter().any(|name| is_state_file(name)) {
            return Some("one of a daemon's own files");
        }
        let found = found?;
        if !found.is_file() {
            return found.file_type().is_block_device().then_some("a disk");
        }
        if self.inputs.iter().any(|input| input.metadata().is_ok_and(|input| is_same(&input, found))) {
            return Some("the policy, or a file that goes with it");
        }
        // The shell has just emptied it.
        if found.len() == 0 {
            return None;
        }
        let by_name = names.iter().find_map(|name| match name.extension()?.to_str()? {
            "yaml" | "yml" => Some("named as a policy is"),
            "key" => Some("named as a key is"),
            _ => None,
        });
        let mut start = Vec::new();
        let _ = File::open(self.path).and_then(|file| file.take(16).read_to_end(&mut start));
        by_name.or(KEPT_CONTENTS.iter().find(|(kept, _)| start.starts_with(kept)).map(|(_, what)| *what))
    }
}

/// The path, and then each that its links lead to. The last need not exist.
fn names_of(path: &Path) -> io::Result<Vec<PathBuf>> {
    let follow = |name: &PathBuf| Some(name.parent()?.join(name.read_link().ok()?));
    let names: Vec<_> = std::iter::successors(Some(std::path::absolute(path)?), follow).take(MAX_LINKS + 2).collect();
    if names.len() > MAX_LINKS + 1 { Err(io::Error::other("its links form a loop")) } else { Ok(names) }
}

fn stream_to(file: &Metadata, stream: BorrowedFd) -> Option<File> {
    let stream = File::from(stream.try_clone_to_owned().ok()?);
    stream.metadata().is_ok_and(|open| is_same(&open, file)).then_some(stream)
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}
