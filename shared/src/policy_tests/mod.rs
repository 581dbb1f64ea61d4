//! A policy's own tests, as `remit policy test` runs them and as the daemon does before it publishes a draft.

mod runner;

pub use self::runner::{Actual, Expected, Mismatch, Runner, start_of};

use std::fmt;

use serde::Serialize;

use crate::Text;
use crate::engine::ActivePolicy;
use crate::policy::Policy;
use crate::protocol::{Check, Group, Mode, PolicyLine};
use crate::value::Protected;

/// An error names this many failed tests, and counts the rest.
const MAX_NAMED_FAILURES: usize = 3;

/// What came of one test.
#[derive(Debug, Serialize)]
pub struct Tested {
    /// As the policy gives it.
    pub name: Text,
    /// Where the test begins.
    #[serde(flatten)]
    pub line: PolicyLine,
    /// The first step that went otherwise. Those after it are not run.
    pub failure: Option<Mismatch>,
}

/// The tests that a policy fails, of which there is at least one.
#[derive(Debug, thiserror::Error)]
pub struct FailedTests(Vec<(Text, Mismatch)>);

/// Runs each test on an engine of its own.
pub fn run(policy: Policy, protected: Protected) -> Vec<Tested> {
    let active = ActivePolicy::new(enforced(policy), protected);
    let tested = active.policy.tests.iter().map(|test| Tested {
        name: test.name.clone(),
        line: test.line.clone(),
        failure: Runner::new(active.clone(), start_of(test)).run(test).next(),
    });
    tested.collect()
}

/// A policy without tests fails none.
pub fn check(policy: Policy, protected: Protected) -> Result<(), FailedTests> {
    let failed: Vec<_> = run(policy, protected).into_iter().filter_map(|it| Some((it.name, it.failure?))).collect();
    if failed.is_empty() { Ok(()) } else { Err(FailedTests(failed)) }
}

/// So that tests and explanations mean the same before and after `mode: audit` is lifted.
pub fn enforced(mut policy: Policy) -> Policy {
    policy.mode = Mode::Enforce;
    policy
}

impl fmt::Display for FailedTests {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the draft fails {} of its tests", self.0.len())?;
        for (index, (name, Mismatch { line, expected, actual, .. })) in (0..MAX_NAMED_FAILURES).zip(&self.0) {
            let lead = if index == 0 { ':' } else { ';' };
            let got = actual.beside(expected);
            write!(formatter, "{lead} \"{name}\" expected {expected} and got {got} ({line})")?;
        }
        match self.0.len().saturating_sub(MAX_NAMED_FAILURES) {
            0 => Ok(()),
            more => write!(formatter, "; and {more} more"),
        }
    }
}

/// `deny by composition (large)`.
impl fmt::Display for Expected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.verdict, by(self.check))?;
        self.rule.iter().try_for_each(|rule| write!(formatter, " ({rule})"))?;
        self.yeses.iter().try_for_each(|yeses| write!(formatter, ", needing {yeses}"))?;
        let mut words = self.approvers.iter().map(|groups| groups.iter().map(Group::word).collect::<Vec<_>>());
        words.try_for_each(|words| write!(formatter, ", put to {}", words.join(" and ")))
    }
}

impl Actual {
    /// `ask by composition`, with who must approve if the test says who should.
    pub fn beside(&self, expected: &Expected) -> String {
        let is_tested = expected.approvers.is_some() || expected.yeses.is_some();
        let needs =
            self.needs.iter().filter(|_| is_tested).map(|it| format!(", needing {} from {}", it.count, it.who()));
        format!("{}{}{}", self.verdict, by(self.check), needs.collect::<String>())
    }
}

fn by(check: Option<Check>) -> String {
    check.map(|check| format!(" by {check}")).unwrap_or_default()
}
