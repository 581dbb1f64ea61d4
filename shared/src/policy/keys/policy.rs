//! The keys at the top of a policy, and those of its settings and roles.

use serde_json::{Value, json};

use super::approvers::APPROVERS_KEY;
use super::deeds::programs;
use super::rules::{RULE_MODES, RULE_VERDICTS, WINDOW};
use super::shapes::*;
use super::table::{Key, Table, key};
use crate::protocol::Mode;

pub(crate) const MAX_DELEGATION_DEPTH: u32 = 64;

pub(crate) const POLICY: Table = Table { what: "a policy", keys: &[FILE_KEYS, NAMED_PARTS, LISTED_PARTS, ROOT_KEYS] };

/// What each file says of itself.
pub(crate) const FILE_KEYS: &[Key] = &[
    key("version", || json!({"enum": [1, "1"]}), "The version of the policy language. The root file needs it."),
    key("include", texts, "Other files, relative to this one. They may hold sets, tools, roles, programs and rules."),
];

/// Mappings that an included file may add to. What it adds replaces nothing, and permits nothing by itself.
pub(crate) const NAMED_PARTS: &[Key] = &[
    key("sets", || by_name(defined("matcher")), "Named matchers."),
    key("tools", || by_name(defined("tool")), "The tools that exist, by name or glob. Any other is denied."),
    key("roles", || by_name(defined("role")), "What each kind of agent may call, spend and pass down."),
    key("programs", programs, "What programs do with their words, in the form of the catalogue's entries."),
];

/// Lists that an included file may add to. What it adds only forbids.
pub(crate) const LISTED_PARTS: &[Key] = &[
    key("budgets", || list(defined("budget")), "Budgets that outlive sessions and restarts."),
    key("compositions", || list(defined("composition")), "Patterns of calls that must not be completed."),
    key("sequences", || list(defined("sequence")), "Calls that need an earlier call."),
    key("conditions", || list(defined("condition")), "What must be true of a call, the session's facts and the time."),
];

/// What only the root file may hold, so that including a file cannot loosen the policy.
const ROOT_KEYS: &[Key] = &[
    key("known", || by_name(defined("matcher")), "For each kind, the values that are always known as it."),
    key("exceptions", || list(defined("exception")), "Calls about which a rule no longer asks."),
    key("pins", || by_name(text()), "For each tool's name, what its server said of it, as JSON in a string."),
    key("mode", || words(RULE_MODES), "With audit, findings are recorded and stop nothing. Default: enforce."),
    key("intent", || INTENT.schema(), "How the user's words are weighed."),
    key("secrets", || SECRETS.schema(), "What happens when a secret would leave."),
    key("approvals", || APPROVALS.schema(), "Calls that are held for a person."),
    key("limits", || LIMITS.schema(), "Limits on delegation, and on how long things are remembered."),
    key(
        "tests",
        || list(defined("test")),
        "Short sessions with the verdicts expected, which `remit policy test` runs.",
    ),
];

pub(crate) const INTENT: Table = Table {
    what: "`intent`",
    keys: &[&[
        key(
            "mode",
            || words(Mode::ALL),
            "Whether the intent check acts, only records, or does not run. Default: enforce.",
        ),
        key("allow_at", score, "The score from which an action counts as asked for. Default: 0.6."),
        key("deny_below", score, "Below this score a call is denied instead of held. Default: 0."),
        key("confirmations", flag, "A plain yes from the user counts as asking for what the agent has just proposed."),
        key("model", text, "A sentence model that adds paraphrases: OWNER/NAME on the Hugging Face Hub, or a folder."),
        APPROVERS_KEY,
    ]],
};

pub(crate) const SECRETS: Table = Table {
    what: "`secrets`",
    keys: &[&[key("verdict", || words(RULE_VERDICTS), "For a call that would send out a secret. Default: deny.")]],
};

pub(crate) const APPROVALS: Table = Table {
    what: "`approvals`",
    keys: &[&[
        key("timeout", duration, "How long a question, or an uncollected grant, lasts. Default: 10m."),
        APPROVERS_KEY,
    ]],
};

pub(crate) const LIMITS: Table = Table {
    what: "`limits`",
    keys: &[&[
        key(
            "depth",
            || with(count(), "maximum", MAX_DELEGATION_DEPTH),
            "How far below the root an agent may be. Default: 8.",
        ),
        key("in_flight", duration, "When an unreported call becomes unknown. Default: 1h."),
        key("idle", duration, "When an unused session ends. Default: 7d."),
        key("keys", duration, "How long an idempotency key is remembered. Default: 30d."),
    ]],
};

pub(crate) const ROLE: Table = Table {
    what: "a role",
    keys: &[&[
        key("root", flag, "It may open a session."),
        key("tools", texts, "The names and globs that it may call."),
        key("delegates", || DELEGATES.schema(), "What it may hand to sub-agents."),
        key(
            "args",
            || by_name(by_name(defined("bounds"))),
            "Limits by tool and argument, which bind its sub-agents too.",
        ),
        key("budget", || by_name(defined("limit")), "By meter, what it and its sub-agents may spend together."),
    ]],
};

pub(crate) const DELEGATES: Table = Table {
    what: "`delegates`",
    keys: &[&[
        key("roles", texts, "The roles that it may give to a sub-agent."),
        key("tools", texts, "What those below it may call. Default: its own tools."),
    ]],
};

/// It stands in a request, or in a test.
pub(crate) const SCOPE: Table = Table {
    what: "a scope",
    keys: &[&[
        key("tools", texts, "The only tools that it may call."),
        key("args", || by_name(by_name(defined("bounds"))), "Limits by tool and argument."),
    ]],
};

pub(crate) const LIMIT: Table = Table { what: "a limit", keys: &[WINDOW] };

fn score() -> Value {
    json!({"type": "number", "minimum": 0, "maximum": 1})
}
