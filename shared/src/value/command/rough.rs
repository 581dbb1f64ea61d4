//! A rough reading of text that could not be parsed, so that a syntax error does not hide what is plainly written.

use super::programs::without_system_folder;
use super::tokens::is_operator;
use super::walk::Walker;
use super::{Simple, Word};

const KEYWORDS: &[&str] = &["!", "{", "do", "elif", "else", "if", "then", "time", "until", "while"];

impl Walker {
    /// Takes each stretch between two operators for a command, whatever quotes it is in.
    pub(super) fn unparsed(&mut self, text: &str) {
        self.script.opaque = true;
        for stretch in text.split(|c| matches!(c, '\n' | '`') || (is_operator(c) && !matches!(c, '<' | '>'))) {
            let written = stretch.split([' ', '\t', '<', '>']).filter(|word| !word.is_empty());
            let unquoted =
                written.map(|word| Word::implied(&word.replace(['"', '\'', '\\'], "").replace("$HOME/", "~/")));
            let words: Vec<Word> = unquoted.take_while(|_| self.take_words(1)).collect();
            if !self.has_room_for_command() || !self.take_words(1) {
                return;
            }
            let start = words.iter().position(|word| !KEYWORDS.contains(&&*word.text) && !word.text.contains('='));
            self.operands("", &words);
            if let Some((program, arguments)) = start.and_then(|start| words.get(start..)?.split_first()) {
                let program = without_system_folder(&program.text).into();
                self.script.commands.push(Simple { program, arguments: arguments.to_vec(), needs_permission: false });
            }
        }
    }
}
