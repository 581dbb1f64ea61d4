//! The key that says who answers. Rules, tools, `intent` and `approvals` all take it.

use super::shapes::*;
use super::table::{Key, Table, key};
use crate::protocol::{Extent, Group};

pub(super) const APPROVERS_KEY: Key =
    key("approvers", || APPROVERS.schema(), "Who may answer a held call. The nearest setting wins, key by key.");

pub(crate) const APPROVERS: Table = Table {
    what: "`approvers`",
    keys: &[&[
        key("groups", || one_or_many(words(Group::ALL)), "Any one of these may answer. Default: operators."),
        key(
            "for",
            || words(Extent::ALL),
            "How long the user's yes lasts at a host's own prompt, which offers no choice. Default: once.",
        ),
    ]],
};
