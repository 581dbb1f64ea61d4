//! The sentence model of a policy, before and after it is loaded.

use std::sync::Arc;

use super::tool_vectors::{Embed, ModelError, ToolVectors, ToolWording};
use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::policy::{AskedBy, Position, Tool};

/// The model that a policy names as `intent.model`.
#[derive(Clone, Debug)]
pub struct SentenceModel {
    /// A name on the Hugging Face Hub, or a folder.
    pub name: Text,
    pub(crate) at: Position,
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
        Self { name, at: Position::default(), basis: hasher.finish(), tools, vectors: None }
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

impl SentenceModel {
    pub(crate) fn new(name: Text, at: Position, tools: &[Tool]) -> Self {
        let wording = |tool: &Tool| match &tool.asked_by {
            AskedBy::Phrases(written) => ToolWording::written(&tool.name, written, tool.phrases()),
            _ => ToolWording::described(&tool.name, tool.description.as_deref(), tool.phrases()),
        };
        Self { at, ..Self::named(name, tools.iter().map(wording).collect()) }
    }

    /// As [`Self::embed_tools`], with the error as text.
    pub fn load(&mut self, embedder: Arc<dyn Embed>, _tools: &[Tool]) -> Result<(), String> {
        self.embed_tools(embedder).map_err(|error| error.to_string())
    }
}
