//! The operators and functions whose operands are all evaluated first. Each file has a table of them.

mod conversions;
mod definition;
mod lists;
mod numbers;
mod operators;
mod optionals;
mod strings;
mod times;

pub(super) use self::definition::{Function, Style};

pub(super) fn all() -> impl Iterator<Item = &'static Function> {
    [
        operators::FUNCTIONS,
        conversions::FUNCTIONS,
        numbers::FUNCTIONS,
        strings::FUNCTIONS,
        lists::FUNCTIONS,
        times::FUNCTIONS,
        optionals::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

/// Whether a function's second operand is a time zone.
pub(super) fn takes_zone(name: &str) -> bool {
    times::FUNCTIONS.iter().any(|function| function.name == name)
}
