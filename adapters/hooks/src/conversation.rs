//! What one of a host's conversations keeps between hook processes, in a folder of its own.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use remit_adapter_core::PrivateFile;
use remit_client::StateDir;
use remit_shared::Text;

use crate::pruning::prune;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
/// The file in which a sub-agent's own conversation keeps the id of its root's.
const ROOT: &str = "root-conversation";

#[derive(Clone)]
pub struct Conversation {
    /// The host's id for it.
    pub id: Text,
    /// Holds the folders of all this host's conversations.
    all: PathBuf,
    /// Starts the names of this role's folders.
    prefix: String,
}

impl Conversation {
    pub fn new(state: &StateDir, host: &str, role: &str, id: Text) -> Self {
        Self { id, all: state.0.join(host), prefix: format!("{}.", escaped(role)) }
    }

    pub fn other(&self, id: Text) -> Self {
        Self { id, ..self.clone() }
    }

    /// The root's conversation, if this is a sub-agent's own. A `parent` is remembered for the events that name none.
    pub fn root(&self, parent: Option<&Text>) -> io::Result<Option<Self>> {
        if let Some(root) = self.file(ROOT).read()? {
            return Ok(Some(self.other(root.into())));
        }
        let Some(parent) = parent.filter(|id| **id != self.id).map(|id| self.other(id.clone())) else {
            return Ok(None);
        };
        let root = parent.root(None)?.unwrap_or(parent);
        self.file(ROOT).write(&root.id)?;
        Ok(Some(root))
    }

    pub fn file(&self, name: &str) -> PrivateFile {
        PrivateFile(self.folder().join(name))
    }

    /// A file that all conversations share.
    pub fn common_file(&self, name: &str) -> PrivateFile {
        PrivateFile(self.all.join("common").join(self.prefix.clone() + &escaped(name)))
    }

    /// A sub-agent's token, or the root's. Joining afresh for each call would admit a revoked agent again.
    ///
    /// Parallel hooks may each write one, since all of them stand for the one agent that they joined.
    pub fn token(&self, agent: Option<&str>) -> PrivateFile {
        self.file(&agent.map_or("root".into(), |agent| format!("agent.{}", escaped(agent))))
    }

    /// One that has no folder yet has no history either.
    pub fn note_activity(&self) {
        let _ = File::open(self.folder()).and_then(|folder| folder.set_modified(SystemTime::now()));
    }

    /// Removes the folders of this host's conversations that have long been idle.
    pub fn prune_others(&self) {
        prune(&self.all, SystemTime::now());
    }

    pub fn others_active_since(&self, time: SystemTime) -> io::Result<Vec<Self>> {
        let active = |PrivateFile(folder)| {
            let id = percent_decode_str(folder.file_name()?.to_str()?.strip_prefix(&self.prefix)?).decode_utf8_lossy();
            (id != *self.id && folder.metadata().ok()?.modified().ok()? >= time).then(|| self.other(id.into()))
        };
        Ok(PrivateFile::all_in(&self.all)?.into_iter().filter_map(active).collect())
    }

    fn folder(&self) -> PathBuf {
        self.all.join(self.prefix.clone() + &escaped(&self.id))
    }
}

/// Removes all that a conversation keeps, and gives its session's token if it had one.
pub fn forget(state: &StateDir, host: &str, role: &str, id: &str) -> Option<Text> {
    let conversation = Conversation::new(state, host, role, id.into());
    let token = conversation.token(None).read().ok().flatten();
    let _ = std::fs::remove_dir_all(conversation.folder());
    token.map(Text::from)
}

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}
