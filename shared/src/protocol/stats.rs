//! Which rules ask, and what people answer.

use serde::{Deserialize, Serialize};

use super::{Check, is_default};
use crate::Text;

/// The questions that were put in a period, with what has come of them so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    /// How many calls were decided in the period, held or not.
    pub calls: u64,
    /// Each question once. Its fields stand beside these in JSON.
    #[serde(flatten)]
    pub questions: Questions,
    /// Those that ask most come first. A question counts under every rule that asked it.
    pub rules: Vec<RuleStats>,
}

/// The questions of one rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleStats {
    /// Its name in the policy, or the check's word for a finding of no named rule.
    pub rule: Text,
    /// The one that asked.
    pub check: Check,
    /// A check with no named rule has a row for each tool.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool: Option<Text>,
    /// Its fields stand beside these in JSON.
    #[serde(flatten)]
    pub questions: Questions,
}

/// How many questions came to each end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Questions {
    /// The sum of the five counts below.
    pub asked: u64,
    /// They had every yes that they needed.
    pub approved: u64,
    /// Someone said no.
    pub refused: u64,
    /// They were not answered in time.
    pub lapsed: u64,
    /// Their agent ended, they were decided again, or a host asked and its report does not show the answer.
    pub other: u64,
    /// They are still open.
    pub waiting: u64,
    /// Half of the answers came within this many milliseconds. Those that a host took are not timed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub median_ms: Option<u64>,
    /// Nine in ten came within this many.
    #[serde(default, skip_serializing_if = "is_default")]
    pub p90_ms: Option<u64>,
}

impl RuleStats {
    /// The rule, or the check and its tool.
    pub fn label(&self) -> String {
        self.tool.as_ref().map_or_else(|| self.rule.to_string(), |tool| format!("{} of {tool}", self.rule))
    }
}

impl Questions {
    /// The share of yeses among the answers, as people read it. It is `100%` or `0%` only if that is exact.
    pub fn yes_rate(&self) -> String {
        match (self.approved, self.refused) {
            (0, 0) => "-".into(),
            (0, _) => "0%".into(),
            (_, 0) => "100%".into(),
            (yes, no) => format!("{}%", (yes.saturating_mul(200) / yes.saturating_add(no)).div_ceil(2).clamp(1, 99)),
        }
    }

    /// The median and the 90th percentile of the time to an answer, as people read them.
    pub fn waits(&self) -> [String; 2] {
        [self.median_ms, self.p90_ms].map(|millis| match millis.map(|millis| (millis, millis / 1000)) {
            None => "-".into(),
            Some((millis, 0..10)) => format!("{}.{}s", millis / 1000, millis % 1000 / 100),
            Some((_, seconds @ ..60)) => format!("{seconds}s"),
            Some((_, seconds @ ..3600)) => format!("{}m{:02}s", seconds / 60, seconds % 60),
            Some((_, seconds)) => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        })
    }
}
