//! Finds what a call's name stands for, and checks the literals that it is given.

use std::ops::{Range, RangeInclusive};

use crate::expression::error::CompileError;
use crate::expression::functions::{self, Function, Style};
use crate::expression::node::LoopResult;
use crate::expression::parse::Syntax;
use crate::expression::pattern::Pattern;
use crate::expression::time::{Duration, Timestamp, zone};
use crate::expression::value::Value;

/// The names before the dot in `math.abs(x)` and the like.
pub(super) const NAMESPACES: [&str; 4] = ["math", "optional", "sets", "cel"];

/// What a call does. All but a function decide for themselves what is evaluated, and when.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Function(&'static Function),
    Has,
    Matches,
    Bind,
    /// It has this many variables.
    Loop(LoopResult, usize),
    MapOptional {
        is_flat: bool,
    },
    OrElse {
        unwraps: bool,
    },
}

/// The count of operands includes a method's target.
type Signature = (&'static str, Style, RangeInclusive<usize>, Callee);

const MACROS: [Signature; 19] = [
    ("has", Style::Global, 1..=1, Callee::Has),
    ("matches", Style::Either, 2..=2, Callee::Matches),
    ("cel.bind", Style::Global, 3..=3, Callee::Bind),
    ("all", Style::Method, 3..=3, Callee::Loop(LoopResult::All, 1)),
    ("all", Style::Method, 4..=4, Callee::Loop(LoopResult::All, 2)),
    ("exists", Style::Method, 3..=3, Callee::Loop(LoopResult::Exists, 1)),
    ("exists", Style::Method, 4..=4, Callee::Loop(LoopResult::Exists, 2)),
    ("exists_one", Style::Method, 3..=3, Callee::Loop(LoopResult::ExistsOne, 1)),
    ("exists_one", Style::Method, 4..=4, Callee::Loop(LoopResult::ExistsOne, 2)),
    ("existsOne", Style::Method, 3..=3, Callee::Loop(LoopResult::ExistsOne, 1)),
    ("existsOne", Style::Method, 4..=4, Callee::Loop(LoopResult::ExistsOne, 2)),
    ("filter", Style::Method, 3..=3, Callee::Loop(LoopResult::Filter, 1)),
    ("map", Style::Method, 3..=4, Callee::Loop(LoopResult::List, 1)),
    ("transformList", Style::Method, 4..=5, Callee::Loop(LoopResult::List, 2)),
    ("transformMap", Style::Method, 4..=5, Callee::Loop(LoopResult::Map, 2)),
    ("optMap", Style::Method, 3..=3, Callee::MapOptional { is_flat: false }),
    ("optFlatMap", Style::Method, 3..=3, Callee::MapOptional { is_flat: true }),
    ("or", Style::Method, 2..=2, Callee::OrElse { unwraps: false }),
    ("orValue", Style::Method, 2..=2, Callee::OrElse { unwraps: true }),
];

/// What other languages call some of the functions.
const OTHER_NAMES: [(&[&str], &str); 11] = [
    (&["len", "length", "count"], "size"),
    (&["min", "math.min"], "math.least"),
    (&["max", "math.max"], "math.greatest"),
    (&["lower", "toLowerCase"], "lowerAscii"),
    (&["upper", "toUpperCase"], "upperAscii"),
    (&["any", "some"], "exists"),
    (&["every"], "all"),
    (&["date", "datetime"], "timestamp"),
    (&["float", "number"], "decimal"),
    (&["str", "toString"], "string"),
    (&["unique"], "distinct"),
];

fn signatures() -> impl Iterator<Item = Signature> {
    let of = |found: &'static Function| (found.name, found.style, found.operands.clone(), Callee::Function(found));
    functions::all().map(of).chain(MACROS)
}

pub(super) fn callee(name: &str, is_method: bool, count: usize, span: &Range<usize>) -> Result<Callee, CompileError> {
    let named: Vec<Signature> = signatures().filter(|(known, ..)| *known == name).collect();
    let Some((_, style, usual_counts, _)) = named.first() else { return Err(unknown_function(name, span)) };
    match (style, is_method) {
        (Style::Global, true) => {
            return Err(CompileError::new(span, format!("`{name}` is not a method"), format!("write `{name}(VALUE)`")));
        }
        (Style::Method, false) => {
            return Err(CompileError::new(span, format!("`{name}` is a method"), format!("write `VALUE.{name}(...)`")));
        }
        _ => {}
    }
    named.iter().find(|(_, _, counts, _)| counts.contains(&count)).map(|(.., callee)| *callee).ok_or_else(|| {
        let in_brackets = |count: usize| count.saturating_sub(is_method.into());
        let nearest = in_brackets(count.clamp(*usual_counts.start(), *usual_counts.end()));
        let cause = format!("`{name}` has the wrong number of operands");
        CompileError::new(span, cause, format!("give it {nearest} between its brackets, not {}", in_brackets(count)))
    })
}

fn unknown_function(name: &str, span: &Range<usize>) -> CompileError {
    let cause = format!("unknown function `{name}`");
    let names = || signatures().filter(|(_, style, ..)| *style != Style::Operator).map(|(name, ..)| name);
    let other_name = OTHER_NAMES.iter().find(|(others, _)| others.contains(&name)).map(|(_, meant)| *meant);
    match other_name.or_else(|| names().find(|known| known.strip_prefix("math.") == Some(name))) {
        Some(meant) => CompileError::new(span, cause, format!("did you mean `{meant}`?")),
        None => CompileError::unknown(span, cause, name, names(), "docs/expressions.md lists the functions"),
    }
}

pub(super) fn pattern(written: &Syntax) -> Result<Pattern, CompileError> {
    let fault = |cause: String, advice| CompileError::new(&written.span, cause, advice);
    let text = written.as_string().ok_or_else(|| {
        fault("the pattern of `matches` must be a literal".into(), "write it in quotes, or use `contains`")
    })?;
    Pattern::new(text).map_err(|cause| fault(format!("this pattern cannot be used: {cause}"), "write it as for RE2"))
}

/// Refuses a literal that the function could never read. Gives the call's value, if the literal alone decides it.
pub(super) fn read_literal(function: &Function, operands: &[Syntax]) -> Result<Option<Value<'static>>, CompileError> {
    let Some((text, span)) = operands.last().and_then(|last| Some((last.as_string()?, &last.span))) else {
        return Ok(None);
    };
    let (value, what, advice) = match (function.name, operands.len()) {
        ("timestamp", _) => {
            let advice = "write a date or a time, such as '2030-05-15' or '2030-05-15T15:00:00Z'";
            (Timestamp::read(text).map(|time| Some(Value::Timestamp(time))), "time", advice)
        }
        ("duration", _) => {
            let advice = "write up to 292 years in h, m, s or ms, such as '90m', or '168h' for 7 days";
            (Duration::read(text).map(|length| Some(Value::Duration(length))), "duration", advice)
        }
        (name, 2) if functions::takes_zone(name) => (
            zone(text).map(|_| None),
            "time zone",
            "write a name such as 'Europe/Berlin', or an offset such as '-05:00'",
        ),
        _ => return Ok(None),
    };
    value.map_err(|_| CompileError::new(span, format!("`{text}` is not a {what}"), advice))
}
