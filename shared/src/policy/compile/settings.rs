//! Compiles the settings that hold for a whole policy, and gives their defaults.

use crate::paraphrase::{SentenceModel, ToolWording};
use crate::policy::compiled::{Approvers, AskedBy, IntentSettings, LimitSettings, Tool};
use crate::policy::keys::{
    APPROVALS, APPROVERS, Fields, LIMITS, MAX_DELEGATION_DEPTH, MAX_YESES, RULE_MODES, RULE_VERDICTS,
};
use crate::policy::syntax::{Items, Node, Result};
use crate::protocol::{Extent, Group, Mode, Verdict};
use crate::time::Duration;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// The `mode` of a rule, or of a whole policy.
pub(super) fn mode(fields: &Fields) -> Result<Mode> {
    Ok(fields.read("mode", |node| node.choice("mode", RULE_MODES))?.unwrap_or(Mode::Enforce))
}

/// The `verdict` of a rule, or under `secrets`.
pub(super) fn verdict(fields: &Fields) -> Result<Verdict> {
    Ok(fields.read("verdict", |node| node.choice("verdict", RULE_VERDICTS))?.unwrap_or(Verdict::Deny))
}

/// The `approvers` of a rule or a tool, or under `intent` or `approvals`.
pub(super) fn approvers(fields: &Fields) -> Result<Approvers> {
    let fields = fields.section("approvers", &APPROVERS)?;
    Ok(Approvers {
        groups: fields.read("groups", groups)?,
        count: fields.read("count", yeses)?,
        timeout: fields.read("timeout", Node::duration)?,
        extent: fields.read("for", |node| node.choice("extent", Extent::ALL))?,
    })
}

pub(super) fn groups(node: &Node) -> Result<Vec<Group>> {
    match Items::Words.read(node)? {
        [] => Err(node.at.problem("with no group, nobody could answer", "list user, operators or a group of keys")),
        items => items.iter().map(group).collect(),
    }
}

pub(super) fn yeses(node: &Node) -> Result<u32> {
    let count = Some(node.count()?).filter(|count| (1..=MAX_YESES).contains(count));
    count.ok_or_else(|| node.expected(&format!("a count from 1 to {MAX_YESES}"), "say how many keys must say yes"))
}

fn group(node: &Node) -> Result<Group> {
    let word = node.text()?;
    word.parse().map_err(|advice: String| node.at.problem(format!("{word:?} is not a group"), advice))
}

pub(super) fn intent(fields: &Fields) -> Result<IntentSettings> {
    let intent = IntentSettings {
        mode: fields.read("mode", |node| node.choice("mode", Mode::ALL))?.unwrap_or(Mode::Enforce),
        allow_at: fields.read("allow_at", score)?.unwrap_or(0.6),
        deny_below: fields.read("deny_below", score)?.unwrap_or(0.0),
        confirmations: fields.flag("confirmations")?,
        approvers: approvers(fields)?,
    };
    match fields.get("deny_below") {
        Some(node) if intent.deny_below > intent.allow_at => Err(node.at.problem(
            format!("`deny_below` is above `allow_at`, which is {}", intent.allow_at),
            "a score between the two asks, so `deny_below` is the lower one",
        )),
        _ => Ok(intent),
    }
}

pub(super) fn model(name: &Node, tools: &[Tool]) -> Result<SentenceModel> {
    let wording = |tool: &Tool| match &tool.asked_by {
        AskedBy::Phrases(written) => ToolWording::written(&tool.name, written, tool.phrases()),
        AskedBy::Any | AskedBy::Unstated => {
            ToolWording::described(&tool.name, tool.description.as_deref(), tool.phrases())
        }
    };
    Ok(SentenceModel::named(name.name()?, tools.iter().map(wording).collect()))
}

pub(super) fn approval_timeout(policy: &Fields) -> Result<Duration> {
    duration(&policy.section("approvals", &APPROVALS)?, "timeout", 10 * MINUTE)
}

pub(super) fn limits(policy: &Fields) -> Result<LimitSettings> {
    let fields = policy.section("limits", &LIMITS)?;
    Ok(LimitSettings {
        depth: fields.read("depth", depth)?.unwrap_or(8),
        in_flight: duration(&fields, "in_flight", HOUR)?,
        idle: duration(&fields, "idle", 7 * DAY)?,
        keys: duration(&fields, "keys", 30 * DAY)?,
    })
}

fn duration(fields: &Fields, key: &str, default_seconds: u64) -> Result<Duration> {
    Ok(fields.read(key, Node::duration)?.unwrap_or(Duration::from_secs(default_seconds)))
}

fn score(node: &Node) -> Result<f32> {
    let score = node.text()?.parse().ok().filter(|score| (0.0..=1.0).contains(score));
    score.ok_or_else(|| node.expected("a score", "write a number from 0 to 1, such as 0.6"))
}

fn depth(node: &Node) -> Result<u32> {
    let depth = Some(node.count()?).filter(|depth| *depth <= MAX_DELEGATION_DEPTH);
    depth.ok_or_else(|| node.expected(&format!("a depth from 0 to {MAX_DELEGATION_DEPTH}"), "the root is at depth 0"))
}
