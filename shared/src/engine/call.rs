//! A call as the policy reads it.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::agent::Agent;
use super::provenance::Knowledge;
use super::{ActivePolicy, Session};
use crate::Text;
use crate::amount::Amount;
use crate::digest::{Fingerprint, Hasher};
use crate::json::Json;
use crate::ledger::RowKey;
use crate::matcher::{Context, Known};
use crate::policy::{ArgSpec, Argument, Arguments, CALLS, Candidate, Cost, Tool};
use crate::protocol::Charge;
use crate::record::Payload;
use crate::value::{Place, Value};

pub(super) struct Call<'a> {
    pub active: &'a ActivePolicy,
    pub session: &'a Session,
    pub agent: &'a Agent,
    /// The tool's name as it was called. The policy's entry may be a glob.
    pub name: &'a Text,
    pub input: &'a Payload,
    /// None if the policy does not list the tool.
    pub typed: Option<Typed<'a>>,
    knowledge: Knowledge<'a>,
    key_row: OnceCell<Option<RowKey>>,
}

/// What reading a call has worked out, kept from deciding it to applying it.
#[derive(Default)]
pub(crate) struct Notes {
    args: Option<Arguments>,
    key_row: OnceCell<Option<RowKey>>,
}

pub(super) struct Typed<'a> {
    pub tool: &'a Tool,
    pub args: Arguments,
}

impl<'a> Call<'a> {
    pub fn read(
        active: &'a ActivePolicy,
        session: &'a Session,
        agent: &'a Agent,
        name: &'a Text,
        input: &'a Payload,
    ) -> Self {
        Self::read_with(Notes::default(), active, session, agent, name, input)
    }

    /// The notes must be blank, or of this call under this policy.
    pub fn read_with(
        Notes { args, key_row }: Notes,
        active: &'a ActivePolicy,
        session: &'a Session,
        agent: &'a Agent,
        name: &'a Text,
        input: &'a Payload,
    ) -> Self {
        let place = Place { call_cwd: input.cwd().map(Text::as_str), links: input.links(), ..session.place() };
        // Parsing can be slow, and an agent that has ended is denied whatever it sends.
        let given = input.args().filter(|_| agent.is_live() || agent.is_idle());
        let read = |tool: &Tool| given.map_or_else(|| Arguments::unreadable(tool), |args| tool.read(args, &place));
        let typed = active.policy.tool(name).map(|tool| Typed { tool, args: args.unwrap_or_else(|| read(tool)) });
        let knowledge = Knowledge { policy: &active.policy, provenance: &session.provenance, place };
        Self { active, session, agent, name, input, typed, knowledge, key_row }
    }

    pub fn into_notes(self) -> Notes {
        Notes { args: self.typed.map(|typed| typed.args), key_row: self.key_row }
    }

    pub fn context(&self) -> Context<'_> {
        Context { place: self.knowledge.place, known: self }
    }

    /// The call as a rule's steps see it.
    pub fn candidate(&self) -> Option<Candidate<'_>> {
        let Typed { tool, args } = self.typed.as_ref()?;
        Some(Candidate { called: self.name, tool, role: &self.agent.view.role, args, context: self.context() })
    }

    /// Equal for two calls exactly when their tools and typed arguments are.
    pub fn content(&self) -> Fingerprint {
        self.fingerprint(None)
    }

    /// As `content`, whatever the idempotency key.
    pub fn substance(&self) -> Fingerprint {
        self.fingerprint(self.typed.as_ref().and_then(|typed| typed.tool.idempotency_key))
    }

    fn fingerprint(&self, without: Option<usize>) -> Fingerprint {
        let mut hasher = Hasher::default();
        hasher.part(self.name.as_bytes());
        if self.input.is_absent() {
            return hasher.part(self.input.digest().0).finish();
        }
        let Some(typed) = self.typed.as_ref().filter(|typed| typed.args.faults.is_empty()) else {
            return hasher.json(self.input.json().unwrap_or(&Json::Null)).finish();
        };
        // By name and without the absent, since the ledger keeps this while arguments are added to the tool.
        let wanted = typed.arguments().enumerate().filter(|(index, _)| Some(*index) != without).map(|(_, it)| it);
        let mut present: SmallVec<[_; 8]> =
            wanted.filter(|(_, argument)| !matches!(argument, Argument::Absent)).collect();
        present.sort_unstable_by_key(|(spec, _)| &spec.name);
        hasher.count(present.len());
        for (spec, argument) in present {
            hasher.part(spec.name.as_bytes()).count(argument.values().len());
            argument.values().iter().for_each(|value| _ = hasher.part(value.identity().as_bytes()));
        }
        hasher.members(&typed.args.others).finish()
    }

    /// The argument that holds the idempotency key, if the tool has one.
    pub fn key(&self) -> Option<(&ArgSpec, &Argument)> {
        let typed = self.typed.as_ref()?;
        typed.argument(typed.tool.idempotency_key?)
    }

    /// None unless the call has exactly one key, and that is not blank.
    pub fn key_row(&self) -> Option<RowKey> {
        *self.key_row.get_or_init(|| self.find_key_row())
    }

    fn find_key_row(&self) -> Option<RowKey> {
        let family = self.active.key_family(self.typed.as_ref()?.tool)?;
        let (spec, Argument::One(key)) = self.key()? else { return None };
        let is_blank = matches!(key, Value::Text(text) | Value::Any(Json::Text(text)) if text.trim().is_empty());
        let row = self.session.subject_row(family, [self.name.as_bytes(), key.identity().as_bytes()]);
        (!is_blank).then(|| RowKey { family, id: if spec.secret { self.active.peppered(row.id) } else { row.id } })
    }

    /// What the call costs on each meter. A cost that cannot be read, which the checks deny, is left out.
    pub fn charges(&self) -> Vec<Charge> {
        let costs = self.typed.iter().flat_map(|typed| typed.tool.costs.iter().map(move |cost| (typed, cost)));
        let mut charges = Vec::with_capacity(1 + self.typed.as_ref().map_or(0, |typed| typed.tool.costs.len()));
        charges.push(Charge { meter: Text::new_static(CALLS), amount: Amount::ONE, estimate: false });
        charges.extend(costs.filter_map(|(typed, (meter, cost))| {
            let (amount, estimate) = match cost {
                Cost::Fixed(amount) => (*amount, false),
                Cost::Estimate(amount) => (*amount, true),
                Cost::Argument(index) => (typed.cost_in(*index)?, false),
            };
            Some(Charge { meter: meter.clone(), amount, estimate })
        }));
        charges
    }
}

impl Known for Call<'_> {
    fn knows(&self, kind: &str, value: &Value) -> bool {
        self.knowledge.knows(kind, value)
    }

    fn doubts(&self, kind: &str, value: &Value, recursive: bool) -> bool {
        self.knowledge.doubts(kind, value, recursive)
    }
}

impl Typed<'_> {
    pub fn argument(&self, index: usize) -> Option<(&ArgSpec, &Argument)> {
        self.tool.args.get(index).zip(self.args.values.get(index))
    }

    pub fn arguments(&self) -> impl Iterator<Item = (&ArgSpec, &Argument)> {
        self.tool.args.iter().zip(&self.args.values)
    }

    /// The sum of an argument's values, unless one is negative.
    pub fn cost_in(&self, index: usize) -> Option<Amount> {
        self.args.values.get(index)?.values().iter().map(|value| Amount::cost_of(value.number()?)).sum()
    }
}
