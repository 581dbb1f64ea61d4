//! A titled frame.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::{Phrase, styled, theme};

pub struct Panel {
    title: Phrase,
    aside: Phrase,
    footer: Phrase,
    border: Style,
}

impl Panel {
    pub fn new(title: Phrase) -> Self {
        Self { title, aside: Phrase::default(), footer: Phrase::default(), border: theme::DIM }
    }

    /// Opposite the title.
    pub fn aside(self, aside: Phrase) -> Self {
        Self { aside, ..self }
    }

    pub fn footer(self, footer: Phrase) -> Self {
        Self { footer, ..self }
    }

    pub fn border(self, border: Style) -> Self {
        Self { border, ..self }
    }

    /// The panel that the arrow keys move in.
    pub fn focused(self, focused: bool) -> Self {
        if focused { self.border(theme::ACCENT) } else { self }
    }

    pub fn inside(area: Rect) -> Rect {
        area.inner(Margin::new(2, 1))
    }

    pub fn draw(self, lines: impl IntoIterator<Item = Phrase>, area: Rect, buffer: &mut Buffer) {
        let room = usize::from(area.width).saturating_sub(6);
        let aside = self.aside.clipped(room * 2 / 3);
        let title = self.title.clipped(room.saturating_sub(aside.width() + 4));
        // A title would take on the border's style.
        let own = Style::reset();
        let spaced = |phrase: Phrase| match phrase.width() {
            0 => phrase.into_line(),
            _ => styled("─", self.border)
                .plain(" ")
                .then(phrase)
                .plain(" ")
                .styled("─", self.border)
                .into_line()
                .style(own),
        };
        Clear.render(area, buffer);
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.border)
            .title_top(spaced(title))
            .title_top(spaced(aside).right_aligned())
            .title_bottom(spaced(self.footer.clipped(room)).right_aligned())
            .render(area, buffer);
        Phrase::draw_all(lines, Self::inside(area), buffer);
    }
}
