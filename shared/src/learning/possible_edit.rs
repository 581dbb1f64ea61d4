//! An edit that one finding calls for, and what all such edits have in common.

use crate::Text;
use crate::engine::Call;
use crate::policy::edit::{Edit, scalar};
use crate::policy::{Aim, ArgSpec, Target, Tool};
use crate::protocol::{Check, Finding};
use crate::secrets::MASK;

/// A longer value is prose or data, which a policy should not hold.
const MAX_VALUE_BYTES: usize = 256;

/// An edit that may take a finding away.
pub(super) struct PossibleEdit {
    pub edit: Edit,
    pub title: String,
    pub reach: Reach,
    /// What the finding was about. Different ones show that the edit is not for one value alone.
    pub instance: Text,
}

/// How far an edit goes beyond its call, from the narrowest. The further, the more it takes to suggest it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// It changes how an argument that no check judges is read.
    Form,
    /// It holds only where the user's own words say so.
    UsersWords,
    /// The like of a call that only reads, or can be undone.
    HarmlessLike,
    /// The call's like, for one user.
    LikeOfSubject,
    Like,
    /// What one author wrote.
    Author,
    /// Every address of a domain.
    Domain,
    /// Every value of a field, or every call of a tool.
    All,
}

/// A value that nobody chose, with the argument that has it.
pub(super) struct Unchosen<'a> {
    pub spec: &'a ArgSpec,
    pub target: &'a Target,
    pub value: Text,
}

impl Reach {
    /// How many calls must lead to it, and about how many different instances.
    pub fn needs(self) -> (usize, usize) {
        match self {
            Self::Form | Self::UsersWords | Self::HarmlessLike => (1, 1),
            Self::LikeOfSubject | Self::Like => (2, 1),
            Self::Author | Self::All => (2, 2),
            Self::Domain => (2, 3),
        }
    }
}

impl<'a> Unchosen<'a> {
    /// None for another finding, for a title's wording, and for a value that a policy must not hold.
    pub fn of(call: &Call<'a>, finding: &Finding) -> Option<Self> {
        let (tool, argument) = (call.tool()?, finding.argument.as_ref().filter(|_| finding.check == Check::Intent)?);
        let spec = tool.args.get(tool.arg(&argument.name)?).filter(|spec| !spec.secret)?;
        let is_meant = |target: &&Target| match target.aim {
            Aim::Value | Aim::Site => true,
            Aim::Each(part) => part.noun().is_some_and(|noun| finding.message.contains(&format!("this {noun},"))),
        };
        let value = finding.value_in(call.input)?;
        let value = spec.whole_name(call.input.args()?, &value).unwrap_or(value);
        may_be_written(call, &value).then_some(())?;
        Some(Self { spec, target: spec.targets.iter().find(is_meant)?, value })
    }
}

/// Whether a value of this call may stand in a policy.
pub(super) fn may_be_written(call: &Call, value: &str) -> bool {
    (1..=MAX_VALUE_BYTES).contains(&value.len()) && !value.contains(MASK) && !call.secrets().is_in(value)
}

/// The way to a key of a tool's entry. An included file may serve other policies, so it is never edited.
pub(super) fn path_in<'a>(call: &Call, tool: &'a Tool, keys: &[&'a str]) -> Option<Vec<&'a str>> {
    (!call.active.policy.is_included(tool)).then(|| [&["tools", tool.name.as_str()], keys].concat())
}

pub(super) fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().map(|item| scalar(item.as_ref())).collect::<Vec<_>>().join(", "))
}

/// In lower case: `reply`, `to` for `replyTo`.
pub(super) fn words_of(name: &str) -> Vec<String> {
    crate::intent::spaced(name).split_whitespace().map(str::to_lowercase).collect()
}
