//! The stream of decisions: followed or frozen, filtered, and paged back through the store.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::protocol::{DecisionDetail, DecisionView, Decisions, ListDecisions, Update, Verdict, WatchReply};

use super::dialog::Question;
use super::filter;
use super::parts::decision;
use super::view::{Effect, LastRequest, View};
use crate::keys::{Command, Motion, Tab};
use crate::messages::{Fetched, Request};
use crate::model::{MAX_RECENT_DECISIONS, Model, session_of};
use crate::widgets::{Panel, Scroller, dim, findings, styled, theme};

const PAGE_ROWS: u32 = 200;
/// Paging back further than this drops the newest rows.
const MAX_ROWS: usize = 20_000;
/// Rows are long, so their detail joins them only on a screen this wide.
const WIDE: u16 = 150;

#[derive(Default)]
pub struct DecisionsView {
    filter: ListDecisions,
    /// Newest first: every decision that the filter selects, back to where `older` starts.
    rows: VecDeque<DecisionView>,
    /// The request for the next page, unless the store has no more.
    older: Option<ListDecisions>,
    failure: Option<String>,
    /// A selection freezes the stream.
    selected: Option<u64>,
    /// How many rows have come, or been dropped, above the frozen ones.
    newer: usize,
    top: usize,
    height: usize,
    open: bool,
    detail: Option<(u64, Fetched<Box<DecisionDetail>>)>,
    scroller: Scroller,
    asked_page: LastRequest,
    asked_detail: LastRequest,
}

impl DecisionsView {
    /// Takes note of news that the model is about to apply.
    pub fn observe(&mut self, watched: &WatchReply) {
        let shown = self.selection().cloned();
        for update in &watched.updates {
            if let Update::Decided(decision) = update
                && self.filter.selects(decision)
            {
                self.arrive(decision);
            }
            let changes_detail = match (update, &shown) {
                (Update::Reported { agent, call, .. }, Some(shown)) => *agent == shown.agent && *call == shown.call,
                // Any news of its session may say what came of a held call.
                (_, Some(shown)) => shown.approval.is_some() && session_of(update) == Some(&shown.agent.session),
                _ => false,
            };
            if changes_detail {
                self.asked_detail.forget();
            }
        }
    }

    /// The model has started again from a snapshot. Frozen rows are history, and still hold.
    pub fn resume(&mut self, model: &Model) {
        (self.asked_page, self.asked_detail, self.failure) = Default::default();
        if self.selected.is_none() {
            self.follow(model);
        }
    }

    pub fn filter(&mut self, filter: ListDecisions, model: &Model) {
        self.filter = filter;
        self.follow(model);
    }

    pub fn paged(&mut self, query: &ListDecisions, page: Fetched<Decisions>) {
        if self.older.as_ref() != Some(query) {
            return;
        }
        let page = match page {
            Ok(page) => page,
            Err(error) => return self.failure = Some(error),
        };
        let oldest = self.rows.back().map_or(u64::MAX, |row| row.decision);
        self.rows.extend(page.decisions.into_iter().filter(|row| row.decision < oldest));
        self.older = page.next.map(|before| self.page_before(Some(before)));
        let excess = self.rows.len().saturating_sub(MAX_ROWS).min(self.top);
        self.rows.drain(..excess);
        (self.top, self.newer) = (self.top - excess, self.newer + excess);
    }

    pub fn described(&mut self, decision: u64, detail: Fetched<Box<DecisionDetail>>) {
        match &self.detail {
            Some((shown, Ok(_))) if *shown == decision && detail.is_err() => return,
            Some((shown, _)) if *shown == decision => self.scroller.refresh(),
            _ => self.scroller = Scroller::default(),
        }
        self.detail = Some((decision, detail));
    }

    fn arrive(&mut self, decision: &DecisionView) {
        if self.selected.is_some() {
            self.newer += 1;
        } else if self.rows.front().is_none_or(|newest| newest.decision < decision.decision) {
            self.rows.push_front(decision.clone());
            if self.rows.len() > MAX_RECENT_DECISIONS {
                self.rows.pop_back();
                self.older = Some(self.page_before(self.rows.back().map(|row| row.decision)));
            }
        }
    }

    fn follow(&mut self, model: &Model) {
        self.rows = model.decisions.iter().filter(|decision| self.filter.selects(decision)).cloned().collect();
        self.older = Some(self.page_before(model.decisions.back().map(|oldest| oldest.decision)));
        (self.selected, self.newer, self.top, self.open, self.failure, self.asked_page) = Default::default();
    }

    fn page_before(&self, before: Option<u64>) -> ListDecisions {
        ListDecisions { before, limit: Some(PAGE_ROWS), ..self.filter.clone() }
    }

    fn position(&self) -> Option<usize> {
        let selected = self.selected?;
        self.rows.binary_search_by(|row| selected.cmp(&row.decision)).ok()
    }

    fn selection(&self) -> Option<&DecisionView> {
        self.rows.get(self.position()?)
    }

    fn step(&mut self, motion: Motion) {
        let to = match self.position() {
            None if motion != Motion::Last => 0,
            from => motion.apply(from.unwrap_or(0), self.rows.len(), self.height / 2),
        };
        self.selected = self.rows.get(to).map(|row| row.decision);
    }

    /// The filter after one of the keys that narrow it, or widen it again.
    fn narrowed(&self, command: Command) -> ListDecisions {
        fn toggle<T>(field: &mut Option<T>, value: Option<T>) {
            *field = value.filter(|_| field.is_none());
        }
        let (mut filter, row) = (self.filter.clone(), self.selection());
        match command {
            Command::SameCheck => toggle(&mut filter.check, row.and_then(|row| row.check)),
            Command::SameTool => toggle(&mut filter.tool, row.map(|row| row.tool.clone())),
            Command::SameAgent => toggle(&mut filter.agent, row.map(|row| row.agent.clone())),
            _ => {
                let looser = |verdict: &Verdict| filter.verdict.is_none_or(|present| *verdict < present);
                filter.verdict = Verdict::ALL.iter().copied().rfind(looser);
            }
        }
        filter
    }

    fn draw_list(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let inside = Panel::inside(area);
        self.height = inside.height.into();
        let position = self.position();
        if let Some(position) = position {
            let mut used = 0;
            let fitting = self.rows.range(..=position).rev().take_while(|row| {
                used += decision::row_height(row);
                used <= self.height
            });
            self.top = self.top.clamp(position + 1 - fitting.count().max(1), position);
        }
        let rows = self.rows.iter().enumerate().skip(self.top).flat_map(|(at, row)| {
            let style = if Some(at) == position { theme::SELECTED } else { theme::PLAIN };
            decision::row(row, model, inside.width.into()).into_iter().map(move |line| line.patched(style))
        });
        let filter = filter::print(&self.filter);
        let end = match (&self.failure, &self.older) {
            (Some(error), _) => styled(format!("Cannot read older decisions: {error}"), theme::BAD),
            (None, Some(_)) => dim("Reading older decisions…"),
            (None, None) if !self.rows.is_empty() => dim("That is the oldest."),
            (None, None) => {
                dim(if filter.is_empty() { "No call has been decided yet." } else { "No decision matches." })
            }
        };
        let state = match (position, self.newer) {
            (None, _) => styled("● following", theme::GOOD),
            (Some(_), 0) => styled("‖ frozen", theme::HELD),
            (Some(_), newer) => styled(format!("‖ frozen, {newer} newer"), theme::HELD),
        };
        let date = self.selection().map(|row| dim(model.date_and_time(row.at)));
        let filter = (!filter.is_empty()).then(|| styled(format!(" /{filter}"), theme::HELD));
        let panel = Panel::new(styled("Decisions", theme::STRONG).then(filter)).aside(state).focused(!self.open);
        panel.footer(date.unwrap_or_default()).draw(rows.chain([end]), area, buffer);
    }

    fn draw_detail(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        // Beside the list the last detail stays until the next comes, so that moving does not flicker.
        let shown = self.detail.as_ref().filter(|(id, _)| !self.open || Some(*id) == self.selected);
        let Some((id, detail)) = shown else { return Panel::new(dim("Decision")).draw([], area, buffer) };
        let verdict = detail.as_ref().map(|detail| findings::verdict(detail.decision.verdict));
        let panel = Panel::new(styled(format!("Decision {id}"), theme::STRONG)).focused(self.open);
        self.scroller.draw(panel.aside(verdict.unwrap_or_default()), area, buffer, |page| match detail {
            Ok(detail) => decision::write(page, detail, model),
            Err(error) => page.line(styled(error, theme::BAD)),
        });
    }
}

impl View for DecisionsView {
    fn offers(&self, command: Command, _: &Model) -> bool {
        match command {
            Command::SameCheck | Command::SameTool | Command::SameAgent => self.narrowed(command) != self.filter,
            Command::Back => self.selected.is_some() || self.filter != ListDecisions::default(),
            Command::Edit => self.selection().is_some(),
            Command::Open => !self.open && !self.rows.is_empty(),
            Command::Freeze | Command::Move(_) => !self.rows.is_empty(),
            _ => true,
        }
    }

    fn run(&mut self, command: Command, model: &Model) -> Option<Effect> {
        match command {
            Command::Move(motion) if self.open => self.scroller.scroll(motion),
            Command::Move(motion) => self.step(motion),
            Command::Back if self.open => self.open = false,
            Command::Back | Command::Freeze if self.selected.is_some() => self.follow(model),
            Command::Back => self.filter(ListDecisions::default(), model),
            Command::Freeze => self.step(Motion::First),
            Command::Open => {
                self.selected = self.selected.or(self.rows.front().map(|row| row.decision));
                self.open = true;
            }
            Command::Edit => return self.selection().map(|row| Effect::Mend(row.agent.clone(), row.call.clone())),
            Command::Filter => return Some(Effect::Ask(Question::Filter(Tab::Decisions, filter::print(&self.filter)))),
            _ => self.filter(self.narrowed(command), model),
        }
        None
    }

    fn hint(&self, command: Command, _: &Model) -> Option<&'static str> {
        match command {
            Command::Move(Motion::Down) if self.open => Some("scroll"),
            Command::Freeze if self.selected.is_some() => Some("follow"),
            _ => None,
        }
    }

    fn requests(&mut self, _: &Model) -> Vec<Request> {
        let near_the_end = self.position().unwrap_or(0) + PAGE_ROWS as usize / 2 > self.rows.len();
        let page = self.asked_page.once(self.older.clone().filter(|_| near_the_end).map(Request::Page));
        page.into_iter().chain(self.asked_detail.once(self.selected.map(Request::Decision))).collect()
    }

    fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        if area.width >= WIDE && self.selected.is_some() {
            let [left, right] = area.layout(&Layout::horizontal([Constraint::Percentage(55), Constraint::Fill(1)]));
            self.draw_list(model, left, buffer);
            self.draw_detail(model, right, buffer);
        } else if self.open {
            self.draw_detail(model, area, buffer);
        } else {
            self.draw_list(model, area, buffer);
        }
    }
}
