//! The settings that hold for a whole policy, and their defaults.

use super::error::Result;
use super::node::{Fields, Node};
use crate::protocol::{Mode, Verdict};
use crate::time::Duration;

pub(super) const INTENT_KEYS: &[&str] = &["mode", "allow_at", "deny_below", "model"];
pub(super) const SECRETS_KEYS: &[&str] = &["verdict"];
pub(super) const APPROVALS_KEYS: &[&str] = &["timeout"];
pub(super) const LIMITS_KEYS: &[&str] = &["depth", "in_flight", "idle", "keys"];

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;
const MAX_DELEGATION_DEPTH: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct IntentSettings {
    pub mode: Mode,
    pub allow_at: f32,
    pub deny_below: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How far below the root an agent may be.
    pub depth: u32,
    pub in_flight: Duration,
    pub idle: Duration,
    pub keys: Duration,
}

impl IntentSettings {
    pub(super) fn compile(node: Option<&Node>) -> Result<Self> {
        let mut intent = Self { mode: Mode::Enforce, allow_at: 0.6, deny_below: 0.0 };
        let Some(node) = node else { return Ok(intent) };
        let fields = node.fields("`intent`", INTENT_KEYS)?;
        intent.mode = fields.read("mode", |node| node.choice("mode", Mode::ALL, Mode::word))?.unwrap_or(intent.mode);
        intent.allow_at = fields.read("allow_at", score)?.unwrap_or(intent.allow_at);
        intent.deny_below = fields.read("deny_below", score)?.unwrap_or(intent.deny_below);
        match fields.get("deny_below") {
            Some(node) if intent.deny_below > intent.allow_at => Err(node.at.problem(
                format!("`deny_below` is above `allow_at`, which is {}", intent.allow_at),
                "a score between the two asks, so `deny_below` is the lower one",
            )),
            _ => Ok(intent),
        }
    }
}

impl Limits {
    pub(super) fn compile(node: Option<&Node>) -> Result<Self> {
        let fields = node.map(|node| node.fields("`limits`", LIMITS_KEYS)).transpose()?;
        let get = |key| fields.as_ref().and_then(|fields| fields.get(key));
        let span = |key, seconds| get(key).map_or(Ok(Duration::from_secs(seconds)), Node::span);
        Ok(Self {
            depth: get("depth").map_or(Ok(8), depth)?,
            in_flight: span("in_flight", HOUR)?,
            idle: span("idle", 7 * DAY)?,
            keys: span("keys", 30 * DAY)?,
        })
    }
}

pub(super) fn approval_timeout(node: Option<&Node>) -> Result<Duration> {
    let fields = node.map(|node| node.fields("`approvals`", APPROVALS_KEYS)).transpose()?;
    fields.and_then(|fields| fields.get("timeout")).map_or(Ok(Duration::from_secs(600)), Node::span)
}

pub(super) fn secrets_verdict(node: Option<&Node>) -> Result<Verdict> {
    let fields = node.map(|node| node.fields("`secrets`", SECRETS_KEYS)).transpose()?;
    let verdict = |node: &Node| node.choice("verdict", &[Verdict::Deny, Verdict::Ask], Verdict::word);
    fields.and_then(|fields| fields.get("verdict")).map_or(Ok(Verdict::Deny), verdict)
}

/// The `mode` of a rule or a whole policy, neither of which can be `off`.
pub(super) fn rule_mode(fields: &Fields) -> Result<Mode> {
    let mode = fields.read("mode", |node| node.choice("mode", &[Mode::Enforce, Mode::Audit], Mode::word))?;
    Ok(mode.unwrap_or(Mode::Enforce))
}

fn score(node: &Node) -> Result<f32> {
    let score = node.text()?.parse().ok().filter(|score| (0.0..=1.0).contains(score));
    score.ok_or_else(|| node.expected("a score", "write a number from 0 to 1, such as 0.6"))
}

fn depth(node: &Node) -> Result<u32> {
    let depth = Some(node.count()?).filter(|depth| *depth <= MAX_DELEGATION_DEPTH);
    depth.ok_or_else(|| node.expected(&format!("a depth from 0 to {MAX_DELEGATION_DEPTH}"), "the root is at depth 0"))
}
