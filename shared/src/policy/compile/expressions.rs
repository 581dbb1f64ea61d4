//! Compiles an expression that stands in a policy.

use super::matchers::Compiler;
use crate::Text;
use crate::expression::{CompileError, Declarations, Expected, FactKind, Program};
use crate::policy::compiled::{Tool, first_key};
use crate::policy::syntax::{MapEntry, Node, Result};

/// It is evaluated for calls of `tools`, so it may name the arguments that they list.
pub(super) fn expression(
    node: &Node,
    lets: &[MapEntry],
    tools: &[&Tool],
    kinds: &[FactKind],
    expected: Expected,
    compiler: &Compiler,
) -> Result<Program> {
    let mut names: Vec<Text> = tools.iter().flat_map(|tool| &tool.args).map(|it| first_key(&it.name).into()).collect();
    names.sort_unstable();
    names.dedup();
    let arguments = (!tools.iter().all(|tool| tool.lists_no_arguments())).then_some(names);
    let declared = Declarations { arguments, kinds: kinds.to_vec() };
    let bindings = lets.iter().map(|entry| Ok((entry.key.as_str(), source(&entry.value)?)));
    let bindings = bindings.collect::<Result<Vec<_>>>()?;
    Program::compile(source(node)?, &bindings, &declared, expected).map_err(|error| {
        let CompileError { binding, span, cause, advice } = error;
        let node = binding.and_then(|index| lets.get(index)).map_or(node, |entry| &entry.value);
        node.position_of(span, compiler.files().unwrap_or_default()).problem(cause, advice)
    })
}

fn source(node: &Node) -> Result<&str> {
    let advice = "write it in quotes or below `>-`, and join several with `&&`";
    node.text().map(Text::as_str).map_err(|_| node.expected("an expression", advice))
}
