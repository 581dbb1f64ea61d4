//! The tokens of one server. They lie in the state folder, which no agent may touch.

use std::fs::{File, TryLockError};
use std::io;
use std::time::Duration;

use remit_adapter_core::PrivateFile;
use remit_client::StateDir;
use remit_shared::digest::Fingerprint;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

const FOLDER: &str = "oauth";
const TRY_LOCK_EVERY: Duration = Duration::from_millis(50);

/// How to sign in to a server that asks for it.
pub struct OAuth {
    /// Where the tokens are kept.
    pub state: StateDir,
    /// That of a client which the user registered. Without one, Remit registers itself.
    pub client_id: Option<String>,
    /// That client's, if it has one.
    pub client_secret: Option<String>,
    /// Where the browser comes back to. With 0, any free port.
    pub port: u16,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    pub scopes: Vec<String>,
    /// A refresh goes to the issuer that gave them, whomever the server names later.
    pub client: Registration,
}

/// Remit as one issuer knows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Registration {
    pub token_endpoint: String,
    pub resource: String,
    pub id: String,
    pub secret: Option<String>,
    pub sends_secret_in_body: bool,
}

pub struct TokenFile(PrivateFile);

impl OAuth {
    /// Deletes the tokens of the server at this URL, and says whether there were any.
    pub fn forget(&self, url: &str) -> io::Result<bool> {
        let TokenFile(file) = self.file(&Url::parse(url).map_err(io::Error::other)?);
        let had_some = file.0.exists();
        file.remove().map(|()| had_some)
    }

    pub(super) fn file(&self, server: &Url) -> TokenFile {
        let name = Fingerprint::of(&[server.as_str().as_bytes()]);
        TokenFile(PrivateFile(self.state.0.join(FOLDER).join(format!("{name}.json"))))
    }
}

impl TokenFile {
    /// A file that is damaged holds none, and the next sign-in replaces it.
    pub fn read(&self) -> Option<Tokens> {
        serde_json::from_str(&self.0.read().ok()??).ok()
    }

    pub fn write(&self, tokens: &Tokens) -> io::Result<()> {
        self.0.write(&serde_json::to_string(tokens)?)
    }

    /// A refresh token may be good for one use, so the proxies of one server take turns until this is dropped.
    pub async fn lock(&self) -> io::Result<File> {
        let lock = PrivateFile(self.0.0.with_extension("lock"));
        lock.append("")?;
        let file = File::open(lock.0)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => sleep(TRY_LOCK_EVERY).await,
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
        }
    }
}
