//! What a replay found.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::ids::{AgentId, SessionId};
use crate::protocol::{Check, Operand, PolicyLine, Verdict, is_default};

/// How a replay differs from the record. `remit replay --json` prints it.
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
    /// How the operators' work would change.
    pub prompts: Prompts,
    /// The draft's rules and lasting budgets that had no finding.
    pub unfired: Vec<Text>,
    /// The versions of the catalogue of programs that the record names, other than the replay's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_catalogues: Vec<Text>,
}

/// How many times an operator is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompts {
    /// In the record.
    pub was: u64,
    /// In the replay.
    pub now: u64,
}

/// A call whose verdict, or question, differs from the recorded one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changed {
    /// The session that the call was made in.
    pub session: SessionId,
    /// The agent that made it.
    pub agent: AgentId,
    /// The id that the agent gave it, which is unique only for that agent.
    pub call: Text,
    /// The tool's name as it was sent.
    pub tool: Text,
    /// The recorded verdict.
    pub was: Verdict,
    /// The verdict in the replay.
    pub now: Verdict,
    /// The check behind the new verdict or, if that is `allow`, behind the old one.
    pub check: Option<Check>,
    /// The name of that check's rule or budget, if it has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<Text>,
    /// Where the policy says so, if one line does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<PolicyLine>,
    /// What that check found.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Text>,
    /// The values in the clause that now fails, if that check is `condition`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operands: Vec<Operand>,
    /// Had every earlier call kept its verdict, this one would have too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: bool,
    /// Nobody was asked this question. The call did run, so the replay goes on as if it were approved.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assumed: bool,
}

/// A call that cannot be decided again without a payload that is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undetermined {
    /// The session that the call was made in.
    pub session: SessionId,
    /// The agent that made it.
    pub agent: AgentId,
    /// The id that the agent gave it, which is unique only for that agent.
    pub call: Text,
    /// The tool's name as it was sent.
    pub tool: Text,
    /// The recorded verdict.
    pub was: Verdict,
}

/// The changes that one rule is responsible for.
#[derive(Debug)]
pub struct Group<'a> {
    /// The verdict that they all have in the replay.
    pub now: Verdict,
    /// In the order that the calls were made. Never empty.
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
