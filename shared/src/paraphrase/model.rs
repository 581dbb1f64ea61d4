//! The sentence model of a policy, before and after it is loaded.

use std::sync::Arc;

use super::tool_vectors::{Embed, ModelError, ToolVectors, ToolWording};
use crate::Text;
use crate::digest::{Fingerprint, Hasher};

/// The model that a policy names as `intent.model`.
#[derive(Clone, Debug)]
pub struct SentenceModel {
    /// A name on the Hugging Face Hub, or a folder.
    pub name: Text,
    /// Of the name and the tools' wording: all in a policy that a score depends on.
    pub(crate) basis: Fingerprint,
    tools: Vec<ToolWording>,
    vectors: Option<Arc<ToolVectors>>,
}

impl SentenceModel {
    /// `tools` are all the policy's, in its order.
    pub(crate) fn named(name: Text, tools: Vec<ToolWording>) -> Self {
        let mut hasher = Hasher::default();
        hasher.part(name.as_bytes());
        tools.iter().for_each(|tool| tool.hash_into(&mut hasher));
        Self { name, basis: hasher.finish(), tools, vectors: None }
    }

    /// Embeds the policy's tools, which may take seconds. Until then, there are only recorded scores.
    pub fn embed_tools(&mut self, embedder: Arc<dyn Embed>) -> Result<(), ModelError> {
        self.vectors = Some(Arc::new(ToolVectors::new(embedder, &self.tools)?));
        Ok(())
    }

    /// None until the tools are embedded.
    pub(super) fn vectors(&self) -> Option<&Arc<ToolVectors>> {
        self.vectors.as_ref()
    }
}
