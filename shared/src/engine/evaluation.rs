//! Evaluates a policy's expressions for one call, against the session's facts.

use std::borrow::Cow;
use std::cell::RefCell;

use rust_decimal::Decimal;

use super::call::Call;
use super::facts::Fact;
use crate::Text;
use crate::expression::{EvalError, Explanation, Inputs, Program, Unknown};
use crate::json::Json;
use crate::policy::{FactKey, FactSource, Tool};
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
        Self { call, args, now, purpose, sources: RefCell::default() }
    }

    /// False if it cannot be worked out.
    pub(crate) fn holds(&self, program: &Program) -> bool {
        program.holds(self) == Ok(true)
    }

    /// None if it cannot be worked out.
    pub(crate) fn number(&self, program: &Program) -> Option<Decimal> {
        program.number(self).ok()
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

    fn explain(&self, program: &Program) -> Vec<(Failure, Option<Explanation>)> {
        let traced = Self::of(self.call, self.call.input, self.now, Purpose::Explain);
        let clauses = program.explain_each(&traced);
        let base = Failure { causes: traced.sources.take().into_iter().cloned().collect(), ..Failure::default() };
        let (mut failures, mut lacking) = (Vec::new(), Vec::new());
        for clause in clauses {
            // Many clauses may fail for want of the same fact.
            let lack = (clause.error, clause.missing.clone());
            if matches!(lack, (Some(EvalError::UnknownFact { .. }), _) | (Some(_), Some(_))) && lacking.contains(&lack)
            {
                continue;
            }
            lacking.push(lack);
            let (message, mend) = match clause.error {
                Some(EvalError::UnknownFact { kind, why }) => {
                    let name = self.call.active.policy.fact_kinds().get(kind).map_or("", |kind| &kind.name);
                    let message = format!("`{}` has no value, because a fact of the kind `{name}`", clause.clause);
                    (format!("{message} is unknown: {why}"), self.how_to_know(kind, why))
                }
                _ => {
                    (clause.summary(), clause.missing.as_ref().and_then(|it| self.how_to_get(it.kind, &it.key_source)))
                }
            };
            let arguments = clause.operands.iter().filter_map(|it| self.argument_named(&it.source)).cloned().collect();
            failures.push((Failure { message, mend, arguments, ..base.clone() }, Some(clause)));
        }
        if failures.is_empty() {
            failures.push((Failure { message: "the expression could not be worked out".into(), ..base }, None));
        }
        failures
    }

    /// What the model can do about a fact that is absent. `key` is as the policy has it.
    fn how_to_get(&self, kind: usize, key: &str) -> Option<String> {
        let tools = self.givers(kind, |_| true)?;
        let record = match self.argument_named(key) {
            Some(name) => format!("the record that this call's `{name}` names"),
            None => "the record".into(),
        };
        Some(format!("Call {tools} first. If it returns {record}, call again."))
    }

    /// What the model can do about a fact that is unknown.
    fn how_to_know(&self, kind: usize, why: Unknown) -> Option<String> {
        match why {
            Unknown::Ambiguous | Unknown::TooLarge | Unknown::TooMany => None,
            Unknown::Changing => Some("Another call may be changing it. When that has ended, call again.".into()),
            // Asking for one key cannot show which others there are.
            Unknown::Unlisted => {
                let tools = self.givers(kind, |source| matches!(source.key, FactKey::Field(_)))?;
                Some(format!("Read the records again with {tools}. If they are returned, call again."))
            }
            Unknown::Unread | Unknown::Unclear | Unknown::NotReturned | Unknown::TooOld | Unknown::Changed => {
                let tools = self.givers(kind, |_| true)?;
                Some(format!("Read the record again with {tools}. If it is returned, call again."))
            }
        }
    }

    /// The listed argument that an expression is, if it is nothing more.
    fn argument_named(&self, expression: &str) -> Option<&'a Text> {
        let name = expression.strip_prefix("args.")?;
        self.call.tool()?.args.iter().map(|spec| &spec.name).find(|listed| *listed == name)
    }

    /// The tools by which the caller can read a kind. The model is never sent to one that changes anything.
    fn givers(&self, kind: usize, is_wanted: fn(&FactSource) -> bool) -> Option<String> {
        let agent = self.call.agent;
        let gives =
            |tool: &&Tool| tool.effect == Effect::Read && tool.facts.iter().any(|it| it.kind == kind && is_wanted(it));
        let tools = self.call.active.policy.tools.iter().filter(gives);
        let usable = tools.filter(|tool| agent.may_use(&tool.name) && agent.scope_has(&tool.name));
        let names: Vec<String> = usable.take(MAX_TOOLS_NAMED).map(|tool| format!("`{}`", tool.name)).collect();
        (!names.is_empty()).then(|| names.join(" or "))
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
        self.call.session.facts.get(kind, key, self.now).ok()?.map(|fact| self.fields(fact))
    }

    fn facts(&self, kind: usize) -> Box<dyn Iterator<Item = (&Text, &Json)> + '_> {
        let mut facts: Vec<_> = self.call.session.facts.known(kind, self.now).collect();
        // The key of such a fact may be the secret.
        facts.retain(|(_, fact)| self.purpose != Purpose::Show || fact.masked.is_none());
        Box::new(facts.into_iter().map(|(key, fact)| (key, self.fields(fact))))
    }

    fn unknown(&self, kind: usize, key: Option<&str>) -> Option<Unknown> {
        let facts = &self.call.session.facts;
        key.map_or_else(|| facts.check_whole(kind, self.now).err(), |key| facts.get(kind, key, self.now).err())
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
