//! Has the model read the user's messages, each once, so that a decision only looks its score up.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::model::SentenceModel;
use super::tool_vectors::{ModelError, ToolVectors};
use crate::Text;
use crate::digest::Fingerprint;
use crate::intent::{Action, Words};

/// Only so many of the latest messages count, which bounds the work when a session is loaded.
const MAX_MESSAGES: usize = 8;
/// Of one message, the model reads so many requests. If it has more refusals than this, it asks for nothing.
const MAX_ACTIONS: usize = 16;

/// How nearly the user asked for a tool, in the model's view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paraphrase {
    /// From 0 to 0.9, on the built-in scorer's scale.
    pub score: f32,
    /// The request that came closest, if any counts for this tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clause: Option<Text>,
    /// The score holds for any policy whose model and wording have this fingerprint.
    pub basis: Fingerprint,
}

/// What the model made of a session's messages. It is no part of the record, and is made again when a session is.
#[derive(Clone, Debug, Default)]
pub struct Embeddings {
    basis: Fingerprint,
    /// How many messages it covers.
    messages: usize,
    requests: Vec<ScoredRequest>,
}

#[derive(Clone, Debug)]
struct ScoredRequest {
    message: usize,
    tool: usize,
    score: f32,
    clause: Text,
}

/// The work of bringing [`Embeddings`] up to date, which may be done on another thread.
#[derive(Debug)]
pub struct EmbeddingJob {
    vectors: Arc<ToolVectors>,
    embeddings: Embeddings,
    /// The messages to embed, each with its number.
    pending: Vec<(usize, Text)>,
}

impl Embeddings {
    /// Whether the model is loaded, and has not read the latest message.
    pub(crate) fn is_behind(&self, model: &SentenceModel, words: &Words) -> bool {
        model.vectors().is_some() && self.messages < words.forgotten() + words.said().len()
    }

    /// None unless they are [behind](Self::is_behind).
    pub(crate) fn embedding_job(&self, model: &SentenceModel, words: &Words) -> Option<EmbeddingJob> {
        let vectors = model.vectors().filter(|_| self.is_behind(model, words))?.clone();
        let messages = words.forgotten() + words.said().len();
        let oldest = messages.saturating_sub(MAX_MESSAGES).max(words.forgotten());
        let requests = self.requests.iter().filter(|request| request.message >= oldest).cloned().collect();
        let pending = (words.forgotten()..).zip(words.said()).skip(self.messages.max(oldest) - words.forgotten());
        let pending = pending.map(|(number, text)| (number, text.clone())).collect();
        Some(EmbeddingJob { vectors, embeddings: Self { basis: model.basis, messages, requests }, pending })
    }

    /// Ignores work that was begun under other wording, or has been overtaken.
    pub(crate) fn update(&mut self, model: &SentenceModel, newer: Self) {
        if newer.basis == model.basis && newer.messages > self.messages {
            *self = newer;
        }
    }

    /// None if the model is not loaded.
    pub(crate) fn paraphrase(&self, model: &SentenceModel, tool: usize) -> Option<Paraphrase> {
        model.vectors()?;
        let requests = self.requests.iter().filter(|request| request.tool == tool);
        let best = requests.max_by(|left, right| left.score.total_cmp(&right.score));
        let (score, clause) = best.map_or((0.0, None), |best| (best.score, Some(best.clause.clone())));
        Some(Paraphrase { score, clause, basis: model.basis })
    }
}

impl EmbeddingJob {
    /// Runs the model on each new message, and blocks until it is done.
    pub fn run(mut self) -> Embeddings {
        for (number, message) in std::mem::take(&mut self.pending) {
            // A message that could not be read may have taken anything back.
            if self.embed_message(number, &message).is_err() {
                self.embeddings.requests.clear();
            }
        }
        self.embeddings
    }

    /// A refusal voids every request in earlier messages, and those in its own that it may be about.
    fn embed_message(&mut self, message: usize, text: &str) -> Result<(), ModelError> {
        let (mut requests, mut refusals) = (Vec::new(), Vec::new());
        Action::each_in(text, |action| match action.is_refusal {
            true if refusals.len() <= MAX_ACTIONS => refusals.push(action),
            false if requests.len() < MAX_ACTIONS && !action.only_looks() => requests.push(action),
            _ => {}
        });
        if !refusals.is_empty() {
            self.embeddings.requests.clear();
        }
        requests.retain(|request| refusals.iter().all(|refusal| refusal.verb != request.verb));
        if requests.is_empty() || refusals.len() > MAX_ACTIONS {
            return Ok(());
        }
        let refused = refusals.iter().map(|refusal| self.vectors.refused_by(refusal));
        let refused = refused.collect::<Result<Vec<_>, _>>()?.concat();
        for action in requests {
            let asked = self.vectors.asked_for(&action)?.into_iter().filter(|(tool, _)| !refused.contains(tool));
            self.embeddings.requests.extend(asked.map(|(tool, score)| ScoredRequest {
                message,
                tool,
                score,
                clause: action.clause.clone(),
            }));
        }
        Ok(())
    }
}
