//! Compiles an expression that stands in a policy.

use std::collections::BTreeMap;

use super::matchers::Compiler;
use crate::Text;
use crate::expression::{CompileError, Declarations, Expected, FactKind, ListedType, Program, Scalar, comments};
use crate::policy::compiled::{ArgSpec, Tool, first_key};
use crate::policy::syntax::{MapEntry, Node, Result};
use crate::value::JsonForm;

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
    let declared = Declarations { arguments, types: listed_types(tools), kinds: kinds.to_vec() };
    let bindings = lets.iter().map(|entry| Ok((entry.key.as_str(), source(&entry.value)?)));
    let bindings = bindings.collect::<Result<Vec<_>>>()?;
    let program = Program::compile(source(node)?, &bindings, &declared, expected).map_err(|error| {
        let CompileError { binding, span, cause, advice } = error;
        let node = binding.and_then(|index| lets.get(index)).map_or(node, |entry| &entry.value);
        node.position_of(span, compiler.files().unwrap_or_default()).problem(cause, advice)
    })?;
    lets.iter().map(|entry| &entry.value).chain([node]).try_for_each(|node| check_comments(node, compiler))?;
    Ok(program)
}

/// An argument has a type only if every tool that could be sent it agrees.
fn listed_types(tools: &[&Tool]) -> Vec<(Text, ListedType)> {
    let type_of = |spec: &ArgSpec| {
        let scalar = match spec.arg_type.form() {
            JsonForm::String => Scalar::String,
            JsonForm::Number => Scalar::Number,
            JsonForm::Boolean => Scalar::Boolean,
            JsonForm::Any => return None,
        };
        Some(ListedType { scalar, is_list: spec.list })
    };
    let mut types: BTreeMap<&str, Option<ListedType>> = BTreeMap::new();
    for spec in tools.iter().flat_map(|tool| &tool.args) {
        let agreed = types.entry(&spec.name).or_insert(type_of(spec));
        *agreed = agreed.filter(|agreed| type_of(spec) == Some(*agreed));
        // What has fields in one tool is not a scalar in all.
        let outer_names = spec.name.match_indices('.').filter_map(|(end, _)| spec.name.get(..end));
        types.extend(outer_names.map(|outer| (outer, None)));
    }
    let is_checked = |name: &str| tools.iter().all(|it| !it.other_args || it.args.iter().any(|spec| spec.name == name));
    types.into_iter().filter_map(|(name, agreed)| Some((name.into(), agreed.filter(|_| is_checked(name))?))).collect()
}

/// YAML joins the lines of most scalars, and a comment then takes in the lines that follow it.
fn check_comments(node: &Node, compiler: &Compiler) -> Result<()> {
    let (source, files) = (source(node)?, compiler.files().unwrap_or_default());
    for span in comments(source) {
        let comment = source.get(span.clone()).unwrap_or_default().trim_end();
        let last = span.start + comment.char_indices().last().map_or(0, |(offset, _)| offset);
        let [start, end] = [span.start..span.start + 2, last..last + 1].map(|bytes| node.position_of(bytes, files));
        // The lines of an alias cannot be told.
        let may_hide_a_clause = start == node.at && (comment.contains("&&") || comment.contains("||"));
        if start.line != end.line || may_hide_a_clause {
            let cause = "YAML joins these lines, so this comment would hide the rest of the expression";
            return Err(start.problem(cause, "write the expression below `|-`, which keeps its lines"));
        }
    }
    Ok(())
}

fn source(node: &Node) -> Result<&str> {
    let advice = "write it in quotes or below `>-`, and join several with `&&`";
    node.text().map(Text::as_str).map_err(|_| node.expected("an expression", advice))
}
