//! What the server has said of its tools, and which of those the gate has compared with its pins.

use std::collections::{BTreeMap, HashMap, HashSet};

use remit_adapter_core::PrivateFile;
use remit_client::StateDir;
use remit_shared::Text;
use remit_shared::definition::Definition;
use remit_shared::digest::Fingerprint;

/// A file that says that tools are pinned, for a time when the daemon cannot.
pub fn pins_marker(state: &StateDir) -> PrivateFile {
    PrivateFile(state.0.join("pinned"))
}

/// By the tools' names in the policy.
#[derive(Default)]
pub struct Pins {
    seen: HashMap<Text, Seen>,
    /// The tools that the gate last said it had no pin for.
    unpinned: HashSet<Text>,
    /// The policy has pinned some tool of this server.
    pub are_in_use: bool,
}

struct Seen {
    definition: Definition,
    /// The policy that found nothing wrong with it.
    passed_under: Option<Fingerprint>,
    /// The server has said since that its tools have changed.
    is_stale: bool,
}

/// What is known of a tool that is about to be called.
pub enum Standing {
    /// It has no pin, or is as its pin says.
    Passed,
    /// It differs from its pin, or has not been compared.
    Doubtful(Definition),
    /// The server has not said what it is now.
    Unseen,
}

impl Pins {
    pub fn note_listed(&mut self, tool: Text, definition: Definition) {
        let earlier = self.seen.remove(&tool).filter(|earlier| earlier.definition == definition);
        self.seen
            .insert(tool, Seen { definition, passed_under: earlier.and_then(|it| it.passed_under), is_stale: false });
    }

    pub fn note_list_changed(&mut self) {
        self.seen.values_mut().for_each(|seen| seen.is_stale = true);
    }

    /// Takes the gate's word for which of the `asked` tools are pinned. Gives the definitions that it has yet to pass.
    pub fn note_pinned(
        &mut self,
        asked: &[Text],
        pinned: &[Text],
        policy: Option<Fingerprint>,
    ) -> BTreeMap<Text, Definition> {
        self.unpinned.extend(asked.iter().cloned());
        self.are_in_use |= !pinned.is_empty();
        let mut doubtful = BTreeMap::new();
        for tool in pinned {
            self.unpinned.remove(tool);
            if let Some(seen) = self.seen.get_mut(tool).filter(|seen| seen.passed_under != policy) {
                seen.passed_under = None;
                doubtful.insert(tool.clone(), seen.definition.clone());
            }
        }
        doubtful
    }

    /// The server may have said something else of the tool meanwhile.
    pub fn note_passed(&mut self, tool: &Text, definition: &Definition, policy: Option<Fingerprint>) {
        self.seen
            .get_mut(tool)
            .filter(|seen| seen.definition == *definition)
            .into_iter()
            .for_each(|seen| seen.passed_under = policy);
    }

    pub fn standing(&self, tool: &Text) -> Standing {
        match self.seen.get(tool).filter(|seen| !seen.is_stale) {
            _ if self.unpinned.contains(tool) => Standing::Passed,
            Some(Seen { passed_under: Some(_), .. }) => Standing::Passed,
            Some(Seen { definition, .. }) => Standing::Doubtful(definition.clone()),
            None => Standing::Unseen,
        }
    }
}
