//! Budgets that outlive sessions, and how they are divided into pools.

use super::role::{CALLS, Limit};
use super::tool::Tool;
use crate::Text;
use crate::amount::Amount;
use crate::expression::Program;
use crate::protocol::{Mode, PolicyLine};
use crate::time::Duration;
use crate::value::ArgType;

/// A budget that outlives sessions and restarts.
#[derive(Clone, Debug)]
pub struct LastingBudget {
    /// Unique among rules and lasting budgets.
    pub name: Text,
    /// Where it starts.
    pub line: Option<PolicyLine>,
    /// `calls`, or a meter from a tool's `cost`.
    pub meter: Text,
    /// It holds for each pool, and is inclusive.
    pub limit: BudgetLimit,
    /// The length of a sliding window. Without one, all that was ever spent counts.
    pub per: Option<Duration>,
    /// Each subject has its own pools.
    pub by_subject: bool,
    /// Each combination of these arguments' values has its own pool. They are sorted by name.
    pub by_arguments: Vec<(Text, ArgType)>,
    /// With `audit`, its findings are recorded and stop nothing. It is never `off`.
    pub mode: Mode,
}

/// A lasting budget's `limit`.
#[derive(Clone, Debug)]
pub enum BudgetLimit {
    /// The same for every call.
    Fixed(Amount),
    /// Worked out for each call.
    Computed(Box<Program>),
}

impl LastingBudget {
    /// What binds one pool while the limit is this.
    pub(crate) fn limited_to(&self, limit: Amount) -> Limit {
        Limit { meter: self.meter.clone(), limit, per: self.per, line: self.line.clone() }
    }

    /// None unless the limit is computed.
    pub(crate) fn expression(&self) -> Option<&Program> {
        if let BudgetLimit::Computed(program) = &self.limit { Some(program) } else { None }
    }

    /// The limit, if neither it nor the pool depends on the call.
    pub(crate) fn plain_limit(&self) -> Option<Amount> {
        if let BudgetLimit::Fixed(limit) = self.limit
            && !self.is_by_argument()
        {
            Some(limit)
        } else {
            None
        }
    }

    /// Whether a call of the tool draws on it. On `calls`, a tool that lacks the arguments in `by` does not.
    pub(crate) fn counts(&self, tool: &Tool) -> bool {
        tool.is_charged_on(&self.meter)
            && (self.meter != CALLS || self.argument_names().all(|name| tool.arg(name).is_some()))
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
