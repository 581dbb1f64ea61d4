//! The findings that people have switched off for the rest of a session.

use foldhash::HashMap;

use super::quorum::{Yes, approvers_of};
use crate::Text;
use crate::digest::Fingerprint;
use crate::policy::{FindingApprovers, Policy};
use crate::protocol::{Extent, Finding, Lifted};
use crate::record::Decided;

/// One lift can stand for findings about several tools, whose approvers may differ. So it keeps the yeses behind it,
/// and lifts only a finding that one of them could have approved alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lifts(HashMap<Fingerprint, Vec<GivenLift>>);

#[derive(Clone, Debug)]
pub(crate) struct GivenLift {
    lifted: Lifted,
    yes: Yes,
}

impl GivenLift {
    /// What those of `yeses` that are for the session lift, of the questions that they were shown.
    pub(crate) fn all_of(policy: &Policy, shown: &Decided, yeses: &[Yes]) -> Vec<Self> {
        let given = |finding: &Finding| {
            let approvers = approvers_of(policy, &shown.tool, finding);
            let lasts = |yes: &&Yes| yes.answer.extent == Extent::Session && approvers.is_lifted_by(&yes.groups);
            let (lift, yes) = (finding.lift.clone()?, yeses.iter().find(lasts)?.clone());
            let lifted = Lifted { lift, value: finding.value_in(&shown.input), by: yes.answer.by.clone(), at: yes.at };
            Some(Self { lifted, yes })
        };
        shown.questions().filter_map(given).collect()
    }
}

impl Lifts {
    pub(crate) fn add(&mut self, lifts: Vec<GivenLift>) {
        for given in lifts {
            let same = self.0.entry(given.lifted.lift.id).or_default();
            same.retain(|earlier| earlier.yes.key() != given.yes.key());
            same.push(given);
        }
    }

    pub(crate) fn remove(&mut self, lift: &Fingerprint) {
        self.0.remove(lift);
    }

    /// Removes those that the key with this name gave.
    pub(crate) fn withdraw(&mut self, key: &Text) {
        self.0.retain(|_, same| {
            same.retain(|given| given.yes.key() != Some(key));
            !same.is_empty()
        });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, lift: &Fingerprint) -> bool {
        self.0.contains_key(lift)
    }

    /// Whether a finding that has this lift is lifted. `approvers` gives the finding's.
    pub(crate) fn covers<'a>(&self, lift: &Fingerprint, approvers: impl FnOnce() -> FindingApprovers<'a>) -> bool {
        self.0.get(lift).is_some_and(|same| {
            let approvers = approvers();
            same.iter().any(|given| approvers.is_lifted_by(&given.yes.groups))
        })
    }

    /// Each as it was last given.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Lifted> {
        self.0.values().filter_map(|same| Some(&same.last()?.lifted))
    }

    pub(crate) fn yeses(&self) -> impl Iterator<Item = &Yes> {
        self.0.values().flatten().map(|given| &given.yes)
    }
}
