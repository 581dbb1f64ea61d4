//! The folder where a daemon has its socket and its keys.

use std::io::ErrorKind;
use std::path::PathBuf;

use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateDir(pub PathBuf);

impl StateDir {
    /// The given folder, else `$REMIT_STATE`, else `remit` in the platform's state folder.
    pub fn locate(given: Option<PathBuf>) -> Result<Self, Error> {
        let named = || std::env::var_os("REMIT_STATE").filter(|name| !name.is_empty()).map(PathBuf::from);
        // Only Linux sets a folder apart for state.
        let usual = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("remit"));
        given.or_else(named).or_else(usual).map(Self).ok_or(Error::NoStateDir)
    }

    /// The one line of a file that the daemon writes as it starts.
    pub(crate) fn read(&self, name: &str) -> Result<String, Error> {
        let path = self.0.join(name);
        match std::fs::read_to_string(&path) {
            Ok(text) if !text.trim().is_empty() => Ok(text.trim().to_owned()),
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Error::Unreadable { path, cause: error.to_string() })
            }
            _ => Err(Error::NoDaemon { place: self.0.display().to_string(), cause: format!("it holds no `{name}`") }),
        }
    }
}
