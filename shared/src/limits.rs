//! The fixed limits on one session. `docs/limits.md` lists them with the daemon's.

/// Calls waiting for an operator.
pub const MAX_HELD_CALLS: usize = 32;
/// The root and every sub-agent, also those that have ended.
pub const MAX_AGENTS: usize = 10_000;
/// Every call id is remembered, since none may be used twice.
pub(crate) const MAX_CALLS: usize = 1_000_000;
/// What is kept for calls that are held, or allowed and not yet reported.
pub const MAX_UNFINISHED_BYTES: usize = 128 << 20;
/// Calls that rules remember, each counted once for every rule, step and `same` value that it is kept under.
pub const MAX_RULE_PROGRESS: usize = 250_000;
/// Different reasons that are kept, to give again if a denied call is sent again.
pub const MAX_DENIAL_REASONS: usize = 1024;
/// One message of the user's, and all that a session keeps of them.
pub const MAX_WORDS_BYTES: usize = 1 << 20;
/// A person is not taken to have read a longer proposal, so it cannot be confirmed.
pub const MAX_PROPOSAL_CHARS: usize = 2000;
/// Values known from `session.open` or vouched for. Past this, results vouch for nothing more.
pub const MAX_KNOWN_VALUES: usize = 100_000;
/// Those values together, with their labels.
pub const MAX_ALL_KNOWN_BYTES: usize = 16 << 20;
/// A longer value is never vouched for.
pub const MAX_KNOWN_VALUE_BYTES: usize = 2048;
/// All the free text that results vouch for. Past this, no more of it counts.
pub(crate) const MAX_VOUCHED_TEXT_BYTES: usize = 1 << 20;
/// The keys of facts, of all kinds together. Past this, whether there is a fact for any other key is unknown.
pub const MAX_FACTS: usize = 100_000;
/// What those facts take in memory.
pub const MAX_ALL_FACTS_BYTES: usize = 64 << 20;
/// What one fact takes. A larger one is unknown.
pub const MAX_FACT_BYTES: usize = 1 << 20;
/// Different links, addresses or words that are judged in one argument. With more, the call asks.
pub const MAX_TEXT_TARGETS: usize = 256;
/// A role, name, subject, join name, call id or tool name.
pub const MAX_NAME_BYTES: usize = 256;
/// A folder, or an operator's note.
pub(crate) const MAX_LINE_BYTES: usize = 4096;
/// A sub-agent's task, or a `scope` or `budget` as JSON.
pub const MAX_TERMS_BYTES: usize = 256 << 10;
/// The tasks of all sub-agents together.
pub const MAX_ALL_TASKS_BYTES: usize = 32 << 20;
/// Their scopes and budgets together, as JSON.
pub const MAX_ALL_BOUNDS_BYTES: usize = 4 << 20;
/// The files in one call's `scripts`.
pub const MAX_SCRIPTS: usize = 64;
/// Their names and texts together.
pub const MAX_ALL_SCRIPTS_BYTES: usize = 1 << 20;
/// The folders of one kind in `places`.
pub const MAX_PLACES: usize = 256;
/// Findings of one check with one verdict, in one decision.
pub const MAX_FINDINGS: usize = 32;
