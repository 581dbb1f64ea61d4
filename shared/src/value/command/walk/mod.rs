//! Walks a command line's syntax tree, taking every branch.

mod output;
mod redirects;

use brush_parser::ast::{
    self, AndOr, BinaryPredicate as Binary, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound,
    ExtendedTestExpr as Test, IoFileRedirectTarget as Target, IoRedirect as Redirect, UnaryPredicate as Unary,
};

use super::programs::{self, Caller, DECLARERS};
use super::script::Script;
use super::shell::{Folders, Interpreter, Output, Shell};
use super::syntax::{Source, is_operator, whole_subshell};
use super::word::{Word, in_name};
use super::{assignments, expansion};

/// What may stand before a program in text that could not be parsed.
const KEYWORDS: &[&str] = &["!", "{", "do", "elif", "else", "if", "then", "time", "until", "while"];

/// What a whole line does.
pub(super) fn read(line: &Source) -> Script {
    let mut shell = Shell::new(&Walker);
    walk_source(&mut shell, line);
    shell.finish()
}

fn walk_source(shell: &mut Shell, source: &Source) {
    match shell.parse(source) {
        Some(program) => shell.nested(|shell| program.complete_commands.iter().for_each(|list| walk_list(shell, list))),
        None => read_roughly(shell, source.text),
    }
}

pub(super) struct Walker;

impl Interpreter for Walker {
    fn run_text(&self, shell: &mut Shell, text: &str) {
        walk_source(shell, &Source::new(text));
    }

    fn run_substitution<'a>(&self, shell: &mut Shell, text: &'a str) -> (Output, &'a str) {
        // Quotes, comments and here-documents may hold a `)`, so the parser says which one closes it. That is most often
        // the first or the last.
        let mut ends = text.match_indices(')').map(|(end, _)| end);
        for end in [ends.next(), ends.next_back()].into_iter().flatten().chain(ends) {
            let (inner, after) = (text.get(1..end).unwrap_or_default(), text.get(end + 1..).unwrap_or_default());
            if !shell.has_room_for_parsing() {
                break;
            }
            let subshell = format!("( {inner})");
            let source = Source::new(&subshell);
            if let Some(list) = shell.parse(&source).and_then(|program| whole_subshell(program, &subshell)) {
                shell.in_subshell(|shell| shell.nested(|shell| walk_list(shell, list)));
                return (output::of(shell, list), after);
            }
        }
        read_roughly(shell, text);
        (Output::Unknown, "")
    }
}

fn walk_list(shell: &mut Shell, list: &ast::CompoundList) {
    for ast::CompoundListItem(chain, _) in &list.0 {
        let before = shell.folders.clone();
        let mut failed = walk_pipeline(shell, &chain.first);
        for link in &chain.additional {
            match link {
                AndOr::And(pipeline) => failed.add(&walk_pipeline(shell, pipeline)),
                AndOr::Or(pipeline) => {
                    let succeeded = std::mem::replace(&mut shell.folders, failed);
                    failed = walk_pipeline(shell, pipeline);
                    shell.folders.add(&succeeded);
                }
            }
        }
        shell.folders.add(&failed);
        // The chain may have been in a branch that was not taken, or in the background.
        shell.folders.add(&before);
    }
}

/// Leaves `folders` as they are after success, and gives them as they are after failure.
fn walk_pipeline(shell: &mut Shell, pipeline: &ast::Pipeline) -> Folders {
    let mut any = shell.folders.clone();
    for command in &pipeline.seq {
        walk_command(shell, command);
        any.add(&shell.folders);
        if pipeline.bang || pipeline.seq.len() > 1 {
            shell.folders = any.clone();
        }
    }
    any
}

fn walk_command(shell: &mut Shell, command: &ast::Command) {
    match command {
        ast::Command::Simple(simple) => walk_simple(shell, simple),
        ast::Command::Compound(compound, redirects) => {
            walk_redirects(shell, redirects.as_ref());
            walk_compound(shell, compound);
        }
        ast::Command::Function(function) => {
            // It runs later, from any folder, in place of any program.
            (shell.defers_commands, shell.script.redefines_programs) = (true, true);
            shell.variables.define_function(&function.fname.value);
            walk_redirects(shell, function.body.1.as_ref());
            walk_compound(shell, &function.body.0);
        }
        ast::Command::ExtendedTest(test, redirects) => {
            walk_redirects(shell, redirects.as_ref());
            shell.script.unreadable |= shell.may_be_posix;
            walk_test(shell, &test.expr);
        }
    }
}

fn walk_compound(shell: &mut Shell, compound: &Compound) {
    match compound {
        Compound::BraceGroup(group) => walk_list(shell, &group.list),
        Compound::Subshell(subshell) => shell.in_subshell(|shell| walk_list(shell, &subshell.list)),
        Compound::Arithmetic(_) => shell.script.unreadable = true,
        Compound::Coprocess(coprocess) => walk_coprocess(shell, coprocess),
        Compound::ArithmeticForClause(clause) => {
            let parts = [&clause.initializer, &clause.condition, &clause.updater];
            parts.into_iter().flatten().for_each(|part| expansion::expression(shell, &part.value));
            walk_loop(shell, &[&clause.body.list]);
        }
        Compound::ForClause(clause) => {
            let values = match &clause.values {
                Some(values) => values.iter().flat_map(|value| expansion::arguments(shell, &value.value)).collect(),
                None => vec![Word::unknown()],
            };
            for value in &values {
                shell.assign(&clause.variable_name, value);
                // A computed value hides a path only where the variable is used as one.
                let hid_paths = shell.script.hides_paths;
                shell.operand(value);
                shell.script.hides_paths = hid_paths;
            }
            walk_loop(shell, &[&clause.body.list]);
        }
        Compound::WhileClause(clause) | Compound::UntilClause(clause) => walk_loop(shell, &[&clause.0, &clause.1.list]),
        Compound::CaseClause(clause) => {
            expansion::word(shell, &clause.value.value);
            for case in &clause.cases {
                case.patterns.iter().for_each(|pattern| drop(expansion::word(shell, &pattern.value)));
                case.cmd.iter().for_each(|list| walk_list(shell, list));
            }
        }
        Compound::IfClause(clause) => {
            let elses = clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
            [&clause.condition, &clause.then].into_iter().chain(elses).for_each(|list| walk_list(shell, list));
        }
    }
}

fn walk_coprocess(shell: &mut Shell, coprocess: &ast::CoprocessCommand) {
    if let Some(name) = &coprocess.name {
        shell.script.unreadable |= !name.value.chars().all(in_name);
        shell.variables.has_array = true;
        shell.assign(&name.value, &Word::implied("0"));
    }
    // The parser takes `coproc NAME [[ … ]]` for a simple command.
    if let ast::Command::Simple(ast::SimpleCommand { suffix: Some(suffix), .. }) = &*coprocess.body {
        shell.script.unreadable |= matches!(suffix.0.first(), Some(Item::Word(word)) if word.value == "[[");
    }
    shell.in_subshell(|shell| walk_command(shell, &coprocess.body));
}

/// The parts of a loop.
fn walk_loop(shell: &mut Shell, lists: &[&ast::CompoundList]) {
    let before = shell.folders.clone();
    lists.iter().for_each(|list| walk_list(shell, list));
    // Only the first round was followed.
    shell.script.hides_paths |= shell.folders != before;
}

fn walk_test(shell: &mut Shell, test: &Test) {
    let mut pending = vec![test];
    while let Some(test) = pending.pop() {
        match test {
            Test::And(left, right) | Test::Or(left, right) => pending.extend([&**left, &**right]),
            Test::Not(inner) | Test::Parenthesized(inner) => pending.push(inner),
            Test::UnaryTest(Unary::ShellVariableIsSetAndAssigned, name) => {
                let name = expansion::word(shell, &name.value);
                assignments::tested_name(shell, &name);
            }
            Test::UnaryTest(_, word) => drop(expansion::word(shell, &word.value)),
            Test::BinaryTest(predicate, left, right) if is_arithmetic(predicate) => {
                for written in [&left.value, &right.value] {
                    let unquoted = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                    shell.script.unreadable |= written.starts_with('~');
                    expansion::expression(shell, unquoted.unwrap_or(written));
                }
            }
            Test::BinaryTest(_, left, right) => drop([left, right].map(|word| expansion::word(shell, &word.value))),
        }
    }
}

fn walk_simple(shell: &mut Shell, simple: &ast::SimpleCommand) {
    let program = simple.word_or_name.as_ref().map_or("", |name| &name.value);
    let mut words = Vec::new();
    for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
        match item {
            // It splits only what is read.
            Item::AssignmentWord(_, written) if program == "read" && written.value.starts_with("IFS=") => {
                shell.variables.need_no_function(program);
                expansion::word(shell, &written.value);
            }
            Item::AssignmentWord(assignment, _) => drop(assignments::by_shell(shell, assignment)),
            _ => words.extend(words_of(shell, item)),
        }
    }
    words.extend(simple.word_or_name.iter().map(|name| expansion::word(shell, &name.value)));
    let mut redirects_both = false;
    for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
        // Without bash's `&>`, what follows it is another command.
        shell.script.unreadable |= redirects_both && shell.may_be_posix;
        redirects_both |= matches!(item, Item::IoRedirect(Redirect::OutputAndError(..)));
        match item {
            Item::AssignmentWord(assignment, _) if DECLARERS.contains(&program) => {
                words.push(assignments::by_shell(shell, assignment));
            }
            _ => words.extend(words_of(shell, item)),
        }
    }
    programs::run(shell, &words, Caller::Shell);
}

/// The arguments that an item gives its command. A redirection gives none.
fn words_of(shell: &mut Shell, item: &Item) -> Vec<Word> {
    match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => expansion::arguments(shell, &word.value),
        Item::IoRedirect(redirect) => {
            walk_redirect(shell, redirect);
            Vec::new()
        }
        Item::ProcessSubstitution(_, subshell) => {
            shell.in_subshell(|shell| walk_list(shell, &subshell.list));
            vec![Word::implied("/dev/stdout")]
        }
    }
}

fn walk_redirects(shell: &mut Shell, redirects: Option<&ast::RedirectList>) {
    redirects.iter().flat_map(|list| &list.0).for_each(|redirect| walk_redirect(shell, redirect));
}

fn walk_redirect(shell: &mut Shell, redirect: &Redirect) {
    match redirect {
        Redirect::File(_, _, Target::Fd(_)) => {}
        Redirect::File(_, _, Target::Duplicate(word)) => redirects::duplicate(shell, &word.value),
        Redirect::File(_, _, Target::Filename(word)) | Redirect::OutputAndError(word, _) => {
            let word = expansion::word(shell, &word.value);
            shell.operand(&word);
        }
        Redirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
            shell.in_subshell(|shell| walk_list(shell, &subshell.list));
        }
        Redirect::HereDocument(_, document) => redirects::here_document(shell, document),
        Redirect::HereString(_, word) => drop(expansion::word(shell, &word.value)),
    }
}

/// A rough reading, so that a syntax error does not hide what is plainly written. It takes each stretch between two
/// operators for a command, whatever quotes it is in.
fn read_roughly(shell: &mut Shell, text: &str) {
    shell.script.unreadable = true;
    for stretch in text.split(|c| matches!(c, '\n' | '`') || (is_operator(c) && !matches!(c, '<' | '>'))) {
        let written = stretch.split([' ', '\t', '<', '>']).filter(|word| !word.is_empty());
        let unquoted = written.map(|word| Word::implied(&word.replace(['"', '\'', '\\'], "").replace("$HOME/", "~/")));
        let words: Vec<Word> = unquoted.take_while(|_| shell.take_words(1)).collect();
        if !shell.has_room_for_command() || !shell.take_words(1) {
            return;
        }
        let start = words.iter().position(|word| !KEYWORDS.contains(&&*word.text) && !word.text.contains('='));
        programs::run_unparsed(shell, &words, start);
    }
}

fn is_arithmetic(predicate: &Binary) -> bool {
    matches!(
        predicate,
        Binary::ArithmeticEqualTo
            | Binary::ArithmeticNotEqualTo
            | Binary::ArithmeticLessThan
            | Binary::ArithmeticLessThanOrEqualTo
            | Binary::ArithmeticGreaterThan
            | Binary::ArithmeticGreaterThanOrEqualTo
    )
}
