//! What a sentence model adds to the built-in scorer: requests that mean a tool and use none of its words.
//!
//! The model runs behind [`Embed`], as the store does behind the ledger. Its numbers differ from one machine to the
//! next, so a decision records the [`Paraphrase`] that it used.

mod listening;
mod meanings;

pub use listening::{Embeddings, Listening};

use std::fmt::Debug;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::meanings::Meanings;
use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::engine::phrases_of;
use crate::policy::{Position, Tool};
use crate::protocol::is_default;

/// The model that a policy names as `intent.model`.
#[derive(Clone, Debug)]
pub struct SentenceModel {
    /// A name on the Hugging Face Hub, or a folder.
    pub name: Text,
    pub(crate) at: Position,
    /// Of the name and the tools' wording: all in a policy that a score depends on.
    pub(crate) basis: Fingerprint,
    /// None until it is loaded, and there are then only recorded scores.
    meanings: Option<Arc<Meanings>>,
}

pub trait Embed: Debug + Send + Sync {
    /// A vector of length 1, near to those of texts that mean the same.
    fn embed(&self, text: &str) -> Result<Vector, String>;
}

pub type Vector = Arc<[f32]>;

/// How nearly the user asked for a tool, in the model's view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paraphrase {
    pub score: f32,
    /// The request that came closest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clause: Option<Text>,
    /// The score holds for any policy whose model and wording have this fingerprint.
    pub basis: Fingerprint,
}

impl SentenceModel {
    pub(crate) fn new(name: Text, at: Position, tools: &[Tool]) -> Self {
        let mut hasher = Hasher::default();
        hasher.part(name.as_bytes());
        for tool in tools {
            let wording = meanings::wording(tool);
            hasher.part(tool.name.as_bytes()).part([u8::from(phrases_of(tool).is_some())]).count(wording.len());
            wording.iter().for_each(|text| _ = hasher.part(text));
        }
        Self { name, at, basis: hasher.finish(), meanings: None }
    }

    /// Embeds the policy's tools, which may take seconds.
    pub fn load(&mut self, embedder: Arc<dyn Embed>, tools: &[Tool]) -> Result<(), String> {
        self.meanings = Some(Arc::new(Meanings::new(embedder, tools)?));
        Ok(())
    }
}
