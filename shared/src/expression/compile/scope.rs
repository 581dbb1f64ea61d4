//! The names that an expression may use, and a note of those that it does.

use std::ops::Range;

use crate::Text;
use crate::expression::declarations::{Declarations, ListedType, Reads, Scalar};
use crate::expression::error::CompileError;
use crate::expression::node::Operation;
use crate::expression::shape::Shape;
use crate::expression::value::{Map, Type, Value};

pub(super) const VARIABLES: [&str; 6] = ["args", "facts", "now", "tool", "role", "subject"];

pub(super) struct Scope<'d> {
    declared: &'d Declarations,
    /// The innermost is last.
    pub locals: Vec<Local>,
    /// Every name of the `let`, defined yet or not.
    lets: Vec<Text>,
    pub reads: Reads,
}

/// A `let`, or a variable of a macro.
pub(super) struct Local {
    pub name: Text,
    pub slot: usize,
    pub shape: Shape,
    /// The depth of the expression that gives its value.
    pub depth: usize,
}

impl<'d> Scope<'d> {
    pub fn new(declared: &'d Declarations, lets: Vec<Text>) -> Self {
        Self { declared, locals: Vec::new(), lets, reads: Reads::default() }
    }

    pub fn local(&self, name: &str) -> Option<&Local> {
        self.locals.iter().rfind(|local| local.name == name)
    }

    /// Any name but a local one.
    pub fn global(&mut self, name: &str, span: &Range<usize>) -> Result<(Operation, Shape), CompileError> {
        self.reads.all_arguments |= name == "args";
        self.reads.now |= name == "now";
        self.reads.subject |= name == "subject";
        Ok(match (name, Type::named(name)) {
            ("args", _) => (Operation::Constant(Value::Map(Map::Arguments)), Shape::Arguments),
            ("facts", _) => return Err(CompileError::new(span, "`facts` needs a kind", "write `facts.KIND[KEY]`")),
            ("now", _) => (Operation::Now, Shape::Of(Type::Timestamp)),
            ("tool", _) => (Operation::Tool, Shape::Of(Type::String)),
            ("role", _) => (Operation::Role, Shape::Of(Type::String)),
            ("subject", _) => (Operation::Subject, Shape::Of(Type::String)),
            (_, Some(named)) => (Operation::Constant(Value::Type(named)), Shape::Of(Type::OfTypes)),
            _ => return Err(self.unknown_variable(name, span)),
        })
    }

    pub fn kind(&mut self, name: &str, span: &Range<usize>) -> Result<usize, CompileError> {
        let names = self.declared.kinds.iter().map(|kind| kind.name.as_str());
        let kind = names.clone().position(|known| known == name).ok_or_else(|| {
            let cause = format!("unknown kind of fact `{name}`");
            CompileError::unknown(span, cause, name, names, "declare it under a tool's `facts`")
        })?;
        if !self.reads.kinds.contains(&kind) {
            self.reads.kinds.push(kind);
        }
        Ok(kind)
    }

    /// What a written name gives in a container, if the container may have it.
    pub fn field(&mut self, container: &Shape, name: &str, span: &Range<usize>) -> Result<Shape, CompileError> {
        match container {
            Shape::Arguments => self.argument(name, span),
            Shape::Argument(outer) => Ok(Shape::Argument(format!("{outer}.{name}").into())),
            Shape::Fact(kind) => self.declared.kinds.get(*kind).map_or(Ok(Shape::Unknown), |kind| {
                kept(&kind.fields, name, span, || format!("the kind `{}` has no field `{name}`", kind.name))
            }),
            Shape::Kept(paths) => kept(paths, name, span, || format!("`{name}` is not kept in this part of the fact")),
            _ => Ok(container.element()),
        }
    }

    /// Gives an argument the type that the policy lists for it.
    pub fn typed(&self, shape: Shape) -> Shape {
        let listed = |name: &Text| self.declared.types.iter().find(|(listed, _)| listed == name);
        let Shape::Argument(name) = &shape else { return shape };
        let Some((_, ListedType { scalar, is_list })) = listed(name) else { return shape };
        let item = Shape::Of(match scalar {
            Scalar::Boolean => Type::Boolean,
            Scalar::Number => Type::Number,
            Scalar::String => Type::String,
        });
        if *is_list { item.list_of() } else { item }
    }

    fn argument(&mut self, name: &str, span: &Range<usize>) -> Result<Shape, CompileError> {
        if self.declared.arguments.is_some() && !self.listed().any(|listed| listed == name || listed == "*") {
            let cause = format!("unknown argument `{name}`");
            return Err(CompileError::unknown(span, cause, name, self.listed(), "list it under the tool's `args`"));
        }
        if !self.reads.arguments.iter().any(|read| read == name) {
            self.reads.arguments.push(name.into());
        }
        Ok(Shape::Argument(name.into()))
    }

    fn listed(&self) -> impl Iterator<Item = &str> {
        self.declared.arguments.iter().flatten().filter_map(|path| path.split('.').next())
    }

    fn unknown_variable(&self, name: &str, span: &Range<usize>) -> CompileError {
        let cause = format!("unknown variable `{name}`");
        if self.lets.iter().any(|later| later == name) {
            return CompileError::new(
                span,
                cause,
                "define it in an earlier `let`, since each sees only those above it",
            );
        }
        let meant = match name {
            _ if self.listed().any(|listed| listed == name) => format!("args.{name}"),
            _ if self.declared.kinds.iter().any(|kind| kind.name == name) => format!("facts.{name}[KEY]"),
            "True" | "False" => name.to_lowercase(),
            "None" | "nil" => "null".into(),
            _ => {
                let names = self.locals.iter().map(|local| local.name.as_str()).chain(VARIABLES);
                let otherwise = "put a string in quotes, or define the name in an earlier `let`";
                return CompileError::unknown(span, cause, name, names, otherwise);
            }
        };
        CompileError::new(span, cause, format!("did you mean `{meant}`?"))
    }
}

/// What a name gives in a value of which only `paths` are kept.
fn kept(paths: &[Text], name: &str, span: &Range<usize>, cause: impl Fn() -> String) -> Result<Shape, CompileError> {
    let split = paths.iter().map(|path| path.split_once('.').unwrap_or((path, "")));
    let named = split.clone().filter(|(first, _)| *first == name || *first == "*");
    let rests: Vec<Text> = named.map(|(_, rest)| rest.into()).collect();
    if rests.is_empty() {
        let names = split.map(|(first, _)| first);
        return Err(CompileError::unknown(span, cause(), name, names, "add it to the kind's `fields`"));
    }
    Ok(if rests.iter().any(|rest| rest.is_empty()) { Shape::Unknown } else { Shape::Kept(rests) })
}
