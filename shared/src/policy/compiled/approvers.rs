//! Who may answer a held call.

use crate::protocol::{Extent, Group};

/// The key `approvers` of a rule, a tool, `intent` or `approvals`. What is `None` was not written there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Approvers {
    /// There is at least one.
    pub groups: Option<Vec<Group>>,
    /// How long the user's yes lasts at a host's own prompt.
    pub extent: Option<Extent>,
}
