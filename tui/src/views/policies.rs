//! The policies that have been in force, and what restoring the selected one would change.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{PolicyPeriod, StoredPolicy};

use super::dialog::{Publication, Question};
use super::parts::{WIDE, difference};
use super::view::{Effect, View};
use crate::keys::{Command, Motion};
use crate::messages::{Fetched, PolicyHistory, Request};
use crate::model::Model;
use crate::widgets::{Page, Panel, Phrase, Scroller, dim, plain, styled, theme};

const LIST_WIDTH: u16 = 72;

#[derive(Default)]
pub struct PoliciesView {
    history: Option<Fetched<PolicyHistory>>,
    /// The policy that was in force when the history was last asked for.
    listed_under: Option<Fingerprint>,
    selected: Option<PolicyPeriod>,
    /// The policy that was last asked for and, once it has come, its files.
    wanted: Option<(Fingerprint, Option<Fetched<StoredPolicy>>)>,
    open: bool,
    scroller: Scroller,
}

impl PoliciesView {
    /// At first the policy before the one in force is selected, since that is the one to go back to.
    pub fn listed(&mut self, history: Fetched<PolicyHistory>) {
        self.history = Some(history);
        if self.position().is_none() {
            self.selected = self.periods().iter().take(2).next_back().cloned();
        }
        self.scroller.refresh();
    }

    pub fn fetched(&mut self, hash: Fingerprint, policy: Fetched<StoredPolicy>) {
        if let Some((_, files)) = self.wanted.as_mut().filter(|(wanted, _)| *wanted == hash) {
            *files = Some(policy);
            self.scroller.refresh();
        }
    }

    pub fn is_reading(&self) -> bool {
        self.open
    }

    fn history(&self) -> Option<&PolicyHistory> {
        self.history.as_ref()?.as_ref().ok()
    }

    fn periods(&self) -> &[PolicyPeriod] {
        self.history().map_or(&[], |history| &history.periods)
    }

    fn position(&self) -> Option<usize> {
        self.periods().iter().position(|period| Some(period) == self.selected.as_ref())
    }

    fn selection(&self) -> Option<&Fetched<StoredPolicy>> {
        let (hash, policy) = self.wanted.as_ref()?;
        policy.as_ref().filter(|_| self.selected.as_ref().is_some_and(|period| period.hash == *hash))
    }

    /// The selected policy, if restoring it would change the policy in force or its file.
    fn restorable(&self) -> Option<(&StoredPolicy, &PolicyHistory)> {
        let (policy, history) = (self.selection()?.as_ref().ok()?, self.history()?);
        (policy.hash != history.in_force.hash || policy.root_text() != history.file.text).then_some((policy, history))
    }

    fn draw_list(&self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let (inside, at) = (Panel::inside(area), self.position());
        let rows = usize::from(inside.height);
        let top = at.unwrap_or(0).saturating_sub(rows / 2).min(self.periods().len().saturating_sub(rows));
        let lines = self.periods().iter().enumerate().skip(top).take(rows).map(|(index, period)| {
            let row =
                styled(period.hash.short(), theme::STRONG).dim(format!("  {}  ", model.date_and_time(period.since)));
            let state = if index == 0 { styled("in force", theme::GOOD) } else { Phrase::default() };
            let row = row.plain(period.origin()).against(state, inside.width.into());
            if Some(index) == at { row.patched(theme::SELECTED) } else { row }
        });
        let place = at.map(|at| dim(format!("{} of {}", at + 1, self.periods().len()))).unwrap_or_default();
        Panel::new(styled("Policies", theme::STRONG)).aside(place).focused(true).draw(lines, area, buffer);
    }

    fn write_difference(&self, page: &mut Page) {
        match (&self.history, self.selection()) {
            (Some(Err(error)), _) | (_, Some(Err(error))) => page.line(styled(error, theme::BAD)),
            (Some(Ok(history)), Some(Ok(policy))) if policy.hash == history.in_force.hash => {
                page.line(plain("Nothing: this is the policy in force."));
            }
            (Some(Ok(history)), Some(Ok(policy))) => difference::write_policies(page, &history.in_force, policy),
            _ => page.line(dim("Reading the record…")),
        }
    }
}

impl View for PoliciesView {
    fn offers(&self, command: Command, _: &Model) -> bool {
        match command {
            Command::Publish => self.restorable().is_some(),
            Command::Open => !self.open && self.selected.is_some(),
            _ => true,
        }
    }

    fn run(&mut self, command: Command, _: &Model) -> Option<Effect> {
        match command {
            Command::Publish => {
                let (policy, PolicyHistory { in_force, file, .. }) = self.restorable()?;
                let (policy, in_force, file) = (policy.clone(), in_force.clone(), file.clone());
                return Some(Effect::Ask(Question::Publish(Box::new(Publication::Earlier { policy, in_force, file }))));
            }
            Command::Move(motion) if self.open || matches!(motion, Motion::PageUp | Motion::PageDown) => {
                self.scroller.scroll(motion);
            }
            Command::Move(motion) => {
                self.selected = self.periods().get(motion.apply(self.position()?, self.periods().len(), 1)).cloned();
                self.scroller = Scroller::default();
            }
            _ => self.open = command == Command::Open,
        }
        None
    }

    fn hint(&self, command: Command, _: &Model) -> Option<&'static str> {
        (self.open && command == Command::Move(Motion::Down)).then_some("scroll")
    }

    fn requests(&mut self, model: &Model) -> Vec<Request> {
        let is_outdated = self.listed_under.replace(model.status.hash) != Some(model.status.hash);
        let selected = self.selected.as_ref().map(|period| period.hash);
        let lacking = selected.filter(|hash| self.wanted.as_ref().is_none_or(|(wanted, _)| wanted != hash));
        if let Some(hash) = lacking {
            self.wanted = Some((hash, None));
        }
        is_outdated.then_some(Request::PolicyHistory).into_iter().chain(lacking.map(Request::Policy)).collect()
    }

    fn draw(&mut self, model: &Model, mut area: Rect, buffer: &mut Buffer) {
        if !self.open {
            let rows = u16::try_from(self.periods().len() + 2).unwrap_or(u16::MAX).min(area.height * 2 / 5).max(3);
            let [list, rest] = match area.width >= WIDE + LIST_WIDTH / 2 {
                true => area.layout(&Layout::horizontal([Constraint::Length(LIST_WIDTH), Constraint::Fill(1)])),
                false => area.layout(&Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)])),
            };
            self.draw_list(model, list, buffer);
            area = rest;
        }
        let name = self.selected.as_ref().map(|period| format!("What restoring {} would change", period.hash.short()));
        let panel = Panel::new(styled(name.unwrap_or_default(), theme::STRONG)).focused(self.open);
        let mut scroller = std::mem::take(&mut self.scroller);
        scroller.draw(panel, area, buffer, |page| self.write_difference(page));
        self.scroller = scroller;
    }
}
