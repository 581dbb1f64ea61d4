//! A compiled expression.

use rust_decimal::Decimal;

use super::compile::compile;
use super::context::MAX_STEPS;
use super::declarations::{Declarations, Expected, Reads};
use super::error::{CompileError, EvalError};
use super::evaluate::Evaluator;
use super::explain::{Explanation, explain, explain_each};
use super::inputs::Inputs;
use super::node::Tree;
use super::value::Value;

/// An expression whose names have been checked. The same inputs always give it the same value, in the same steps.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) tree: Box<Tree>,
    reads: Reads,
    expected: Expected,
}

impl Program {
    /// `lets` are names with their expressions. Each may use those before it, and is evaluated at most once.
    pub fn compile(
        source: &str,
        lets: &[(&str, &str)],
        declared: &Declarations,
        expected: Expected,
    ) -> Result<Self, CompileError> {
        let (tree, reads) = compile(source, lets, declared, expected)?;
        Ok(Self { tree: Box::new(tree), reads, expected })
    }

    /// The expression as it was written.
    pub fn source(&self) -> &str {
        &self.tree.root.source
    }

    /// What it and its `let`s read.
    pub fn reads(&self) -> &Reads {
        &self.reads
    }

    /// Its value, which must be a boolean.
    pub fn holds(&self, inputs: &dyn Inputs) -> Result<bool, EvalError> {
        self.value(inputs)?.as_boolean()
    }

    /// Its value, which must be a number, or a text that holds one, as tools often give an amount.
    pub fn number(&self, inputs: &dyn Inputs) -> Result<Decimal, EvalError> {
        match self.value(inputs)? {
            Value::String(text) => super::number::read(&text).ok_or(EvalError::Unreadable),
            value => value.as_number(),
        }
    }

    /// Why it is false or has no value. This is several times slower than finding out that it is.
    pub fn explain(&self, inputs: &dyn Inputs) -> Explanation {
        let error = match self.expected {
            Expected::Boolean => self.holds(inputs).err(),
            Expected::Number => self.number(inputs).err(),
            Expected::Any => self.value(inputs).err(),
        };
        explain(&self.tree, inputs, error)
    }

    /// As [`Self::explain`], for each clause of a condition that fails. It is empty if none does.
    /// Any other expression is a single clause.
    pub fn explain_each(&self, inputs: &dyn Inputs) -> Vec<Explanation> {
        if !matches!(self.expected, Expected::Boolean) {
            return vec![self.explain(inputs)];
        }
        let truth = self.holds(inputs);
        if truth == Ok(true) { Vec::new() } else { explain_each(&self.tree, inputs, truth.err()) }
    }

    pub(super) fn value<'a>(&'a self, inputs: &'a dyn Inputs) -> Result<Value<'a>, EvalError> {
        Evaluator::new(&self.tree, inputs, MAX_STEPS).value(&self.tree.root)
    }
}
