//! Text that wraps and scrolls, and says how much of it is out of view.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{Panel, Phrase, count, dim, plain, styled, theme};
use crate::keys::Motion;

const LABEL_WIDTH: usize = 11;

/// Lines wrapped to one width.
#[derive(Default)]
pub struct Page {
    width: usize,
    lines: Vec<Phrase>,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { width, lines: Vec::new() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn into_lines(self) -> Vec<Phrase> {
        self.lines
    }

    pub fn line(&mut self, text: Phrase) {
        self.lines.extend(text.wrapped(self.width));
    }

    /// A blank line, unless there is one already or nothing above it.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|last| last.width() > 0) {
            self.lines.push(Phrase::default());
        }
    }

    pub fn field(&mut self, label: &str, text: Phrase) {
        self.section(label, |page| page.line(text));
    }

    /// What `fill` writes, beside a label. If it writes nothing, the label is left out too.
    pub fn section(&mut self, label: &str, fill: impl FnOnce(&mut Page)) {
        self.beside(dim(label).fitted(LABEL_WIDTH), fill);
    }

    /// Text that wraps clear of what leads it, so that it cannot pose as a line of the console's own.
    pub fn hanging(&mut self, lead: Phrase, text: Phrase) {
        self.beside(lead, |page| page.line(text));
    }

    /// Items with commas between them. A line breaks inside one only if it is longer than a line.
    pub fn list(&mut self, lead: Phrase, items: impl Iterator<Item = Phrase>) {
        let (mut used, mut line, mut items) = (lead.width(), lead, items.peekable());
        while let Some(item) = items.next() {
            let item = item.then(items.peek().map(|_| dim(", ")));
            let width = item.width();
            if used > 0 && used + width > self.width {
                self.line(std::mem::take(&mut line));
                used = 0;
            }
            (line, used) = (line.then(item), used + width);
        }
        self.line(line);
    }

    pub fn beside(&mut self, mut lead: Phrase, fill: impl FnOnce(&mut Page)) {
        if lead.width() > (self.width / 2).max(2) {
            self.line(std::mem::replace(&mut lead, plain("  ")));
        }
        let indent = lead.width();
        let mut inner = Page::new(self.width.saturating_sub(indent));
        fill(&mut inner);
        let leads = [lead].into_iter().chain(std::iter::repeat(plain(" ".repeat(indent))));
        for (lead, line) in leads.zip(inner.lines) {
            // Nesting can go deeper than the page is wide.
            let line = lead.then(line);
            if line.width() > self.width { self.line(line) } else { self.lines.push(line) }
        }
    }
}

/// A place in a page. The page is kept between frames, since arguments can run to megabytes.
#[derive(Default)]
pub struct Scroller {
    page: Option<Page>,
    top: usize,
    height: usize,
    /// How many lines have been in view, from the first on and with none skipped.
    seen: usize,
}

impl Scroller {
    /// The content has changed, and is still about the same thing.
    pub fn refresh(&mut self) {
        self.page = None;
    }

    pub fn scroll(&mut self, motion: Motion) {
        if let Some(page) = &self.page {
            self.top = motion.apply(self.top, page.lines.len().saturating_sub(self.height) + 1, self.height);
        }
    }

    /// Writes the page, unless it is already written for this width, and gives its length.
    pub fn lay_out(&mut self, width: u16, write: impl FnOnce(&mut Page)) -> usize {
        self.page.take_if(|page| page.width != usize::from(width));
        let page = self.page.get_or_insert_with(|| {
            self.seen = 0;
            let mut page = Page::new(width.into());
            write(&mut page);
            page.lines.pop_if(|last| last.width() == 0);
            page
        });
        page.lines.len()
    }

    /// Goes back to the first line that has not been in view, if that was skipped.
    pub fn skip_nothing(&mut self) {
        self.top = self.top.min(self.seen);
    }

    /// How many lines have yet to be in view. Before it is written, that is not known.
    pub fn unseen(&self) -> Option<usize> {
        self.page.as_ref().map(|page| page.lines.len().saturating_sub(self.seen))
    }

    /// The lines in view, and a note of those that are not.
    pub fn window(&mut self, height: u16) -> (Vec<Phrase>, Phrase) {
        let lines = self.page.as_ref().map_or(&[][..], |page| &page.lines);
        self.height = height.into();
        self.top = self.top.min(lines.len().saturating_sub(self.height));
        if self.top <= self.seen {
            self.seen = self.seen.max(self.top + self.height);
        }
        let below = lines.len().saturating_sub(self.top + self.height);
        let above = (self.top > 0).then(|| dim(format!("↑ {} above", self.top)));
        let below = (below > 0).then(|| styled(format!("↓ {} below", count(below, "more line")), theme::HELD.bold()));
        let shown = lines.iter().skip(self.top).take(self.height).cloned().collect();
        (shown, Phrase::join(above.into_iter().chain(below), " · "))
    }

    pub fn draw(&mut self, panel: Panel, area: Rect, buffer: &mut Buffer, write: impl FnOnce(&mut Page)) {
        let inside = Panel::inside(area);
        self.lay_out(inside.width, write);
        let (lines, hidden) = self.window(inside.height);
        panel.footer(hidden).draw(lines, area, buffer);
    }
}
