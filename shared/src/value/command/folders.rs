//! Follows `cd`, and turns words into the paths that they may name.

use super::walk::Walker;
use super::{Form, PathWord, Word};
use crate::Text;
use crate::value::path::MAX_PATH_BYTES;

const MAX_FOLDERS: usize = 16;
const MAX_OPERANDS: usize = 8192;
const MAX_OPERAND_BYTES: usize = 1 << 20;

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
        self.known.extend_from_slice(&other.known);
        self.known.sort_unstable();
        self.known.dedup();
        self.lost |= other.lost || self.known.len() > MAX_FOLDERS;
        self.known.truncate(MAX_FOLDERS);
    }

    pub fn entering(&self, word: &Word) -> Self {
        if word.form != Form::Literal || word.text == "-" || word.text.len() > MAX_PATH_BYTES {
            return Self { lost: true, ..self.clone() };
        }
        self.joined(word, &word.text)
    }

    pub fn joined(&self, word: &Word, text: &str) -> Self {
        if text.starts_with('/') || (word.tilde && text.starts_with('~')) {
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
            let attached =
                text.get(2..).filter(|rest| is_option && !text.starts_with("--") && rest.contains(['/', '.']));
            let inside = [
                value,
                attached,
                value.or(text.get(2..).filter(|_| is_option)).unwrap_or(text).strip_prefix('@'),
                text.strip_prefix("file://"),
                text.split_once(':').map(|(_, path)| path).filter(|path| program == "git" && !path.starts_with("//")),
            ];
            let is_message = takes_message && !options_ended && matches!(previous, "-m" | "-am" | "--message");
            if !(is_message && word.form == Form::Computed) {
                if !is_option || word.is_computed() {
                    self.operand(word);
                }
                inside.into_iter().flatten().for_each(|part| self.operand(&word.part(part)));
            }
            if previous == "-C" && matches!(program, "git" | "make" | "tar" | "go" | "cargo") {
                self.folders.add(&self.folders.entering(word));
            }
            options_ended |= text == "--";
            previous = text;
        }
        self.folders = outer;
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
        let Folders { known, lost } = self.folders.joined(word, text);
        self.operand_bytes += known.iter().map(Text::len).sum::<usize>();
        self.script.hides_paths |= lost;
        if self.operand_bytes > MAX_OPERAND_BYTES || self.script.operands.len() == MAX_OPERANDS {
            self.script.opaque = true;
            return;
        }
        let is_glob = word.form == Form::Glob;
        self.script.operands.push(known.into_iter().map(|text| PathWord { text, is_glob }).collect());
    }
}
