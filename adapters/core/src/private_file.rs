//! What one process of an adapter leaves for another. It lies in the state folder, which no agent may touch.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file that only its owner can read, and that need not exist.
pub struct PrivateFile(pub PathBuf);

impl PrivateFile {
    /// `None` if there is no such file.
    pub fn read(&self) -> io::Result<Option<String>> {
        if_present(fs::read_to_string(&self.0))
    }

    /// In one step, so that a reader never sees a part.
    pub fn write(&self, text: &str) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.make_folder()?)?;
        file.write_all(text.as_bytes())?;
        file.persist(&self.0)?;
        Ok(())
    }

    /// Makes the file and its folder if they are missing.
    pub fn append(&self, text: &str) -> io::Result<()> {
        self.make_folder()?;
        fs::File::options().create(true).append(true).open(&self.0)?.write_all(text.as_bytes())
    }

    /// Renames the file, which this then stands for at its new place.
    pub fn move_to(&mut self, place: Self) -> io::Result<()> {
        place.make_folder()?;
        fs::rename(&self.0, &place.0).map(|()| *self = place)
    }

    /// It is no error if the file is not there.
    pub fn remove(&self) -> io::Result<()> {
        if_present(fs::remove_file(&self.0)).map(drop)
    }

    /// The files of a folder, but for those that are still being written.
    pub fn all_in(folder: &Path) -> io::Result<Vec<Self>> {
        let entries = if_present(folder.read_dir())?.into_iter().flatten().collect::<io::Result<Vec<_>>>()?;
        let whole = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        Ok(whole.map(|entry| Self(entry.path())).collect())
    }

    fn make_folder(&self) -> io::Result<&Path> {
        let folder = self.0.parent().unwrap_or(&self.0);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        Ok(folder)
    }
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
