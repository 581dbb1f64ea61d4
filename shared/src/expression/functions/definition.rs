//! What each entry of a table of functions says.

use std::ops::RangeInclusive;

use crate::expression::context::Context;
use crate::expression::error::{EvalError, Result};
use crate::expression::shape::Shape;
use crate::expression::value::{Type, Value};

pub(super) const BOOLEAN: Gives = Gives::Always(Type::Boolean);
pub(super) const NUMBER: Gives = Gives::Always(Type::Number);
pub(super) const STRING: Gives = Gives::Always(Type::String);

type Run = for<'a> fn(Operands<'_, 'a>, &Context<'a>) -> Result<Value<'a>>;

#[derive(Debug)]
pub(in crate::expression) struct Function {
    pub name: &'static str,
    pub style: Style,
    /// How many it takes, counting a method's target.
    pub operands: RangeInclusive<usize>,
    pub gives: Gives,
    /// Reading each string operand once is paid for already. It must pay for any other work that grows with its input.
    run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::expression) enum Style {
    Operator,
    /// `f(x)`.
    Global,
    /// `x.f()`.
    Method,
    Either,
}

/// What is known of the result at load.
#[derive(Debug)]
pub(in crate::expression) enum Gives {
    Always(Type),
    Unknown,
    /// From the shapes of the operands. `None` says that no such operands can work.
    Derived(fn(&[&Shape]) -> Option<Shape>),
}

#[derive(Clone, Copy)]
pub(super) struct Operands<'v, 'a>(pub &'v [Value<'a>]);

impl Function {
    pub(super) const fn new(
        style: Style,
        name: &'static str,
        operands: RangeInclusive<usize>,
        gives: Gives,
        run: Run,
    ) -> Self {
        Self { name, style, operands, gives, run }
    }

    pub fn call<'a>(&self, operands: &[Value<'a>], context: &Context<'a>) -> Result<Value<'a>> {
        context.spend_on_bytes(operands.iter().map(Value::text_bytes).sum())?;
        (self.run)(Operands(operands), context)
    }
}

impl Gives {
    /// The result is like the first operand.
    pub(super) const SAME: Self = Self::Derived(|shapes| shapes.first().copied().cloned());

    pub fn shape(&self, operands: &[&Shape]) -> Option<Shape> {
        match self {
            Self::Always(known) => Some(Shape::Of(*known)),
            Self::Unknown => Some(Shape::Unknown),
            Self::Derived(derive) => derive(operands),
        }
    }
}

impl<'v, 'a> Operands<'v, 'a> {
    pub fn at(self, position: usize) -> Result<&'v Value<'a>> {
        self.0.get(position).ok_or(EvalError::WrongType)
    }

    pub fn text(self, position: usize) -> Result<&'v str> {
        self.at(position)?.as_str()
    }

    /// An operand that may be left out.
    pub fn index(self, position: usize) -> Result<Option<usize>> {
        self.0.get(position).map(Value::as_index).transpose()
    }
}
