//! The examples under `tests`: short sessions with the verdicts expected. They never affect a decision.

use crate::Text;
use crate::json::Json;
use crate::protocol::{Answer, Check, Delegate, Extent, Group, OpenSession, Outcome, PolicyLine, Verdict};
use crate::time::{Duration, Timestamp};

/// One entry of a policy's `tests`.
#[derive(Clone, Debug)]
pub struct Example {
    /// Unique among the tests.
    pub name: Text,
    /// Where the test starts.
    pub line: PolicyLine,
    /// The time at which it starts, if it says.
    pub now: Option<Timestamp>,
    /// The first opens a session.
    pub steps: Vec<(PolicyLine, Act)>,
}

/// One step of an example. A session's agents are numbered in the order that they start, from the root at 0.
#[derive(Clone, Debug)]
pub enum Act {
    /// Opens a session, in which the later steps happen.
    Open(OpenSession),
    /// Starts a sub-agent.
    Delegate {
        /// The number of the agent that delegates.
        by: u32,
        /// It has no token, which only a running session can give.
        request: Delegate,
        /// `allow` or `deny`.
        expect: Verdict,
    },
    /// Has a call decided, and reports it if it runs.
    Call(ExampleCall),
    /// More words from the user.
    Say(Text),
    /// What the agent shows the user.
    Propose(Text),
    /// Lets this much time pass.
    Wait(Duration),
}

/// A call in an example, with what is expected of it.
#[derive(Clone, Debug)]
pub struct ExampleCall {
    /// The number of the agent that calls.
    pub by: u32,
    /// The name that is called. The policy may lack it only if `check` is `tool`.
    pub tool: Text,
    /// An empty object, if none are written.
    pub args: Json,
    /// What its paths and globs really name, as an adapter would say.
    pub links: Option<Json>,
    /// The text of the files that it runs, as an adapter would send it.
    pub scripts: Option<Json>,
    /// What `$repository` and `$temp` stand for, in place of the session's.
    pub places: Option<Json>,
    /// The verdict before any person answers.
    pub expect: Verdict,
    /// Some finding that gives the verdict must come from this check.
    pub check: Option<Check>,
    /// Likewise for a rule or a lasting budget.
    pub rule: Option<Text>,
    /// The groups that it must be put to, in order, and no others.
    pub approvers: Option<Vec<Group>>,
    /// The largest `count` among its needs.
    pub yeses: Option<u32>,
    /// What its approvers say if the call is held.
    pub answer: Option<(Answer, Extent)>,
    /// What is reported, if the call runs.
    pub outcome: Outcome,
    /// What the tool returns, if the call runs.
    pub result: Option<Json>,
    /// The reported cost, by meter.
    pub cost: Option<Json>,
}
