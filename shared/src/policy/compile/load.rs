//! Compiles a whole policy, each part after those that it may name.

use std::sync::Arc;

use foldhash::HashMap;

use super::declared::{Declared, catalog};
use super::deeds::programs;
use super::examples::examples;
use super::exceptions::{exception, pins};
use super::facts::fact_kinds;
use super::include::{self, Edited};
use super::matchers::{Compiler, Compiling, declared_kind, sets};
use super::roles::role;
use super::rules::RuleCompiler;
use super::settings;
use super::tools::tool;
use crate::Text;
use crate::digest::Fingerprint;
use crate::matcher::Matcher;
use crate::policy::compiled::{CALLS, Declarations, Kinds, Policy, Step, Tool};
use crate::policy::keys::{APPROVALS, Fields, INTENT, POLICY, SECRETS, TOOL};
use crate::policy::syntax::{Node, PolicyError, Result, SourceFile};

impl Policy {
    /// A policy of one file. `name` is how errors and findings refer to it.
    pub fn parse(name: &str, text: &str) -> Result<Self, PolicyError> {
        Self::parse_with(name, text, include::reader_of(&[]))
    }

    /// `name` is the root file's path. `read` gives the text at the path of an included file, or says why it cannot.
    pub fn parse_with(
        name: &str,
        text: &str,
        mut read: impl FnMut(&str) -> Result<String, String>,
    ) -> Result<Self, PolicyError> {
        Self::load(name, text, Edited::All, &mut read)
    }

    /// The policy that had these [`files`](Self::files). It means what it did, so no slip is refused.
    pub fn from_files(files: &[SourceFile]) -> Result<Self, PolicyError> {
        Self::load_files(files, Edited::None)
    }

    /// As [`from_files`](Self::from_files), where the root file has been edited since.
    pub fn from_edited_files(files: &[SourceFile]) -> Result<Self, PolicyError> {
        Self::load_files(files, Edited::Root)
    }

    fn load_files(files: &[SourceFile], edited: Edited) -> Result<Self, PolicyError> {
        let (name, text) = files.first().map_or(("", ""), |root| (&root.name, &root.text));
        Self::load(name, text, edited, &mut include::reader_of(files))
    }

    fn load(name: &str, text: &str, edited: Edited, read: include::Read) -> Result<Self, PolicyError> {
        let (files, root) = include::gather(name, text, edited, read)?;
        compile(&root, &files, edited).map_err(|problem| PolicyError::among(&files, problem))
    }
}

fn compile(root: &Node, files: &[SourceFile], edited: Edited) -> Result<Policy> {
    let fields = POLICY.read(root)?;
    fields.need("version", "1")?;
    let sets = sets(fields.entries("sets")?)?;
    let mut compiler = Compiler::new(Compiling::Files(files), &sets);

    let programs = programs(fields.entries("programs")?)?;
    let tool_entries = fields.need("tools", "{read_file: {effect: read}}")?.entries("`tools`")?;
    let fact_kinds = fact_kinds(tool_entries)?;
    let mut tools = each(tool_entries.iter().enumerate(), |(index, entry)| {
        tool(entry, index, &programs, &fact_kinds, &mut compiler)
    })?;
    let intent_fields = fields.section("intent", &INTENT)?;
    let model = intent_fields.read("model", |node| settings::model(node, &tools))?;
    let catalog = catalog(tool_entries)?;

    let mode = settings::mode(&fields)?;
    let intent = settings::intent(&intent_fields)?;
    let secrets_verdict = settings::verdict(&fields.section("secrets", &SECRETS)?)?;
    let approval_timeout = settings::approval_timeout(&fields)?;
    let approvers = settings::approvers(&fields.section("approvals", &APPROVALS)?)?;
    let limits = settings::limits(&fields)?;

    let role_entries = fields.need("roles", "{agent: {root: true, tools: [read_file]}}")?.entries("`roles`")?;
    let costs = tools.iter().flat_map(|tool| &tool.costs);
    let declarations = Declarations {
        catalog,
        roles: role_entries.iter().enumerate().map(|(index, entry)| (entry.key.clone(), index)).collect(),
        meters: costs.map(|(meter, _)| meter.clone()).chain([CALLS.into()]).collect(),
        sets: sets.clone(),
        fact_kinds,
    };
    let declared = Declared { tools: &tools, names: &declarations };
    let roles = each(role_entries, |entry| role(entry, declared, &mut compiler).map(Arc::new))?;

    let mut rules = RuleCompiler::new(&fields, declared, edited, &mut compiler);
    let budgets = each(fields.items("budgets")?, |node| rules.budget(node))?;
    let compositions = each(fields.items("compositions")?, |node| rules.composition(node))?;
    let sequences = each(fields.items("sequences")?, |node| rules.sequence(node))?;
    let conditions = each(fields.items("conditions")?, |node| rules.condition(node))?;
    let names = compositions.iter().map(|it| &it.rule).chain(sequences.iter().map(|it| &it.rule));
    let names: Vec<&str> = names.chain(conditions.iter().map(|it| &it.rule)).map(|rule| rule.name.as_str()).collect();
    let exceptions =
        each(fields.items("exceptions")?, |node| exception(node, &names, declared, edited, &mut compiler))?;
    index_rules(&mut tools, compositions.iter().map(|it| it.steps()), |tool| &mut tool.compositions);
    index_rules(&mut tools, sequences.iter().map(|it| it.steps()), |tool| &mut tool.sequences);
    index_rules(&mut tools, conditions.iter().map(|it| [&it.call].into_iter()), |tool| &mut tool.conditions);
    let uses_deeds = compositions.iter().flat_map(|it| it.steps()).any(Step::has_does)
        || sequences.iter().flat_map(|it| it.steps()).any(Step::has_does)
        || conditions.iter().any(|it| it.call.has_does())
        || exceptions.iter().any(|it| it.call.has_does());

    // Every kind has now been declared.
    let kinds = compiler.take_kinds();
    let known = known(&fields, &kinds, &mut compiler)?;
    check_vouched_kinds(&fields, &kinds)?;

    let policy = Policy {
        hash: Fingerprint::of(&files.iter().map(|file| file.text.as_bytes()).collect::<Vec<_>>()),
        files: files.to_vec(),
        tools,
        budgets,
        compositions,
        sequences,
        conditions,
        exceptions,
        pins: pins(fields.entries("pins")?)?,
        mode,
        intent,
        model,
        secrets_verdict,
        approval_timeout,
        approvers,
        uses_deeds,
        limits,
        tests: Vec::new(),
        roles,
        known,
        kinds,
        declarations,
        model_at: intent_fields.get("model").map(|node| node.at),
    };
    Ok(Policy { tests: examples(&policy, fields.items("tests")?, &compiler)?, ..policy })
}

fn each<I: IntoIterator, T>(written: I, compile: impl FnMut(I::Item) -> Result<T>) -> Result<Vec<T>> {
    written.into_iter().map(compile).collect()
}

/// Lists with each tool the rules that have a step that can select it, so that a call meets only those.
fn index_rules<'a>(
    tools: &mut [Tool],
    steps_by_rule: impl Iterator<Item = impl Iterator<Item = &'a Step>>,
    list_of: fn(&mut Tool) -> &mut Vec<usize>,
) {
    for (rule, steps) in steps_by_rule.enumerate() {
        for tool in steps.flat_map(Step::tools) {
            if let Some(list) = tools.get_mut(tool).map(list_of).filter(|list| list.last() != Some(&rule)) {
                list.push(rule);
            }
        }
    }
}

fn known(policy: &Fields, kinds: &Kinds, compiler: &mut Compiler) -> Result<HashMap<Text, Matcher>> {
    let mut known = HashMap::default();
    for entry in policy.entries("known")? {
        let written = compiler.matcher(&entry.value)?;
        if written.matcher.kind().is_some() {
            return Err(entry.value.at.problem("`known` cannot refer to a kind", "list the values themselves"));
        }
        for arg_type in declared_kind(kinds, &entry.key, entry.at)? {
            compiler.check(&written, *arg_type)?;
        }
        known.insert(entry.key.clone(), written.matcher);
    }
    Ok(known)
}

fn check_vouched_kinds(policy: &Fields, kinds: &Kinds) -> Result<()> {
    for tool in policy.entries("tools")? {
        for entry in TOOL.read(&tool.value)?.entries("vouches")? {
            declared_kind(kinds, &entry.key, entry.at)?;
        }
    }
    Ok(())
}
