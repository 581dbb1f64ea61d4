//! A file that is made from a template, as by `cp .env.example .env`, where that overwrites nothing.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, ExtendedTestExpr as Test, UnaryPredicate as Unary};

use super::field::Field;
use super::paths::plain_name;
use super::reader::Reader;
use crate::Text;
use crate::json::Json;
use crate::value::command::script::PathWord;

/// Parts of a template's name, between dots or dashes.
const TEMPLATE_WORDS: &[&str] = &["defaults", "dist", "example", "sample", "template"];

pub fn is_template(file: &Field) -> bool {
    file.base_name().split(['.', '-', '_']).any(|part| TEMPLATE_WORDS.contains(&part))
}

impl Reader<'_> {
    /// Whether the line has tested that there is no such file, or the adapter has found none.
    pub fn is_missing(&mut self, file: &Field) -> bool {
        let path = self.located(&file.text);
        if self.context.missing_file.as_deref() == Some(plain_name(&path)) {
            return true;
        }
        // An adapter says nothing of a plain name that is no link, but lists the files that fit a glob.
        let glob = PathWord { text: format!("{path}*").into(), is_glob: true, is_recursive: false };
        let listed = self.links.get(glob.text.as_str()).map(|files| files.values_at("."));
        self.needs.paths.push(glob);
        let is_other = |listed: &&Json| {
            listed.scalar().is_some_and(|it| it.starts_with('/') && it.rsplit('/').next() != Some(file.base_name()))
        };
        listed.is_some_and(|files| self.spend(16 * files.len()) && files.iter().all(is_other))
    }

    /// The file that is missing in one branch of an `if`.
    pub fn missing_in(&self, compound: &ast::CompoundCommand, branch: &ast::CompoundList) -> Option<Text> {
        let ast::CompoundCommand::IfClause(clause) = compound else { return None };
        let [ast::CompoundListItem(test, _)] = clause.condition.0.as_slice() else { return None };
        self.missing_if(&test.first, std::ptr::eq(branch, &clause.then)).filter(|_| test.additional.is_empty())
    }

    /// The file that is missing if this command, such as `[ -f a ]`, succeeds or fails as given.
    pub fn missing_if(&self, pipeline: &ast::Pipeline, succeeds: bool) -> Option<Text> {
        let (is_negated, file) = match pipeline.seq.as_slice() {
            [ast::Command::Simple(simple)] => tested_by_builtin(simple)?,
            [ast::Command::ExtendedTest(test, _)] => match &test.expr {
                Test::Not(inner) => (true, tested(inner)?),
                test => (false, tested(test)?),
            },
            _ => return None,
        };
        ((is_negated != pipeline.bang) == succeeds)
            .then(|| plain_name(&self.located(file.trim_matches(['"', '\'']))).into())
    }
}

/// Whether the test is negated, and its file.
fn tested_by_builtin(simple: &ast::SimpleCommand) -> Option<(bool, &str)> {
    simple.word_or_name.as_ref().filter(|name| matches!(name.value.as_str(), "[" | "test"))?;
    let items = simple.suffix.iter().flat_map(|suffix| &suffix.0);
    let words: Vec<&str> = items.map(|item| if let Item::Word(word) = item { &word.value } else { "" }).collect();
    match *words.strip_suffix(&["]"]).unwrap_or(&words) {
        ["-e" | "-f", file] => Some((false, file)),
        ["!", "-e" | "-f", file] => Some((true, file)),
        _ => None,
    }
}

fn tested(test: &Test) -> Option<&str> {
    match test {
        Test::UnaryTest(Unary::FileExists | Unary::FileExistsAndIsRegularFile, file) => Some(&file.value),
        _ => None,
    }
}
