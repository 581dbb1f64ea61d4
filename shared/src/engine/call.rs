//! A call as the policy reads it.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::active_policy::{ActivePolicy, subject_row};
use super::provenance::Knowledge;
use super::rules::RuleLocator;
use super::secrets::CallSecrets;
use super::state::{Agent, SharedState};
use crate::Text;
use crate::amount::Amount;
use crate::digest::{Fingerprint, Hasher};
use crate::json::Json;
use crate::ledger::RowKey;
use crate::matcher::{Context, Known};
use crate::policy::{ArgSpec, Argument, Arguments, Candidate, Rule, Tool};
use crate::record::Payload;
use crate::value::Value;

/// One agent's call of one tool, with what the policy and the session make of it.
pub(crate) struct Call<'a> {
    pub(crate) active: &'a ActivePolicy,
    pub(crate) session: &'a SharedState,
    pub(crate) agent: &'a Agent,
    /// The tool's name as it was called. The policy's entry may be a glob.
    pub(crate) name: &'a Text,
    pub(crate) input: &'a Payload,
    /// None if the policy does not list the tool.
    pub(crate) typed: Option<TypedCall<'a>>,
    knowledge: Knowledge<'a>,
    key_row: OnceCell<Option<RowKey>>,
}

/// What reading a call has worked out, kept from deciding it to applying it.
#[derive(Default)]
pub(crate) struct CallCache {
    args: Option<Arguments>,
    key_row: OnceCell<Option<RowKey>>,
}

/// A tool that the policy lists, and the arguments as its types read them.
pub(crate) struct TypedCall<'a> {
    pub(crate) tool: &'a Tool,
    pub(crate) args: Arguments,
}

impl<'a> Call<'a> {
    pub(crate) fn read(
        active: &'a ActivePolicy,
        session: &'a SharedState,
        agent: &'a Agent,
        name: &'a Text,
        input: &'a Payload,
    ) -> Self {
        Self::read_cached(CallCache::default(), active, session, agent, name, input)
    }

    /// The cache must be empty, or of this call under this policy.
    pub(crate) fn read_cached(
        CallCache { args, key_row }: CallCache,
        active: &'a ActivePolicy,
        session: &'a SharedState,
        agent: &'a Agent,
        name: &'a Text,
        input: &'a Payload,
    ) -> Self {
        let place = session.header.place_of(input);
        let read = |tool| TypedCall { tool, args: args.unwrap_or_else(|| agent.read_arguments(tool, input, &place)) };
        let typed = active.policy.tool(name).map(read);
        let knowledge = Knowledge { policy: &active.policy, provenance: &session.provenance, place };
        Self { active, session, agent, name, input, typed, knowledge, key_row }
    }

    pub(crate) fn into_cache(self) -> CallCache {
        CallCache { args: self.typed.map(|typed| typed.args), key_row: self.key_row }
    }

    /// None if the policy does not list it.
    pub(crate) fn tool(&self) -> Option<&'a Tool> {
        self.typed.as_ref().map(|typed| typed.tool)
    }

    pub(crate) fn subject(&self) -> Option<&'a Text> {
        self.session.header.subject.as_ref()
    }

    /// The caller, then its parent, and so on up to the root.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &'a Agent> {
        self.session.agents.lineage(self.agent.number())
    }

    pub(crate) fn locator(&self, rule: &'a Rule) -> RuleLocator<'a> {
        RuleLocator { rule, active: self.active, subject: self.subject(), agent: self.agent.number() }
    }

    pub(crate) fn secrets(&self) -> CallSecrets<'a> {
        let (active, memory) = (self.active, &self.session.secrets);
        CallSecrets { active, memory, name: self.name, tool: self.tool(), input: self.input }
    }

    /// What a matcher needs in order to judge the arguments.
    pub(crate) fn context(&self) -> Context<'_> {
        Context { place: self.knowledge.place, known: self }
    }

    /// The call as a rule's steps see it.
    pub(crate) fn candidate(&self) -> Option<Candidate<'_>> {
        let TypedCall { tool, args } = self.typed.as_ref()?;
        Some(Candidate { called: self.name, tool, role: &self.agent.view.role, args, context: self.context() })
    }

    /// Equal for two calls exactly when their tools and typed arguments are.
    pub(crate) fn content(&self) -> Fingerprint {
        self.fingerprint(|_, _| true)
    }

    /// As `content`, whatever the idempotency key. In a key of several arguments, a target still tells calls apart.
    pub(crate) fn content_without_key(&self) -> Fingerprint {
        let key = self.key_indexes();
        self.fingerprint(|index, spec| !key.contains(&index) || key.len() > 1 && !spec.targets.is_empty())
    }

    fn fingerprint(&self, is_wanted: impl Fn(usize, &ArgSpec) -> bool) -> Fingerprint {
        let mut hasher = Hasher::default();
        hasher.part(self.name.as_bytes());
        if self.input.is_absent() {
            return hasher.part(self.input.digest().0).finish();
        }
        let Some(typed) = self.typed.as_ref().filter(|typed| typed.args.faults.is_empty()) else {
            return hasher.json(self.input.json().unwrap_or(&Json::Null)).finish();
        };
        // By name and without the absent, since the ledger keeps this while arguments are added to the tool.
        let wanted =
            typed.arguments().enumerate().filter(|(index, (spec, _))| is_wanted(*index, spec)).map(|(_, it)| it);
        let mut present: SmallVec<[_; 8]> =
            wanted.filter(|(_, argument)| !matches!(argument, Argument::Absent)).collect();
        present.sort_unstable_by_key(|(spec, _)| &spec.name);
        hasher.count(present.len());
        for (spec, argument) in present {
            hasher.part(spec.name.as_bytes()).count(argument.values().len());
            argument.values().iter().for_each(|value| _ = hasher.part(value.identity().as_bytes()));
        }
        self.input.scripts().into_iter().for_each(|scripts| _ = hasher.json(scripts));
        self.input.definition().into_iter().for_each(|definition| _ = hasher.part(definition.0.as_bytes()));
        hasher.members(&typed.args.others).finish()
    }

    /// The arguments that make up the idempotency key. There are none if the tool has no key.
    pub(crate) fn key(&self) -> impl Iterator<Item = (&ArgSpec, &Argument)> {
        self.key_indexes().iter().filter_map(|index| self.typed.as_ref()?.argument(*index))
    }

    fn key_indexes(&self) -> &'a [usize] {
        self.tool().and_then(|tool| tool.idempotency_key.as_ref()).map_or(&[], |key| &key.arguments)
    }

    /// None unless each argument of the key has exactly one value, and that is not blank.
    pub(crate) fn key_row(&self) -> Option<RowKey> {
        *self.key_row.get_or_init(|| self.find_key_row())
    }

    fn find_key_row(&self) -> Option<RowKey> {
        let tool = self.tool()?;
        let (key, family) = (tool.idempotency_key.as_ref()?, self.active.key_family(tool)?);
        if key.by_subject && key.arguments.len() == 1 {
            let (spec, argument) = self.key().next()?;
            let row = subject_row(self.subject(), family, [self.name.as_bytes(), key_part(argument)?.as_bytes()]);
            return Some(RowKey { family, id: if spec.secret { self.active.peppered(row.id) } else { row.id } });
        }
        let mut values = Hasher::default();
        for (_, argument) in self.key() {
            values.part(key_part(argument)?.as_bytes());
        }
        let (subject, values) = (self.subject().filter(|_| key.by_subject), self.active.storable(values.finish()));
        Some(subject_row(subject, family, [self.name.as_bytes(), &values.0]))
    }
}

/// What an argument gives to an idempotency key, if it has exactly one value and that is not blank.
pub(crate) fn key_part(argument: &Argument) -> Option<Text> {
    let Argument::One(value) = argument else { return None };
    let is_blank = matches!(value, Value::Text(text) | Value::Any(Json::Text(text)) if text.trim().is_empty());
    (!is_blank).then(|| if let Value::Table(table) = value { table.loose_name() } else { value.identity() })
}

impl Known for Call<'_> {
    fn knows(&self, kind: &str, value: &Value) -> bool {
        self.knowledge.knows(kind, value)
    }

    fn may_know(&self, kind: &str, value: &Value, recursive: bool) -> bool {
        self.knowledge.may_know(kind, value, recursive)
    }
}

impl TypedCall<'_> {
    pub(crate) fn argument(&self, index: usize) -> Option<(&ArgSpec, &Argument)> {
        self.tool.args.get(index).zip(self.args.values.get(index))
    }

    pub(crate) fn arguments(&self) -> impl Iterator<Item = (&ArgSpec, &Argument)> {
        self.tool.args.iter().zip(&self.args.values)
    }

    /// The sum of an argument's values, unless one is negative.
    pub(crate) fn cost_in(&self, index: usize) -> Option<Amount> {
        self.args.values.get(index)?.values().iter().map(|value| Amount::cost_of(value.number()?)).sum()
    }
}
