//! How a command reaches the daemon, if not by the socket and keys in its state folder.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_client::{Address, Client, StateDir};

use super::State;
use crate::failure::Failure;

#[derive(Args)]
pub struct Access {
    #[command(flatten)]
    pub state: State,
    /// A file that holds a named key, to use in place of the state folder's
    #[arg(long, value_name = "FILE", env = "REMIT_KEY_FILE", global = true)]
    key_file: Option<PathBuf>,
    /// The daemon's address, as unix:PATH or wss://HOST:PORT/v1; of a fleet, several with commas between them
    #[arg(long, value_name = "URL", env = "REMIT_URL", global = true, requires = "key_file")]
    url: Option<String>,
    /// The PEM certificates that may vouch for a wss:// daemon [default: the system's]
    #[arg(long, value_name = "FILE", env = "REMIT_CA_FILE", global = true)]
    ca_file: Option<PathBuf>,
}

impl Access {
    pub fn operator(&self) -> Result<Client, Failure> {
        self.client(Client::operator)
    }

    pub fn agent(&self) -> Result<Client, Failure> {
        self.client(Client::agent)
    }

    /// The flags that say the same from any folder and environment.
    pub fn flags(&self) -> Result<Vec<String>, Failure> {
        let mut flags = vec!["--state".into(), absolute(&self.state.locate()?.0)?];
        for (flag, path) in [("--key-file", &self.key_file), ("--ca-file", &self.ca_file)] {
            if let Some(path) = path {
                flags.extend([flag.into(), absolute(path)?]);
            }
        }
        if let Some(urls) = &self.url {
            let settled = Address::list(urls).into_iter().map(|address| match address {
                Address::Socket(path) => Ok(Address::Socket(absolute(&path)?.into()).to_string()),
                Address::Network(url) => Ok(url),
            });
            flags.extend(["--url".into(), settled.collect::<Result<Vec<_>, Failure>>()?.join(",")]);
        }
        Ok(flags)
    }

    fn client(&self, usual: fn(&StateDir) -> Client) -> Result<Client, Failure> {
        let client = match (self.key_file.as_deref().map(read_key).transpose()?, &self.url) {
            (Some(key), Some(url)) => Client::new(url, &key),
            (Some(key), None) => usual(&self.state.locate()?).with_key(&key),
            (None, _) => usual(&self.state.locate()?),
        };
        Ok(match &self.ca_file {
            Some(path) => client.with_ca_file(path),
            None => client,
        })
    }
}

/// The path of a file as settings can hold it.
pub fn absolute(path: &Path) -> Result<String, Failure> {
    let not_text = |_| Failure::new(format!("settings cannot hold {}, which is not UTF-8", path.display()));
    std::path::absolute(path)?.into_os_string().into_string().map_err(not_text)
}

fn read_key(path: &Path) -> Result<String, Failure> {
    let unreadable = |cause: &dyn std::fmt::Display| Failure::new(format!("cannot read {}: {cause}", path.display()));
    match std::fs::read_to_string(path).map_err(|cause| unreadable(&cause))?.trim_start_matches('\u{feff}').trim() {
        "" => Err(unreadable(&"it holds no key")),
        key => Ok(key.into()),
    }
}
