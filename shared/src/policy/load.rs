//! Compiles a whole policy, each part after those that it may name.

use std::sync::Arc;

use foldhash::HashMap;

use super::budget::CALLS;
use super::catalog::Catalog;
use super::error::{PolicyError, Result, quoted};
use super::include::{self, Fresh};
use super::node::{Fields, Node};
use super::sets::{Compiler, Kinds, compile_sets, kind_in};
use super::settings::{approval_timeout, rule_mode, secrets_verdict};
use super::tool::TOOL_KEYS;
use super::{IntentSettings, Limits, Policy, SourceFile, Step, Tool, model};
use crate::Text;
use crate::digest::{Fingerprint, Hasher};

pub const MAX_POLICY_BYTES: usize = 4 << 20;

pub(super) const POLICY_KEYS: &[&str] = &[
    "version",
    "include",
    "sets",
    "known",
    "tools",
    "roles",
    "budgets",
    "compositions",
    "sequences",
    "mode",
    "intent",
    "secrets",
    "approvals",
    "limits",
    "tests",
];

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
        Self::load(name, text, Fresh::All, &mut read)
    }

    /// The policy that had these [`files`](Self::files). It means what it did, so no slip is refused.
    pub fn from_files(files: &[SourceFile]) -> Result<Self, PolicyError> {
        Self::load_files(files, Fresh::None)
    }

    /// As [`from_files`](Self::from_files), where the root file has been edited since.
    pub fn from_edited_files(files: &[SourceFile]) -> Result<Self, PolicyError> {
        Self::load_files(files, Fresh::Root)
    }

    fn load_files(files: &[SourceFile], fresh: Fresh) -> Result<Self, PolicyError> {
        let (name, text) = files.first().map_or(("", ""), |root| (&root.name, &root.text));
        Self::load(name, text, fresh, &mut include::reader_of(files))
    }

    fn load(name: &str, text: &str, fresh: Fresh, read: include::Read) -> Result<Self, PolicyError> {
        let (files, root) = include::gather(name, text, fresh, read)?;
        compile(&root, &files).map_err(|problem| PolicyError::among(&files, problem))
    }

    fn add_roles(&mut self, fields: &Fields, compiler: &mut Compiler) -> Result<()> {
        let entries = fields.need("roles", "{agent: {root: true, tools: [read_file]}}")?.entries("`roles`")?;
        self.role_names = entries.iter().enumerate().map(|(index, entry)| (entry.key.clone(), index)).collect();
        let roles = entries.iter().map(|entry| self.compile_role(entry, &self.role_names, compiler).map(Arc::new));
        self.roles = roles.collect::<Result<_>>()?;
        Ok(())
    }

    fn add_rules(&mut self, fields: &Fields, compiler: &mut Compiler) -> Result<()> {
        let (files, mut places) = (compiler.files.unwrap_or_default(), HashMap::default());
        let mut claim = |name: &Text, node: &Node| match places.insert(name.clone(), node.at) {
            None => Ok(()),
            Some(other) => Err(node.at.problem(
                format!("two rules are named {}", quoted(name)),
                format!(
                    "the other is on {}; rename one, so that a finding says which it means",
                    other.seen_from(node.at, files)
                ),
            )),
        };
        for node in fields.items("budgets")? {
            let budget = self.lasting_budget(node, compiler)?;
            claim(&budget.name, node)?;
            self.budgets.push(budget);
        }
        for (index, node) in fields.items("compositions")?.iter().enumerate() {
            let composition = self.composition(node, compiler)?;
            claim(&composition.rule.name, node)?;
            self.enlist(index, composition.steps(), |tool| &mut tool.compositions);
            self.compositions.push(composition);
        }
        for (index, node) in fields.items("sequences")?.iter().enumerate() {
            let sequence = self.sequence(node, compiler)?;
            claim(&sequence.rule.name, node)?;
            self.enlist(index, sequence.steps(), |tool| &mut tool.sequences);
            self.sequences.push(sequence);
        }
        Ok(())
    }

    fn enlist<'a>(
        &mut self,
        rule: usize,
        steps: impl Iterator<Item = &'a Step>,
        list: fn(&mut Tool) -> &mut Vec<usize>,
    ) {
        for tool in steps.flat_map(Step::tools) {
            if let Some(rules) = self.tools.get_mut(tool).map(list).filter(|rules| rules.last() != Some(&rule)) {
                rules.push(rule);
            }
        }
    }

    /// Runs last, when every kind has been declared.
    fn add_known(&mut self, fields: &Fields, compiler: &mut Compiler) -> Result<()> {
        self.kinds = std::mem::take(&mut compiler.kinds);
        for kind in compiler.sets.values().filter_map(|set| kind_in(set)) {
            self.kinds.entry(kind.clone()).or_default();
        }
        for entry in fields.entries("known")? {
            let matcher = compiler.matcher(&entry.value)?;
            if kind_in(&matcher).is_some() {
                return Err(entry.value.at.problem("`known` cannot refer to a kind", "list the values themselves"));
            }
            for kind in self.declared_kind(&entry.key, entry.at)? {
                compiler.check(&matcher, *kind, entry.value.at)?;
            }
            self.known.insert(entry.key.clone(), matcher);
        }
        for tool in fields.entries("tools")? {
            for entry in tool.value.fields("a tool", TOOL_KEYS)?.entries("vouches")? {
                self.declared_kind(&entry.key, entry.at)?;
            }
        }
        Ok(())
    }
}

fn compile(root: &Node, files: &[SourceFile]) -> Result<Policy> {
    let fields = root.fields("a policy", POLICY_KEYS)?;
    fields.need("version", "1")?;
    let sets = compile_sets(fields.entries("sets")?)?;
    let mut compiler = Compiler { files: Some(files), sets: &sets, kinds: Kinds::default() };
    let entries = fields.need("tools", "{read_file: {effect: read}}")?.entries("`tools`")?;
    let tools = entries.iter().enumerate().map(|(index, entry)| Tool::compile(entry, index, &mut compiler));
    let tools = tools.collect::<Result<Vec<_>>>()?;
    let mut policy = Policy {
        hash: Fingerprint::of(&files.iter().map(|file| file.text.as_bytes()).collect::<Vec<_>>()),
        files: files.to_vec(),
        meters: tools
            .iter()
            .flat_map(|tool| &tool.costs)
            .map(|(meter, _)| meter.clone())
            .chain([CALLS.into()])
            .collect(),
        model: model::compile(fields.get("intent"), &tools)?,
        model_at: model::position(fields.get("intent"))?,
        tools,
        catalog: Catalog::new(entries)?,
        budgets: Vec::new(),
        compositions: Vec::new(),
        sequences: Vec::new(),
        mode: rule_mode(&fields)?,
        intent: IntentSettings::compile(fields.get("intent"))?,
        secrets_verdict: secrets_verdict(fields.get("secrets"))?,
        approval_timeout: approval_timeout(fields.get("approvals"))?,
        limits: Limits::compile(fields.get("limits"))?,
        tests: Vec::new(),
        roles: Vec::new(),
        role_names: HashMap::default(),
        sets: sets.clone(),
        kinds: Kinds::default(),
        known: HashMap::default(),
        vocabulary: vocabulary(&fields),
    };
    policy.add_roles(&fields, &mut compiler)?;
    policy.add_rules(&fields, &mut compiler)?;
    policy.add_known(&fields, &mut compiler)?;
    policy.tests = policy.examples(fields.items("tests")?, &compiler)?;
    Ok(policy)
}

/// Comes first, since a later version's keys would be reported as typos.
pub(super) fn check_version(root: &Node) -> Result<()> {
    match root.entries("a policy")?.iter().find(|entry| entry.key == "version") {
        Some(entry) if entry.value.text()? != "1" => {
            Err(entry.value.expected("version 1", "write `version: 1`, or upgrade Remit to read a newer policy"))
        }
        _ => Ok(()),
    }
}

fn vocabulary(fields: &Fields) -> Fingerprint {
    let mut hasher = Hasher::default();
    for key in ["sets", "known", "tools"] {
        if let Some(node) = fields.get(key) {
            node.hash_into(hasher.part(key));
        }
    }
    hasher.finish()
}
