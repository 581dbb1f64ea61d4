//! Gathers the changes to a host's files, shows them, and writes them.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use similar::TextDiff;
use tempfile::NamedTempFile;

use crate::error::SettingsError;

/// Changes to files, none of which is made until all are written.
#[derive(Default)]
pub struct Files(Vec<File>);

struct File {
    path: PathBuf,
    before: String,
    after: String,
}

impl Files {
    /// The text, with the changes so far. A file that is not there is empty. A link that leads nowhere is an error.
    pub fn read(&mut self, path: &Path) -> Result<String, SettingsError> {
        if let Some(file) = self.0.iter().find(|file| file.path == path) {
            return Ok(file.after.clone());
        }
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => String::new(),
            read => read.map_err(|cause| SettingsError::from(cause).in_file(path))?,
        };
        self.0.push(File { path: path.into(), before: text.clone(), after: text.clone() });
        Ok(text)
    }

    /// `change` gives the new text, or `None` to leave it. An empty text removes the file.
    pub fn edit(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<Option<String>, SettingsError>,
    ) -> Result<(), SettingsError> {
        let after = change(&self.read(path)?).map_err(|cause| cause.in_file(path))?;
        if let Some((file, after)) = self.0.iter_mut().find(|file| file.path == path).zip(after) {
            file.after = after;
        }
        Ok(())
    }

    /// The files that would change.
    pub fn changed_paths(&self) -> Vec<&Path> {
        self.changed().map(|file| file.path.as_path()).collect()
    }

    /// A unified diff of the lines that are Remit's own, and of nothing else in the files.
    pub fn difference(&self, own_lines: impl Fn(&Path, &str) -> Result<String, SettingsError>) -> String {
        let difference = |File { path, before, after }: &File| {
            let [before, after] = [before, after].map(|text| own_lines(path, text).unwrap_or_default());
            let name = path.display().to_string();
            TextDiff::from_lines(&before, &after).unified_diff().header(&name, &name).to_string()
        };
        self.changed().map(difference).collect()
    }

    /// Replaces each file in one step, through any symbolic link, and keeps its permissions. All are drafted first, so
    /// that a folder that cannot be written leaves none of them changed.
    pub fn write(&self) -> Result<(), SettingsError> {
        let failed = |file: &File, cause: io::Error| SettingsError::from(cause).in_file(&file.path);
        let drafts = self.changed().map(|file| Ok((file, file.draft().map_err(|cause| failed(file, cause))?)));
        for (file, draft) in drafts.collect::<Result<Vec<_>, SettingsError>>()? {
            match draft {
                Some((draft, place)) => draft.persist(place).map(drop).map_err(io::Error::from),
                None => fs::remove_file(&file.path),
            }
            .map_err(|cause| failed(file, cause))?;
        }
        Ok(())
    }

    fn changed(&self) -> impl Iterator<Item = &File> {
        self.0.iter().filter(|file| file.after != file.before)
    }
}

impl File {
    /// The new text in a temporary file, and the place that it is to take. `None` if the file is to go.
    fn draft(&self) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
        // A link is the user's own.
        if self.after.is_empty() && !self.path.is_symlink() {
            return Ok(None);
        }
        let place = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))?;
        let folder = place.parent().unwrap_or(&place);
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        if let Ok(old) = place.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(self.after.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(Some((draft, place)))
    }
}
