//! Reads files that an agent may have made or named.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use rustix::fs::{Mode, OFlags};

/// The first `limit` bytes of a regular file. Anything else counts as not found, and cannot make this wait.
pub fn read_start(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    // Opening a device can itself have an effect.
    if !path.metadata()?.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    // It may have become a pipe since.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut bytes = Vec::new();
    File::from(rustix::fs::open(path, flags, Mode::empty())?).take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
pub mod tests {
    use std::path::PathBuf;

    use super::*;

    /// A folder of files, whose own path is written `@`.
    pub struct Scratch {
        pub root: PathBuf,
        _folder: tempfile::TempDir,
    }

    impl Scratch {
        pub fn new(files: &[(&str, &str)]) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let scratch = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
            files.iter().for_each(|(path, text)| scratch.write(path, text));
            scratch
        }

        pub fn write(&self, path: &str, text: &str) {
            let path = self.root.join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text.replace('@', self.root.to_str().unwrap())).unwrap();
        }

        /// Without the folder's path, and without quotes.
        pub fn short(&self, text: impl ToString) -> String {
            text.to_string().replace(self.root.to_str().unwrap(), "@").replace('"', "")
        }
    }

    #[test]
    fn only_the_start_of_a_regular_file_is_read() {
        let scratch = Scratch::new(&[("long", "abcdef")]);
        assert_eq!(read_start(&scratch.root.join("long"), 4).unwrap(), b"abcd");
        assert!(std::process::Command::new("mkfifo").arg(scratch.root.join("pipe")).status().unwrap().success());
        for other in ["pipe", ".", "missing"] {
            assert_eq!(read_start(&scratch.root.join(other), 4).unwrap_err().kind(), ErrorKind::NotFound);
        }
    }
}
