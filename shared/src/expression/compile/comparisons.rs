//! Refuses comparisons that cannot mean what they seem to.

use cel::common::ast::operators::{GREATER, GREATER_EQUALS, LESS, LESS_EQUALS};

use crate::expression::error::CompileError;
use crate::expression::parse::{Form, Syntax};
use crate::expression::shape::Shape;
use crate::expression::value::Type;

/// Such a `!=` would be true of every call.
pub(super) fn check_equality(syntax: &Syntax, left: &Shape, right: &Shape) -> Result<(), CompileError> {
    let Some((left, right)) = left.mismatch(right) else { return Ok(()) };
    let advice = match (left, right) {
        (Type::Optional, _) | (_, Type::Optional) => "add `.orValue(DEFAULT)`",
        (Type::List, _) | (_, Type::List) => "write `ITEM in LIST`, or use `all` or `exists`",
        _ => "write a string in quotes and a number or a boolean without, or convert one side",
    };
    Err(CompileError::new(&syntax.span, format!("{} never equals {}", left.described(), right.described()), advice))
}

/// CEL reads `0 < x < 5` as `(0 < x) < 5`.
pub(super) fn check_chain(syntax: &Syntax) -> Result<(), CompileError> {
    if is_ordering(syntax) && syntax.operands.first().is_some_and(is_ordering) {
        let advice = "join two with `&&`, as in `0 < x && x < 5`";
        return Err(CompileError::new(&syntax.span, "comparisons cannot be chained", advice));
    }
    Ok(())
}

fn is_ordering(syntax: &Syntax) -> bool {
    matches!(&syntax.form, Form::Operator(name) if [LESS, LESS_EQUALS, GREATER, GREATER_EQUALS].contains(&name.as_str()))
}
