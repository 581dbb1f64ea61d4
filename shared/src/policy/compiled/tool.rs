//! Tools: what each does, takes, costs and vouches for.

use smol_str::format_smolstr;

use super::approvers::Approvers;
use super::arg_spec::{ArgSpec, Malformed};
use super::arguments::{Argument, Arguments};
use super::fact_source::FactSource;
use super::vouch::Vouch;
use crate::Text;
use crate::amount::Amount;
use crate::expression::Program;
use crate::intent::Phrases;
use crate::json::Json;
use crate::matcher::Matcher;
use crate::protocol::{Effect, PolicyLine};
use crate::value::folding::same_but_for_case;
use crate::value::{DeedKind, Place, Programs};

/// One entry of a policy's `tools`.
#[derive(Clone, Debug)]
pub struct Tool {
    /// A name or a glob.
    pub name: Text,
    /// Its index among the policy's tools.
    pub index: usize,
    /// Where its name is written.
    pub line: PolicyLine,
    /// What a call does to the world.
    pub effect: Effect,
    /// Without `asked_by`, the user's words are compared with it.
    pub description: Option<Text>,
    /// Words that steps can select it by.
    pub tags: Vec<Text>,
    /// As written. See [`phrases`](Self::phrases) for what follows from it.
    pub asked_by: AskedBy,
    /// The arguments that it lists, in the order written.
    pub args: Vec<ArgSpec>,
    /// Whether it takes arguments that are not listed.
    pub other_args: bool,
    /// It takes them only once a person has approved the call.
    pub(crate) asks_about_other_args: bool,
    /// A call can be taken back, so it needs no asking for in a session that has none of the user's words.
    pub undoable: bool,
    /// What identifies one real action.
    pub idempotency_key: Option<IdempotencyKey>,
    /// By meter. The 1 on `calls` is not among them.
    pub costs: Vec<(Text, Cost)>,
    pub(crate) cost_expressions: Vec<Program>,
    /// The parts of its result that make a value known.
    pub vouches: Vec<Vouch>,
    /// The records in its result that expressions may read.
    pub(crate) facts: Vec<FactSource>,
    /// The paths of the result's fields that must not be sent out.
    pub secret: Vec<Text>,
    /// It has `approval: always`, which holds every call for a person.
    pub always_ask: bool,
    /// Whether an operator may lift its questions for the rest of a session.
    pub for_session: bool,
    /// Who may answer when a call of it is held.
    pub approvers: Approvers,
    /// What it does besides what the types of its arguments say.
    pub(in crate::policy) does: Vec<DeclaredDeed>,
    /// The policy's own entries, by which its commands are read.
    pub(in crate::policy) programs: Programs,
    /// The indexes of the policy's compositions with a step that can select this tool.
    pub compositions: Vec<usize>,
    /// The same for sequences.
    pub sequences: Vec<usize>,
    /// The same for conditions.
    pub(crate) conditions: Vec<usize>,
}

/// A tool's `idempotency_key` and `idempotency_by`.
#[derive(Clone, Debug)]
pub struct IdempotencyKey {
    /// Indexes into the tool's `args`, in the order of their names. There is at least one.
    pub arguments: Vec<usize>,
    /// Each subject has its own keys. Otherwise a key is used once, whoever asks.
    pub by_subject: bool,
}

/// One item of a tool's `does`.
#[derive(Clone, Debug)]
pub(crate) struct DeclaredDeed {
    pub kind: DeedKind,
    /// An index into the tool's `args`.
    pub object: Option<usize>,
    pub recursive: bool,
    /// What arguments must match, by their indexes.
    pub conditions: Vec<(usize, Matcher)>,
}

/// What a user says to ask for a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AskedBy {
    /// It needs no asking for.
    Any,
    /// Any one of these. There is at least one.
    Phrases(Vec<Text>),
    /// The tool's name and description stand in for phrases.
    Unstated,
}

/// What one call is charged on a meter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// The same for every call.
    Fixed(Amount),
    /// Charged until the call's report gives the real cost.
    Estimate(Amount),
    /// An index into the tool's `args`.
    Argument(usize),
    /// An index into the tool's expressions for costs.
    Computed(usize),
}

impl Tool {
    /// The index in `args` of the argument with this dotted name.
    pub fn arg(&self, name: &str) -> Option<usize> {
        self.args.iter().position(|spec| spec.name == name)
    }

    /// What a user says to ask for the tool, or `None` if it needs no asking for. Each call builds them anew.
    pub fn phrases(&self) -> Option<Phrases> {
        match &self.asked_by {
            _ if self.effect == Effect::Read => None,
            AskedBy::Any => None,
            AskedBy::Phrases(phrases) => Some(Phrases::asked_by(phrases)),
            AskedBy::Unstated => Some(Phrases::from_tool(&self.name, self.description.as_deref())),
        }
    }

    /// The meters on which its cost is computed, each with its expression.
    pub(crate) fn computed_costs(&self) -> impl Iterator<Item = (&Text, &Program)> {
        self.costs.iter().filter_map(|(meter, cost)| match cost {
            Cost::Computed(index) => Some((meter, self.cost_expressions.get(*index)?)),
            _ => None,
        })
    }

    /// Whether its results give facts of the kind with this index.
    pub(crate) fn gives(&self, kind: usize) -> bool {
        self.facts.iter().any(|source| source.kind == kind)
    }

    /// Whether a cost, the idempotency key, a declared deed or a condition may depend on the argument.
    pub(crate) fn reads_argument(&self, name: &str) -> bool {
        let Some(index) = self.arg(name) else { return false };
        let is_in_deed =
            |it: &DeclaredDeed| it.object == Some(index) || it.conditions.iter().any(|(at, _)| *at == index);
        !self.conditions.is_empty()
            || !self.cost_expressions.is_empty()
            || self.costs.iter().any(|(_, cost)| *cost == Cost::Argument(index))
            || self.idempotency_key.iter().any(|key| key.arguments.contains(&index))
            || self.does.iter().any(is_in_deed)
    }

    /// It takes any arguments, so no name can be told to be a typo.
    pub(in crate::policy) fn lists_no_arguments(&self) -> bool {
        self.args.is_empty() && self.other_args
    }

    pub(in crate::policy) fn spec(&self, name: &str) -> Option<(usize, &ArgSpec)> {
        self.args.iter().enumerate().find(|(_, spec)| spec.name == name)
    }

    /// Reads a call's arguments as the tool declares them.
    pub fn read(&self, args: &Json, place: &Place) -> Arguments {
        if !matches!(args, Json::Object(_) | Json::Null) {
            let mut arguments = Arguments::unreadable(self);
            arguments.fault("args", None, "must be an object");
            arguments.others.push((Text::default(), args.clone()));
            return arguments;
        }
        let mut arguments = Arguments { values: Vec::with_capacity(self.args.len()), ..Arguments::default() };
        for spec in &self.args {
            let argument = spec.read(args, place, &mut arguments).unwrap_or_else(|Malformed { item, message }| {
                match spec.asks_if_malformed() {
                    true => arguments.doubt(&spec.name, item, message),
                    false => arguments.fault(&spec.name, item, message),
                }
                Argument::Invalid
            });
            arguments.values.push(argument);
        }
        let is_listed = |key: &Text| !key.as_bytes().contains(&b'.') && self.args.iter().any(|spec| spec.name == *key);
        if !args.members().iter().all(|(key, _)| is_listed(key)) {
            self.find_others(args, "", "", &mut arguments);
        }
        arguments
    }

    /// `prefix` is the dotted name so far, and `path` the same with the indexes in lists.
    fn find_others(&self, json: &Json, prefix: &str, path: &str, arguments: &mut Arguments) {
        if let Json::List(items) = json {
            for (index, item) in items.iter().enumerate() {
                self.find_others(item, prefix, &format_smolstr!("{path}{index}."), arguments);
            }
        }
        let names = self.args.iter().filter_map(|spec| spec.name.strip_prefix(prefix)?.split('.').next());
        for (key, value) in json.members() {
            // A key with a dot in it is not the nested field that it looks like.
            let listed = self.args.iter().filter(|_| !key.contains('.'));
            let mut rests = listed.filter_map(|spec| spec.name.strip_prefix(prefix)?.strip_prefix(key.as_str()));
            if rests.clone().any(str::is_empty) {
                continue;
            }
            // Even a null, which would replace the value that was judged.
            let twin = names.clone().find(|name| same_but_for_case(name, key));
            let twin = twin.filter(|_| names.clone().all(|name| name != key));
            if let Some(name) = twin {
                let message = format_smolstr!("differs from `{prefix}{name}` only by case");
                arguments.fault(&format_smolstr!("{prefix}{key}"), None, message);
            }
            if *value == Json::Null {
                continue;
            }
            if rests.any(|rest| rest.starts_with('.')) {
                let (prefix, path) = (format_smolstr!("{prefix}{key}."), format_smolstr!("{path}{key}."));
                self.find_others(value, &prefix, &path, arguments);
                continue;
            }
            if !self.other_args && twin.is_none() {
                arguments.fault(&format_smolstr!("{prefix}{key}"), None, "is not an argument of this tool");
            } else if self.asks_about_other_args && twin.is_none() {
                arguments.doubt(&format_smolstr!("{prefix}{key}"), None, "is not an argument of this tool");
            }
            let escaped = if key.contains(['.', '"']) { format_smolstr!("{key:?}") } else { key.clone() };
            arguments.others.push((format_smolstr!("{path}{escaped}"), value.clone()));
        }
    }
}

impl Arguments {
    /// Stands for arguments that were erased from the record.
    pub fn unreadable(tool: &Tool) -> Self {
        Self { values: vec![Argument::Invalid; tool.args.len()], ..Self::default() }
    }
}
