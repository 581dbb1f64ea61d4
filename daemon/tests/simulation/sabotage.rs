//! Ways to break the gate on purpose, which show that the auditor can fail.

use std::path::Path;

use remit_shared::engine::ActivePolicy;
use remit_shared::ledger::{Row, Uses, Window};
use remit_shared::policy::Policy;

use super::rules::Rules;
use super::transcript::Request;
use crate::state_folder::DATABASE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    IgnoresTheRootsBudget,
    ForgetsSpending,
    ForgetsKeys,
    /// A call is allowed where it should be held, if its like was allowed before.
    KeepsGrants,
    /// The answer `host` leaves a grant, as a yes does.
    TakesHostForYes,
    /// One yes is enough, whatever the policy says.
    IgnoresTheCount,
    /// A key's second yes passes for another key's.
    CountsAKeyTwice,
    /// A key stays in force when it is revoked, and so do its yeses.
    KeepsRevokedKeys,
    SwallowsRevocations,
    SwallowsPauses,
    SwallowsReports,
    NeverFlushes,
    /// Time stands still until a clock that was set back has caught up.
    TrustsTheWallClock,
    RecordsAnotherPolicy,
    AltersTheRecord,
    /// The gate is woken by requests alone.
    NeverWakes,
}

impl Sabotage {
    pub fn active(sabotage: Option<Self>, rules: Rules) -> ActivePolicy {
        let parse = |rules: Rules| Policy::parse("policy.yaml", &rules.text()).unwrap();
        let lax = Rules { lead: 1_000_000, ..rules };
        let policy = match sabotage {
            Some(Self::IgnoresTheRootsBudget) => parse(lax),
            Some(Self::IgnoresTheCount) => parse(Rules { from_finance: rules.from_finance.min(1), ..rules }),
            Some(Self::RecordsAnotherPolicy) => {
                let mut policy = parse(rules);
                policy.files = parse(lax).files;
                policy
            }
            _ => parse(rules),
        };
        ActivePolicy::new(policy, Default::default())
    }

    pub fn misread(sabotage: Option<Self>, row: Row) -> Row {
        match (sabotage, row) {
            (Some(Self::ForgetsSpending), Row::Window(_)) => Row::Window(Window::new(Some("2m".parse().unwrap()))),
            (Some(Self::ForgetsKeys), Row::Uses(_)) => Row::Uses(Uses::default()),
            (_, row) => row,
        }
    }

    /// Whether the request is acknowledged and never done.
    pub fn swallows(self, request: &Request) -> bool {
        matches!(
            (self, request),
            (Self::SwallowsRevocations, Request::Revoke(_))
                | (Self::KeepsRevokedKeys, Request::RevokeKey(_))
                | (Self::SwallowsPauses, Request::Pause(_))
                | (Self::SwallowsReports, Request::Report(..))
        )
    }

    pub fn afterwards(self, state: &Path) {
        if self == Self::AltersTheRecord {
            let database = rusqlite::Connection::open(state.join(DATABASE)).unwrap();
            database.execute("UPDATE events SET at = at + 1 WHERE position = 1", []).unwrap();
        }
    }
}
