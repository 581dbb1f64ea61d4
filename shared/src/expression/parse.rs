//! From text to a syntax tree that knows where each part was written, with its numbers exact and its macros unexpanded.

use std::ops::Range;

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators};
use cel::parser::{ParseErrors, PrattParser};

use super::error::CompileError;
use super::number;
use super::tokens::Tokens;
use super::value::Value;
use crate::Text;

const MAX_BYTES: usize = 16 << 10;
/// The parser limits brackets, but not chains such as `a ? b : c ? ...`, whose depth only this bounds.
const MAX_TOKENS: usize = 1000;
const MAX_BRACKET_DEPTH: u16 = 32;
/// How deep a tree may be, which bounds the stack of everything that walks one.
pub(super) const MAX_DEPTH: usize = 64;
/// The operator of `a.b`, whose second operand is the field's name as a string.
pub(super) const SELECT: &str = "_._";
const PARSER_MACROS: [&str; 7] = ["has", "all", "exists", "exists_one", "existsOne", "map", "filter"];

type Result<T> = std::result::Result<T, CompileError>;

pub(super) struct Syntax {
    pub form: Form,
    pub operands: Vec<Syntax>,
    pub span: Range<usize>,
    first_token: usize,
    last_token: usize,
}

pub(super) enum Form {
    Literal(Value<'static>),
    Name(Text),
    /// It has one of the names in [`operators`], or [`SELECT`].
    Operator(Text),
    /// The target of a method is its first operand.
    Call {
        name: Text,
        name_span: Range<usize>,
        is_method: bool,
    },
    /// Says of each item whether it is marked `?`.
    List(Vec<bool>),
    /// Says of each entry whether it is marked `?`. The operands are keys and values in turn.
    Map(Vec<bool>),
}

pub(super) fn parse(source: &str) -> Result<Syntax> {
    let whole = 0..source.len();
    let too_long = |limit| CompileError::new(&whole, format!("the expression has more than {limit}"), SPLIT_IT);
    if source.len() > MAX_BYTES {
        return Err(too_long(format!("{MAX_BYTES} bytes")));
    }
    let mut tokens = Tokens::new(source);
    if tokens.count() > MAX_TOKENS {
        return Err(too_long(format!("{MAX_TOKENS} words and signs")));
    }
    let parser = PrattParser::new()
        .max_recursion_depth(MAX_BRACKET_DEPTH)
        .enable_optional_syntax(true)
        .enable_ident_escape_syntax(true)
        .enable_variadic_operator_asts(true);
    let tree =
        parser.parse(&without_macros(source, &tokens)).map_err(|errors| syntax_error(source, &tokens, &errors))?;
    let syntax = convert(&tree, &mut tokens, MAX_DEPTH)?;
    if tokens.is_used_up() { Ok(syntax) } else { Err(CompileError::new(&whole, "this is not CEL", CHECK_IT)) }
}

const SPLIT_IT: &str = "split it into several, with `let` or as separate conditions";
const CHECK_IT: &str = "check its operators, brackets and quotes";

pub(super) fn too_deep(span: &Range<usize>) -> CompileError {
    CompileError::new(span, "the expression nests too deeply", "split it into separate conditions")
}

/// The parser cannot be told to leave macros alone, so it is shown other names of the same length.
fn without_macros(source: &str, tokens: &Tokens) -> String {
    let mut masked = source.to_owned();
    for position in 0..tokens.count() {
        if PARSER_MACROS.contains(&tokens.text(position)) && tokens.text(position + 1) == "(" {
            let start = tokens.span(position).start;
            masked.replace_range(start..start + 1, "_");
        }
    }
    masked
}

fn syntax_error(source: &str, tokens: &Tokens, errors: &ParseErrors) -> CompileError {
    let whole = 0..source.len();
    if errors.errors.iter().any(|error| error.msg.contains("recursion limit")) {
        return too_deep(&whole);
    }
    let Some(error) = errors.errors.iter().find(|error| error.pos.0 > 0) else {
        return CompileError::new(&whole, "this is not CEL", CHECK_IT);
    };
    let (line, column) = (error.pos.0.unsigned_abs(), error.pos.1.unsigned_abs());
    let offset = source.split_inclusive('\n').take(line - 1).map(str::len).sum::<usize>() + column.saturating_sub(1);
    let Some(position) = (0..tokens.count()).find(|position| tokens.span(*position).end > offset) else {
        let last = tokens.span(tokens.count().saturating_sub(1));
        return CompileError::new(&last, "the expression ends too soon", "finish it, and close each bracket");
    };
    let written = tokens.text(position);
    let advice = match written {
        "=" => "write `==` to compare",
        "&" | "and" | "AND" => "write `&&`",
        "|" | "or" | "OR" => "write `||`",
        "not" | "NOT" => "write `!(...)`, as in `!(x in list)`",
        "if" | "then" | "else" => "write `CONDITION ? A : B`",
        "‘" | "’" | "“" | "”" => "write a string in straight quotes",
        _ if tokens.text(position.wrapping_sub(1)) == "not" => "write `!` for `not`",
        _ if error.msg.contains("int literal") => "write a number this large with a point, as in 1.0e20",
        _ if written.starts_with(['\'', '"']) && !error.msg.contains("expect") => {
            r"close the string, and double each backslash or write a raw string, as in r'\d+'"
        }
        _ => CHECK_IT,
    };
    CompileError::new(&tokens.span(position), format!("the expression cannot be read at `{written}`"), advice)
}

/// Visits the tree in the order of the text, taking each token that it stands for.
fn convert(tree: &IdedExpr, tokens: &mut Tokens, depth_left: usize) -> Result<Syntax> {
    let Some(depth_left) = depth_left.checked_sub(1) else {
        let position = tokens.take_word();
        return Err(too_deep(&tokens.span(position)));
    };
    match &tree.expr {
        Expr::Literal(value) => literal(value, tokens),
        Expr::Ident(name) => {
            let position = tokens.take_word();
            Ok(Syntax::new(Form::Name(name.into()), Vec::new(), &[position], tokens))
        }
        Expr::Select(select) => {
            let operand = convert(&select.operand, tokens, depth_left)?;
            let position = tokens.take_word();
            let field = Form::Literal(Value::string(select.field.as_str()));
            let field = Syntax::new(field, Vec::new(), &[position], tokens);
            Ok(Syntax::new(Form::Operator(SELECT.into()), vec![operand, field], &[], tokens))
        }
        Expr::Call(call) if is_operator(&call.func_name) => operator(call, tokens, depth_left),
        Expr::Call(call) => {
            let mut operands = convert_all(call.target.as_deref(), tokens, depth_left)?;
            let name = tokens.take_word();
            operands.extend(convert_all(&call.args, tokens, depth_left)?);
            let closing = tokens.take_closing(name + 1);
            let is_method = call.target.is_some();
            let form = Form::Call { name: tokens.text(name).into(), name_span: tokens.span(name), is_method };
            Ok(Syntax::new(form, operands, &[name, closing], tokens))
        }
        Expr::List(list) => {
            let marks = (0..list.elements.len()).map(|index| list.optional_indices.contains(&index)).collect();
            bracketed("[", Form::List(marks), list.elements.iter().collect(), tokens, depth_left)
        }
        Expr::Map(map) => {
            let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some(entry),
                EntryExpr::StructField(_) => None,
            });
            let form = Form::Map(entries.clone().map(|entry| entry.optional).collect());
            bracketed("{", form, entries.flat_map(|entry| [&entry.key, &entry.value]).collect(), tokens, depth_left)
        }
        Expr::Struct(_) | Expr::Comprehension(_) | Expr::Unspecified => {
            let position = tokens.take_word();
            Err(CompileError::new(&tokens.span(position), "messages are not supported", "write a map: {'key': value}"))
        }
    }
}

fn convert_all<'t>(
    trees: impl IntoIterator<Item = &'t IdedExpr>,
    tokens: &mut Tokens,
    depth_left: usize,
) -> Result<Vec<Syntax>> {
    trees.into_iter().map(|tree| convert(tree, tokens, depth_left)).collect()
}

fn is_operator(name: &str) -> bool {
    name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')
}

fn operator(call: &CallExpr, tokens: &mut Tokens, depth_left: usize) -> Result<Syntax> {
    let name = call.func_name.as_str();
    let mut own = Vec::new();
    own.extend(matches!(name, operators::LOGICAL_NOT | operators::NEGATE).then(|| tokens.take_sign(sign_of(name))));
    let mut operands = convert_all(call.args.first(), tokens, depth_left)?;
    let opening = matches!(name, operators::INDEX | operators::OPT_INDEX).then(|| tokens.take_sign("["));
    if name == operators::SUBSTRACT {
        tokens.take_sign("-");
    }
    operands.extend(convert_all(call.args.iter().skip(1), tokens, depth_left)?);
    own.extend(opening.map(|opening| tokens.take_closing(opening)));
    Ok(Syntax::new(Form::Operator(name.into()), operands, &own, tokens))
}

/// An operator as it is written.
pub(super) fn sign_of(operator: &str) -> &str {
    operator.trim_matches(['_', '@'])
}

fn bracketed(sign: &str, form: Form, trees: Vec<&IdedExpr>, tokens: &mut Tokens, depth_left: usize) -> Result<Syntax> {
    let opening = tokens.take_sign(sign);
    let operands = convert_all(trees, tokens, depth_left)?;
    let closing = tokens.take_closing(opening);
    Ok(Syntax::new(form, operands, &[opening, closing], tokens))
}

fn literal(literal: &LiteralValue, tokens: &mut Tokens) -> Result<Syntax> {
    let position = tokens.take_word();
    let fault = |cause, advice| CompileError::new(&tokens.span(position), cause, advice);
    let (value, is_negative) = match literal {
        LiteralValue::Null => (Value::Null, false),
        LiteralValue::Boolean(truth) => (Value::Boolean(**truth), false),
        LiteralValue::String(text) => (Value::string(text.inner()), false),
        LiteralValue::Int(whole) => (Value::number(**whole), **whole < 0),
        LiteralValue::UInt(whole) => (Value::number(**whole), false),
        LiteralValue::Double(rounded) => {
            // The zero is for `.5`.
            let exact = number::read(&format!("0{}", tokens.text(position)));
            let exact = exact.ok_or_else(|| fault("this number needs more than 28 digits", "write a shorter one"))?;
            let is_negative = rounded.is_sign_negative();
            (Value::number(if is_negative { -exact } else { exact }), is_negative)
        }
        LiteralValue::Bytes(_) => return Err(fault("bytes are not supported", "write a string")),
    };
    let first = position.saturating_sub(is_negative.into());
    Ok(Syntax::new(Form::Literal(value), Vec::new(), &[first, position], tokens))
}

impl Syntax {
    /// `own` has the positions of the tokens at its ends that belong to no operand.
    fn new(form: Form, operands: Vec<Self>, own: &[usize], tokens: &Tokens) -> Self {
        let ends = operands.iter().flat_map(|operand| [operand.first_token, operand.last_token]);
        let ends = ends.chain(own.iter().copied());
        let (first_token, last_token) = (ends.clone().min().unwrap_or(0), ends.max().unwrap_or(0));
        Self { span: tokens.balanced_span(first_token, last_token), form, operands, first_token, last_token }
    }

    pub fn as_name(&self) -> Option<&Text> {
        if let Form::Name(name) = &self.form { Some(name) } else { None }
    }

    pub fn as_string(&self) -> Option<&str> {
        if let Form::Literal(value) = &self.form { value.as_str().ok() } else { None }
    }

    /// The name that `a.b.c` spells.
    pub fn dotted_name(&self) -> Option<String> {
        match (&self.form, self.operands.as_slice()) {
            (Form::Operator(name), [operand, field]) if name == SELECT => {
                Some(format!("{}.{}", operand.dotted_name()?, field.as_string()?))
            }
            _ => self.as_name().map(Text::to_string),
        }
    }
}
