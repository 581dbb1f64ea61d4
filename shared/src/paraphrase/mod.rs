//! What a sentence model adds to the built-in scorer: requests that mean a tool and use none of its words.
//!
//! The model runs behind [`Embed`], as the store does behind the ledger. Its numbers differ from one machine to the
//! next, so a decision records the [`Paraphrase`] that it used.

mod embeddings;
mod model;
mod tool_vectors;

pub use embeddings::{EmbeddingJob, Embeddings, Paraphrase};
pub use model::SentenceModel;
pub(crate) use tool_vectors::ToolWording;
pub use tool_vectors::{Embed, ModelError, Vector};
