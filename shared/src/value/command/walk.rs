//! Walks a command line's syntax tree, taking every branch.

use brush_parser::ast::{
    self, AndOr, BinaryPredicate as Binary, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound,
    ExtendedTestExpr as Test, UnaryPredicate as Unary,
};

use super::builtins::DECLARERS;
use super::folders::Folders;
use super::output::Output;
use super::programs::Caller;
use super::variables::{Variables, in_name};
use super::{Script, Word, syntax};

/// Of expansions, shells and wrappers inside each other.
const MAX_NESTING: usize = 8;
/// In bytes. Nested text is parsed again at each level, and a substitution once for each `)` that might end it.
const MAX_PARSING_COST: usize = 512 << 10;
/// Braces multiply words, and those of a wrapped command count again for each wrapper.
const MAX_WORDS: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Walker {
    pub script: Script,
    pub folders: Folders,
    pub variables: Variables,
    /// How many paths the operands name, and their bytes.
    pub paths: usize,
    pub path_bytes: usize,
    /// The words being read are only a guess at what a program runs.
    pub is_guessing: bool,
    /// A function or a trap may run at any later point, and change folder.
    pub defers_commands: bool,
    /// The text being read is for a shell that may lack bash's syntax, such as `sh`.
    pub may_be_posix: bool,
    nesting: usize,
    parsing_cost: usize,
    words: usize,
}

impl Walker {
    pub fn read(text: &str) -> Script {
        let mut walker = Self::default();
        walker.text(text);
        walker.script.opaque |= !walker.variables.hold_what_is_needed();
        walker.script.hides_paths |= walker.script.opaque;
        walker.script.moves_home = walker.variables.is_assigned("HOME");
        walker.script.operands.sort_unstable();
        walker.script.operands.dedup();
        walker.script.sweeps.sort_unstable();
        walker.script.sweeps.dedup();
        walker.script
    }

    pub fn text(&mut self, text: &str) {
        match self.parse(text) {
            Some(program) => self.nested(|walker| program.complete_commands.iter().for_each(|list| walker.list(list))),
            None => self.unparsed(text),
        }
    }

    /// Reads the `(…)` that `text` starts with. Gives its output, and the text after it.
    pub fn substitution<'a>(&mut self, text: &'a str) -> (Output, &'a str) {
        // Quotes, comments and here-documents may hold a `)`, so the parser says which one closes it. That is most often
        // the first or the last.
        let mut ends = text.match_indices(')').map(|(end, _)| end);
        for end in [ends.next(), ends.next_back()].into_iter().flatten().chain(ends) {
            let (inner, after) = (text.get(1..end).unwrap_or_default(), text.get(end + 1..).unwrap_or_default());
            if self.parsing_cost > MAX_PARSING_COST {
                break;
            }
            let subshell = format!("( {inner})");
            let program = self.parse(&subshell);
            if let Some(list) = program.as_ref().and_then(|program| whole_subshell(program, &subshell)) {
                self.in_subshell(|walker| walker.nested(|walker| walker.list(list)));
                return (self.output(list), after);
            }
        }
        self.unparsed(text);
        (Output::Unknown, "")
    }

    pub fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.nesting == MAX_NESTING {
            self.script.opaque = true;
            return;
        }
        self.nesting += 1;
        walk(self);
        self.nesting -= 1;
    }

    pub fn in_subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.folders.clone();
        walk(self);
        self.folders = outer;
    }

    /// What is taken in meanwhile can meet a prohibition, and needs no permission.
    pub fn guessing(&mut self, walk: impl FnOnce(&mut Self)) {
        let was_guessing = std::mem::replace(&mut self.is_guessing, true);
        self.in_subshell(walk);
        self.is_guessing = was_guessing;
    }

    /// Tells whether there is room for this many more words. If not, the line is unreadable.
    pub fn take_words(&mut self, count: usize) -> bool {
        self.words += count;
        self.script.opaque |= self.words > MAX_WORDS;
        self.words <= MAX_WORDS
    }

    fn parse(&mut self, text: &str) -> Option<ast::Program> {
        self.parsing_cost = self.parsing_cost.saturating_add(syntax::cost(text));
        Some(text).filter(|_| self.parsing_cost <= MAX_PARSING_COST).and_then(syntax::parse)
    }

    pub fn list(&mut self, list: &ast::CompoundList) {
        for ast::CompoundListItem(chain, _) in &list.0 {
            let before = self.folders.clone();
            let mut failed = self.pipeline(&chain.first);
            for link in &chain.additional {
                match link {
                    AndOr::And(pipeline) => failed.add(&self.pipeline(pipeline)),
                    AndOr::Or(pipeline) => {
                        let succeeded = std::mem::replace(&mut self.folders, failed);
                        failed = self.pipeline(pipeline);
                        self.folders.add(&succeeded);
                    }
                }
            }
            self.folders.add(&failed);
            // The chain may have been in a branch that was not taken, or in the background.
            self.folders.add(&before);
        }
    }

    /// Leaves `folders` as they are after success, and gives them as they are after failure.
    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Folders {
        let mut any = self.folders.clone();
        for command in &pipeline.seq {
            self.command(command);
            any.add(&self.folders);
            if pipeline.bang || pipeline.seq.len() > 1 {
                self.folders = any.clone();
            }
        }
        any
    }

    fn command(&mut self, command: &ast::Command) {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(compound, redirects) => {
                self.redirects(redirects.as_ref());
                self.compound(compound);
            }
            ast::Command::Function(function) => {
                // It runs later, from any folder, in place of any program.
                (self.defers_commands, self.script.redefines_programs) = (true, true);
                self.variables.define_function(&function.fname.value);
                self.redirects(function.body.1.as_ref());
                self.compound(&function.body.0);
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref());
                self.script.opaque |= self.may_be_posix;
                self.test(&test.expr);
            }
        }
    }

    fn compound(&mut self, compound: &Compound) {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => self.in_subshell(|walker| walker.list(&subshell.list)),
            Compound::Arithmetic(_) => self.script.opaque = true,
            Compound::Coprocess(coprocess) => self.coprocess(coprocess),
            Compound::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                parts.into_iter().flatten().for_each(|part| self.expression(&part.value));
                self.repeated(&[&clause.body.list]);
            }
            Compound::ForClause(clause) => {
                let values = match &clause.values {
                    Some(values) => values.iter().flat_map(|value| self.arguments(&value.value)).collect(),
                    None => vec![Word::unknown()],
                };
                for value in &values {
                    self.assign(&clause.variable_name, value);
                    // A computed value hides a path only where the variable is used as one.
                    let hid_paths = self.script.hides_paths;
                    self.operand(value);
                    self.script.hides_paths = hid_paths;
                }
                self.repeated(&[&clause.body.list]);
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.repeated(&[&clause.0, &clause.1.list])
            }
            Compound::CaseClause(clause) => {
                self.word(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| drop(self.word(&pattern.value)));
                    case.cmd.iter().for_each(|list| self.list(list));
                }
            }
            Compound::IfClause(clause) => {
                let elses = clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(elses).for_each(|list| self.list(list));
            }
        }
    }

    fn coprocess(&mut self, coprocess: &ast::CoprocessCommand) {
        if let Some(name) = &coprocess.name {
            self.script.opaque |= !name.value.chars().all(in_name);
            self.variables.has_array = true;
            self.assign(&name.value, &Word::implied("0"));
        }
        // The parser takes `coproc NAME [[ … ]]` for a simple command.
        if let ast::Command::Simple(ast::SimpleCommand { suffix: Some(suffix), .. }) = &*coprocess.body {
            self.script.opaque |= matches!(suffix.0.first(), Some(Item::Word(word)) if word.value == "[[");
        }
        self.in_subshell(|walker| walker.command(&coprocess.body));
    }

    fn repeated(&mut self, lists: &[&ast::CompoundList]) {
        let before = self.folders.clone();
        lists.iter().for_each(|list| self.list(list));
        // Only the first round was followed.
        self.script.hides_paths |= self.folders != before;
    }

    fn test(&mut self, test: &Test) {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                Test::And(left, right) | Test::Or(left, right) => pending.extend([&**left, &**right]),
                Test::Not(inner) | Test::Parenthesized(inner) => pending.push(inner),
                Test::UnaryTest(Unary::ShellVariableIsSetAndAssigned, name) => {
                    let name = self.word(&name.value);
                    self.tested_name(&name);
                }
                Test::UnaryTest(_, word) => drop(self.word(&word.value)),
                Test::BinaryTest(predicate, left, right) if is_arithmetic(predicate) => {
                    for written in [&left.value, &right.value] {
                        let unquoted = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                        self.script.opaque |= written.starts_with('~');
                        self.expression(unquoted.unwrap_or(written));
                    }
                }
                Test::BinaryTest(_, left, right) => drop([left, right].map(|word| self.word(&word.value))),
            }
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) {
        let program = simple.word_or_name.as_ref().map_or("", |name| &name.value);
        let mut words = Vec::new();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                // It splits only what is read.
                Item::AssignmentWord(_, written) if program == "read" && written.value.starts_with("IFS=") => {
                    self.variables.need_no_function(program);
                    self.word(&written.value);
                }
                Item::AssignmentWord(assignment, _) => drop(self.shell_assignment(assignment)),
                _ => words.extend(self.item(item)),
            }
        }
        words.extend(simple.word_or_name.iter().map(|name| self.word(&name.value)));
        let mut redirects_both = false;
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            // Without bash's `&>`, what follows it is another command.
            self.script.opaque |= redirects_both && self.may_be_posix;
            redirects_both |= matches!(item, Item::IoRedirect(ast::IoRedirect::OutputAndError(..)));
            match item {
                Item::AssignmentWord(assignment, _) if DECLARERS.contains(&program) => {
                    words.push(self.shell_assignment(assignment));
                }
                _ => words.extend(self.item(item)),
            }
        }
        self.run(&words, Caller::Shell);
    }

    fn item(&mut self, item: &Item) -> Vec<Word> {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => self.arguments(&word.value),
            Item::IoRedirect(redirect) => {
                self.redirect(redirect);
                Vec::new()
            }
            Item::ProcessSubstitution(_, subshell) => {
                self.in_subshell(|walker| walker.list(&subshell.list));
                vec![Word::implied("/dev/stdout")]
            }
        }
    }
}

/// What is inside the parentheses, if the one that opens the text closes at its very end.
fn whole_subshell<'a>(program: &'a ast::Program, text: &str) -> Option<&'a ast::CompoundList> {
    let ast::CompoundListItem(chain, _) = program.complete_commands.first()?.0.first()?;
    let ast::Command::Compound(Compound::Subshell(subshell), _) = chain.first.seq.first()? else { return None };
    (subshell.loc.end.index == text.chars().count()).then_some(&subshell.list)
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
