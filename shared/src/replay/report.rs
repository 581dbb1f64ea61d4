//! What a replay found.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::ids::{AgentId, SessionId};
use crate::protocol::{Check, PolicyLine, Verdict, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// How many calls were decided. Collecting a grant is not another call.
    pub calls: u64,
    /// The calls whose first verdict is now another, in the order made.
    pub changed: Vec<Changed>,
    /// The calls that are still held, but with a question that the operator was not asked.
    pub reasked: Vec<Changed>,
    /// The calls whose verdict turns on a payload that was erased or left out. They count as recorded.
    pub undetermined: Vec<Undetermined>,
    pub prompts: Prompts,
    /// The draft's compositions, sequences and lasting budgets that had no finding.
    pub unfired: Vec<Text>,
}

/// How many times an operator is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompts {
    pub was: u64,
    pub now: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changed {
    pub session: SessionId,
    pub agent: AgentId,
    pub call: Text,
    pub tool: Text,
    pub was: Verdict,
    pub now: Verdict,
    /// The check behind the new verdict or, if that is `allow`, behind the old one. So too the next three.
    pub check: Option<Check>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<PolicyLine>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Text>,
    /// Had every earlier call kept its verdict, this one would have too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: bool,
    /// Nobody was asked this question. The call did run, so the replay goes on as if it were approved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assumed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undetermined {
    pub session: SessionId,
    pub agent: AgentId,
    pub call: Text,
    pub tool: Text,
    pub was: Verdict,
}

/// The changes that one rule is responsible for.
#[derive(Debug)]
pub struct Group<'a> {
    pub now: Verdict,
    pub changes: Vec<&'a Changed>,
}

impl Report {
    /// Newly denied, then held, then allowed, each with its largest group first.
    pub fn groups(&self) -> Vec<Group<'_>> {
        fn cause(change: &Changed) -> impl Ord {
            let line = change.line.as_ref().map(|line| (&line.file, line.line));
            (change.now, change.check, &change.rule, line, change.rule.is_none().then_some(&change.tool))
        }
        let mut changes: Vec<&Changed> = self.changed.iter().collect();
        changes.sort_by_key(|change| cause(change));
        let groups = changes.chunk_by(|left, right| cause(left) == cause(right));
        let mut groups: Vec<Group> =
            groups.filter_map(|changes| Some(Group { now: changes.first()?.now, changes: changes.to_vec() })).collect();
        groups.sort_by_key(|group| std::cmp::Reverse((group.now, group.changes.len())));
        groups
    }
}
