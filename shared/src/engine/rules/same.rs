//! `same`: which calls a rule compares with each other.

use smol_str::format_smolstr;

use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::policy::{Across, Candidate, Rule};
use crate::value::folding::fold_case;
use crate::value::{Base, Location, Value};

/// The most combinations of `same` values that one call's lists and links may make. More cannot be compared.
const MAX_GROUPS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CallGroup {
    /// Every call, whatever its `same` arguments.
    All,
    /// The calls whose `same` arguments cannot be compared.
    Vague,
    /// In a session with no `cwd`, the calls with absolute paths, or those with relative ones. Each kind is vague to
    /// the other.
    Anchored {
        absolute: bool,
    },
    Agreeing(Fingerprint),
}

/// How alike two values must be to agree.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Likeness {
    /// For a prohibition, which ignores a path's case, a table's case and schema, and a URL's scheme and fragment.
    Loose,
    Strict,
}

/// The groups that a call falls in, one for each combination of its `same` values, or `None` if that cannot be told.
pub(crate) fn groups(rule: &Rule, call: &Candidate, likeness: Likeness) -> Option<Vec<CallGroup>> {
    if rule.same.is_empty() {
        return Some(vec![CallGroup::All]);
    }
    let combinations = combinations(rule.same.iter(), call, likeness, rule.across == Across::Subject)?;
    Some(combinations.into_iter().map(CallGroup::Agreeing).collect())
}

/// A fingerprint for each combination of these arguments' values, or `None` if they cannot be compared. `is_lasting`
/// says that they will be compared with those of other sessions.
pub(crate) fn combinations<'a>(
    names: impl Iterator<Item = &'a Text>,
    call: &Candidate,
    likeness: Likeness,
    is_lasting: bool,
) -> Option<Vec<Fingerprint>> {
    let mut combinations = vec![Hasher::default()];
    for name in names {
        let mut texts = Vec::new();
        for value in values(call, name)? {
            texts.extend(spellings(value, likeness, is_lasting)?);
            if texts.len().saturating_mul(combinations.len()) > MAX_GROUPS {
                return None;
            }
        }
        let extended = |so_far: &Hasher, text: &Text| so_far.clone().part(text.as_bytes()).clone();
        combinations = combinations.iter().flat_map(|so_far| texts.iter().map(|text| extended(so_far, text))).collect();
    }
    let mut fingerprints: Vec<Fingerprint> = combinations.iter().map(Hasher::finish).collect();
    fingerprints.sort_unstable();
    fingerprints.dedup();
    Some(fingerprints)
}

/// The groups whose memory an `until` call ends: those that agree with it or, if its tool lacks the arguments, all.
pub(crate) fn ended_by(rule: &Rule, call: &Candidate, likeness: Likeness) -> Option<Vec<CallGroup>> {
    let has_them = rule.same.iter().all(|name| call.tool.arg(name).is_some());
    if has_them { groups(rule, call, likeness) } else { Some(vec![CallGroup::All]) }
}

/// For each kind of path among the call's `same` values, whether it is absolute. Empty where the kinds cannot mix.
pub(crate) fn anchors(rule: &Rule, call: &Candidate) -> Vec<bool> {
    if call.context.place.session_cwd.is_some() || rule.across == Across::Subject {
        return Vec::new();
    }
    let values = rule.same.iter().filter_map(|name| values(call, name)).flatten();
    let locations = values.filter_map(|value| if let Value::Path(path) = value { path.locations() } else { None });
    let mut anchors: Vec<bool> = locations.flatten().map(|location| location.base == Base::Root).collect();
    anchors.sort_unstable();
    anchors.dedup();
    anchors
}

fn values<'a>(call: &Candidate<'a>, name: &str) -> Option<&'a [Value]> {
    Some(call.args.whole(call.tool.arg(name)?)?.values()).filter(|values| !values.is_empty())
}

/// A path stands for each file that it names, so that a link or a glob agrees with what lies behind it.
fn spellings(value: &Value, likeness: Likeness, is_lasting: bool) -> Option<Vec<Text>> {
    let spell = |location: &Location| {
        let is_comparable = match location.base {
            Base::Root => true,
            // Another session's folder may be another, and above a folder with no name `../app/x` may be `x`.
            Base::Session => !is_lasting && location.segments().next() != Some(".."),
            Base::Lost => false,
        };
        let text = location.text();
        is_comparable.then(|| if likeness == Likeness::Loose { fold_case(&text).into() } else { text })
    };
    match value {
        Value::Path(path) => path.locations()?.map(spell).collect(),
        Value::Url(url) if likeness == Likeness::Loose => {
            Some(vec![format_smolstr!("{}{}", url.host(), url.plain_resource())])
        }
        Value::Table(table) if likeness == Likeness::Loose => Some(vec![table.loose_name()]),
        _ => Some(vec![value.identity()]),
    }
}
