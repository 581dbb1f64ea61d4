//! `find`: which files it may pick, and what it does to them.

use super::field::{COMPUTED, Field, Shape, Stream, bytes};
use super::reader::{MAX_CHOICES, Reader};
use crate::value::deed::DeedKind;

impl Reader<'_> {
    pub fn find(&mut self, arguments: &[Field]) -> Stream {
        let is_flag = |field: &&Field| matches!(field.text.as_str(), "-H" | "-L" | "-P" | "-E" | "-x" | "-s");
        let arguments = arguments.split_at(arguments.iter().take_while(is_flag).count()).1;
        let (roots, expression) =
            arguments.split_at(arguments.iter().take_while(|it| !it.text.starts_with(['-', '(', '!'])).count());
        let here = [Field::plain(".")];
        let roots = if roots.is_empty() { &here } else { roots };
        let (mut tests, mut rest) = (Tests::default(), expression);
        let mut output = None;
        while let Some(word) = rest.split_off_first().filter(|_| self.spend(16 * roots.len())) {
            match word.text.as_str() {
                "-delete" if tests.only_empty => {}
                "-delete" => tests.picked(roots).iter().for_each(|files| self.path(DeedKind::Delete, files, false)),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let end = rest.iter().position(|it| matches!(it.text.as_str(), ";" | "+")).unwrap_or(rest.len());
                    let command = rest.split_off(..end).unwrap_or_default();
                    for files in tests.picked(roots) {
                        if self.spend(bytes(command) * (1 + files.text.len() / 16)) {
                            output = Some(self.in_subshell(|it| {
                                it.interpreter.run(it, &filled_in(command, "{}", &files), &Stream::unconnected())
                            }));
                        }
                    }
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    rest.split_off_first().into_iter().for_each(|file| self.path(DeedKind::Write, file, false));
                }
                test => tests.take(test, &mut rest),
            }
        }
        output.unwrap_or_else(|| Stream::of(Field::joined(&tests.picked(roots), '\n')))
    }
}

/// What the tests so far say of the names of the files.
#[derive(Default)]
struct Tests<'f> {
    names: Vec<&'f str>,
    /// How many times `-o` offers another way to be picked.
    alternatives: usize,
    is_negated: bool,
    /// The depth of parentheses inside a negation.
    negated_depth: usize,
    is_shallow: bool,
    only_empty: bool,
}

impl<'f> Tests<'f> {
    fn take(&mut self, test: &str, rest: &mut &'f [Field]) {
        let is_negated = std::mem::take(&mut self.is_negated) || self.negated_depth > 0;
        match test {
            "!" | "-not" => self.is_negated = true,
            "(" => self.negated_depth += usize::from(is_negated),
            ")" => self.negated_depth = self.negated_depth.saturating_sub(1),
            "-o" | "-or" | "," if !is_negated => (self.alternatives, self.only_empty) = (self.alternatives + 1, false),
            "-empty" => self.only_empty = !is_negated && self.alternatives == 0,
            "-maxdepth" => self.is_shallow = rest.split_off_first().is_some_and(|depth| depth.text == "1"),
            // What was named so far is left out.
            "-prune" if rest.first().is_some_and(|next| next.text == "-o") => {
                rest.split_off_first();
                (self.names, self.alternatives) = (Vec::new(), 0);
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let name = rest.split_off_first().map_or("*", Field::base_name);
                if !is_negated && !name.chars().all(|c| matches!(c, '*' | '?' | COMPUTED)) {
                    self.names.push(name);
                }
            }
            _ => {}
        }
    }

    fn picked(&self, roots: &[Field]) -> Vec<Field> {
        if self.names.len() <= self.alternatives || self.names.len() * roots.len() > MAX_CHOICES {
            return roots.iter().map(|root| Field { shape: Shape::Tree, ..root.clone() }).collect();
        }
        let levels = if self.is_shallow { "" } else { "/**" };
        let beneath = |root: &Field, name| Field {
            shape: Shape::Found,
            ..root.part(format!("{}{levels}/{name}", root.text.trim_end_matches('/')))
        };
        roots.iter().flat_map(|root| self.names.iter().map(move |name| beneath(root, name))).collect()
    }
}

/// The command, with `item` in place of each `mark`.
pub fn filled_in(command: &[Field], mark: &str, item: &Field) -> Vec<Field> {
    let fill = |field: &Field| match field.text.as_str() {
        text if mark.is_empty() || !text.contains(mark) => field.clone(),
        text if text == mark => item.clone(),
        // Inside a longer word, the files of a whole folder are no longer that folder.
        text if item.shape == Shape::Tree => field.part(text.replace(mark, &format!("{}/{COMPUTED}", item.text))),
        text => item.part(text.replace(mark, &item.text)),
    };
    command.iter().map(fill).collect()
}
