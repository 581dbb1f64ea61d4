//! Who may answer a held call.

use crate::protocol::{Extent, Group};
use crate::time::Duration;

/// The key `approvers` of a rule, a tool, `intent` or `approvals`. What is `None` was not written there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Approvers {
    /// There is at least one.
    pub groups: Option<Vec<Group>>,
    /// How many different keys must say yes. It is at least one.
    pub count: Option<u32>,
    /// How long a question, or an uncollected grant, lasts.
    pub timeout: Option<Duration>,
    /// How long the user's yes lasts at a host's own prompt.
    pub extent: Option<Extent>,
}

/// The [`Approvers`] of one finding, with each key taken from the nearest place that sets it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FindingApprovers<'a> {
    pub(crate) groups: &'a [Group],
    pub(crate) count: u32,
    pub(crate) timeout: Duration,
    pub(crate) extent: Extent,
}

impl FindingApprovers<'_> {
    /// The user is one person, and any other group may have any number of keys.
    pub(crate) fn is_reachable(&self) -> bool {
        self.count == 1 || self.groups.iter().any(|group| *group != Group::User)
    }

    /// Whether a yes for the session, from one who is in these groups, lifts the finding.
    pub(crate) fn is_lifted_by(&self, groups: &[Group]) -> bool {
        self.count == 1 && groups.iter().any(|group| self.groups.contains(group))
    }
}
