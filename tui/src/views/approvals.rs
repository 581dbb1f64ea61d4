//! The queue of held calls, and the card of the one selected.
//!
//! Only a key selects. When the selected call stops waiting nothing takes its place, so that a key meant for it cannot
//! land on another.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::ids::ApprovalId;
use remit_shared::protocol::{Answer, ApprovalView, Extent, Group, Update, WatchReply};

use super::dialog::Question;
use super::parts::{WIDE, card, decision};
use super::view::{Effect, View};
use crate::keys::{Command, Motion, key_for};
use crate::messages::Request;
use crate::model::Model;
use crate::widgets::{Page, Panel, Phrase, Scroller, dim, format_duration, plain, styled, theme};

const QUEUE_WIDTH: u16 = 36;
/// Above the card, on a narrow screen.
const QUEUE_ROWS: usize = 3;
const ROOMY_HEIGHT: u16 = 22;
const MIN_HISTORY_HEIGHT: u16 = 6;
const URGENT_SECONDS: u64 = 30;

#[derive(Default)]
pub struct ApprovalsView {
    selected: Option<ApprovalId>,
    finished: Option<Finished>,
    open: bool,
    scroller: Scroller,
    roomy: bool,
}

/// The last one selected, which no longer waits.
struct Finished {
    approval: ApprovalId,
    call: Phrase,
    /// The list can run ahead of the news that explains it.
    ending: Option<Phrase>,
}

impl ApprovalsView {
    /// Takes note of news, and perhaps a new list, that the model is about to apply.
    pub fn observe(&mut self, watched: &WatchReply, list: Option<&[ApprovalView]>, model: &Model) {
        if let Some((before, list)) = self.selection(model).zip(list) {
            match list.iter().find(|approval| approval.approval == before.approval) {
                Some(after) if after == before => {}
                Some(_) => self.scroller.refresh(),
                None => {
                    let call = plain(format!("{}'s ", caller(before))).styled(&before.tool, theme::STRONG).plain(" ");
                    self.finished = Some(Finished { approval: before.approval.clone(), call, ending: None });
                    (self.selected, self.open) = (None, false);
                }
            }
        }
        if let Some(finished) = self.finished.as_mut().filter(|finished| finished.ending.is_none()) {
            finished.ending = watched.updates.iter().find_map(|update| ending(&finished.approval, update));
        }
    }

    /// The operator has asked to see the approvals.
    pub fn enter(&mut self, model: &Model) {
        if self.selected.is_none() {
            self.select(model.approvals.first());
        }
    }

    fn select(&mut self, approval: Option<&ApprovalView>) {
        let id = approval.map(|approval| approval.approval.clone());
        if id != self.selected {
            (self.selected, self.finished, self.scroller) = (id, None, Scroller::default());
        }
    }

    fn selection<'a>(&self, model: &'a Model) -> Option<&'a ApprovalView> {
        model.approval(self.selected.as_ref()?)
    }

    fn position(&self, model: &Model) -> Option<usize> {
        model.approvals.iter().position(|approval| Some(&approval.approval) == self.selected.as_ref())
    }

    fn draw_queue(&self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let inside = Panel::inside(area);
        let (position, height) = (self.position(model), usize::from(inside.height));
        let top = position.unwrap_or(0).saturating_sub(height / 2).min(model.approvals.len().saturating_sub(height));
        let rows = model.approvals.iter().enumerate().skip(top).map(|(at, approval)| {
            let call = styled(&approval.tool, theme::STRONG).dim(format!(" {}", caller(approval)));
            let row = call.against(countdown(approval, model), inside.width.into());
            if Some(at) == position { row.patched(theme::SELECTED) } else { row }
        });
        let place = position.map(|at| dim(format!("{} of {}", at + 1, model.approvals.len())));
        let panel = Panel::new(styled("Waiting", theme::STRONG)).focused(!self.open);
        panel.aside(place.unwrap_or_default()).draw(rows, area, buffer);
    }

    fn draw_card(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let Some(approval) = self.selection(model) else { return self.draw_no_card(model, area, buffer) };
        let roomy = area.height >= ROOMY_HEIGHT;
        if std::mem::replace(&mut self.roomy, roomy) != roomy {
            self.scroller.refresh();
        }
        let title = styled(format!("May {} call {}?", caller(approval), approval.tool), theme::HELD.bold());
        let aside = dim(format!("{} · ", approval.approval)).then(countdown(approval, model)).dim(" left");
        let panel = Panel::new(title).aside(aside).border(theme::HELD).focused(self.open);
        let write = |page: &mut Page| card::write(page, approval, model, roomy);

        // What led up to the call gets the rows that the card does not need.
        let needed = self.scroller.lay_out(Panel::inside(area).width, write) + 2;
        let spare = area.height.saturating_sub(needed.try_into().unwrap_or(u16::MAX));
        let spare = if spare < MIN_HISTORY_HEIGHT { 0 } else { spare };
        let [card, history] = area.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(spare)]));
        self.scroller.draw(panel, card, buffer, write);
        let decisions = model.decisions.iter().filter(|decision| decision.agent.session == approval.session);
        let lines = decisions.flat_map(|view| decision::row(view, model, Panel::inside(history).width.into()));
        Panel::new(styled("Latest in this session", theme::STRONG)).draw(lines, history, buffer);
    }

    fn draw_no_card(&self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let mut page = Page::new(Panel::inside(area).width.into());
        if let Some(Finished { call, ending, .. }) = &self.finished {
            page.line(call.clone().then(ending.clone().unwrap_or_else(|| plain("no longer waits."))));
        }
        page.gap();
        page.line(match model.approvals.len() {
            0 => dim("Nothing waits. A call that the policy leaves to a person will appear here."),
            _ => {
                plain("Press ").styled(key_for(Command::Open), theme::KEY).plain(" to see the oldest call that waits.")
            }
        });
        Panel::new(styled("Approvals", theme::STRONG)).draw(page.into_lines(), area, buffer);
    }
}

impl View for ApprovalsView {
    fn offers(&self, command: Command, model: &Model) -> bool {
        let selection = self.selection(model);
        let approvable = selection.filter(|approval| approval.approvers.contains(&Group::Operators));
        match command {
            Command::Deny | Command::Edit => selection.is_some(),
            Command::Approve => approvable.is_some(),
            Command::ApproveForSession => {
                approvable.is_some_and(|approval| approval.findings.iter().any(|it| card::lift(it).is_some()))
            }
            Command::Back => self.open,
            Command::Open => !self.open && !model.approvals.is_empty(),
            _ => !model.approvals.is_empty(),
        }
    }

    fn run(&mut self, command: Command, model: &Model) -> Option<Effect> {
        let held = || self.selection(model).cloned().map(Box::new);
        match (command, self.position(model)) {
            (Command::Approve, _) => return Some(Effect::Ask(Question::Approve(held()?, Extent::Once))),
            (Command::ApproveForSession, _) => return Some(Effect::Ask(Question::Approve(held()?, Extent::Session))),
            (Command::Deny, _) => return Some(Effect::Ask(Question::Deny(held()?))),
            (Command::Edit, _) => return held().map(|held| Effect::Mend(held.agent, held.call)),
            (_, None) => self.enter(model),
            (Command::Move(motion), _) if self.open => self.scroller.scroll(motion),
            (Command::Move(motion @ (Motion::PageUp | Motion::PageDown)), _) => self.scroller.scroll(motion),
            (Command::Move(motion), Some(at)) => {
                self.select(model.approvals.get(motion.apply(at, model.approvals.len(), 1)));
            }
            _ => self.open = command == Command::Open,
        }
        None
    }

    fn hint(&self, command: Command, model: &Model) -> Option<&'static str> {
        match command {
            Command::Move(Motion::Down) if self.open => Some("scroll"),
            Command::Move(Motion::Down) if model.approvals.len() == 1 => Some(""),
            Command::Open if self.selected.is_some() => Some("scroll"),
            _ => None,
        }
    }

    fn requests(&mut self, _: &Model) -> Vec<Request> {
        Vec::new()
    }

    fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let count = model.approvals.len();
        let layout = if count > 0 && area.width >= WIDE {
            Layout::horizontal([Constraint::Length(QUEUE_WIDTH), Constraint::Fill(1)])
        } else {
            // A queue of one says nothing that its card does not.
            let hidden = self.open || count <= usize::from(self.selected.is_some());
            let height = if hidden { 0 } else { count.min(QUEUE_ROWS) as u16 + 2 };
            Layout::vertical([Constraint::Max(height), Constraint::Min(6)])
        };
        let [queue, card] = area.layout(&layout);
        self.draw_queue(model, queue, buffer);
        self.draw_card(model, card, buffer);
    }
}

fn caller(approval: &ApprovalView) -> &str {
    approval.chain.last().map_or("an agent", |label| label)
}

fn countdown(approval: &ApprovalView, model: &Model) -> Phrase {
    let left = approval.expires.since(model.now);
    styled(format_duration(left), if left.as_secs() < URGENT_SECONDS { theme::BAD.bold() } else { theme::HELD })
}

fn ending(finished: &ApprovalId, update: &Update) -> Option<Phrase> {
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
        _ => None,
    }
}
