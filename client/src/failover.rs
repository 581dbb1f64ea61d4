//! When a client that knows several daemons turns to the next.

use std::time::Duration;

use remit_shared::protocol::*;
use serde_json::value::RawValue;

use crate::Error;

/// With another daemon to try, one that is silent gets less time. A sound one can wait 3 seconds for a lock.
pub(crate) const CONNECT_DEADLINE: Duration = Duration::from_secs(2);
pub(crate) const REPLY_DEADLINE: Duration = Duration::from_secs(4);

/// A call that is sent again is charged once. At worst, a session or an agent is left over that nobody has a token for.
const AGENT_METHODS: [&str; 9] = [
    Authorize::NAME,
    Await::NAME,
    Report::NAME,
    OpenSession::NAME,
    Delegate::NAME,
    Say::NAME,
    Propose::NAME,
    Close::NAME,
    RoleTools::NAME,
];
const LISTING_METHODS: [&str; 4] = [GetStatus::NAME, ListSessions::NAME, ListApprovals::NAME, ListKeys::NAME];

#[derive(PartialEq)]
pub(crate) enum Failure {
    /// The daemon never had the request.
    Unsent,
    /// It may have acted on it.
    Unanswered,
}

pub(crate) fn may_repeat(method: &str) -> bool {
    AGENT_METHODS.contains(&method) || LISTING_METHODS.contains(&method)
}

/// None if another daemon would answer the same.
pub(crate) fn failure(method: &str, result: &Result<Box<RawValue>, Error>) -> Option<Failure> {
    let is_undecided = |decision: Decision| decision.verdict == Verdict::Deny && decision.check.is_none();
    match result {
        Ok(result) if [Authorize::NAME, Await::NAME].contains(&method) => {
            serde_json::from_str(result.get()).is_ok_and(is_undecided).then_some(Failure::Unanswered)
        }
        Err(Error::NoDaemon { .. } | Error::Refused { .. } | Error::Unverified { .. }) => Some(Failure::Unsent),
        Err(Error::Lost | Error::TimedOut(_)) => Some(Failure::Unanswered),
        Err(Error::Rpc(error)) if error.is_unavailable() => Some(Failure::Unanswered),
        _ => None,
    }
}
