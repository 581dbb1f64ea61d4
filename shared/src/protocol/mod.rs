//! What travels between the daemon and its clients. `docs/protocol.md` describes it for people.
//!
//! Parameters refuse unknown fields, since a misspelt limit must not pass for no limit. Results accept them, so that
//! an older client keeps working.

mod agent;
mod check;
mod finding;
mod operator;
mod paths;
pub mod rpc;
mod views;
mod watch;
mod words;
mod workbench;

pub use agent::*;
pub use check::*;
pub use finding::*;
pub use operator::*;
pub use paths::*;
pub use views::*;
pub use watch::*;
pub use words::*;
pub use workbench::*;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The largest message, in either direction but for an operator's results.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The parameters of a method, which tie its name to the type of its result.
pub trait Method: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;
}

/// The result of a method that has nothing to say: `{}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {}

macro_rules! methods {
    ($($name:literal: $params:ty => $reply:ty,)*) => {
        $(impl Method for $params {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })*
    };
}

methods! {
    "session.open": OpenSession => Admitted,
    "session.say": Say => Done,
    "agent.delegate": Delegate => Admitted,
    "agent.close": Close => Done,
    "call.authorize": Authorize => Decision,
    "call.await": Await => Decision,
    "call.report": Report => Done,
    "role.tools": RoleTools => Usable,
    "command.paths": CommandPaths => PathWords,

    "watch": Watch => News,
    "policy.status": GetStatus => Status,
    "session.list": ListSessions => Sessions,
    "agent.describe": DescribeAgent => AgentDetail,
    "decision.list": ListDecisions => Decisions,
    "decision.describe": DescribeDecision => DecisionDetail,
    "approval.list": ListApprovals => Approvals,
    "approval.resolve": Resolve => Done,
    "agent.revoke": Revoke => Done,
    "session.pause": PauseSession => Done,
    "gate.pause": PauseGate => Done,
    "session.brief": Brief => Done,
    "lift.revoke": RevokeLift => Done,
    "session.export": crate::recording::Selection => Exported,
    "policy.read": ReadPolicy => PolicyFile,
    "policy.publish": PublishPolicy => Done,
    "key.list": ListKeys => Keys,
    "key.add": AddKey => NewKey,
    "key.revoke": RevokeKey => Done,
}

/// For `skip_serializing_if`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
