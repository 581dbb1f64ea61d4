//! Walks a command line's syntax tree, taking every branch.

use brush_parser::ast::{
    self, AndOr, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, ExtendedTestExpr as Test,
    IoFileRedirectTarget as Target, IoRedirect as Redirect,
};

use super::folders::Folders;
use super::word::Output;
use super::{Script, Word, syntax};

/// Of substitutions, shells and wrappers inside each other.
const MAX_NESTING: usize = 8;
/// Nested text is parsed again at each level, and a substitution once for each `)` that might end it.
const MAX_PARSED_BYTES: usize = 1 << 20;
const PRINT_A_NUMBER: &[&str] =
    &["date +%s", "getconf _NPROCESSORS_ONLN", "id -g", "id -u", "nproc", "nproc --all", "sysctl -n hw.ncpu"];

#[derive(Default)]
pub(super) struct Walker {
    pub script: Script,
    pub folders: Folders,
    pub operand_bytes: usize,
    /// The words being read are only a guess at what a runner runs.
    pub guessing: bool,
    nesting: usize,
    parsed_bytes: usize,
}

impl Walker {
    pub fn read(text: &str) -> Script {
        let mut walker = Self::default();
        walker.text(text);
        walker.script.operands.sort_unstable();
        walker.script.operands.dedup();
        walker.script.sweeps.sort_unstable();
        walker.script.sweeps.dedup();
        walker.script
    }

    pub fn text(&mut self, text: &str) {
        match self.parse(text) {
            Some(program) => self.nested(|walker| program.complete_commands.iter().for_each(|list| walker.list(list))),
            None => self.script.opaque = true,
        }
    }

    /// Reads the `(…)` that `text` starts with. Gives its output, and the text after it.
    pub fn substitution<'a>(&mut self, text: &'a str) -> (Output, &'a str) {
        // Quotes, comments and here-documents may hold a `)`, so the parser says which one closes it.
        for (end, _) in text.match_indices(')') {
            let (inner, after) = (text.get(1..end).unwrap_or_default(), text.get(end + 1..).unwrap_or_default());
            if self.parsed_bytes > MAX_PARSED_BYTES {
                break;
            }
            if let Some(program) = self.parse(&format!("( {inner})")) {
                self.nested(|walker| program.complete_commands.iter().for_each(|list| walker.list(list)));
                return (output(&program), after);
            }
        }
        self.script.opaque = true;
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

    fn parse(&mut self, text: &str) -> Option<ast::Program> {
        self.parsed_bytes += text.len();
        Some(text).filter(|_| self.parsed_bytes <= MAX_PARSED_BYTES).and_then(syntax::parse)
    }

    fn list(&mut self, list: &ast::CompoundList) {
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
                (self.folders.lost, self.script.redefines_programs) = (true, true);
                self.redirects(function.body.1.as_ref());
                self.compound(&function.body.0);
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref());
                self.test(&test.expr);
            }
        }
    }

    fn compound(&mut self, compound: &Compound) {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => self.in_subshell(|walker| walker.list(&subshell.list)),
            Compound::Arithmetic(_) => self.script.opaque = true,
            Compound::Coprocess(coprocess) => self.in_subshell(|walker| walker.command(&coprocess.body)),
            Compound::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                parts.into_iter().flatten().for_each(|part| self.document(&part.value));
                self.repeated(&[&clause.body.list]);
            }
            Compound::ForClause(clause) => {
                self.variable(&clause.variable_name);
                for value in clause.values.iter().flatten() {
                    // A computed value hides a path only where the variable is used as one.
                    let word = self.word(&value.value);
                    let hid_paths = self.script.hides_paths;
                    self.operand(&word);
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
                Test::UnaryTest(_, word) => drop(self.word(&word.value)),
                Test::BinaryTest(_, left, right) => drop([left, right].map(|word| self.word(&word.value))),
            }
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) {
        let mut words = Vec::new();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(_, written) => {
                    let word = self.word(&written.value);
                    self.assignment(&word);
                }
                _ => words.extend(self.item(item)),
            }
        }
        words.extend(simple.word_or_name.iter().map(|name| self.word(&name.value)));
        words.extend(simple.suffix.iter().flat_map(|suffix| &suffix.0).flat_map(|item| self.item(item)));
        self.run(&words);
    }

    fn item(&mut self, item: &Item) -> Vec<Word> {
        match item {
            Item::Word(word) => self.arguments(&word.value),
            Item::AssignmentWord(_, word) => vec![self.word(&word.value)],
            Item::IoRedirect(redirect) => {
                self.redirect(redirect);
                Vec::new()
            }
            Item::ProcessSubstitution(_, subshell) => {
                self.in_subshell(|walker| walker.list(&subshell.list));
                vec![self.word("/dev/stdout")]
            }
        }
    }

    fn redirects(&mut self, redirects: Option<&ast::RedirectList>) {
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
    }

    fn redirect(&mut self, redirect: &Redirect) {
        match redirect {
            Redirect::File(_, _, Target::Fd(_)) => {}
            Redirect::File(_, _, Target::Duplicate(word)) if word.value == "-" || word.value.parse::<u8>().is_ok() => {}
            Redirect::File(_, _, Target::Filename(word) | Target::Duplicate(word)) => self.path(word),
            Redirect::OutputAndError(word, _) => self.path(word),
            Redirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.in_subshell(|walker| walker.list(&subshell.list));
            }
            Redirect::HereDocument(_, document) => self.here_document(document),
            Redirect::HereString(_, word) => drop(self.word(&word.value)),
        }
    }

    fn here_document(&mut self, document: &ast::IoHereDocument) {
        let (text, end) = (&document.doc.value, brush_parser::unquote_str(&document.here_end.value));
        // Bash can end it earlier than the parser does: after joining continued lines, or in a substitution at any line
        // that starts with the mark and holds a `)`.
        let joined = if document.requires_expansion { text.replace("\\\n", "") } else { text.clone() };
        let mut rests = joined.lines().filter_map(|line| line.trim_start_matches('\t').strip_prefix(&end));
        self.script.opaque |= end.contains(['$', '`']) || rests.any(|rest| rest.is_empty() || rest.contains(')'));
        if document.requires_expansion {
            self.document(text);
        }
    }

    fn path(&mut self, written: &ast::Word) {
        let word = self.word(&written.value);
        self.operand(&word);
    }
}

fn output(program: &ast::Program) -> Output {
    match substituted(program) {
        Some(simple) if prints_number(simple) => Output::Number,
        simple => simple.and_then(quoted_document).map_or(Output::Unknown, Output::Text),
    }
}

/// The command of `(…)`, if that holds one alone.
fn substituted(program: &ast::Program) -> Option<&ast::SimpleCommand> {
    let [list] = program.complete_commands.as_slice() else { return None };
    let ast::Command::Compound(Compound::Subshell(subshell), None) = only_command(list)? else { return None };
    let ast::Command::Simple(simple) = only_command(&subshell.list)? else { return None };
    Some(simple)
}

fn prints_number(simple: &ast::SimpleCommand) -> bool {
    let arguments = simple.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| match item {
        Item::Word(word) => Some(word.value.as_str()),
        _ => None,
    });
    let program = simple.word_or_name.as_ref().map(|name| name.value.as_str());
    let words: Option<Vec<&str>> = std::iter::once(program).chain(arguments).collect();
    simple.prefix.is_none() && words.is_some_and(|words| PRINT_A_NUMBER.contains(&words.join(" ").as_str()))
}

/// The text of `cat <<'END' … END`.
fn quoted_document(simple: &ast::SimpleCommand) -> Option<String> {
    let [Item::IoRedirect(Redirect::HereDocument(None, document))] = simple.suffix.as_ref()?.0.as_slice() else {
        return None;
    };
    let is_literal = !document.requires_expansion || !document.doc.value.contains(['$', '`', '\\']);
    let is_cat = simple.prefix.is_none() && simple.word_or_name.as_ref()?.value == "cat";
    (is_cat && is_literal).then(|| document.doc.value.clone())
}

fn only_command(list: &ast::CompoundList) -> Option<&ast::Command> {
    let [ast::CompoundListItem(chain, _)] = list.0.as_slice() else { return None };
    chain.first.seq.first().filter(|_| chain.first.seq.len() == 1 && chain.additional.is_empty())
}
