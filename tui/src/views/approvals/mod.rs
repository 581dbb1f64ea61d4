//! The queue of held calls, and the card of the call or group that is selected.
//!
//! Only a key selects, and that includes the one that confirms an answer. When the selection stops waiting for any
//! other reason nothing takes its place, so that a key meant for it cannot land on another.

mod list;
mod row;

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::ids::ApprovalId;
use remit_shared::protocol::{Answer, Extent, Update};

use self::list::List;
use self::row::{Kind, Row};
use super::dialog::{Batch, Question};
use super::filter::CallFilter;
use super::parts::values::Values;
use super::parts::{card, decision};
use super::view::{Effect, View};
use crate::keys::{Command, Motion, Tab, key_for};
use crate::messages::{Action, Changes, Request};
use crate::model::{HeldCall, Model};
use crate::widgets::{Page, Panel, Phrase, Scroller, count, dim, plain, styled, theme};

/// Rows are long, so the card stands beside them only on a screen this wide.
const WIDE: u16 = 150;
const ROOMY_HEIGHT: u16 = 22;
const MIN_HISTORY_HEIGHT: u16 = 6;

#[derive(Default)]
pub struct ApprovalsView {
    list: List,
    /// The model has a list that the rows do not yet follow.
    is_outdated: bool,
    finished: Option<Finished>,
    open: bool,
    scroller: Scroller,
    roomy: bool,
    rows_in_view: usize,
}

/// The last selection, which no longer waits.
struct Finished {
    /// A group has none.
    approval: Option<ApprovalId>,
    what: Phrase,
    /// The list can run ahead of the news that explains it.
    ending: Option<Phrase>,
}

impl ApprovalsView {
    /// Takes note of news, and perhaps a new list, that the model is about to apply.
    pub fn observe(&mut self, Changes { watched, approvals }: &Changes) {
        if let Some((row, queue)) = self.list.selection().zip(approvals.as_ref())
            && row.calls.iter().all(|call| queue.get(&call.approval).is_none())
        {
            self.finished = Some(Finished::of(row));
        }
        if let Some(Finished { approval: Some(approval), ending: ending @ None, .. }) = &mut self.finished {
            *ending = watched.updates.iter().find_map(|update| ending_in(update, approval));
        }
        self.is_outdated |= approvals.is_some();
    }

    /// The model has applied the changes.
    pub fn catch_up(&mut self, model: &Model) {
        if !std::mem::take(&mut self.is_outdated) {
            return;
        }
        let before = self.list.selection().map(|row| row.calls.clone()).unwrap_or_default();
        self.list.rebuild(model);
        let Some(after) = self.list.selection() else { return self.open = false };
        self.finished = None;
        let is_same = |(was, is): (&Arc<HeldCall>, &Arc<HeldCall>)| Arc::ptr_eq(was, is) || ***was == ***is;
        if before.len() != after.calls.len() || !before.iter().zip(&after.calls).all(is_same) {
            self.scroller.refresh();
        }
    }

    /// The operator has asked to see the approvals.
    pub fn enter(&mut self) {
        if self.list.selection().is_none() {
            self.change(|list| list.step(Motion::First, 0));
        }
    }

    pub fn filter(&mut self, filter: CallFilter, model: &Model) {
        self.list.set_filter(filter, model);
        (self.open, self.finished) = (false, None);
        self.enter();
    }

    /// The operator has confirmed an action. If it answers the selection, the next row is selected, even if like calls
    /// have arrived meanwhile: the operator's next keys are meant for that row.
    pub fn acting(&mut self, action: &Action) {
        let Some(row) = self.list.selection() else { return };
        let answered = action.answered();
        if row.calls.iter().any(|call| answered.contains(&call.approval)) {
            self.open = false;
            self.change(List::move_on);
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut List)) {
        let before = self.list.selected().cloned();
        change(&mut self.list);
        if self.list.selected() != before.as_ref() {
            (self.finished, self.scroller) = (None, Scroller::default());
        }
    }

    fn selected_calls(&self) -> impl Iterator<Item = &Arc<HeldCall>> {
        self.list.selection().into_iter().flat_map(|row| &row.calls)
    }

    /// Values are shown by argument, which says too little of calls to different tools.
    fn may_approve_listed(&self, model: &Model) -> bool {
        let mut tools = self.list.calls().filter(|call| model.may_approve(call)).map(|call| &call.tool);
        tools.next().is_some_and(|first| tools.all(|tool| tool == first))
    }

    fn has_several_groups(&self, may_answer: impl Fn(&HeldCall) -> bool) -> bool {
        let groups = self.list.rows().iter().filter(|row| row.kind != Kind::Member);
        groups.filter(|row| row.calls.iter().any(|call| may_answer(call))).nth(1).is_some()
    }

    fn draw_queue(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let (inside, rows, place) = (Panel::inside(area), self.list.rows(), self.list.place());
        self.rows_in_view = inside.height.into();
        let top = place.unwrap_or(0).saturating_sub(self.rows_in_view / 2);
        let top = top.min(rows.len().saturating_sub(self.rows_in_view));
        let lines = rows.iter().enumerate().skip(top).map(|(at, row)| {
            let line = row.line(model, inside.width.into());
            match row.calls.iter().any(|call| model.may_approve(call)) {
                _ if Some(at) == place => line.patched(theme::SELECTED),
                false if model.may_answer() => line.patched(theme::DIM),
                _ => line,
            }
        });
        let groups = rows.iter().filter(|row| row.kind != Kind::Member);
        let (groups, listed) = groups.fold((0, 0), |(groups, calls), row| (groups + 1, calls + row.calls.len()));
        let filter = Some(self.list.filter()).filter(|filter| !filter.is_empty());
        let of = filter.map(|_| format!("{listed} of ")).unwrap_or_default();
        let grouped = (groups < listed).then(|| dim(format!(" in {}", count(groups, "group"))));
        let hidden = [("↑", top), ("↓", rows.len().saturating_sub(top + self.rows_in_view))];
        let hidden =
            hidden.into_iter().filter(|(_, rows)| *rows > 0).map(|(arrow, rows)| dim(format!("{arrow} {rows}")));
        let filter = filter.map(|filter| styled(format!(" /{filter}"), theme::HELD));
        Panel::new(styled("Waiting", theme::STRONG).then(filter))
            .aside(dim(of + &count(model.approvals.len(), "call")).then(grouped))
            .footer(Phrase::join(hidden, " · "))
            .focused(!self.open)
            .draw(lines.chain(rows.is_empty().then(|| dim("No held call matches."))), area, buffer);
    }

    fn draw_card(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let Some(row) = self.list.selection() else { return self.draw_no_card(model, area, buffer) };
        let panel = |title: String, aside: Phrase| {
            let aside = aside.then(row.countdown(model)).dim(" left");
            Panel::new(styled(title, theme::HELD.bold())).aside(aside).border(theme::HELD).focused(self.open)
        };
        let Some(call) = row.only() else {
            let panel = panel(format!("May these {} like calls run?", row.calls.len()), Phrase::default());
            return self.scroller.draw(panel, area, buffer, |page| write_group(page, &row.calls, model));
        };
        let roomy = area.height >= ROOMY_HEIGHT;
        if std::mem::replace(&mut self.roomy, roomy) != roomy {
            self.scroller.refresh();
        }
        let panel = panel(format!("May {} call {}?", call.caller(), call.tool), dim(format!("{} · ", call.approval)));
        let write = |page: &mut Page| card::write(page, call, model, roomy);

        // What led up to the call gets the rows that the card does not need.
        let needed = self.scroller.lay_out(Panel::inside(area).width, write) + 2;
        let spare = area.height.saturating_sub(needed.try_into().unwrap_or(u16::MAX));
        let spare = if spare < MIN_HISTORY_HEIGHT { 0 } else { spare };
        let [card, history] = area.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(spare)]));
        self.scroller.draw(panel, card, buffer, write);
        let decisions = model.decisions.iter().filter(|decision| decision.agent.session == call.session);
        let lines = decisions.flat_map(|view| decision::row(view, model, Panel::inside(history).width.into()));
        Panel::new(styled("Latest in this session", theme::STRONG)).draw(lines, history, buffer);
    }

    fn draw_no_card(&self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let mut page = Page::new(Panel::inside(area).width.into());
        if let Some(Finished { what, ending, .. }) = &self.finished {
            page.line(what.clone().then(ending.clone().unwrap_or_else(|| plain("no longer waits."))));
        }
        page.gap();
        let press = |command, what| plain("Press ").styled(key_for(command), theme::KEY).plain(what);
        page.line(match self.list.rows() {
            _ if model.approvals.is_empty() => {
                dim("Nothing waits. A call that the policy leaves to a person will appear here.")
            }
            [] => press(Command::Back, " to drop the filter, and see every call that waits."),
            _ => press(Command::Open, " to see the oldest call that waits."),
        });
        Panel::new(styled("Approvals", theme::STRONG)).draw(page.into_lines(), area, buffer);
    }
}

impl View for ApprovalsView {
    fn offers(&self, command: Command, model: &Model) -> bool {
        let selection = self.list.selection();
        match command {
            Command::Deny => self.selected_calls().any(|call| model.may_deny(call)),
            Command::Approve => self.selected_calls().any(|call| model.may_approve(call)),
            Command::ApproveForSession | Command::ApproveFromNowOn => selection
                .and_then(Row::only)
                .is_some_and(|call| model.may_approve(call) && call.findings.iter().any(|it| card::lift(it).is_some())),
            Command::Edit => selection.is_some(),
            Command::DenyListed => self.list.calls().any(|call| model.may_deny(call)),
            Command::ApproveListed => self.may_approve_listed(model),
            Command::Fold | Command::Collapse | Command::Expand => {
                !self.open && selection.is_some_and(|row| row.kind != Kind::Single)
            }
            Command::Back => self.open || !self.list.filter().is_empty(),
            Command::Open => !self.open && !self.list.rows().is_empty(),
            Command::Filter => !model.approvals.is_empty(),
            _ => !self.list.rows().is_empty(),
        }
    }

    fn why_not(&self, command: Command, model: &Model) -> Option<&'static str> {
        let has_said_yes = |call: &HeldCall| call.yeses.iter().any(|yes| yes.by == model.key);
        if command == Command::ApproveListed && self.list.calls().any(|call| model.may_approve(call)) {
            return Some("These calls are to different tools. Filter by one tool first.");
        }
        let call = self.selected_calls().next()?;
        Some(match command {
            Command::Deny | Command::DenyListed => "This is not put to any group of this key.",
            _ if has_said_yes(call) => "You have said yes already. Someone else must too.",
            _ if !model.may_approve(call) => "This key may not approve this. The card says who may.",
            _ if self.selected_calls().nth(1).is_some() => "Unfold the group, and select one call.",
            _ => "This call can only be approved once.",
        })
    }

    fn run(&mut self, command: Command, model: &Model) -> Option<Effect> {
        match (command, self.list.selection()) {
            (Command::Approve, _) => return approve(self.selected_calls(), model).map(Effect::Ask),
            (Command::ApproveListed, _) => return approve(self.list.calls(), model).map(Effect::Ask),
            (Command::Deny, _) => return Some(Effect::Ask(deny(self.selected_calls(), model))),
            (Command::DenyListed, _) => return Some(Effect::Ask(deny(self.list.calls(), model))),
            (Command::ApproveForSession, row) => {
                return Some(Effect::Ask(Question::Approve(row?.only()?.clone(), Extent::Session)));
            }
            (Command::ApproveFromNowOn, row) => {
                return Some(Effect::Request(Request::Lasting(row?.only()?.approval.clone())));
            }
            (Command::Edit, _) => {
                return self.selected_calls().next().map(|it| Effect::Mend(it.agent.clone(), it.call.clone()));
            }
            (Command::Filter, _) => {
                return Some(Effect::Ask(Question::Filter(Tab::Approvals, self.list.filter().into())));
            }
            (Command::Back, _) if self.open => self.open = false,
            (Command::Back, _) => self.filter(CallFilter::default(), model),
            (_, None) => self.enter(),
            (Command::Move(motion), _) if self.open => self.scroller.scroll(motion),
            (Command::Move(motion @ (Motion::PageUp | Motion::PageDown)), _)
                if self.list.rows().len() <= self.rows_in_view.max(1) =>
            {
                self.scroller.scroll(motion);
            }
            (Command::Move(motion), _) => {
                let page = self.rows_in_view;
                self.change(|list| list.step(motion, page));
            }
            (Command::Fold | Command::Collapse | Command::Expand, Some(row)) => {
                let folded = command == Command::Collapse || command == Command::Fold && row.kind != Kind::Folded;
                self.change(|list| list.fold(folded, model));
            }
            _ => self.open = command == Command::Open,
        }
        None
    }

    fn hint(&self, command: Command, model: &Model) -> Option<&'static str> {
        let selection = self.list.selection();
        match command {
            Command::Move(Motion::Down) if self.open => Some("scroll"),
            Command::Move(Motion::Down) if self.list.rows().len() == 1 => Some(""),
            Command::Open if selection.is_some() => Some("scroll"),
            Command::Fold if selection?.kind == Kind::Folded => Some("unfold"),
            Command::ApproveListed if !self.has_several_groups(|call| model.may_approve(call)) => Some(""),
            Command::DenyListed if !self.has_several_groups(|call| model.may_deny(call)) => Some(""),
            _ => None,
        }
    }

    fn requests(&mut self, _: &Model) -> Vec<Request> {
        Vec::new()
    }

    fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let is_empty = model.approvals.is_empty() && self.list.filter().is_empty();
        let layout = if !is_empty && area.width >= WIDE {
            Layout::horizontal([Constraint::Percentage(50), Constraint::Fill(1)])
        } else {
            // A queue of one says nothing that its card does not.
            let is_only = model.approvals.len() == 1 && self.list.filter().is_empty() && self.list.place().is_some();
            let rows = self.list.rows().len().clamp(1, usize::from(area.height / 3).max(1)) as u16;
            let height = if self.open || is_empty || is_only { 0 } else { rows + 2 };
            Layout::vertical([Constraint::Max(height), Constraint::Min(6)])
        };
        let [queue, card] = area.layout(&layout);
        self.draw_queue(model, queue, buffer);
        self.draw_card(model, card, buffer);
    }
}

impl Finished {
    fn of(row: &Row) -> Self {
        let what = match row.only() {
            Some(call) => plain(format!("{}'s ", call.caller())).styled(&call.tool, theme::STRONG).plain(" "),
            None => plain(format!("The group of {} ", count(row.calls.len(), "call"))),
        };
        Self { approval: row.only().map(|call| call.approval.clone()), what, ending: None }
    }
}

fn approve<'a>(calls: impl Iterator<Item = &'a Arc<HeldCall>>, model: &Model) -> Option<Question> {
    let mut calls: Vec<_> = calls.filter(|call| model.may_approve(call)).cloned().collect();
    calls.sort_by_key(|call| call.asked);
    let oldest = calls.first()?.clone();
    let batch = Batch::to_approve(calls);
    Some(if batch.len() > 1 { Question::ApproveAll(Box::new(batch)) } else { Question::Approve(oldest, Extent::Once) })
}

fn deny<'a>(calls: impl Iterator<Item = &'a Arc<HeldCall>>, model: &Model) -> Question {
    let mut calls: Vec<_> = calls.filter(|call| model.may_deny(call)).cloned().collect();
    calls.sort_by_key(|call| call.asked);
    match calls.as_slice() {
        [only] => Question::Deny(only.clone()),
        _ => Question::DenyAll(Box::new(Batch::to_deny(calls))),
    }
}

fn write_group(page: &mut Page, calls: &[Arc<HeldCall>], model: &Model) {
    let values = Values::of(calls);
    if values.calls() < calls.len() {
        page.line(styled(format!("There is room for the values of the oldest {} only.", values.calls()), theme::HELD));
    }
    values.write(page);
    card::write_needs_of_all(page, calls, model);
}

fn ending_in(update: &Update, finished: &ApprovalId) -> Option<Phrase> {
    match update {
        Update::Answered { approval, verdict, group, by } if approval == finished => {
            let by = decision::answerer(group, by);
            Some(match verdict {
                Answer::Allow => styled(format!("was approved by {by}."), theme::GOOD),
                Answer::Deny => styled(format!("was denied by {by}."), theme::BAD),
                Answer::Host => styled(format!("was {}.", decision::PUT_TO_THE_USER), theme::HELD),
            })
        }
        Update::Lapsed { approval } if approval == finished => Some(plain("was denied: nobody answered in time.")),
        Update::Settled { approval } if approval == finished => Some(styled("no longer needs a person.", theme::GOOD)),
        _ => None,
    }
}
