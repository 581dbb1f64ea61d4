//! Budgets that outlive sessions, and how they are divided into pools.

use super::role::{CALLS, Limit};
use super::tool::Tool;
use crate::Text;
use crate::protocol::Mode;
use crate::value::ArgType;

/// A budget that outlives sessions and restarts.
#[derive(Clone, Debug)]
pub struct LastingBudget {
    /// Unique among rules and lasting budgets.
    pub name: Text,
    /// It holds for each pool.
    pub limit: Limit,
    /// Each subject has its own pools.
    pub by_subject: bool,
    /// Each combination of these arguments' values has its own pool. They are sorted by name.
    pub by_arguments: Vec<(Text, ArgType)>,
    /// With `audit`, its findings are recorded and stop nothing. It is never `off`.
    pub mode: Mode,
}

impl LastingBudget {
    /// Whether a call of the tool draws on it. On `calls`, a tool that lacks the arguments in `by` does not.
    pub(crate) fn counts(&self, tool: &Tool) -> bool {
        tool.is_charged_on(&self.limit.meter)
            && (self.limit.meter != CALLS || self.argument_names().all(|name| tool.arg(name).is_some()))
    }

    pub(crate) fn argument_names(&self) -> impl Iterator<Item = &Text> {
        self.by_arguments.iter().map(|(name, _)| name)
    }

    pub(crate) fn is_by_argument(&self) -> bool {
        !self.by_arguments.is_empty()
    }
}

impl Tool {
    pub(crate) fn is_charged_on(&self, meter: &str) -> bool {
        meter == CALLS || self.costs.iter().any(|(own, _)| own == meter)
    }
}
