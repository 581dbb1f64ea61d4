//! One frame: the header, the view with whatever covers it, and the footer.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Size};

use super::App;
use crate::keys::{self, Command, Context, Motion, Tab};
use crate::views::header::{self, Outage};
use crate::views::{footer, help};
use crate::widgets::{Phrase, plain, styled, theme};

const MIN_SIZE: Size = Size::new(40, 12);
/// The header's alerts and the banner give way before the view has fewer rows.
const MIN_VIEW_ROWS: u16 = 8;

impl App {
    pub fn draw(&mut self, buffer: &mut Buffer) {
        let (area, width) = (buffer.area, usize::from(buffer.area.width));
        self.legible = area.width >= MIN_SIZE.width && area.height >= MIN_SIZE.height;
        if !self.legible {
            let text = format!("{} waiting. The console needs {MIN_SIZE}.", self.model.approvals.len());
            return Phrase::draw_all(plain(text).wrapped(width), area, buffer);
        }
        let outage = self.offline.as_ref().map(|(since, cause)| Outage { age: self.now.duration_since(*since), cause });
        let header = match &self.replay {
            Some(replay) => {
                replay.header(self.has_daemon.then(|| header::in_brief(&self.model, outage.is_some())), width)
            }
            None => header::lines(&self.model, self.tab, outage, width),
        };
        let (notes, place) = (self.notes(width), self.place());
        let rows = |lines: &[Phrase], most: u16| u16::try_from(lines.len()).unwrap_or(u16::MAX).min(most);
        let spare = area.height - MIN_VIEW_ROWS - 1;
        let header_rows = rows(&header, spare);
        let heights = [header_rows, rows(&notes, spare - header_rows), 1].map(Constraint::Length);
        let [top, notes_rows, hints_row] = heights;
        let [top, body, middle, bottom] =
            area.layout(&Layout::vertical([top, Constraint::Fill(1), notes_rows, hints_row]));

        Phrase::draw_all(header, top, buffer);
        match (&mut self.help, &mut self.replay) {
            (Some(reader), _) => help::draw(reader, place, body, buffer),
            (None, Some(replay)) => replay.draw(body, buffer),
            (None, None) => self.views.get_mut(self.tab).draw(&self.model, body, buffer),
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.draw(&self.model, body, buffer);
        }
        Phrase::draw_all(notes, middle, buffer);
        self.hints(width).draw(bottom, buffer);
    }

    /// The frame has reached the terminal.
    pub fn drawn(&mut self, now: Instant) {
        self.guard.drawn(self.legible && self.dialog.is_some(), now);
    }

    fn notes(&self, width: usize) -> Vec<Phrase> {
        let waiting = match self.place() {
            Context::View(Tab::Approvals) => None,
            Context::Replay => footer::waiting(&self.model, Command::Back, width),
            _ => footer::waiting(&self.model, Command::Show(Tab::Approvals), width),
        };
        let notice = self.notice.iter().map(|(notice, _)| notice.clone());
        let banner = self.banner.iter().filter(|_| self.replay.is_none());
        let banner = banner.flat_map(|banner| banner.lines()).map(|line| styled(line, theme::ACCENT));
        let wrapped = notice.chain(banner).flat_map(|note| note.wrapped(width.saturating_sub(1)));
        waiting.into_iter().chain(wrapped.map(|line| plain(" ").then(line))).collect()
    }

    fn hints(&self, width: usize) -> Phrase {
        let offered = keys::bindings(self.context()).filter(|binding| self.offers(binding.command)).map(|binding| {
            let better = match binding.command {
                _ if self.dialog.is_some() => None,
                Command::Move(Motion::Down) if self.help.is_some() => Some("scroll"),
                Command::Back if self.help.is_some() => Some("back"),
                command if let Some(replay) = &self.replay => replay.hint(command),
                command => self.views.get(self.tab).hint(command, &self.model),
            };
            (binding, better.unwrap_or(binding.hint))
        });
        footer::hints(offered.filter(|(_, hint)| !hint.is_empty()), width)
    }
}
