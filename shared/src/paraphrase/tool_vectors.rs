//! A policy's tools as the model's vectors, and how near a request comes to each.
//!
//! The constants were chosen on `daemon/tests/model/calibration.tsv`, with all-MiniLM-L6-v2.

use std::fmt::Debug;
use std::sync::Arc;

use crate::Text;
use crate::digest::Hasher;
use crate::intent::{Action, FOLLOW_INSTRUCTIONS, Phrases, spaced};

/// The phrases, names and descriptions that are embedded when a policy loads.
const MAX_TEXTS: usize = 4096;
/// A cosine mostly measures the topic, which "archive the email" shares with "send email". So what the verb adds to the
/// cosine of its object alone counts again this many times, up to a limit.
const VERB_WEIGHT: f32 = 2.0;
const MAX_VERB_GAIN: f32 = 0.15;
/// From closeness to the built-in scorer's scale, on which 0.6 is a request.
const SCALE: f32 = 0.92;
/// A paraphrase is never as sure as the tool's own phrase.
const MAX_SCORE: f32 = 0.9;
/// A request counts for the nearest tool, and for those that are no further than this behind.
const TIE: f32 = 0.02;
/// A refusal covers every tool that it comes this near. It is low, since a mistake here costs only a prompt.
const REFUSAL_REACH: f32 = 0.25;
/// Models differ in how alike they find texts that have nothing in common. These show what a cosine of 0 should be.
const UNRELATED: [&str; 5] =
    ["water the tulips", "compile the kernel", "sing a lullaby", "audit last quarter", "climb the north face"];

/// Runs a sentence model. The daemon implements it, since a model needs files.
pub trait Embed: Debug + Send + Sync {
    /// A vector of length 1, near to those of texts that mean the same. An error is the model's own message.
    fn embed(&self, text: &str) -> Result<Vector, String>;
}

/// The embedding of one text. All those of one model have the same number of parts.
pub type Vector = Arc<[f32]>;

/// Why a model is of no use for a policy, or for one text.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// The policy has more to embed than a load may take.
    #[error("the tools have more than {MAX_TEXTS} phrases, names and descriptions")]
    TooManyTexts,
    /// It gives nearly the same vector for every text.
    #[error("it cannot tell unrelated sentences apart")]
    Indiscriminate,
    /// It failed on a text, with this message.
    #[error("{0}")]
    Failed(String),
}

/// What the model is told of one tool.
#[derive(Clone, Debug)]
pub(crate) struct ToolWording {
    name: Text,
    texts: Vec<String>,
    /// None if the tool needs no asking for.
    phrases: Option<Phrases>,
}

#[derive(Debug)]
pub(super) struct ToolVectors {
    embedder: Arc<dyn Embed>,
    /// In the policy's order. Those that need no asking for are here too, so that a request which means one of them
    /// does not count for the next nearest.
    tools: Vec<EmbeddedTool>,
    /// The cosine that this model gives to unrelated texts.
    floor: f32,
}

#[derive(Debug)]
struct EmbeddedTool {
    vectors: Vec<Vector>,
    phrases: Option<Phrases>,
}

impl ToolWording {
    /// For a tool whose `asked_by` lists phrases.
    pub fn written(name: &Text, asked_by: &[Text], phrases: Option<Phrases>) -> Self {
        // Handing over to instructions written elsewhere is too grave to be guessed at.
        let plain = asked_by.iter().filter(|phrase| !phrase.eq_ignore_ascii_case(FOLLOW_INSTRUCTIONS));
        Self { name: name.clone(), texts: plain.map(|phrase| phrase.replace('_', " ")).collect(), phrases }
    }

    /// For any other tool: its name, and the first sentence of its description.
    pub fn described(name: &Text, description: Option<&str>, phrases: Option<Phrases>) -> Self {
        let opening = description.and_then(|text| text.trim().lines().next()?.split_inclusive(". ").next());
        let texts = [Some(spaced(name).to_lowercase()), opening.map(String::from)].into_iter().flatten();
        let texts = texts.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect();
        Self { name: name.clone(), texts, phrases }
    }

    pub(super) fn hash_into(&self, hasher: &mut Hasher) {
        hasher.part(self.name.as_bytes()).part([u8::from(self.phrases.is_some())]).count(self.texts.len());
        self.texts.iter().for_each(|text| _ = hasher.part(text));
    }
}

impl ToolVectors {
    pub fn new(embedder: Arc<dyn Embed>, tools: &[ToolWording]) -> Result<Self, ModelError> {
        if tools.iter().map(|tool| tool.texts.len()).sum::<usize>() > MAX_TEXTS {
            return Err(ModelError::TooManyTexts);
        }
        let embed = |text: &str| embedder.embed(text).map_err(ModelError::Failed);
        let embed_tool = |tool: &ToolWording| {
            let vectors = tool.texts.iter().map(|text| embed(text)).collect::<Result<_, _>>()?;
            Ok(EmbeddedTool { vectors, phrases: tool.phrases.clone() })
        };
        let tools = tools.iter().map(embed_tool).collect::<Result<_, ModelError>>()?;
        let unrelated = UNRELATED.into_iter().map(embed).collect::<Result<Vec<_>, _>>()?;
        let neighbours = unrelated.iter().zip(unrelated.iter().cycle().skip(1));
        let floor = neighbours.map(|(left, right)| dot(left, right)).sum::<f32>() / UNRELATED.len() as f32;
        if !(-1.0..0.99).contains(&floor) {
            return Err(ModelError::Indiscriminate);
        }
        Ok(Self { embedder, tools, floor })
    }

    /// The tools that a request may mean, each with its score.
    pub fn asked_for(&self, request: &Action) -> Result<Vec<(usize, f32)>, ModelError> {
        let whole = self.embed_action(request)?;
        let object = (!request.is_bare).then(|| self.embed(&request.object)).transpose()?;
        let nearest = self.tools.iter().map(|tool| self.nearness(&whole, tool)).fold(0.0, f32::max);
        let score = |tool: &EmbeddedTool| {
            let is_nearest = self.nearness(&whole, tool) >= nearest - TIE;
            let phrases = tool.phrases.as_ref().filter(|phrases| is_nearest && !request.differs_from(phrases))?;
            let closeness = |vector: &Vector| {
                let cosine = self.cosine(&whole, vector);
                match object.as_ref().map(|object| self.cosine(object, vector)) {
                    None => cosine,
                    // The verb is the tool's own, so it is the object that must add something.
                    Some(topic) if request.has_verb_of(phrases) => cosine + topic.min(2.0 * topic - cosine),
                    Some(topic) => cosine + VERB_WEIGHT * (cosine - topic).min(MAX_VERB_GAIN),
                }
            };
            let score = (SCALE * tool.vectors.iter().map(closeness).fold(0.0, f32::max)).min(MAX_SCORE);
            Some((score * 100.0).round() / 100.0)
        };
        Ok(self.tools.iter().enumerate().filter_map(|(index, tool)| Some((index, score(tool)?))).collect())
    }

    /// The tools that a refusal may mean.
    pub fn refused_by(&self, refusal: &Action) -> Result<Vec<usize>, ModelError> {
        let whole = self.embed_action(refusal)?;
        let is_refused = |tool: &EmbeddedTool| refusal.is_bare || self.nearness(&whole, tool) >= REFUSAL_REACH;
        Ok(self.tools.iter().enumerate().filter(|(_, tool)| is_refused(tool)).map(|(index, _)| index).collect())
    }

    fn embed_action(&self, action: &Action) -> Result<Vector, ModelError> {
        self.embed(format!("{} {}", action.verb, action.object).trim_end())
    }

    fn embed(&self, text: &str) -> Result<Vector, ModelError> {
        self.embedder.embed(text).map_err(ModelError::Failed)
    }

    fn nearness(&self, vector: &Vector, tool: &EmbeddedTool) -> f32 {
        tool.vectors.iter().map(|theirs| self.cosine(vector, theirs)).fold(0.0, f32::max)
    }

    fn cosine(&self, left: &Vector, right: &Vector) -> f32 {
        (dot(left, right) - self.floor) / (1.0 - self.floor)
    }
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
