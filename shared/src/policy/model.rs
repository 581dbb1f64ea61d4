//! `intent.model`.

use std::fmt::Display;

use super::error::Result;
use super::node::Node;
use super::settings::INTENT_KEYS;
use super::{Policy, PolicyError, Position, Tool};
use crate::paraphrase::SentenceModel;

pub(super) fn compile(intent: Option<&Node>, tools: &[Tool]) -> Result<Option<SentenceModel>> {
    let Some(intent) = intent else { return Ok(None) };
    intent.fields("`intent`", INTENT_KEYS)?.read("model", |node| Ok(SentenceModel::new(node.name()?, node.at, tools)))
}

pub(super) fn position(intent: Option<&Node>) -> Result<Option<Position>> {
    let Some(intent) = intent else { return Ok(None) };
    intent.fields("`intent`", INTENT_KEYS)?.read("model", |node| Ok(node.at))
}

impl Policy {
    /// The name of the file in which `intent.model` is written.
    pub fn model_file(&self) -> Option<&str> {
        Some(&self.files.get(self.model_at?.file as usize)?.name)
    }

    /// An error at `intent.model`, for whoever fails to load it.
    pub fn model_error(&self, cause: impl Display, advice: impl Display) -> PolicyError {
        let at = self.model_at.unwrap_or(Position::START);
        PolicyError::among(&self.files, at.problem(cause, advice))
    }
}
