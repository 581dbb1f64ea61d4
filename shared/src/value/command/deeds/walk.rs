//! Walks a syntax tree in the order in which it runs, taking every branch that may be taken.

use std::rc::Rc;

use brush_parser::ast::{
    self, AndOr, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound,
    ExtendedTestExpr as Test,
};

use super::expand::Quoting;
use super::field::{BREAK, COMPUTED, Field, SOME_NUMBER, Stream, bytes};
use super::reader::Reader;
use super::redirects::Redirected;
use crate::value::command::catalogue::fits;
use crate::value::command::programs::DECLARERS;
use crate::value::command::shell::holds_command;
use crate::value::deed::DeedKind;
use crate::value::path::MAX_PATH_BYTES;

/// How often a script's function is read with the same arguments. Its deeds then differ only by its variables.
const MAX_SAME_CALLS: usize = 3;

impl Reader<'_> {
    /// Each of these gives the standard output of what it reads.
    pub fn walk_list(&mut self, list: &ast::CompoundList, input: &Stream) -> Stream {
        let mut output = Stream::default();
        for ast::CompoundListItem(chain, _) in &list.0 {
            output = output.then(self.walk_pipeline(&chain.first, input));
            for (index, link) in chain.additional.iter().enumerate() {
                let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
                let folder = self.scope.folder.clone();
                let missing = self.missing_if(&chain.first, matches!(link, AndOr::And(_))).filter(|_| index == 0);
                let linked = self.within(
                    |it| (it.in_branch, it.missing_file) = (true, missing.or(it.missing_file.take())),
                    |reader| reader.walk_pipeline(pipeline, input),
                );
                match link {
                    AndOr::And(_) => output = output.then(linked),
                    // What follows is read as if the first command had worked, unless only the second leaves the
                    // call's folder, as in `cd a || cd ~`.
                    AndOr::Or(_) => {
                        output.content.download = output.content.download.take().or(linked.content.download);
                        let is_simple = matches!(pipeline.seq.as_slice(), [ast::Command::Simple(_)]);
                        if !is_simple || is_outside(&folder) || !is_outside(&self.scope.folder) {
                            self.scope.folder = folder;
                        }
                    }
                }
            }
        }
        output
    }

    fn walk_pipeline(&mut self, pipeline: &ast::Pipeline, input: &Stream) -> Stream {
        let mut output = match pipeline.seq.as_slice() {
            [only] => self.walk_command(only, input),
            stages => self.walk_stages(stages, input),
        };
        if !self.context.is_captured && std::mem::take(&mut output.content.is_secret) {
            self.shows_secret();
        }
        output
    }

    fn walk_stages(&mut self, stages: &[ast::Command], input: &Stream) -> Stream {
        let (start, mut flowing) = (self.deeds.len(), input.clone());
        for stage in stages {
            let walk = |reader: &mut Self| reader.in_subshell(|reader| reader.walk_command(stage, &flowing));
            flowing = Stream { is_connected: true, ..self.within(|context| context.is_captured = true, walk) };
            let only_prints =
                self.deeds.iter().skip(start).all(|it| matches!(it.kind, DeedKind::Reveal | DeedKind::Read));
            if flowing.hides_values && only_prints {
                self.retain_since(start, |deed| deed.kind != DeedKind::Reveal);
            }
        }
        flowing
    }

    fn walk_command(&mut self, command: &ast::Command, input: &Stream) -> Stream {
        match command {
            ast::Command::Simple(simple) => self.walk_simple(simple, input),
            ast::Command::Compound(compound, redirects) => self.walk_redirected(compound, redirects.as_ref(), input),
            ast::Command::Function(function) => {
                let name = &function.fname.value;
                self.spend(8 * self.scope.functions.len() + function.body.to_string().len());
                Rc::make_mut(&mut self.scope.functions).insert(name.clone(), Rc::new(function.body.clone()));
                self.uncalled.extend((!self.context.in_script).then(|| name.clone()));
                Stream::default()
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.walk_test(&test.expr);
                let redirected = self.redirected(redirects.iter().flat_map(|list| &list.0), input);
                self.deliver(redirected, Stream::default())
            }
        }
    }

    /// Reads a function's body. Without `arguments`, they are not known.
    pub fn call(&mut self, name: &str, arguments: Option<&[Field]>, input: &Stream) -> Option<Stream> {
        let key = format!("{name}()");
        let body = self.scope.functions.get(name).filter(|_| !self.active.contains(&key))?.clone();
        self.uncalled.retain(|uncalled| uncalled != name);
        if self.context.in_script {
            let given = Field::joined(arguments.unwrap_or_default(), BREAK).text;
            let call = format!("{key}{}{BREAK}{given}", self.scope.folder);
            let has_room = self.spend(call.len());
            let count = self.calls.entry(call).or_default();
            *count += 1;
            if *count > MAX_SAME_CALLS || !has_room {
                return Some(Stream::unknown());
            }
        }
        let zeroth = self.parameter("0");
        let inner = arguments.map(|given| zeroth.iter().take(1).chain(given).cloned().collect());
        let outer = std::mem::replace(&mut self.scope.arguments, inner);
        let output = self.once(key, |reader| reader.walk_redirected(&body.0, body.1.as_ref(), input));
        self.scope.arguments = outer;
        Some(output)
    }

    fn walk_redirected(&mut self, compound: &Compound, list: Option<&ast::RedirectList>, input: &Stream) -> Stream {
        let redirected = self.redirected(list.iter().flat_map(|list| &list.0), input);
        let output = self.within(|_| {}, |reader| reader.walk_compound(compound, &redirected.input));
        self.deliver(redirected, output)
    }

    fn walk_compound(&mut self, compound: &Compound, input: &Stream) -> Stream {
        let mut lists: Vec<&ast::CompoundList> = Vec::new();
        match compound {
            Compound::BraceGroup(group) => return self.walk_list(&group.list, input),
            Compound::Subshell(subshell) => return self.in_subshell(|reader| reader.walk_list(&subshell.list, input)),
            Compound::Coprocess(coprocess) => return self.in_subshell(|it| it.walk_command(&coprocess.body, input)),
            Compound::Arithmetic(arithmetic) => drop(self.expand(&arithmetic.expr.value, Quoting::Document)),
            Compound::ArithmeticForClause(clause) => {
                for part in [&clause.initializer, &clause.condition, &clause.updater].into_iter().flatten() {
                    self.expand(&part.value, Quoting::Document);
                }
                if let Some((name, _)) = clause.initializer.as_ref().and_then(|first| first.value.split_once('=')) {
                    self.set(name.trim(), vec![Field::plain(SOME_NUMBER)]);
                }
                lists.push(&clause.body.list);
            }
            Compound::ForClause(clause) => {
                let values = match &clause.values {
                    Some(words) => words.iter().flat_map(|word| self.fields(&word.value)).flatten().collect(),
                    None => self.fields("\"$@\"").concat(),
                };
                self.set(&clause.variable_name, values);
                lists.push(&clause.body.list);
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.context.in_loop = true;
                lists.extend([&clause.0, &clause.1.list]);
            }
            Compound::CaseClause(clause) => lists = self.possible_cases(clause),
            Compound::IfClause(clause) => {
                lists.extend([&clause.condition, &clause.then]);
                lists.extend(clause.elses.iter().flatten().flat_map(|it| it.condition.iter().chain([&it.body])));
            }
        }
        self.context.in_branch = true;
        let (mut output, outer) = (Stream::default(), self.context.missing_file.clone());
        let mut printing = 0;
        for list in lists {
            self.context.missing_file = self.missing_in(compound, list).or(outer.clone());
            let printed = self.walk_list(list, input);
            printing += usize::from(!printed.content.text.is_empty());
            output = output.then(printed);
        }
        // A loop's body was read with each value of its variable. Of two branches, either may print.
        let is_known = printing == 1 && output.content.text.ends_with('\n');
        Stream::of(if is_known { output.content } else { output.content.part(COMPUTED) })
    }

    /// The branches that the subject may choose.
    fn possible_cases<'c>(&mut self, clause: &'c ast::CaseClauseCommand) -> Vec<&'c ast::CompoundList> {
        let subjects = self.expand(&clause.value.value, Quoting::Value);
        // In a loop the subject changes, and only the first round is followed.
        let is_open = self.context.in_loop
            || subjects
                .iter()
                .any(|subject| subject.is_computed() || subject.text == SOME_NUMBER || subject.text.len() > 256)
            || clause.cases.iter().any(|case| !matches!(case.post_action, ast::CaseItemPostAction::ExitCase));
        let mut lists = Vec::new();
        for case in &clause.cases {
            let globs: Vec<Field> =
                case.patterns.iter().flat_map(|it| self.expand(&it.value, Quoting::Value)).collect();
            let is_open = is_open || !self.spend(bytes(&globs).saturating_mul(bytes(&subjects)) / 16);
            let may_fit = |glob: &Field| {
                glob.text.contains([COMPUTED, '[']) || subjects.iter().any(|it| fits(&glob.text, &it.text))
            };
            lists.extend(case.cmd.iter().filter(|_| is_open || globs.iter().any(may_fit)));
        }
        lists
    }

    fn walk_test(&mut self, test: &Test) {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                Test::And(left, right) | Test::Or(left, right) => pending.extend([&**left, &**right]),
                Test::Not(inner) | Test::Parenthesized(inner) => pending.push(inner),
                Test::UnaryTest(_, word) => drop(self.expand(&word.value, Quoting::Value)),
                Test::BinaryTest(_, left, right) => {
                    drop([left, right].map(|it| self.expand(&it.value, Quoting::Value)))
                }
            }
        }
    }

    fn walk_simple(&mut self, simple: &ast::SimpleCommand, input: &Stream) -> Stream {
        let (prefix, suffix) = (simple.prefix.iter().flat_map(|it| &it.0), simple.suffix.iter().flat_map(|it| &it.0));
        let program = simple.word_or_name.as_ref().map(|name| name.value.as_str());
        let mut words: Vec<Vec<Vec<Field>>> = program.iter().map(|program| self.fields(program)).collect();
        for item in suffix.clone() {
            match item {
                Item::AssignmentWord(assignment, _) if program.is_some_and(|name| DECLARERS.contains(&name)) => {
                    self.walk_assignment(assignment);
                    words.push(vec![vec![Field::plain("=")]]);
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => words.push(self.fields(&word.value)),
                Item::ProcessSubstitution(_, subshell) => words.push(vec![vec![self.process_substitution(subshell)]]),
                Item::IoRedirect(_) => {}
            }
        }
        let name = words.first().and_then(|choices| choices.first()?.first()).map_or("", Field::base_name).to_owned();
        let redirects = prefix.clone().chain(suffix).filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        let redirected: Redirected = self.as_program(&name, |reader| reader.redirected(redirects, input));
        // What `read` assigns outlasts the command, unlike the assignments before it.
        let outer = (simple.prefix.is_some() && program.is_some_and(|name| name != "read"))
            .then(|| self.scope.variables.clone());
        for item in prefix {
            if let Item::AssignmentWord(assignment, _) = item {
                self.walk_assignment(assignment);
            }
        }
        let mut output = Stream::default();
        // The first values of all the words go together, then the second, and so on.
        for round in 0..words.iter().map(Vec::len).max().unwrap_or(0) {
            let fields: Vec<Field> =
                words.iter().filter_map(|it| it.get(round).or(it.last())).flatten().cloned().collect();
            self.scope.last_word = fields.last().filter(|last| last.text.len() <= MAX_PATH_BYTES).cloned().map(Rc::new);
            let called =
                fields.split_first().and_then(|(name, rest)| self.call(&name.text, Some(rest), &redirected.input));
            output = output.then(called.unwrap_or_else(|| self.run(&fields, &redirected.input)));
        }
        if let Some(variables) = outer {
            self.scope.variables = variables;
        }
        self.deliver(redirected, output)
    }

    fn walk_assignment(&mut self, assignment: &ast::Assignment) {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
        let (mut values, separator) = match &assignment.value {
            AssignmentValue::Scalar(word) => (self.expand(&word.value, Quoting::Value), None),
            AssignmentValue::Array(items) => {
                let fields: Vec<Field> =
                    items.iter().flat_map(|(_, word)| self.fields(&word.value)).flatten().collect();
                (vec![Field::joined(&fields, BREAK)], Some(BREAK))
            }
        };
        let is_element = matches!(assignment.name, AssignmentName::ArrayElementName(..));
        if assignment.append || is_element {
            let mut start = self.parameter(name).into_iter().next().unwrap_or_default();
            start.text.extend(separator.or(is_element.then_some(BREAK)));
            if !self.spend(start.text.len() * values.len()) {
                return;
            }
            for value in &mut values {
                let end = std::mem::replace(value, start.clone());
                value.append(&end);
            }
            return self.set(name, values);
        }
        // Programs run the value of `PAGER` and the like.
        for value in values.iter().filter(|value| holds_command(name) && !value.text.starts_with(COMPUTED)) {
            let start = self.deeds.len();
            self.in_subshell(|reader| reader.read_shell(value, &Stream::unconnected()));
            self.retain_since(start, |deed| deed.kind != DeedKind::Run);
        }
        self.assign(name, values);
    }
}

/// Whether a folder is not plainly beneath the call's own.
fn is_outside(folder: &str) -> bool {
    folder.starts_with(['/', '~']) || folder.starts_with("..")
}
