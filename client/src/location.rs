//! Where a daemon is.

use std::fmt;
use std::path::PathBuf;

const UNIX: &str = "unix:";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// `unix:PATH`.
    Socket(PathBuf),
    /// Any other URL. It is checked when it is used.
    Network(String),
}

impl Address {
    /// Commas part them. So does white space, except in a socket's path.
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
