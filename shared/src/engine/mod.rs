//! The engine: a request and a session give events, and a session is a fold of its events.
//!
//! A [`Turn`] is one request against one session. The daemon, replay and [`MemoryEngine`] differ only in where the
//! turn's time and ledger come from, and in what they do with its events.
//!
//! Each of these layers uses only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `turn` | Validates a request, decides it and records what follows. |
//! | `session` | Folds events into the shared state and into the checks' own. |
//! | `checks` | Judges a call. Each check is one file, with its own state if it has any. |
//! | `evaluation` | Works out a policy's expressions for a call. |
//! | `call` | Reads a call's arguments as the policy types them. |
//! | `state` | Holds what every check may read: the agents, the calls and the parts below. |
//! | `approvals`, `facts`, `provenance`, `rules`, `secrets` | Each keeps one kind of history. |
//! | `lifts`, `quorum` | Say what a yes for the session covers, and which yeses a held call needs. |

mod active_policy;
mod approvals;
mod call;
mod charges;
mod checks;
mod evaluation;
mod facts;
mod fault;
mod history;
mod ids;
mod lifts;
mod memory_engine;
mod pauses;
mod pools;
mod provenance;
mod quorum;
mod rules;
mod secrets;
mod session;
mod state;
mod turn;
mod weight;

pub use active_policy::ActivePolicy;
pub(crate) use call::Call;
pub(crate) use checks::{MissingFromLedger, MissingHistory, MissingPayloads};
pub use fault::Fault;
pub use history::History;
pub use memory_engine::MemoryEngine;
pub use pauses::Pauses;
pub(crate) use quorum::groups_of;
pub use session::Session;
pub(crate) use turn::PendingDecision;
pub use turn::{Request, Turn};
