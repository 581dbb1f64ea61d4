//! A run of styled text that is safe to draw. Views can draw nothing else, so no text gets past [`Visible`].

use std::fmt::Display;
use std::time::Duration;

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span, StyledGrapheme};
use ratatui::widgets::Widget;
use remit_shared::visible::Visible;
use unicode_security::MixedScript;
use unicode_width::UnicodeWidthChar;

use super::theme::{DIM, ESCAPE, PLAIN};

/// Laying out all that an agent may send would stall the console for seconds.
pub const MAX_SHOWN_BYTES: usize = 128 << 10;

#[derive(Clone, Debug, Default)]
pub struct Phrase(Vec<Span<'static>>);

pub fn styled(text: impl Display, style: Style) -> Phrase {
    Phrase::default().styled(text, style)
}

pub fn plain(text: impl Display) -> Phrase {
    styled(text, PLAIN)
}

pub fn dim(text: impl Display) -> Phrase {
    styled(text, DIM)
}

impl Phrase {
    pub fn styled(self, text: impl Display, style: Style) -> Self {
        self.excerpt(text, style, MAX_SHOWN_BYTES)
    }

    /// Adds up to `limit` bytes of a text, and says how many more there are.
    pub fn excerpt(self, text: impl Display, style: Style, limit: usize) -> Self {
        let mut text = text.to_string();
        let kept = text.floor_char_boundary(limit);
        let omission = (kept < text.len()).then(|| format!("[{} not shown]", count(text.len() - kept, "more byte")));
        text.truncate(kept);
        self.escaped(text, style).then(omission.map(|omission| styled(omission, ESCAPE)))
    }

    pub fn plain(self, text: impl Display) -> Self {
        self.styled(text, PLAIN)
    }

    pub fn dim(self, text: impl Display) -> Self {
        self.styled(text, DIM)
    }

    pub fn then(mut self, more: impl Into<Option<Phrase>>) -> Self {
        self.0.extend(more.into().unwrap_or_default().0);
        self
    }

    pub fn join(parts: impl IntoIterator<Item = Phrase>, separator: &str) -> Self {
        parts.into_iter().reduce(|all, part| all.dim(separator).then(part)).unwrap_or_default()
    }

    /// Lays a style over all of it.
    pub fn patched(mut self, style: Style) -> Self {
        self.0.iter_mut().for_each(|span| span.style = span.style.patch(style));
        self
    }

    pub fn width(&self) -> usize {
        let of_span = |span: &Span<'_>| match span.content.is_ascii() {
            true => span.content.len(),
            false => span.styled_graphemes(PLAIN).map(|grapheme| cells(&grapheme)).sum(),
        };
        self.0.iter().map(of_span).sum()
    }

    /// At most this wide, and ending in `…` if that cut anything off.
    pub fn clipped(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut used = 0;
        let graphemes = self.0.iter().flat_map(|span| span.styled_graphemes(PLAIN));
        let kept = Self::gather(graphemes.take_while(|grapheme| {
            used += cells(grapheme);
            used < width
        }));
        if width == 0 { kept } else { kept.dim("…") }
    }

    /// Exactly this wide.
    pub fn fitted(self, width: usize) -> Self {
        let clipped = self.clipped(width);
        let spare = width.saturating_sub(clipped.width());
        clipped.plain(" ".repeat(spare))
    }

    /// This on the left and `right` on the right. The left gives way.
    pub fn against(self, right: Phrase, width: usize) -> Self {
        self.fitted(width.saturating_sub(right.width() + 1)).plain(" ").then(right)
    }

    /// Breaks it into lines, after a space where it can and after each escaped newline. No character is dropped.
    pub fn wrapped(&self, width: usize) -> Vec<Phrase> {
        let (mut lines, mut line, mut used) = (Vec::new(), Vec::<StyledGrapheme<'_>>::new(), 0);
        for span in &self.0 {
            for grapheme in span.styled_graphemes(PLAIN) {
                while used + cells(&grapheme) > width && !line.is_empty() {
                    let space = line.iter().rposition(|grapheme| grapheme.symbol == " ");
                    lines.push(Self::gather(line.drain(..space.map_or(line.len(), |space| space + 1))));
                    used = line.iter().map(cells).sum();
                }
                used += cells(&grapheme);
                line.push(grapheme);
            }
            if span.style == ESCAPE && span.content == r"\n" {
                lines.push(Self::gather(line.drain(..)));
                used = 0;
            }
        }
        if !line.is_empty() || lines.is_empty() {
            lines.push(Self::gather(line));
        }
        lines
    }

    /// Draws it in the first row of `area`.
    pub fn draw(self, area: Rect, buffer: &mut Buffer) {
        self.clipped(area.width.into()).into_line().render(area, buffer);
    }

    pub fn draw_all(lines: impl IntoIterator<Item = Phrase>, area: Rect, buffer: &mut Buffer) {
        area.rows().zip(lines).for_each(|(row, line)| line.draw(row, buffer));
    }

    pub(super) fn into_line(self) -> Line<'static> {
        Line::from(self.0)
    }

    fn escaped(mut self, text: String, style: Style) -> Self {
        if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_control()) {
            self.0.push(Span::styled(text, style));
            return self;
        }
        let mut run = String::new();
        for piece in text.split_inclusive(|character| !is_in_host(character)) {
            let word = piece.trim_end_matches(|character| !is_in_host(character));
            self.spell(&mut run, word, style);
            if word.trim_matches('.').contains('.') && !word.is_single_script() {
                self.interrupt(&mut run, "[mixed scripts]".into(), style);
            }
            self.spell(&mut run, piece.strip_prefix(word).unwrap_or_default(), style);
        }
        self.0.push(Span::styled(run, style));
        self
    }

    fn spell(&mut self, run: &mut String, text: &str, style: Style) {
        for character in text.chars() {
            if character == ' ' || character.is_ascii_graphic() {
                run.push(character);
                continue;
            }
            match Visible(character).to_string() {
                escape if escape.starts_with('\\') => self.interrupt(run, escape, style),
                // An accent with no letter to sit on would not be drawn.
                _ if run.is_empty() && character.width() == Some(0) => {
                    self.interrupt(run, character.escape_unicode().to_string(), style);
                }
                _ => run.push(character),
            }
        }
    }

    fn interrupt(&mut self, run: &mut String, escape: String, style: Style) {
        self.0.extend([Span::styled(std::mem::take(run), style), Span::styled(escape, ESCAPE)]);
    }

    fn gather<'a>(graphemes: impl IntoIterator<Item = StyledGrapheme<'a>>) -> Self {
        let mut spans: Vec<Span<'static>> = Vec::new();
        for StyledGrapheme { symbol, style } in graphemes {
            match spans.last_mut() {
                Some(last) if last.style == style => last.content.to_mut().push_str(symbol),
                _ => spans.push(Span::styled(symbol.to_owned(), style)),
            }
        }
        Self(spans)
    }
}

/// `1 agent`, `2 agents`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `9:05`, or `1:09:05`.
pub fn format_duration(length: Duration) -> String {
    match (length.as_secs() / 3600, length.as_secs() / 60 % 60, length.as_secs() % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

fn is_in_host(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '.' | '-')
}

fn cells(grapheme: &StyledGrapheme<'_>) -> usize {
    grapheme.symbol.cell_width().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(phrase: Phrase) -> String {
        phrase.into_line().to_string()
    }

    #[test]
    fn hidden_characters_become_escapes() {
        assert_eq!(text(plain("a\u{1b}[2J\u{202e}b\u{200b}\n")), r"a\u{1b}[2J\u{202e}b\u{200b}\n");
        assert_eq!(text(plain("\u{301}e\u{301}")), "\\u{301}e\u{301}");
    }

    #[test]
    fn a_host_that_mixes_scripts_is_marked() {
        assert_eq!(text(plain("https://ex\u{430}mple.com/a")), "https://ex\u{430}mple.com[mixed scripts]/a");
        assert_eq!(text(plain("to@\u{430}\u{440}\u{440}.com")), "to@\u{430}\u{440}\u{440}.com[mixed scripts]");
        for honest in ["münchen.de", "пример.рф", "Привет, world.", "12.50 €"] {
            assert_eq!(text(plain(honest)), honest);
        }
    }

    #[test]
    fn wrapping_loses_nothing_at_any_width() {
        let phrase = plain("pay  東京 the supplier\nacct_0123456789_0123456789 🙂 ").dim("e\u{301}nd");
        for width in 0..60 {
            let lines = phrase.wrapped(width);
            assert!(lines.iter().all(|line| line.width() <= width.max(2)), "{width}");
            assert_eq!(lines.into_iter().map(text).collect::<String>(), text(phrase.clone()));
        }
    }

    #[test]
    fn clipping_says_so() {
        assert_eq!(text(plain("東京都").fitted(4)), "東… ");
        assert_eq!(text(plain("four").clipped(4)), "four");
    }
}
