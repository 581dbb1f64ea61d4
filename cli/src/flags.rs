//! Flags that many commands share: where the state folder and the record are, and how to reach the daemon.
//!
//! The structs have no doc comments, since clap would show one in place of the description of each command that has it.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_client::{Address, Client, StateDir};
use remit_daemon::{PostgresUrl, StoredRecord};
use remit_hooks::HookCommand;

use crate::failure::Failure;

#[derive(Args)]
pub struct State {
    /// The daemon's state folder [default: $REMIT_STATE, else `remit` in the system's state folder]
    #[arg(long, value_name = "DIR", global = true)]
    state: Option<PathBuf>,
}

impl State {
    pub fn locate(&self) -> Result<StateDir, Failure> {
        Ok(StateDir::locate(self.state.clone())?)
    }
}

// Where the record is.
#[derive(Args)]
pub struct Record {
    #[command(flatten)]
    pub state: State,
    /// A PostgreSQL database, as postgres://USER@HOST/DATABASE [default: the store that the state folder last used]
    // Text, since clap would print a bad value with its password.
    #[arg(long, value_name = "URL", env = "REMIT_STORE", hide_env_values = true)]
    store: Option<String>,
}

impl Record {
    pub fn store(&self) -> Result<Option<PostgresUrl>, Failure> {
        self.store.as_deref().filter(|url| !url.is_empty()).map(str::parse).transpose().map_err(Failure::new)
    }

    pub fn reader(&self) -> Result<StoredRecord, Failure> {
        let state = self.state.locate()?.0;
        Ok(self.store()?.map_or_else(|| StoredRecord::open(&state), |url| StoredRecord::open_postgres(&state, url))?)
    }
}

// How to reach the daemon. By default that is through the socket and keys in its state folder.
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

    /// Whether the daemon is reached by its address, and not through the state folder.
    pub fn is_remote(&self) -> bool {
        self.url.is_some()
    }

    /// Takes what was not given from an installed hook. Its address, key and certificates belong to one daemon, so none
    /// is taken if another address was given, or if the daemon `is_local` now.
    pub fn fill_from(&mut self, hook: &HookCommand, is_local: bool) -> Result<(), Failure> {
        let mut paths = vec![("--state", &mut self.state.state)];
        let url = hook.value_of("--url");
        if self.url.as_deref().map_or(!is_local || url.is_none(), |given| url == Some(given)) {
            self.url = url.map(String::from);
            paths.extend([("--key-file", &mut self.key_file), ("--ca-file", &mut self.ca_file)]);
        }
        for (flag, path) in paths.into_iter().filter(|(_, path)| path.is_none()) {
            *path = hook.value_of(flag).map(PathBuf::from);
            // Only the host's shell knows what it stands for.
            if let Some(path) = path.as_ref().filter(|path| path.is_relative()) {
                let cause =
                    format!("the installed hook has `{flag} {}`, which is not an absolute path", path.display());
                return Err(Failure::new(format!("{cause}; give {flag} again")));
            }
        }
        Ok(())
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
