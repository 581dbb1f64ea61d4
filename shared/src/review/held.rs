//! What an answer or a lapse is about. Its event names only an approval's number.

use foldhash::HashMap;

use crate::Text;
use crate::ids::ApprovalId;
use crate::protocol::{Answer, Check, words};
use crate::record::{Change, Decided, Event};
use crate::time::Timestamp;

/// No event names the approvals that end with their agent, so the cache is emptied at this size.
const MAX_CACHED: usize = 20_000;

/// A call that was held, from the decision that asked about it.
#[derive(Clone, Debug)]
pub struct HeldCall {
    /// When it was first held.
    pub asked: Timestamp,
    /// The agent that made it.
    pub agent: u32,
    /// The id under which it waited last.
    pub call: Text,
    /// The one that would run.
    pub tool: Text,
    /// What asked, each once, in the order of the checks.
    pub causes: Vec<Cause>,
    /// False once it has a grant, which may still lapse unused.
    pub is_waiting: bool,
}

/// A check or a named rule that stops calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    /// The one that had the finding.
    pub check: Check,
    /// The composition, sequence, condition or lasting budget, if the finding is of one.
    pub rule: Option<Text>,
}

words! {
    /// How the wait of a held call ended.
    Resolution {
        /// It had every yes that it needed.
        Approved = "approved",
        /// Someone said no.
        Refused = "refused",
        /// Nobody answered in time.
        Lapsed = "lapsed",
        /// The host asks its user, and only the call's report shows their answer.
        Host = "host",
        /// It was decided again, and no longer needed that answer.
        Settled = "settled",
    }
}

/// A cache of the approvals that are open, as of the last event that it was given.
#[derive(Debug, Default)]
pub struct HeldCalls(HashMap<ApprovalId, HeldCall>);

impl HeldCalls {
    /// Takes an event. If that is about an earlier approval, it returns the approval's call as it stood before.
    /// `find` gives one that is not cached.
    pub fn apply<E>(
        &mut self,
        event: &Event,
        find: impl FnOnce(u32) -> Result<Option<HeldCall>, E>,
    ) -> Result<Option<HeldCall>, E> {
        let mut before = None;
        if let Some(number) = event.change.earlier_approval() {
            let id = event.session.approval(number);
            before = self.0.remove(&id).map_or_else(|| find(number), |cached| Ok(Some(cached)))?;
            if let Some(after) = before.clone().and_then(|held| held.after(&event.change)) {
                self.insert(id, after);
            }
        }
        if let Some((number, held)) = HeldCall::opened_by(event) {
            self.insert(event.session.approval(number), held);
        }
        Ok(before)
    }

    fn insert(&mut self, id: ApprovalId, held: HeldCall) {
        if self.0.len() >= MAX_CACHED {
            self.0.clear();
        }
        self.0.insert(id, held);
    }
}

impl HeldCall {
    /// The approval's number and its call, if the event puts a new question. A call that is sent again does not.
    pub fn opened_by(event: &Event) -> Option<(u32, Self)> {
        let Change::Decided(decided) = &event.change else { return None };
        let number = decided.approval.filter(|_| decided.approval != decided.follows)?;
        let (call, tool) = (decided.call.clone(), decided.tool.clone());
        Some((
            number,
            Self { asked: event.at, agent: decided.agent, call, tool, causes: decided.causes(), is_waiting: true },
        ))
    }

    /// How a change that is about its approval leaves it. None if that is no longer open.
    pub fn after(self, change: &Change) -> Option<Self> {
        match (change, change.resolution()) {
            (Change::Decided(decided), None) => Some(Self { call: decided.call.clone(), ..self }),
            (Change::Decided(_), _) | (_, Some(Resolution::Refused | Resolution::Lapsed)) => None,
            (_, Some(_)) => Some(Self { is_waiting: false, ..self }),
            (_, None) => Some(self),
        }
    }
}

impl Cause {
    /// The rule's name, or else the check's.
    pub fn name(&self) -> Text {
        self.rule.clone().unwrap_or_else(|| self.check.word().into())
    }
}

impl Decided {
    /// All that would have given the verdict by itself, each once. An allowed call has none.
    pub fn causes(&self) -> Vec<Cause> {
        let mut causes = Vec::new();
        for finding in self.findings.iter().filter(|finding| !finding.audit && finding.verdict == self.verdict) {
            let cause = Cause { check: finding.check, rule: finding.rule.clone() };
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        causes
    }
}

impl Change {
    /// The number of the approval that it answers, ends, uses or takes over.
    pub fn earlier_approval(&self) -> Option<u32> {
        match self {
            Self::Decided(decided) => decided.follows,
            Self::Answered(answer) | Self::PartlyApproved(answer) => Some(answer.approval),
            Self::Lapsed { approval } | Self::Settled { approval, .. } | Self::YesWithdrawn { approval, .. } => {
                Some(*approval)
            }
            _ => None,
        }
    }

    /// How it ends the wait on that approval, if the call still waits.
    pub fn resolution(&self) -> Option<Resolution> {
        Some(match self {
            Self::Answered(answer) => match answer.verdict {
                Answer::Allow => Resolution::Approved,
                Answer::Deny => Resolution::Refused,
                Answer::Host => Resolution::Host,
            },
            Self::Lapsed { .. } => Resolution::Lapsed,
            Self::Settled { .. } => Resolution::Settled,
            Self::Decided(decided) if decided.follows.is_some() && decided.follows != decided.approval => {
                Resolution::Settled
            }
            _ => return None,
        })
    }
}
