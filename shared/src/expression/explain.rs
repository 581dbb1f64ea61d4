//! Finds the clause that made an expression fail, and the values in it.

use std::fmt;

use super::context::MAX_STEPS;
use super::error::{EvalError, Result};
use super::evaluate::Evaluator;
use super::inputs::Inputs;
use super::node::{Access, LoopResult, Node, Operation, Tree};
use super::render::render;
use super::value::Value;
use crate::Text;

const MAX_OPERANDS: usize = 8;
/// Each level of the search evaluates its part again. If these run out, the clause is a wider one.
const STEPS_TO_EXPLAIN: usize = 4 * MAX_STEPS;

/// Why an expression is false, or has no value. Its `Display` quotes arguments and facts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The smallest part that accounts for the failure, as the policy has it.
    pub clause: Text,
    /// `None` if the clause is simply false.
    pub error: Option<EvalError>,
    /// A fact that the clause looked for and did not find.
    pub missing: Option<MissingFact>,
    /// The values that the clause compared.
    pub operands: Vec<Operand>,
}

/// A fact that no tool has returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingFact {
    /// The kind's position in the declarations.
    pub kind: usize,
    /// The key, which comes from a payload. `None` if a macro ranged over a kind that has no facts.
    pub key: Option<Text>,
    /// The key as the policy has it, such as `args.invoice`. It is empty if there is no key.
    pub key_source: Text,
}

/// A part of a clause, with its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// As the policy has it.
    pub source: Text,
    /// On one line and cut to 200 characters, or the word `absent`. It comes from a payload.
    pub value: String,
}

impl Explanation {
    /// What failed and how, with no value from an argument or a fact.
    pub fn summary(&self) -> String {
        match self.error {
            Some(error) => format!("`{}` has no value, because {error}", self.clause),
            None => format!("`{}` is false", self.clause),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary())?;
        self.operands.iter().enumerate().try_for_each(|(position, Operand { source, value })| {
            write!(formatter, "{} {source} is {value}", if position == 0 { ":" } else { "," })
        })
    }
}

/// `error` is what the evaluation gave, if it was not simply false.
pub(super) fn explain(tree: &Tree, inputs: &dyn Inputs, error: Option<EvalError>) -> Explanation {
    Search::new(tree, inputs).explain(&tree.root, error)
}

/// Explains each clause that fails. `error` is as for [`explain`].
pub(super) fn explain_each(tree: &Tree, inputs: &dyn Inputs, error: Option<EvalError>) -> Vec<Explanation> {
    if error == Some(EvalError::OutOfSteps) {
        return vec![explain(tree, inputs, error)];
    }
    let mut search = Search::new(tree, inputs);
    let is_finished = search.each_clause(&tree.root, &mut Vec::new()).is_ok();
    let mut explanations: Vec<_> = search.clauses.into_iter().map(|(_, explanation)| explanation).collect();
    // The whole expression stands for the clauses that the search did not reach.
    if !is_finished || explanations.is_empty() {
        explanations.push(Explanation { clause: tree.root.text(), error, missing: None, operands: Vec::new() });
    }
    explanations
}

struct Search<'a> {
    evaluator: Evaluator<'a>,
    operands: Vec<Operand>,
    /// The clauses that `each_clause` has found to fail.
    clauses: Vec<(&'a Node, Explanation)>,
}

impl<'a> Search<'a> {
    fn new(tree: &'a Tree, inputs: &'a dyn Inputs) -> Self {
        Self { evaluator: Evaluator::new(tree, inputs, STEPS_TO_EXPLAIN), operands: Vec::new(), clauses: Vec::new() }
    }

    /// Goes through `&&`, `let`, `?:` and `all`. `variables` are those of the macros around the node.
    fn each_clause(&mut self, node: &'a Node, variables: &mut Vec<&'a (Text, usize)>) -> Result<()> {
        let error = match self.evaluator.truth(node) {
            Ok(true) => return Ok(()),
            Err(EvalError::OutOfSteps) => return Err(EvalError::OutOfSteps),
            failure => failure.err(),
        };
        let tree = self.evaluator.tree;
        match (&node.operation, node.operands.as_slice()) {
            (Operation::And, operands) => return operands.iter().try_for_each(|it| self.each_clause(it, variables)),
            (Operation::Slot(slot), _) if let Some(bound) = tree.lets.get(*slot) => {
                return self.each_clause(bound, variables);
            }
            (Operation::Conditional, [condition, then, otherwise]) => {
                let branch = self.evaluator.truth(condition).ok().map(|truth| if truth { then } else { otherwise });
                if let Some(branch) = branch.filter(|branch| branch.as_constant().is_none()) {
                    return self.each_clause(branch, variables);
                }
            }
            (Operation::Loop(each), [range, test]) if each.gives == LoopResult::All => {
                if let Ok(range) = self.evaluator.range(range) {
                    let outer = variables.len();
                    variables.extend(&each.variables);
                    for index in 0..range.len() {
                        self.evaluator.enter(each, &range, index)?;
                        self.each_clause(test, variables)?;
                    }
                    variables.truncate(outer);
                    return Ok(());
                }
            }
            _ => {}
        }
        if !self.clauses.iter().any(|(known, found)| std::ptr::eq(*known, node) && found.error == error) {
            variables.iter().for_each(|variable| self.show_variable(variable));
            let explanation = self.describe(node, error);
            self.clauses.push((node, explanation));
        }
        Ok(())
    }

    fn explain(&mut self, mut clause: &'a Node, error: Option<EvalError>) -> Explanation {
        if error == Some(EvalError::OutOfSteps) {
            return Explanation { clause: clause.text(), error, missing: None, operands: Vec::new() };
        }
        while let Some(part) = self.part_at_fault(clause, error.map_or(Ok(false), Err)) {
            clause = part;
        }
        self.describe(clause, error)
    }

    fn describe(&mut self, clause: &'a Node, error: Option<EvalError>) -> Explanation {
        let missing = self.missing_fact(clause, error);
        self.show(clause);
        Explanation { clause: clause.text(), error, missing, operands: std::mem::take(&mut self.operands) }
    }

    fn show_variable(&mut self, (name, slot): &(Text, usize)) {
        if let Ok(value) = self.evaluator.slot(*slot) {
            self.add(name.clone(), Some(&value));
        }
    }

    /// The one operand that fails as the whole does, if the node is a kind that has one.
    fn part_at_fault(&mut self, node: &'a Node, failure: Result<bool>) -> Option<&'a Node> {
        match (&node.operation, node.operands.as_slice()) {
            (Operation::And, operands) => operands.iter().find(|operand| self.evaluator.truth(operand) == failure),
            (Operation::Slot(slot), _) => self.evaluator.tree.lets.get(*slot),
            (Operation::Conditional, [condition, then, otherwise]) => match self.evaluator.truth(condition) {
                Ok(truth) => Some(if truth { then } else { otherwise }).filter(|part| part.as_constant().is_none()),
                error => (error == failure).then_some(condition),
            },
            (Operation::Loop(each), [range, test]) if each.gives == LoopResult::All => {
                let range = self.evaluator.range(range).ok()?;
                (0..range.len()).take(STEPS_TO_EXPLAIN).find(|index| {
                    self.evaluator.enter(each, &range, *index).and_then(|_| self.evaluator.truth(test)) == failure
                })?;
                each.variables.iter().for_each(|variable| self.show_variable(variable));
                Some(test)
            }
            _ => None,
        }
    }

    fn missing_fact(&mut self, clause: &'a Node, error: Option<EvalError>) -> Option<MissingFact> {
        self.evaluator.forget_lets();
        self.evaluator.misses = Some(Vec::new());
        _ = self.evaluator.value(clause);
        let mut misses = self.evaluator.misses.take().into_iter().flatten();
        let (kind, key) = match error {
            Some(EvalError::MissingFact { kind }) => {
                (kind, misses.find(|miss| miss.kind == kind).and_then(|miss| miss.key))
            }
            _ => misses.next().map(|miss| (miss.kind, miss.key))?,
        };
        let (key, written) = key.unzip();
        let key = key.map(|key| key.as_str().map_or_else(|_| render(&key, &self.evaluator.context).into(), Text::from));
        Some(MissingFact { kind, key, key_source: written.map(Node::text).unwrap_or_default() })
    }

    /// Adds the value of a node, or those of its operands where they say more.
    fn show(&mut self, node: &'a Node) {
        if node.as_constant().is_some() || self.operands.len() >= MAX_OPERANDS {
            return;
        }
        let value = self.evaluator.value(node);
        let parts = match (&node.operation, &value) {
            (Operation::Slot(slot), Ok(Value::Boolean(_)) | Err(_)) if *slot < self.evaluator.tree.lets.len() => {
                self.evaluator.tree.lets.get(*slot..=*slot)
            }
            (Operation::Slot(_) | Operation::NestedArgument(_) | Operation::Member(Access::Required), Ok(_)) => None,
            (Operation::Member(Access::Presence) | Operation::OrElse { .. }, Ok(_)) => None,
            // The other operands use variables that are no longer set.
            (
                Operation::Loop(_) | Operation::Bind(_) | Operation::MapOptional { .. },
                Ok(Value::Boolean(_)) | Err(_),
            ) => node.operands.get(..1),
            (_, Ok(Value::Boolean(_)) | Err(_)) => Some(node.operands.as_slice()),
            _ => None,
        };
        let is_absent = matches!(node.operation, Operation::Member(_))
            && matches!(value, Err(EvalError::MissingKey | EvalError::MissingFact { .. }))
            && node.operands.iter().all(|operand| self.evaluator.value(operand).is_ok());
        match (parts, value) {
            (_, Err(EvalError::OutOfSteps)) | (None, Err(_)) => {}
            (Some(parts), _) => parts.iter().for_each(|part| self.show(part)),
            (None, Ok(value)) => self.add(node.text(), Some(&value)),
        }
        if is_absent {
            self.add(node.text(), None);
        }
    }

    fn add(&mut self, source: Text, value: Option<&Value<'a>>) {
        if self.operands.len() < MAX_OPERANDS && self.operands.iter().all(|shown| shown.source != source) {
            let value = value.map_or_else(|| "absent".into(), |value| render(value, &self.evaluator.context));
            self.operands.push(Operand { source, value });
        }
    }
}
