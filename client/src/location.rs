//! Where a daemon is: at an address, or in the folder where it has its socket and its keys.

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;

use crate::Error;

const UNIX: &str = "unix:";

/// Where one daemon listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// `unix:PATH`.
    Socket(PathBuf),
    /// Any other URL. It is checked when it is used.
    Network(String),
}

impl Address {
    /// The addresses in a text. Commas separate them, and so does white space except in a socket's path.
    pub fn list(urls: &str) -> Vec<Self> {
        let mut list = Vec::new();
        for part in urls.split(',').map(str::trim) {
            match part.strip_prefix(UNIX).filter(|path| !path.is_empty()) {
                Some(path) => list.push(Self::Socket(path.into())),
                None => list.extend(part.split_whitespace().map(|url| Self::Network(url.into()))),
            }
        }
        list
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Socket(path) => write!(formatter, "{UNIX}{}", path.display()),
            Self::Network(url) => formatter.write_str(url),
        }
    }
}

/// A daemon's state folder, which need not exist yet.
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

#[cfg(test)]
mod tests {
    use super::Address::{self, Network, Socket};

    #[test]
    fn a_sockets_path_may_hold_spaces() {
        let list = Address::list(" unix:/My Files/remit.sock , ws://a ws://b,,unix:");
        let [a, b, pathless] = ["ws://a", "ws://b", "unix:"].map(|url| Network(url.into()));
        assert_eq!(list, [Socket("/My Files/remit.sock".into()), a, b, pathless]);
    }
}
