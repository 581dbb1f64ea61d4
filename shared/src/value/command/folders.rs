//! Follows `cd`, and turns words into the paths that they may name.

use super::walk::Walker;
use super::{Form, PathWord, Word};
use crate::Text;
use crate::value::path::MAX_PATH_BYTES;

const MAX_FOLDERS: usize = 16;
/// An operand names a path in each folder that the shell may be in.
const MAX_PATHS: usize = 8192;
const MAX_BYTES_OF_PATHS: usize = 2 << 20;
/// How many options of a bundle are tried as the one that takes the rest as its value.
const MAX_BUNDLED: usize = 32;

/// Every folder that the shell may be in, relative to where it started. A `cd` can fail, so there may be several.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Folders {
    pub known: Vec<Text>,
    /// It may also be anywhere else.
    pub lost: bool,
}

impl Default for Folders {
    fn default() -> Self {
        Self { known: vec![Text::default()], lost: false }
    }
}

impl Folders {
    pub fn add(&mut self, other: &Self) {
        if self == other {
            return;
        }
        self.known.extend_from_slice(&other.known);
        self.known.sort_unstable();
        self.known.dedup();
        self.lost |= other.lost || self.known.len() > MAX_FOLDERS;
        self.known.truncate(MAX_FOLDERS);
    }

    pub fn entering(&self, word: &Word) -> Self {
        let is_too_deep = self.known.iter().any(|folder| folder.len() + word.text.len() > MAX_PATH_BYTES);
        if word.form != Form::Literal || word.text == "-" || is_too_deep {
            return Self { lost: true, ..self.clone() };
        }
        self.joined(word, &word.text)
    }

    pub fn joined(&self, word: &Word, text: &str) -> Self {
        if is_absolute(word, text) {
            return Self { known: vec![text.into()], lost: false };
        }
        let join = |folder: &Text| match folder.as_str() {
            "" if text.starts_with('~') => format!("./{text}").into(),
            "" => text.into(),
            folder => format!("{}/{text}", folder.trim_end_matches('/')).into(),
        };
        Self { known: self.known.iter().map(join).collect(), lost: self.lost }
    }
}

impl Walker {
    /// Notes each argument as a path, and any path inside one, as in `--file=x`, `-ox`, `if=x` and `@x`.
    pub(super) fn operands(&mut self, program: &str, words: &[Word]) {
        let outer = self.folders.clone();
        let (mut options_ended, mut previous) = (false, "");
        let takes_message = program == "git"
            && words.first().is_some_and(|it| matches!(it.literal(), Some("commit" | "stash" | "tag")));
        for word in words {
            let text = word.text.as_str();
            let is_option = !options_ended && text.starts_with('-');
            let value = text.split_once('=').map(|(_, value)| value);
            let bundle = text.strip_prefix('-').filter(|rest| is_option && !rest.starts_with('-')).unwrap_or_default();
            let letters = bundle.bytes().take_while(u8::is_ascii_alphanumeric).count();
            // `-la` is two options, and `-rf.env` may be `-r -f .env`.
            let has_value = bundle.contains(['/', '.', '_', '~', '@']);
            self.script.hides_paths |= has_value && letters > MAX_BUNDLED;
            let attached = (1..=letters.min(MAX_BUNDLED)).filter(|_| has_value).filter_map(|start| bundle.get(start..));
            let inside = [
                value,
                value.unwrap_or(bundle.get(letters..).filter(|_| is_option).unwrap_or(text)).strip_prefix('@'),
                text.strip_prefix("file://"),
                text.split_once(':').map(|(_, path)| path).filter(|path| program == "git" && !path.starts_with("//")),
            ];
            let is_message = takes_message && !options_ended && matches!(previous, "-m" | "-am" | "--message");
            if !(is_message && word.form == Form::Computed) {
                if !is_option || word.is_computed() {
                    self.operand(word);
                }
                inside.into_iter().flatten().chain(attached).for_each(|part| self.operand(&word.part(part)));
            }
            if previous == "-C" && matches!(program, "git" | "make" | "tar" | "go" | "cargo") {
                self.folders.add(&self.folders.entering(word));
            }
            options_ended |= text == "--";
            previous = text;
        }
        self.folders = outer;
    }

    /// For a program that opens no file, whose computed words hide no path.
    pub(super) fn written_operands(&mut self, words: &[Word]) {
        words.iter().filter(|word| !word.is_computed()).for_each(|word| self.operand(word));
    }

    pub(super) fn operand(&mut self, word: &Word) {
        self.script.hides_paths |= word.is_computed() && !word.is_number;
        // Of a computed word, only the folder that it starts with is certain.
        let folder = || word.text.rsplit_once('/').map_or("", |(folder, _)| folder);
        let text = if word.is_computed() { folder() } else { &word.text };
        if matches!(text, "" | "/dev/null" | "/dev/stdout" | "/dev/stderr") {
            return;
        }
        if text.len() > MAX_PATH_BYTES {
            // Too long to open as it is, though a program may shorten it first.
            self.script.hides_paths |= !text.contains('\n') && text.contains('/');
            return;
        }
        let paths = self.paths_of(word, text, word.form == Form::Glob);
        self.script.operands.extend(Some(paths).filter(|paths| !paths.is_empty()));
    }

    /// What `text`, which comes from `word`, names from each folder. Past the limits, the line is unreadable.
    pub(super) fn paths_of(&mut self, word: &Word, text: &str, is_glob: bool) -> Vec<PathWord> {
        if self.paths >= MAX_PATHS || self.path_bytes > MAX_BYTES_OF_PATHS {
            self.script.opaque = true;
            return Vec::new();
        }
        let Folders { known, lost } = self.folders.joined(word, text);
        self.paths += known.len();
        self.path_bytes += known.iter().map(Text::len).sum::<usize>();
        self.script.hides_paths |= lost || (self.defers_commands && !is_absolute(word, text));
        known.into_iter().map(|text| PathWord { text, is_glob, is_sweep: false }).collect()
    }
}

fn is_absolute(word: &Word, text: &str) -> bool {
    text.starts_with('/') || (word.tilde && text.starts_with('~'))
}
