//! The tools that have changed and the edits that would have saved questions, to accept one by one.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{PolicyFile, Suggestion, Suggestions};
use remit_shared::time::Duration;

use super::dialog::{Acceptance, Question};
use super::parts::suggestion;
use super::view::{Effect, View};
use crate::keys::{Command, Motion};
use crate::messages::{Fetched, Offered, Request};
use crate::model::Model;
use crate::widgets::{Page, Panel, Phrase, Scroller, dim, plain, styled, theme};

const PERIOD: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Default)]
pub struct SuggestionsView {
    /// None while they are being worked out.
    offered: Option<Fetched<Offered>>,
    /// The policy and the changed tools for which they were last asked.
    asked_under: Option<(Fingerprint, Vec<Text>)>,
    selected: usize,
    scroller: Scroller,
}

impl SuggestionsView {
    pub fn listed(&mut self, offered: Fetched<Offered>) {
        (self.offered, self.scroller) = (Some(offered), Scroller::default());
        self.selected = self.selected.min(self.all().count().saturating_sub(1));
    }

    fn lists(&self) -> impl Iterator<Item = &Suggestions> {
        self.offered.iter().flatten().flat_map(|it| [&it.changes].into_iter().chain(&it.learned))
    }

    fn all(&self) -> impl Iterator<Item = (&PolicyFile, &Suggestion)> {
        self.lists().flat_map(|list| list.suggestions.iter().map(|suggestion| (&list.base, suggestion)))
    }

    fn draw_list(&self, area: Rect, buffer: &mut Buffer) {
        let (inside, total) = (Panel::inside(area), self.all().count());
        let rows = usize::from(inside.height);
        let top = self.selected.saturating_sub(rows / 2).min(total.saturating_sub(rows));
        let lines = self.all().enumerate().skip(top).take(rows).map(|(index, (_, it))| {
            let lead = match (it.saves.count, it.eases.count) {
                (0, 0) => styled(" changed  ", theme::HELD),
                (0, eased) => dim(format!("helps {eased:<4}")),
                (saved, _) => styled(format!("saves {saved:<4}"), theme::GOOD),
            };
            let row = lead.plain(&it.title).fitted(inside.width.into());
            if index == self.selected { row.patched(theme::SELECTED) } else { row }
        });
        let place = if total > 0 { dim(format!("{} of {total}", self.selected + 1)) } else { Phrase::default() };
        let title = styled("Suggestions", theme::STRONG).dim(" from the last 7 days");
        Panel::new(title).aside(place).focused(true).draw(lines, area, buffer);
    }

    fn write_selection(&self, page: &mut Page) {
        match (&self.offered, self.all().nth(self.selected)) {
            (None, _) => page.line(dim("Replaying the record…")),
            (_, Some((_, selected))) => suggestion::write(page, selected),
            (Some(Ok(Offered { learned: Ok(_), .. })), None) => {
                page.line(plain("Nothing to suggest. An edit appears here once approvals show what it should be."));
            }
            _ => {}
        }
        page.gap();
        if let Some(Err(error) | Ok(Offered { learned: Err(error), .. })) = &self.offered {
            page.line(styled(error, theme::BAD));
        }
        self.lists().flat_map(|list| &list.notes).for_each(|note| page.line(dim(note)));
    }
}

impl View for SuggestionsView {
    fn offers(&self, command: Command, _: &Model) -> bool {
        match command {
            Command::Back => true,
            Command::Recount => self.offered.is_some(),
            _ => self.all().next().is_some(),
        }
    }

    fn run(&mut self, command: Command, _: &Model) -> Option<Effect> {
        match command {
            Command::Accept => {
                let (base, suggestion) = self.all().nth(self.selected)?;
                let acceptance = Acceptance { base: base.clone(), suggestion: suggestion.clone(), held: None };
                return Some(Effect::Ask(Question::Accept(Box::new(acceptance))));
            }
            Command::Move(motion @ (Motion::PageUp | Motion::PageDown)) => self.scroller.scroll(motion),
            Command::Move(motion) => {
                (self.selected, self.scroller) =
                    (motion.apply(self.selected, self.all().count(), 1), Scroller::default());
            }
            _ => self.asked_under = None,
        }
        None
    }

    fn hint(&self, _: Command, _: &Model) -> Option<&'static str> {
        None
    }

    fn requests(&mut self, model: &Model) -> Vec<Request> {
        let now = Some((model.status.hash, model.status.changed_tools.clone()));
        if self.asked_under == now {
            return Vec::new();
        }
        (self.asked_under, self.offered, self.scroller) = (now, None, Scroller::default());
        vec![Request::Suggestions(model.now - PERIOD)]
    }

    fn draw(&mut self, _: &Model, area: Rect, buffer: &mut Buffer) {
        let rows = u16::try_from(self.all().count() + 2).unwrap_or(u16::MAX).min(area.height * 2 / 5).max(3);
        let [list, rest] = area.layout(&Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]));
        self.draw_list(list, buffer);
        let mut scroller = std::mem::take(&mut self.scroller);
        scroller
            .draw(Panel::new(styled("What it does", theme::STRONG)), rest, buffer, |page| self.write_selection(page));
        self.scroller = scroller;
    }
}
