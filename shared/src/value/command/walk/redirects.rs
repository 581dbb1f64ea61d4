//! The two redirections that bash reads in ways of its own: a duplicated descriptor, and a here-document.

use brush_parser::ast;

use crate::value::command::expansion;
use crate::value::command::shell::{Shell, VariableContent};
use crate::value::command::word::Form;

/// What follows `>&` or `<&`. Bash expands a file's name there twice, and starts a new word after a `-`.
pub(super) fn duplicate(shell: &mut Shell, written: &str) {
    if written == "-" || written.parse::<u8>().is_ok() {
        return;
    }
    let word = expansion::word(shell, written);
    let is_plain = word.text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    shell.script.unreadable |= !is_plain || written.starts_with('-');
    if word.form != Form::Literal {
        shell.need(&word, VariableContent::Number);
    }
    shell.operand(&word);
}

pub(super) fn here_document(shell: &mut Shell, document: &ast::IoHereDocument) {
    let (text, mark) = (&document.doc.value, &document.here_end.value);
    let end = brush_parser::unquote_str(mark);
    // The parser also drops the quotes and backslashes that are inside quotes.
    if end.contains(['$', '`']) || expansion::word(shell, mark).literal() != Some(&end) {
        shell.script.unreadable = true;
    }
    // Bash can end it elsewhere than the parser does: after joining continued lines, or in a substitution at any line
    // that starts with the mark and holds a `)`.
    let joined = if document.requires_expansion { text.replace("\\\n", "") } else { text.clone() };
    let mut rests = joined.lines().filter_map(|line| line.trim_start_matches('\t').strip_prefix(&end));
    shell.script.unreadable |= rests.any(|rest| rest.is_empty() || rest.contains(')'));
    if document.requires_expansion {
        shell.script.unreadable |= text.ends_with("\\\n");
        expansion::document(shell, text);
    }
}
