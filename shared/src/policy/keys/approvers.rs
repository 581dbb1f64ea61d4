//! The key that says who answers. Rules, tools, `intent` and `approvals` all take it.

use serde_json::Value;

use super::shapes::*;
use super::table::{Key, Table, key};
use crate::protocol::Extent;

pub(crate) const MAX_YESES: u32 = 16;

pub(super) const APPROVERS_KEY: Key =
    key("approvers", || APPROVERS.schema(), "Who may answer a held call. The nearest setting wins, key by key.");

pub(crate) const APPROVERS: Table = Table {
    what: "`approvers`",
    keys: &[&[
        key("groups", texts, "Who may say yes: user, operators, or a group of approver keys. Default: operators."),
        key("count", yeses, "How many different keys of these groups must say yes. Default: 1."),
        key("timeout", duration, "How long the call may wait. Default: `approvals.timeout`."),
        key(
            "for",
            || words(Extent::ALL),
            "How long the user's yes lasts at a host's own prompt, which offers no choice. Default: once.",
        ),
    ]],
};

fn yeses() -> Value {
    with(with(count(), "minimum", 1), "maximum", MAX_YESES)
}
