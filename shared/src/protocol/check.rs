//! The names of the checks.

use super::words::words;

words! {
    /// In the order that they run.
    Check {
        Identity = "identity",
        Tool = "tool",
        Role = "role",
        Arguments = "arguments",
        Ceiling = "ceiling",
        Scope = "scope",
        Idempotency = "idempotency",
        Budget = "budget",
        Sequence = "sequence",
        Composition = "composition",
        Intent = "intent",
        Approval = "approval",
    }
}
