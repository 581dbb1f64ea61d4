//! Edits a host's settings file, and shows what changes.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use similar::TextDiff;
use tempfile::NamedTempFile;

use crate::error::SettingsError;
use crate::host::Host;

/// A host's settings file, as it was when it was read.
pub struct Settings<'a> {
    host: &'a dyn Host,
    path: &'a Path,
    text: String,
}

/// A change to a settings file, which is not made until it is written.
pub struct Edit<'a> {
    before: Settings<'a>,
    after: String,
}

impl<'a> Settings<'a> {
    /// A file that is not there is empty. A link that leads nowhere is an error.
    pub fn read(host: &'a dyn Host, path: &'a Path) -> Result<Self, SettingsError> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => String::new(),
            read => read?,
        };
        Ok(Self { host, path, text })
    }

    /// Makes `program hook HOST FLAGS…` their one hook of Remit's. `None` if it is that already.
    pub fn install(self, program: &str, flags: &[String]) -> Result<Option<Edit<'a>>, SettingsError> {
        let mut command = vec![program, "hook", self.host.name()];
        command.extend(flags.iter().map(String::as_str));
        Ok(self.host.install(&self.text, &command)?.map(|after| Edit { before: self, after }))
    }

    /// Takes Remit's hooks out. `None` if there are none.
    pub fn uninstall(self) -> Result<Option<Edit<'a>>, SettingsError> {
        Ok(self.host.uninstall(&self.text)?.map(|after| Edit { before: self, after }))
    }
}

impl Edit<'_> {
    /// A unified diff of Remit's own hooks, and of nothing else in the file.
    pub fn difference(&self) -> String {
        let Settings { host, path, text } = &self.before;
        let [before, after] = [text, &self.after].map(|text| host.own_hooks(text).unwrap_or_default());
        let name = path.display().to_string();
        TextDiff::from_lines(&before, &after).unified_diff().header(&name, &name).to_string()
    }

    /// Replaces the file in one step, through any symbolic link, and keeps its permissions.
    pub fn write(&self) -> Result<(), SettingsError> {
        let path = self.before.path.canonicalize().or_else(|_| std::path::absolute(self.before.path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(self.after.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&path).map_err(io::Error::from)?;
        Ok(())
    }
}
