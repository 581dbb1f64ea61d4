//! Evaluates a policy's expressions for one call, against the session's facts.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use rust_decimal::Decimal;

use super::call::Call;
use super::facts::{Fact, Unknown};
use crate::Text;
use crate::expression::{Explanation, Inputs, Program};
use crate::json::Json;
use crate::policy::Tool;
use crate::protocol::{CallRef, Effect, Operand};
use crate::record::Payload;
use crate::secrets::MASK;
use crate::time::Timestamp;

/// How many of the calls whose results an expression read are named. They are the latest.
const MAX_CAUSES: usize = 8;
/// How many of the tools that give a kind the model is told of.
const MAX_TOOLS_NAMED: usize = 3;

/// What the expressions of one call see.
pub(crate) struct Evaluation<'a> {
    call: &'a Call<'a>,
    args: Cow<'a, Json>,
    now: Timestamp,
    purpose: Purpose,
    /// The first unknown fact that was asked for, with its kind.
    unknown: Cell<Option<(usize, Unknown)>>,
    /// The calls whose results were read, oldest first. Only an explanation keeps them.
    sources: RefCell<Vec<&'a CallRef>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Decide,
    Explain,
    /// As a person may see the call and the facts, with their secrets masked.
    Show,
}

/// One reason why an expression did not hold. It has no part of a payload, so it may be stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Failure {
    /// For the operator.
    pub(crate) message: String,
    /// For the model, if a call could put it right.
    pub(crate) mend: Option<String>,
    /// The calls whose results the expression read, oldest first.
    pub(crate) causes: Vec<CallRef>,
    /// The listed arguments that the clause compares.
    pub(crate) arguments: Vec<Text>,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(call: &'a Call<'a>, now: Timestamp) -> Self {
        Self::of(call, call.input, now, Purpose::Decide)
    }

    fn of(call: &'a Call<'a>, input: &'a Payload, now: Timestamp, purpose: Purpose) -> Self {
        let args = match call.tool().zip(input.args()) {
            Some((tool, args)) => tool.expression_args(args),
            None => Cow::Owned(Json::Null),
        };
        let (unknown, sources) = Default::default();
        Self { call, args, now, purpose, unknown, sources }
    }

    /// False if it cannot be worked out.
    pub(crate) fn holds(&self, program: &Program) -> bool {
        self.certain(|| program.holds(self).ok()) == Some(true)
    }

    /// None if it cannot be worked out.
    pub(crate) fn number(&self, program: &Program) -> Option<Decimal> {
        self.certain(|| program.number(self).ok())
    }

    /// As `number`, if it is the same without the secrets.
    pub(crate) fn shown_number(&self, program: &Program) -> Option<Decimal> {
        let masked = Self::of(self.call, self.call.input.shown(), self.now, Purpose::Show).number(program);
        let is_secret = |number: &Decimal| self.call.secrets().is_in(&number.to_string());
        self.number(program).filter(|number| Some(*number) == masked && !is_secret(number))
    }

    /// The calls whose results a number is worked out from, oldest first.
    pub(crate) fn sources_of(&self, program: &Program) -> Vec<CallRef> {
        let traced = Self::of(self.call, self.call.input, self.now, Purpose::Explain);
        traced.number(program);
        traced.sources.take().into_iter().cloned().collect()
    }

    /// The arguments that the expression reads, as one text.
    pub(crate) fn arguments_read_by(&self, program: &Program) -> String {
        let reads = program.reads();
        let is_read = |(name, _): &&(Text, Json)| reads.all_arguments || reads.arguments.contains(name);
        let mut members: Vec<_> = self.args.members().iter().filter(is_read).cloned().collect();
        members.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        Json::Object(members).to_string()
    }

    /// Why an expression did not hold: once for each clause, and at least once.
    pub(crate) fn failures(&self, program: &Program) -> Vec<Failure> {
        self.explain(program).into_iter().map(|(failure, _)| failure).collect()
    }

    /// As `failures`, each with the values in its clause. A value is masked unless it is the same without the secrets.
    pub(crate) fn failures_with_values(&self, program: &Program) -> Vec<(Failure, Vec<Operand>)> {
        let copy = Self::of(self.call, self.call.input.shown(), self.now, Purpose::Show);
        let masked: Vec<_> = program.explain_each(&copy).into_iter().flat_map(|clause| clause.operands).collect();
        let shown = |operand: &crate::expression::Operand| Operand {
            expression: operand.source.clone(),
            value: match masked.contains(operand) {
                true => self.call.session.secrets.masked(&operand.value.as_str().into()),
                false => MASK.into(),
            },
        };
        let with_values = |(failure, clause): (Failure, Option<Explanation>)| {
            (failure, clause.iter().flat_map(|clause| &clause.operands).map(shown).collect())
        };
        self.explain(program).into_iter().map(with_values).collect()
    }

    /// None if `evaluate` asked for a fact that is unknown.
    fn certain<T>(&self, evaluate: impl FnOnce() -> Option<T>) -> Option<T> {
        self.unknown.set(None);
        evaluate().filter(|_| self.unknown.get().is_none())
    }

    fn explain(&self, program: &Program) -> Vec<(Failure, Option<Explanation>)> {
        let traced = Self::of(self.call, self.call.input, self.now, Purpose::Explain);
        let clauses = program.explain_each(&traced);
        let base = Failure { causes: traced.sources.take().into_iter().cloned().collect(), ..Failure::default() };
        let mut failures = Vec::new();
        let unknown = traced.unknown.get();
        if let Some((kind, why)) = unknown {
            let name = self.call.active.policy.fact_kinds().get(kind).map_or("", |kind| &kind.name);
            let message = format!("a fact of the kind `{name}` is unknown, because {}", why.because());
            let mend = self.givers(kind).filter(|_| matches!(why, Unknown::Unread | Unknown::NotReturned));
            let mend = mend.map(|tools| format!("Read the record again with {tools}. If it is returned, call again."));
            failures.push((Failure { message, mend, ..base.clone() }, None));
        }
        let mut lacking = Vec::new();
        for clause in clauses {
            // Many clauses may fail for want of the same fact.
            if clause.error.is_some() && clause.missing.is_some() && lacking.contains(&clause.missing) {
                continue;
            }
            lacking.push(clause.missing.clone());
            let missing = clause.missing.as_ref().map(|missing| (missing.kind, missing.key_source.as_str()));
            if missing.is_some_and(|(kind, _)| unknown.is_some_and(|(unknown, _)| unknown == kind)) {
                continue;
            }
            let mend = missing.and_then(|(kind, key)| {
                let about = self.argument_named(key).map(|name| format!(" for this `{name}`")).unwrap_or_default();
                Some(format!("Call {}{about} first. If it returns the record, call again.", self.givers(kind)?))
            });
            let arguments = clause.operands.iter().filter_map(|it| self.argument_named(&it.source)).cloned().collect();
            failures.push((Failure { message: clause.summary(), mend, arguments, ..base.clone() }, Some(clause)));
        }
        if failures.is_empty() {
            failures.push((Failure { message: "the expression could not be worked out".into(), ..base }, None));
        }
        failures
    }

    /// The listed argument that an expression is, if it is nothing more.
    fn argument_named(&self, expression: &str) -> Option<&'a Text> {
        let name = expression.strip_prefix("args.")?;
        self.call.tool()?.args.iter().map(|spec| &spec.name).find(|listed| *listed == name)
    }

    /// The tools by which the caller can read a kind. The model is never sent to one that changes anything.
    fn givers(&self, kind: usize) -> Option<String> {
        let agent = self.call.agent;
        let gives = |tool: &&Tool| tool.effect == Effect::Read && tool.gives(kind);
        let tools = self.call.active.policy.tools.iter().filter(gives);
        let usable = tools.filter(|tool| agent.may_use(&tool.name) && agent.scope_has(&tool.name));
        let names: Vec<String> = usable.take(MAX_TOOLS_NAMED).map(|tool| format!("`{}`", tool.name)).collect();
        (!names.is_empty()).then(|| names.join(" or "))
    }

    fn known<T: Default>(&self, kind: usize, found: Result<T, Unknown>) -> T {
        found.unwrap_or_else(|why| {
            self.unknown.set(self.unknown.get().or(Some((kind, why))));
            T::default()
        })
    }

    fn fields(&self, fact: &'a Fact) -> &'a Json {
        match self.purpose {
            Purpose::Decide => {}
            Purpose::Show => return fact.masked.as_deref().unwrap_or(&fact.fields),
            Purpose::Explain => {
                let mut sources = self.sources.borrow_mut();
                if let Err(place) = sources.binary_search_by_key(&fact.source.at, |source| source.at) {
                    sources.insert(place, &fact.source);
                }
                if sources.len() > MAX_CAUSES {
                    sources.remove(0);
                }
            }
        }
        &fact.fields
    }
}

impl Inputs for Evaluation<'_> {
    fn args(&self) -> &Json {
        &self.args
    }

    fn is_numeric(&self, argument: &str) -> bool {
        self.call.tool().is_some_and(|tool| tool.args.iter().any(|it| it.name == argument && it.arg_type.is_numeric()))
    }

    fn fact(&self, kind: usize, key: &str) -> Option<&Json> {
        self.known(kind, self.call.session.facts.get(kind, key, self.now)).map(|fact| self.fields(fact))
    }

    fn facts(&self, kind: usize) -> Box<dyn Iterator<Item = (&Text, &Json)> + '_> {
        let mut facts = self.known(kind, self.call.session.facts.all(kind, self.now));
        // The key of such a fact may be the secret.
        facts.retain(|(_, fact)| self.purpose != Purpose::Show || fact.masked.is_none());
        Box::new(facts.into_iter().map(|(key, fact)| (key, self.fields(fact))))
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn tool(&self) -> &str {
        self.call.name
    }

    fn role(&self) -> &str {
        &self.call.agent.view.role
    }

    fn subject(&self) -> Option<&str> {
        self.call.subject().map(Text::as_str)
    }
}
