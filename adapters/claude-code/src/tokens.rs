//! The tokens of one session, kept between hook processes in the state folder, which no agent may touch.
//!
//! Joining afresh for each call would hand a revoked agent a new life.

use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use remit_client::StateDir;
use remit_shared::Text;
use tempfile::NamedTempFile;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');

pub(crate) struct Tokens(PathBuf);

impl Tokens {
    pub fn of(state: &StateDir, role: &str, session: &str) -> Self {
        let [role, session] = [role, session].map(|name| utf8_percent_encode(name, ESCAPED));
        Self(state.0.join("claude-code").join(format!("{role}.{session}")))
    }

    /// A sub-agent's token, or the root's.
    pub fn get(&self, agent: Option<&str>) -> io::Result<Option<Text>> {
        Ok(if_present(std::fs::read_to_string(self.file(agent)))?.map(Text::from))
    }

    /// Parallel hooks may each keep a token, since all of them stand for the one agent that they joined.
    pub fn keep(&self, agent: Option<&str>, token: &str) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let mut file = NamedTempFile::new_in(&self.0)?;
        file.write_all(token.as_bytes())?;
        file.persist(self.file(agent))?;
        Ok(())
    }

    pub fn forget(&self, agent: &str) -> io::Result<()> {
        if_present(std::fs::remove_file(self.file(Some(agent)))).map(drop)
    }

    pub fn forget_all(&self) -> io::Result<()> {
        if_present(std::fs::remove_dir_all(&self.0)).map(drop)
    }

    fn file(&self, agent: Option<&str>) -> PathBuf {
        self.0.join(agent.map_or("root".into(), |agent| format!("agent.{}", utf8_percent_encode(agent, ESCAPED))))
    }
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
