//! All that sessions are governed by.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::pauses::Pauses;
use crate::Text;
use crate::amount::Amount;
use crate::digest::{Fingerprint, Hasher};
use crate::intent::Phrases;
use crate::ledger::RowKey;
use crate::paraphrase::SentenceModel;
use crate::policy::{Across, ArgSpec, LastingBudget, Policy, PolicyError, Tool};
use crate::protocol::Mode;
use crate::record::{Pepper, PolicyLoaded};
use crate::time::Duration;
use crate::value::{CATALOGUE_VERSION, Protected};

/// A policy in force, with what the engine derives from it once.
#[derive(Clone, Debug)]
pub struct ActivePolicy {
    /// Shared, so that a copy of the whole is cheap.
    pub policy: Arc<Policy>,
    /// The gate's own files.
    pub protected: Protected,
    /// They outlast the policy.
    pub pauses: Pauses,
    /// From the key that secrets are encrypted under. A gate that stores nothing needs none.
    pub pepper: Option<Pepper>,
    /// It stands for a gate of the first release, as a replay of that gate's record needs.
    pub(crate) marked_secrets_only: bool,
    has_secrets: bool,
    tools: Arc<[DerivedTool]>,
    budget_families: Arc<[Fingerprint]>,
}

#[derive(Debug)]
struct DerivedTool {
    phrases: Option<Phrases>,
    key_family: Option<Fingerprint>,
}

impl ActivePolicy {
    /// It starts without a pepper, and not paused.
    pub fn new(policy: Policy, protected: Protected) -> Self {
        let has_secrets = policy.tools.iter().any(|it| !it.secret.is_empty() || it.args.iter().any(|arg| arg.secret));
        let derive =
            |tool: &Tool| DerivedTool { phrases: tool.phrases(), key_family: key_family_of(tool, has_secrets) };
        Self {
            tools: policy.tools.iter().map(derive).collect(),
            budget_families: policy.budgets.iter().map(|budget| budget_family_of(budget, has_secrets)).collect(),
            has_secrets,
            pepper: None,
            marked_secrets_only: false,
            policy: Arc::new(policy),
            protected,
            pauses: Pauses::default(),
        }
    }

    /// The policy that an event recorded.
    pub fn recorded(loaded: &PolicyLoaded) -> Result<Self, PolicyError> {
        Ok(Self::new(Policy::from_files(&loaded.files)?, loaded.protected.clone()))
    }

    /// The event that records putting it in force.
    pub fn to_record(&self) -> PolicyLoaded {
        let (files, pepper) = (self.policy.files.clone(), self.pepper.filter(|_| self.has_secrets).map(Pepper::id));
        let catalogue = self.policy.uses_deeds.then(|| CATALOGUE_VERSION.into());
        PolicyLoaded {
            hash: self.policy.hash,
            files,
            protected: self.protected.clone(),
            pepper,
            all_secrets: true,
            catalogue,
        }
    }

    /// The policy marks some argument or result field as `secret`.
    pub(super) fn has_secrets(&self) -> bool {
        self.has_secrets
    }

    /// The form in which the fingerprint of something secret may be stored.
    pub(super) fn peppered(&self, fingerprint: Fingerprint) -> Fingerprint {
        self.pepper.map_or(fingerprint, |pepper| pepper.mix(fingerprint))
    }

    /// The families of ledger rows that the policy needs. A new one must be filled from history before it is read.
    pub fn families(&self) -> BTreeSet<Fingerprint> {
        self.retention_times().into_keys().collect()
    }

    /// For each family, how long a row counts after it was last written. None is for ever.
    pub fn retention_times(&self) -> BTreeMap<Fingerprint, Option<Duration>> {
        let policy = &self.policy;
        let lasting_rules = policy.rules().filter(|rule| rule.across == Across::Subject);
        let keys = self.tools.iter().filter_map(|tool| Some((tool.key_family?, Some(policy.limits.keys))));
        let budgets = self.budgets_with_families().map(|(budget, family)| (family, budget.per));
        lasting_rules.map(|rule| (rule.fingerprint, rule.within)).chain(keys).chain(budgets).collect()
    }

    /// What asks for the tool, unless it needs no asking for.
    pub(super) fn phrases(&self, tool: &Tool) -> Option<&Phrases> {
        self.tools.get(tool.index)?.phrases.as_ref()
    }

    pub(super) fn key_family(&self, tool: &Tool) -> Option<Fingerprint> {
        self.tools.get(tool.index)?.key_family
    }

    /// None if the policy names none, or `intent` is off.
    pub(super) fn sentence_model(&self) -> Option<&SentenceModel> {
        self.policy.model.as_ref().filter(|_| self.policy.intent.mode != Mode::Off)
    }

    /// The form in which a ledger row may stand for arguments' values. Any value may be a secret to one session and not
    /// to the next, and both must find the same row.
    pub(super) fn storable(&self, values: Fingerprint) -> Fingerprint {
        if self.has_secrets { self.peppered(values) } else { values }
    }

    /// The lasting budgets on the meters that are `wanted` in which a subject has one pool and one limit, with those.
    pub(super) fn lasting_budgets(
        &self,
        subject: Option<&Text>,
        wanted: impl Fn(&Text) -> bool,
    ) -> impl Iterator<Item = (&LastingBudget, RowKey, Amount)> {
        let budgets = self.budgets_with_families().filter(move |(budget, _)| wanted(&budget.meter));
        budgets.filter_map(move |(budget, family)| {
            budget.plain_limit().map(|limit| (budget, undivided_row(budget, family, subject), limit))
        })
    }

    /// In the order of the policy's `budgets`.
    pub(super) fn budgets_with_families(&self) -> impl Iterator<Item = (&LastingBudget, Fingerprint)> {
        self.policy.budgets.iter().zip(self.budget_families.iter().copied())
    }
}

/// The row that a subject has in a budget that is not by an argument.
pub(super) fn undivided_row(budget: &LastingBudget, family: Fingerprint, subject: Option<&Text>) -> RowKey {
    if budget.by_subject {
        subject_row(subject, family, [&[], &[]])
    } else {
        RowKey { family, id: Fingerprint::default() }
    }
}

/// The row of `family` that a subject has for `parts`. Sessions without a subject share one.
pub(super) fn subject_row(subject: Option<&Text>, family: Fingerprint, parts: [&[u8]; 2]) -> RowKey {
    let subject = subject.map_or("", Text::as_str);
    RowKey { family, id: Fingerprint::of(&[subject.as_bytes(), parts[0], parts[1]]) }
}

/// The tool's other arguments are no part of it, so that editing them keeps the keys that the record has lost.
fn key_family_of(tool: &Tool, has_secrets: bool) -> Option<Fingerprint> {
    let key = tool.idempotency_key.as_ref()?;
    let specs: Vec<&ArgSpec> = key.arguments.iter().filter_map(|index| tool.args.get(*index)).collect();
    if let ([spec], true) = (specs.as_slice(), key.by_subject) {
        let sort = if spec.secret { "secret key" } else { "key" };
        return Some(Fingerprint::of(&[sort, &tool.name, &spec.name, &spec.arg_type.to_string()].map(str::as_bytes)));
    }
    let mut hasher = Hasher::default();
    hasher.part("keys").part(tool.name.as_bytes()).part([u8::from(key.by_subject), u8::from(has_secrets)]);
    specs.iter().for_each(|spec| _ = hasher.part(spec.name.as_bytes()).part(spec.arg_type.word()));
    Some(hasher.finish())
}

/// Its name and its limit are no part of it, so that changing them keeps what was spent.
fn budget_family_of(budget: &LastingBudget, has_secrets: bool) -> Fingerprint {
    let per = budget.per.map_or(0, |per| per.micros());
    let family =
        Fingerprint::of(&[b"budget", budget.meter.as_bytes(), &per.to_le_bytes(), &[budget.by_subject.into()]]);
    if !budget.is_by_argument() {
        return family;
    }
    let mut hasher = Hasher::default();
    hasher.part(family.0).part([u8::from(has_secrets)]);
    budget.by_arguments.iter().for_each(|(name, arg_type)| _ = hasher.part(name.as_bytes()).part(arg_type.word()));
    hasher.finish()
}
