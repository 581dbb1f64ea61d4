//! The walk over a syntax tree.

use std::ops::Range;

use cel::common::ast::operators;

use super::calls::{Callee, NAMESPACES, callee, pattern, read_literal};
use super::comparisons::{check_chain, check_equality};
use super::scope::{Local, Scope, VARIABLES};
use crate::Text;
use crate::expression::declarations::{Declarations, Expected, Reads};
use crate::expression::error::CompileError;
use crate::expression::functions::Function;
use crate::expression::node::{Access, Loop, LoopResult, Node, Operation, Tree};
use crate::expression::parse::{Form, MAX_DEPTH, SELECT, Syntax, parse, sign_of, too_deep};
use crate::expression::shape::Shape;
use crate::expression::value::{Map, Type, Value};

const MAX_LETS: usize = 64;
const BOOLEAN: Shape = Shape::Of(Type::Boolean);

type Result<T> = std::result::Result<T, CompileError>;

pub(in crate::expression) fn compile(
    source: &str,
    lets: &[(&str, &str)],
    declared: &Declarations,
    expected: Expected,
) -> Result<(Tree, Reads)> {
    let scope = Scope::new(declared, lets.iter().map(|(name, _)| Text::from(*name)).collect());
    let is_strict = expected != Expected::Any;
    let mut compiler = Compiler { scope, source: Text::default(), slots: lets.len(), is_strict };
    let compile_let = |(slot, (name, source)): (usize, &(&str, &str))| {
        compiler.compile_let(slot, name, source).map_err(|error| CompileError { binding: Some(slot), ..error })
    };
    let lets = lets.iter().enumerate().map(compile_let).collect::<Result<_>>()?;
    let root = compiler.compile_text(source)?;
    match expected {
        Expected::Boolean => root.must_be(Type::Boolean)?,
        Expected::Number => root.must_be(Type::Number)?,
        Expected::Any => {}
    }
    Ok((Tree { root: root.node, lets, slots: compiler.slots }, compiler.scope.reads))
}

struct Compiler<'d> {
    scope: Scope<'d>,
    /// The text that is being compiled.
    source: Text,
    slots: usize,
    /// It refuses a comparison whose result follows from the types alone.
    is_strict: bool,
}

struct Checked {
    node: Node,
    shape: Shape,
    /// It counts through `let`s and variables, so it bounds both the evaluator's stack and how deep values nest.
    depth: usize,
}

impl Checked {
    /// `subject == null` is how an expression asks whether there is one.
    fn allow_for_no_subject(&mut self, other: &Self) {
        if matches!((&self.node.operation, other.node.as_constant()), (Operation::Subject, Some(Value::Null))) {
            self.node.operation = Operation::SubjectOrNull;
        }
    }

    fn must_be(&self, wanted: Type) -> Result<()> {
        let Some(found) = self.shape.type_of().filter(|found| *found != wanted) else { return Ok(()) };
        let advice = match (found, wanted) {
            (Type::Optional, _) => "add `.orValue(DEFAULT)`",
            (_, Type::Boolean) => "compare it with something",
            _ => "write an expression that computes one",
        };
        let cause = format!("this gives {}, where {} is needed", found.described(), wanted.described());
        Err(CompileError::new(&self.node.span, cause, advice))
    }
}

impl Compiler<'_> {
    fn compile_let(&mut self, slot: usize, name: &str, source: &str) -> Result<Node> {
        let fault = |cause: String, advice| Err(CompileError::new(&(0..source.len()), cause, advice));
        if slot >= MAX_LETS {
            return fault(format!("there are more than {MAX_LETS} names in `let`"), "split the condition in two");
        }
        if !parse(name).is_ok_and(|syntax| syntax.as_name().is_some_and(|read| read == name && !read.contains('.'))) {
            return fault(
                format!("`{name}` cannot be a name"),
                "use letters, digits and `_`, and no word of CEL's own",
            );
        }
        if VARIABLES.contains(&name) || self.scope.local(name).is_some() {
            return fault(format!("the name `{name}` is taken"), "choose another");
        }
        let Checked { node, shape, depth } = self.compile_text(source)?;
        self.scope.locals.push(Local { name: name.into(), slot, shape, depth });
        Ok(node)
    }

    fn compile_text(&mut self, source: &str) -> Result<Checked> {
        let syntax = parse(source)?;
        self.source = source.into();
        self.check(&syntax)
    }

    fn check(&mut self, syntax: &Syntax) -> Result<Checked> {
        let checked = match &syntax.form {
            Form::Literal(value) => Ok(self.constant(syntax, value.clone())),
            Form::Name(name) => self.name(syntax, name),
            Form::Operator(name) => self.operator(syntax, name),
            Form::Call { name, name_span, is_method } => self.call(syntax, name, name_span, *is_method),
            Form::List(marks) => self.list(syntax, marks),
            Form::Map(marks) => self.map(syntax, marks),
        }?;
        if checked.depth > MAX_DEPTH { Err(too_deep(&syntax.span)) } else { Ok(checked) }
    }

    fn check_all(&mut self, operands: &[Syntax]) -> Result<Vec<Checked>> {
        operands.iter().map(|operand| self.check(operand)).collect()
    }

    fn node(&self, syntax: &Syntax, operation: Operation, operands: Vec<Checked>, shape: Shape) -> Checked {
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        let kept = operands.into_iter().filter(|_| !matches!(operation, Operation::Constant(_)));
        let operands = kept.map(|operand| operand.node).collect();
        Checked {
            node: Node { operation, operands, source: self.source.clone(), span: syntax.span.clone() },
            shape,
            depth,
        }
    }

    fn constant(&self, syntax: &Syntax, value: Value<'static>) -> Checked {
        let shape = Shape::Of(value.type_of());
        self.node(syntax, Operation::Constant(value), Vec::new(), shape)
    }

    fn name(&mut self, syntax: &Syntax, name: &str) -> Result<Checked> {
        if let Some(local) = self.scope.local(name) {
            let read = self.node(syntax, Operation::Slot(local.slot), Vec::new(), local.shape.clone());
            return Ok(Checked { depth: local.depth + 1, ..read });
        }
        let (operation, shape) = self.scope.global(name, &syntax.span)?;
        Ok(self.node(syntax, operation, Vec::new(), shape))
    }

    fn is_global(&self, syntax: &Syntax, name: &str) -> bool {
        syntax.as_name().is_some_and(|written| written == name) && self.scope.local(name).is_none()
    }

    fn operator(&mut self, syntax: &Syntax, name: &str) -> Result<Checked> {
        match (name, syntax.operands.as_slice()) {
            (SELECT | operators::INDEX, [container, key]) => self.member(syntax, Access::Required, container, key),
            (operators::OPT_SELECT | operators::OPT_INDEX, [container, key]) => {
                self.member(syntax, Access::Optional, container, key)
            }
            (operators::IN, [key, container]) => {
                let (container, key, _) = self.container_and_key(container, key)?;
                if let (Shape::List(item), true) = (&container.shape, self.is_strict) {
                    check_equality(syntax, &key.shape, item)?;
                }
                Ok(self.node(syntax, Operation::In, vec![key, container], BOOLEAN))
            }
            (operators::LOGICAL_AND | operators::LOGICAL_OR, operands) => {
                let operands = self.check_all(operands)?;
                operands.iter().filter(|_| self.is_strict).try_for_each(|operand| operand.must_be(Type::Boolean))?;
                let operation = if name == operators::LOGICAL_AND { Operation::And } else { Operation::Or };
                Ok(self.node(syntax, operation, operands, BOOLEAN))
            }
            (operators::CONDITIONAL, [condition, then, otherwise]) => {
                let (condition, then, otherwise) = (self.check(condition)?, self.check(then)?, self.check(otherwise)?);
                condition.must_be(Type::Boolean)?;
                let shape = then.shape.either(&otherwise.shape);
                Ok(self.node(syntax, Operation::Conditional, vec![condition, then, otherwise], shape))
            }
            _ => self.call(syntax, name, &syntax.span, false),
        }
    }

    fn member(&mut self, syntax: &Syntax, access: Access, container: &Syntax, key: &Syntax) -> Result<Checked> {
        if let Some(name) = key.as_string().filter(|_| self.is_global(container, "facts")) {
            let kind = self.scope.kind(name, &key.span)?;
            if access != Access::Required {
                let cause = format!("`facts.{name}` is always there, though it may be empty");
                return Err(CompileError::new(&syntax.span, cause, format!("write `KEY in facts.{name}`")));
            }
            let facts = Operation::Constant(Value::Map(Map::Facts(kind)));
            return Ok(self.node(syntax, facts, Vec::new(), Shape::Facts(kind)));
        }
        if let Some(named) = syntax.dotted_name().and_then(|name| Type::named(&name)) {
            return Ok(self.constant(syntax, Value::Type(named)));
        }
        let (container, key, found) = self.container_and_key(container, key)?;
        let nested = match (container.shape.unwrapped(), &found) {
            (Shape::Argument(_), Shape::Argument(name)) if access != Access::Presence => Some(name.clone()),
            _ => None,
        };
        let found = self.scope.typed(found);
        let shape = match access {
            Access::Presence => BOOLEAN,
            Access::Required if container.shape.type_of() != Some(Type::Optional) => found,
            _ => found.optional(),
        };
        let member = self.node(syntax, Operation::Member(access), vec![container, key], shape.clone());
        Ok(match nested {
            Some(name) => self.node(syntax, Operation::NestedArgument(name), vec![member], shape),
            None => member,
        })
    }

    /// Also gives the shape of what the key finds.
    fn container_and_key(&mut self, container: &Syntax, key: &Syntax) -> Result<(Checked, Checked, Shape)> {
        let (read_all, is_args) = (self.scope.reads.all_arguments, self.is_global(container, "args"));
        let container = self.check(container)?;
        let checked_key = self.check(key)?;
        let found = match key.as_string() {
            Some(name) => self.scope.field(container.shape.unwrapped(), name, &key.span)?,
            None => container.shape.unwrapped().element_under(&checked_key.shape),
        };
        if is_args && key.as_string().is_some() {
            self.scope.reads.all_arguments = read_all;
        }
        Ok((container, checked_key, found))
    }

    fn call(&mut self, syntax: &Syntax, name: &str, name_span: &Range<usize>, is_method: bool) -> Result<Checked> {
        let namespace =
            |target: &Syntax| NAMESPACES.into_iter().find(|space| is_method && self.is_global(target, space));
        let (callee, operands) =
            match syntax.operands.split_first().and_then(|(first, rest)| Some((namespace(first)?, rest))) {
                Some((space, rest)) => (callee(&format!("{space}.{name}"), false, rest.len(), name_span)?, rest),
                None => (callee(name, is_method, syntax.operands.len(), name_span)?, syntax.operands.as_slice()),
            };
        match (callee, operands) {
            (Callee::Function(function), _) => self.function(syntax, function, operands),
            (Callee::Has, [field]) => match (&field.form, field.operands.as_slice()) {
                (Form::Operator(name), [container, key]) if name == SELECT => {
                    self.member(syntax, Access::Presence, container, key)
                }
                _ => Err(CompileError::new(&field.span, "`has` takes a field", "write `has(a.b)`, or `KEY in MAP`")),
            },
            (Callee::Matches, [text, written]) => {
                let text = self.check(text)?;
                Ok(self.node(syntax, Operation::Matches(Box::new(pattern(written)?)), vec![text], BOOLEAN))
            }
            (Callee::Loop(gives, count), [range, rest @ ..]) => self.each(syntax, gives, range, rest.split_at(count)),
            (Callee::Bind, [variable, bound, body]) => self.bind(syntax, callee, variable, bound, body),
            (Callee::MapOptional { .. }, [bound, variable, body]) => self.bind(syntax, callee, variable, bound, body),
            (Callee::OrElse { unwraps }, [optional, otherwise]) => {
                let (optional, otherwise) = (self.check(optional)?, self.check(otherwise)?);
                let shape = if unwraps { optional.shape.unwrapped() } else { &optional.shape }.either(&otherwise.shape);
                Ok(self.node(syntax, Operation::OrElse { unwraps }, vec![optional, otherwise], shape))
            }
            _ => {
                Err(CompileError::new(name_span, format!("`{name}` has the wrong operands"), "see docs/expressions.md"))
            }
        }
    }

    fn function(&mut self, syntax: &Syntax, function: &'static Function, operands: &[Syntax]) -> Result<Checked> {
        if let Some(value) = read_literal(function, operands)? {
            return Ok(self.constant(syntax, value));
        }
        check_chain(syntax)?;
        let mut operands = self.check_all(operands)?;
        if let (operators::EQUALS | operators::NOT_EQUALS, [left, right]) = (function.name, operands.as_mut_slice()) {
            if self.is_strict {
                check_equality(syntax, &left.shape, &right.shape)?;
            }
            left.allow_for_no_subject(right);
            right.allow_for_no_subject(left);
        }
        let shapes: Vec<&Shape> = operands.iter().map(|operand| &operand.shape).collect();
        let shape = function.gives.shape(&shapes).ok_or_else(|| {
            let types: Vec<&str> = shapes.iter().filter_map(|shape| shape.type_of()).map(Type::described).collect();
            let cause = format!("`{}` does not take {}", sign_of(function.name), types.join(" and "));
            CompileError::new(&syntax.span, cause, "convert a side with timestamp(), duration(), decimal() or string()")
        })?;
        Ok(self.node(syntax, Operation::Call(function), operands, shape))
    }

    fn each(
        &mut self,
        syntax: &Syntax,
        gives: LoopResult,
        range: &Syntax,
        (variables, bodies): (&[Syntax], &[Syntax]),
    ) -> Result<Checked> {
        let range = self.check(range)?;
        let item = range.shape.item_or_key();
        let shapes =
            if variables.len() == 1 { vec![item.clone()] } else { vec![Shape::Unknown, range.shape.element()] };
        let outer = self.scope.locals.len();
        let declare = |(variable, shape)| self.declare(variable, shape, range.depth);
        let variables = variables.iter().zip(shapes).map(declare).collect::<Result<_>>()?;
        let mut operands = self.check_all(bodies)?;
        self.scope.locals.truncate(outer);
        let shape = match gives {
            LoopResult::All | LoopResult::Exists | LoopResult::ExistsOne => BOOLEAN,
            LoopResult::Filter => item.list_of(),
            LoopResult::List => operands.last().map_or(Shape::Unknown, |result| result.shape.clone()).list_of(),
            LoopResult::Map => Shape::Of(Type::Map),
        };
        operands.insert(0, range);
        Ok(self.node(syntax, Operation::Loop(Loop { gives, variables }), operands, shape))
    }

    fn bind(
        &mut self,
        syntax: &Syntax,
        callee: Callee,
        name: &Syntax,
        bound: &Syntax,
        body: &Syntax,
    ) -> Result<Checked> {
        let bound = self.check(bound)?;
        let held = if matches!(callee, Callee::Bind) { &bound.shape } else { bound.shape.unwrapped() };
        let (_, slot) = self.declare(name, held.clone(), bound.depth)?;
        let body = self.check(body)?;
        self.scope.locals.pop();
        let (operation, shape) = match callee {
            Callee::MapOptional { is_flat } => {
                let held = if is_flat { body.shape.unwrapped() } else { &body.shape };
                (Operation::MapOptional { slot, is_flat }, held.clone().optional())
            }
            _ => (Operation::Bind(slot), body.shape.clone()),
        };
        Ok(self.node(syntax, operation, vec![bound, body], shape))
    }

    fn declare(&mut self, variable: &Syntax, shape: Shape, depth: usize) -> Result<(Text, usize)> {
        let name = variable.as_name().ok_or_else(|| {
            CompileError::new(&variable.span, "a variable's name is needed here", "write it as in `list.all(x, x > 0)`")
        })?;
        let slot = self.slots;
        self.slots += 1;
        self.scope.locals.push(Local { name: name.clone(), slot, shape, depth });
        Ok((name.clone(), slot))
    }

    fn list(&mut self, syntax: &Syntax, marks: &[bool]) -> Result<Checked> {
        let items = self.check_all(&syntax.operands)?;
        let held = |(item, mark): (&Checked, &bool)| if *mark { item.shape.unwrapped() } else { &item.shape }.clone();
        let item = items.iter().zip(marks).map(held).reduce(|left, right| left.either(&right));
        let operation = match constants(&items, marks) {
            Some(values) => Operation::Constant(Value::list(values)),
            None => Operation::List(marks.to_vec()),
        };
        Ok(self.node(syntax, operation, items, item.map_or(Shape::Of(Type::List), Shape::list_of)))
    }

    fn map(&mut self, syntax: &Syntax, marks: &[bool]) -> Result<Checked> {
        let operands = self.check_all(&syntax.operands)?;
        let operation = match constants(&operands, marks) {
            Some(values) => {
                let entries = values.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone()));
                Operation::Constant(Value::map(entries.collect()).map_err(|error| {
                    CompileError::new(&syntax.span, error.to_string(), "use different strings or numbers as its keys")
                })?)
            }
            None => Operation::Map(marks.to_vec()),
        };
        Ok(self.node(syntax, operation, operands, Shape::Of(Type::Map)))
    }
}

/// The operands of a list or map that can be built once, at load.
fn constants(operands: &[Checked], marks: &[bool]) -> Option<Vec<Value<'static>>> {
    operands.iter().map(|operand| operand.node.as_constant().filter(|_| !marks.contains(&true)).cloned()).collect()
}
