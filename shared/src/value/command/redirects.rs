//! Redirections and here-documents.

use brush_parser::ast::{self, IoFileRedirectTarget as Target, IoRedirect as Redirect};

use super::Form;
use super::variables::Content;
use super::walk::Walker;

impl Walker {
    pub(super) fn redirects(&mut self, redirects: Option<&ast::RedirectList>) {
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
    }

    pub(super) fn redirect(&mut self, redirect: &Redirect) {
        match redirect {
            Redirect::File(_, _, Target::Fd(_)) => {}
            Redirect::File(_, _, Target::Duplicate(word)) => self.duplicate(&word.value),
            Redirect::File(_, _, Target::Filename(word)) | Redirect::OutputAndError(word, _) => {
                let word = self.word(&word.value);
                self.operand(&word);
            }
            Redirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.in_subshell(|walker| walker.list(&subshell.list));
            }
            Redirect::HereDocument(_, document) => self.here_document(document),
            Redirect::HereString(_, word) => drop(self.word(&word.value)),
        }
    }

    /// What follows `>&` or `<&`. Bash expands a file's name there twice, and starts a new word after a `-`.
    fn duplicate(&mut self, written: &str) {
        if written == "-" || written.parse::<u8>().is_ok() {
            return;
        }
        let word = self.word(written);
        let is_plain = word.text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        self.script.opaque |= !is_plain || written.starts_with('-');
        if word.form != Form::Literal {
            self.need(&word, Content::Number);
        }
        self.operand(&word);
    }

    fn here_document(&mut self, document: &ast::IoHereDocument) {
        let (text, mark) = (&document.doc.value, &document.here_end.value);
        let end = brush_parser::unquote_str(mark);
        // The parser also drops the quotes and backslashes that are inside quotes.
        if end.contains(['$', '`']) || self.word(mark).literal() != Some(&end) {
            self.script.opaque = true;
        }
        // Bash can end it elsewhere than the parser does: after joining continued lines, or in a substitution at any line
        // that starts with the mark and holds a `)`.
        let joined = if document.requires_expansion { text.replace("\\\n", "") } else { text.clone() };
        let mut rests = joined.lines().filter_map(|line| line.trim_start_matches('\t').strip_prefix(&end));
        self.script.opaque |= rests.any(|rest| rest.is_empty() || rest.contains(')'));
        if document.requires_expansion {
            self.script.opaque |= text.ends_with("\\\n");
            self.document(text);
        }
    }
}
