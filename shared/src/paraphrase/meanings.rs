//! What a policy's tools mean to the model, and how near a request comes to each.
//!
//! The constants were chosen on `daemon/tests/model/calibration.tsv`, with all-MiniLM-L6-v2.

use std::sync::Arc;

use super::{Embed, Vector};
use crate::engine::phrases_of;
use crate::intent::{Action, ERRAND, Phrases, spaced};
use crate::policy::{AskedBy, Tool};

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

#[derive(Debug)]
pub(super) struct Meanings {
    embedder: Arc<dyn Embed>,
    /// In the policy's order. Those that need no asking for are here too, to draw off the requests that mean them.
    tools: Vec<Meaning>,
    floor: f32,
}

#[derive(Debug)]
struct Meaning {
    vectors: Vec<Vector>,
    phrases: Option<Phrases>,
}

impl Meanings {
    pub fn new(embedder: Arc<dyn Embed>, tools: &[Tool]) -> Result<Self, String> {
        if tools.iter().map(|tool| wording(tool).len()).sum::<usize>() > MAX_TEXTS {
            return Err(format!("the tools have more than {MAX_TEXTS} phrases, names and descriptions"));
        }
        let meaning = |tool| {
            let vectors = wording(tool).iter().map(|text| embedder.embed(text)).collect::<Result<_, _>>()?;
            Ok(Meaning { vectors, phrases: phrases_of(tool) })
        };
        let tools = tools.iter().map(meaning).collect::<Result<_, String>>()?;
        let unrelated = UNRELATED.iter().map(|text| embedder.embed(text)).collect::<Result<Vec<_>, _>>()?;
        let neighbours = unrelated.iter().zip(unrelated.iter().cycle().skip(1));
        let floor = neighbours.map(|(left, right)| dot(left, right)).sum::<f32>() / UNRELATED.len() as f32;
        if !(-1.0..0.99).contains(&floor) {
            return Err("it cannot tell unrelated sentences apart".into());
        }
        Ok(Self { embedder, tools, floor })
    }

    /// The tools that a request may mean, each with its score.
    pub fn asked_for(&self, request: &Action) -> Result<Vec<(usize, f32)>, String> {
        let whole = self.embed(request)?;
        let object = (!request.is_bare).then(|| self.embedder.embed(&request.object)).transpose()?;
        let nearest = self.tools.iter().map(|tool| self.nearness(&whole, tool)).fold(0.0, f32::max);
        let score = |tool: &Meaning| {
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
    pub fn refused_by(&self, refusal: &Action) -> Result<Vec<usize>, String> {
        let whole = self.embed(refusal)?;
        let is_refused = |tool: &Meaning| refusal.is_bare || self.nearness(&whole, tool) >= REFUSAL_REACH;
        Ok(self.tools.iter().enumerate().filter(|(_, tool)| is_refused(tool)).map(|(index, _)| index).collect())
    }

    fn embed(&self, action: &Action) -> Result<Vector, String> {
        self.embedder.embed(format!("{} {}", action.verb, action.object).trim_end())
    }

    fn nearness(&self, vector: &Vector, tool: &Meaning) -> f32 {
        tool.vectors.iter().map(|theirs| self.cosine(vector, theirs)).fold(0.0, f32::max)
    }

    fn cosine(&self, left: &Vector, right: &Vector) -> f32 {
        (dot(left, right) - self.floor) / (1.0 - self.floor)
    }
}

/// A tool's phrases, or else its name and the first sentence of its description.
pub(super) fn wording(tool: &Tool) -> Vec<String> {
    if let AskedBy::Phrases(phrases) = &tool.asked_by {
        // Handing over to instructions written elsewhere is too grave to be guessed at.
        let plain = phrases.iter().filter(|phrase| !phrase.eq_ignore_ascii_case(ERRAND));
        return plain.map(|phrase| phrase.replace('_', " ")).collect();
    }
    let opening = tool.description.as_deref().and_then(|text| text.trim().lines().next()?.split_inclusive(". ").next());
    let texts = [Some(spaced(&tool.name).to_lowercase()), opening.map(String::from)].into_iter().flatten();
    texts.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect()
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
