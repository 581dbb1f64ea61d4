//! Who may answer a held call, and how many of them must say yes.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{ApprovalView, KeyKind, KeyView, is_default};
use crate::Text;

const MAX_GROUP_BYTES: usize = 64;

/// Who may answer a held call. It is one word in JSON, in YAML and on screen.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Text", into = "Text")]
pub enum Group {
    /// The session's own user, through the adapter.
    User,
    /// Every operator key.
    #[default]
    Operators,
    /// The approver keys that were added with this word.
    Named(Text),
}

/// Yeses that a held call must have. A call is granted once all of its needs are met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    /// A yes counts if it comes from any of these.
    pub groups: Vec<Group>,
    /// How many different keys must say yes.
    pub count: u32,
    /// The names of the keys whose yeses count for it, oldest first. The user's stands as `the user`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub given: Vec<Text>,
    /// The names of the first few keys in force that could still say yes. Only `approval.list` gives them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may: Vec<Text>,
}

impl Group {
    /// As it is written.
    pub fn word(&self) -> &str {
        match self {
            Self::User => "user",
            Self::Operators => "operators",
            Self::Named(name) => name,
        }
    }
}

impl FromStr for Group {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let is_plain = word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c));
        match word {
            "user" => Ok(Self::User),
            "operators" => Ok(Self::Operators),
            // Taken as a name, either would be a group with nobody in it.
            "users" => Err("the group of the session's own user is `user`".into()),
            "operator" => Err("the group of the operator keys is `operators`".into()),
            _ if is_plain && (1..=MAX_GROUP_BYTES).contains(&word.len()) => Ok(Self::Named(word.into())),
            _ => Err(format!("a group's name is 1 to {MAX_GROUP_BYTES} small letters, digits and `-_.`")),
        }
    }
}

impl TryFrom<Text> for Group {
    type Error = String;

    fn try_from(word: Text) -> Result<Self, String> {
        word.parse()
    }
}

impl From<Group> for Text {
    fn from(group: Group) -> Self {
        group.word().into()
    }
}

impl Display for Group {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.pad(self.word())
    }
}

impl Need {
    /// How the user stands in `given`. No key can have this name.
    pub const USER: &str = "the user";

    /// It has as many yeses as it asks for.
    pub fn is_met(&self) -> bool {
        self.given.len() >= self.count as usize
    }

    /// Even a yes from each key in `may`, and from the user, would not meet it.
    pub fn lacks_keys(&self) -> bool {
        let may_user = self.groups.contains(&Group::User) && !self.given.iter().any(|name| name == Self::USER);
        self.given.len() + self.may.len() + usize::from(may_user) < self.count as usize
    }

    /// Whether a yes from one who is in these groups counts for it.
    pub fn admits(&self, groups: &[Group]) -> bool {
        groups.iter().any(|group| self.groups.contains(group))
    }

    /// Its groups, as in `finance or operators`.
    pub fn who(&self) -> String {
        let words = self.groups.iter().map(|group| if *group == Group::User { Self::USER } else { group.word() });
        words.collect::<Vec<_>>().join(" or ")
    }
}

/// As in `1 of 2 from finance (ann)`.
impl Display for Need {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {} from {}", self.given.len().min(self.count as usize), self.count, self.who())?;
        if self.given.is_empty() { Ok(()) } else { write!(formatter, " ({})", self.given.join(", ")) }
    }
}

impl KeyView {
    /// The groups that it answers for.
    pub fn answers_as(&self) -> &[Group] {
        match self.kind {
            KeyKind::Operator => &[Group::Operators],
            KeyKind::Approver => &self.groups,
            KeyKind::Agent | KeyKind::Viewer => &[],
        }
    }
}

impl ApprovalView {
    /// Whether a yes from the key with this name and these groups would count.
    pub fn may_approve(&self, key: &str, groups: &[Group]) -> bool {
        let has_answered = self.yeses.iter().any(|yes| yes.group != Group::User && yes.by == key);
        let is_wanted = groups.iter().any(|group| self.approvers.contains(group));
        is_wanted && !has_answered && !is_subject(key, self.subject.as_ref())
    }

    /// Whether a key with these groups may refuse the call.
    pub fn may_deny(&self, groups: &[Group]) -> bool {
        groups.contains(&Group::Operators) || self.needs.iter().any(|need| need.admits(groups))
    }
}

/// Whether a key is named after a session's subject. Case is ignored, as it is in an email address.
pub(crate) fn is_subject(key: &str, subject: Option<&Text>) -> bool {
    subject.is_some_and(|subject| subject.trim().eq_ignore_ascii_case(key))
}
