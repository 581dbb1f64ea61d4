//! The first screen: the trees, one agent's detail and the latest decisions.

use std::collections::BTreeSet;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::Text;
use remit_shared::ids::AgentId;
use remit_shared::protocol::{AgentDetail, WatchReply};

use super::dialog::Question;
use super::filter::SessionFilter;
use super::parts::tree::{self, Tree};
use super::parts::{WIDE, agent, decision};
use super::view::{Effect, LastRequest, View};
use crate::keys::{Command, Motion, Tab, key_for};
use crate::messages::{Action, Fetched, Request};
use crate::model::{Model, Session, session_of};
use crate::widgets::{Page, Panel, Phrase, Scroller, dim, gauges, plain, styled, theme};

/// In fewer rows than this, the trees have them all.
const MIN_HEIGHT_FOR_STREAM: u16 = 14;
const WELCOME_WIDTH: u16 = 70;

#[derive(Default)]
pub struct SessionsView {
    tree: Tree,
    /// The keys scroll the agent's detail.
    open: bool,
    /// It stays until the next one comes, so that moving does not flicker.
    detail: Option<(AgentId, Fetched<Box<AgentDetail>>)>,
    scroller: Scroller,
    asked: LastRequest,
}

impl SessionsView {
    /// Takes note of news that the model is about to apply.
    pub fn observe(&mut self, watched: &WatchReply, model: &Model) {
        let Some(Request::Agent(shown)) = self.asked.get() else { return };
        // Any session can spend from a lasting budget.
        let shared = self.detail_of(shown).is_some_and(|detail| detail.budgets.iter().any(|gauge| gauge.lasting));
        let touched = |update| shared || session_of(update).is_none_or(|session| *session == shown.session);
        // A poll that comes back empty is a chance to see sliding windows move on.
        let quiet = watched.updates.is_empty();
        if quiet || watched.snapshot.is_some() || watched.status != model.status || watched.updates.iter().any(touched)
        {
            self.asked.forget();
        }
    }

    pub fn forget_dropped(&mut self, model: &Model) {
        self.tree.forget_dropped(model);
        self.open &= self.tree.selected.is_some();
    }

    pub fn refetch(&mut self) {
        self.asked.forget();
    }

    pub fn described(&mut self, agent: AgentId, detail: Fetched<Box<AgentDetail>>) {
        // Offline, what was last known is better than an error.
        if detail.is_err() && self.detail_of(&agent).is_some() {
            return;
        }
        match &self.detail {
            Some((shown, _)) if *shown == agent => self.scroller.refresh(),
            _ => self.scroller = Scroller::default(),
        }
        self.detail = Some((agent, detail));
    }

    pub fn filter(&mut self, filter: SessionFilter) {
        (self.tree.filter, self.tree.selected, self.open) = (filter, None, false);
    }

    /// The operator has confirmed an action. One that was for the marked sessions uses the marks up.
    pub fn acting(&mut self, action: &Action) {
        if matches!(action.parts(), [Action::Revoke(_) | Action::PauseSession(_) | Action::PauseSubject(_), ..]) {
            self.tree.marked.clear();
        }
    }

    /// The marked sessions, whatever the filter, or else the selected one.
    fn chosen<'a>(&self, model: &'a Model) -> Vec<&'a Session> {
        match self.tree.marked.is_empty() {
            true => self.tree.selected.iter().filter_map(|agent| model.sessions.get(&agent.session)).collect(),
            false => model.sessions.iter().filter(|session| self.tree.marked.contains(&session.view.session)).collect(),
        }
    }

    /// What a pause or a revocation would ask, if it has anything to apply to. A pause resumes only if all are paused.
    fn stopping(&self, command: Command, model: &Model) -> Option<Question> {
        let chosen = self.chosen(model);
        let live = || chosen.iter().filter(|session| session.is_live()).map(|session| &session.view);
        match command {
            Command::Revoke if self.tree.marked.is_empty() => {
                let agent = model.sessions.agent(self.tree.selected.as_ref()?).filter(|agent| agent.ended.is_none())?;
                Some(Question::Revoke(vec![agent.agent.clone()]))
            }
            Command::Revoke => {
                live().next().map(|_| Question::Revoke(live().map(|view| view.session.agent(0)).collect()))
            }
            Command::PauseSession => {
                let paused = live().any(|view| !view.paused);
                let roots = live().filter(|view| view.paused != paused).map(|view| view.session.agent(0));
                live().next().map(|_| Question::PauseSessions(roots.collect(), paused))
            }
            _ => {
                let subjects: BTreeSet<&Text> = chosen.iter().filter_map(|it| it.view.subject.as_ref()).collect();
                let is_paused = |subject: &&Text| model.status.has_paused(Some(*subject));
                let paused = !subjects.iter().all(is_paused);
                let changed = subjects.iter().copied().filter(|subject| is_paused(subject) != paused).cloned();
                (!subjects.is_empty()).then(|| Question::PauseSubjects(changed.collect(), paused))
            }
        }
    }

    fn detail_of(&self, agent: &AgentId) -> Option<&AgentDetail> {
        self.detail.as_ref().filter(|(shown, _)| shown == agent)?.1.as_deref().ok()
    }

    /// Until the operator selects an agent, the detail follows the newest session, and no key acts on it.
    fn shown<'a>(&'a self, model: &'a Model) -> Option<&'a AgentId> {
        self.tree.selected.as_ref().or_else(|| self.tree.first(model))
    }

    fn run_on(&mut self, agent: AgentId, command: Command, model: &Model) -> Option<Effect> {
        let session = model.sessions.get(&agent.session)?;
        let has_children = session.outline().any(|(place, view)| view.agent == agent && place.has_children);
        let question = match command {
            Command::Brief => Question::Brief(agent.session),
            Command::RevokeLift => Question::RevokeLift(agent.session.clone(), self.detail_of(&agent)?.lifts.clone()),
            Command::SameAgent => return Some(Effect::ShowDecisionsOf(agent)),
            _ => {
                match (command, has_children, self.tree.is_folded(&agent)) {
                    (Command::Fold, true, _) | (Command::Collapse, true, false) | (Command::Expand, true, true) => {
                        self.tree.toggle(&agent);
                    }
                    (Command::Collapse, ..) => self.tree.selected = Some(model.sessions.agent(&agent)?.parent.clone()?),
                    _ => {}
                }
                return None;
            }
        };
        Some(Effect::Ask(question))
    }

    fn draw_tree(&mut self, model: &Model, with_gauge: bool, area: Rect, buffer: &mut Buffer) {
        let inside = Panel::inside(area);
        let (mut lines, [above, below]) = self.tree.lines(model, inside.width.into(), inside.height.into());
        if self.tree.first(model).is_none() {
            lines.push(dim("No session matches."));
        }
        let filter = Some(&self.tree.filter.text).filter(|text| !text.is_empty());
        let filter = filter.map(|text| styled(format!(" /{text}"), theme::HELD));
        let marked = Some(self.tree.marked.len()).filter(|marked| *marked > 0);
        let marked = marked.map(|marked| styled(format!(" {marked} marked "), theme::REPLAY_BAR).plain(" "));
        let detail = self.shown(model).and_then(|agent| self.detail_of(agent)).filter(|_| with_gauge);
        let gauge =
            detail.and_then(|it| Some(dim(format!("{}: ", it.agent.label())).then(gauges::fullest(&it.budgets)?)));
        let hidden = [("↑", above), ("↓", below)].into_iter().filter(|(_, rows)| *rows > 0);
        let hidden = hidden.map(|(arrow, rows)| dim(format!("{arrow} {rows}")));
        Panel::new(styled("Sessions", theme::STRONG).then(filter))
            .aside(marked.unwrap_or_default().dim(format!("{} live", model.sessions.live())))
            .footer(Phrase::join(gauge.into_iter().chain(hidden), " · "))
            .focused(!self.open)
            .draw(lines, area, buffer);
    }

    fn draw_agent(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let Some((id, detail)) = self.detail.as_ref().filter(|_| self.shown(model).is_some()) else {
            return Panel::new(dim("Agent")).draw([], area, buffer);
        };
        let known = model.sessions.get(&id.session).zip(model.sessions.agent(id));
        let title = known.map(|(_, agent)| styled(agent.label(), theme::STRONG).plain(" ")).unwrap_or_default();
        let state = known.map(|(session, agent)| tree::state(model, session, agent)).unwrap_or_default();
        let panel = Panel::new(title.dim(id)).aside(state).focused(self.open);
        self.scroller.draw(panel, area, buffer, |page| match detail {
            Ok(detail) => agent::write(page, detail, model),
            Err(error) => page.line(styled(error, theme::BAD)),
        });
    }
}

impl View for SessionsView {
    fn offers(&self, command: Command, model: &Model) -> bool {
        let selected = self.tree.selected.as_ref().and_then(|agent| model.sessions.agent(agent));
        let session = selected.and_then(|agent| model.sessions.get(&agent.agent.session));
        match command {
            Command::Revoke | Command::PauseSession | Command::PauseSubject => self.stopping(command, model).is_some(),
            Command::Brief => session.is_some_and(|session| session.is_live()),
            Command::RevokeLift => {
                selected.and_then(|agent| self.detail_of(&agent.agent)).is_some_and(|detail| !detail.lifts.is_empty())
            }
            Command::SameAgent | Command::Pick => selected.is_some(),
            Command::Replay => !self.tree.marked.is_empty() || self.shown(model).is_some(),
            Command::ReplayAll | Command::PickListed => self.tree.first(model).is_some(),
            Command::Fold | Command::Collapse | Command::Expand => selected.is_some() && !self.open,
            Command::Back => selected.is_some() || !self.tree.filter.text.is_empty() || !self.tree.marked.is_empty(),
            Command::Open => !self.open && self.shown(model).is_some(),
            _ => !model.sessions.is_empty(),
        }
    }

    fn why_not(&self, command: Command, model: &Model) -> Option<&'static str> {
        let has_no_subject = command == Command::PauseSubject && !self.chosen(model).is_empty();
        has_no_subject.then_some("No user is known: the adapter opened the session without a subject.")
    }

    fn run(&mut self, command: Command, model: &Model) -> Option<Effect> {
        match command {
            Command::Move(motion) if self.open => self.scroller.scroll(motion),
            Command::Move(motion) => self.tree.step(motion, model),
            Command::Open => {
                if self.tree.selected.is_none() {
                    self.tree.step(Motion::First, model);
                }
                self.open = true;
            }
            Command::Back if self.open => self.open = false,
            Command::Back if self.tree.selected.is_some() => self.tree.selected = None,
            Command::Back if self.tree.filter.text.is_empty() => self.tree.marked.clear(),
            Command::Back => self.tree.filter = SessionFilter::default(),
            Command::Revoke | Command::PauseSession | Command::PauseSubject => {
                return self.stopping(command, model).map(Effect::Ask);
            }
            Command::PickListed => {
                let listed = self.tree.listed(model);
                self.tree.marked.extend(listed);
            }
            Command::Pick => {
                let session = self.tree.selected.clone()?.session;
                if !self.tree.marked.remove(&session) {
                    self.tree.marked.insert(session);
                }
            }
            Command::Replay if self.tree.marked.is_empty() => {
                return Some(Effect::Replay(vec![self.shown(model)?.session.clone()]));
            }
            Command::Replay => return Some(Effect::Replay(self.tree.marked.drain().collect())),
            Command::ReplayAll => return Some(Effect::Replay(self.tree.listed(model))),
            Command::FoldAll => self.tree.toggle_all(),
            Command::Filter => {
                return Some(Effect::Ask(Question::Filter(Tab::Sessions, self.tree.filter.text.clone())));
            }
            _ => return self.run_on(self.tree.selected.clone()?, command, model),
        }
        None
    }

    fn hint(&self, command: Command, model: &Model) -> Option<&'static str> {
        let session = self.tree.selected.as_ref().and_then(|agent| model.sessions.get(&agent.session));
        match command {
            Command::Move(Motion::Down) if self.open => Some("scroll"),
            Command::PauseSession | Command::PauseSubject => match self.stopping(command, model)? {
                Question::PauseSessions(_, false) => Some("resume"),
                Question::PauseSubjects(_, false) => Some("resume user"),
                _ => None,
            },
            Command::Brief if session?.view.task.is_some() => Some(""),
            _ => None,
        }
    }

    fn requests(&mut self, model: &Model) -> Vec<Request> {
        let wanted = self.shown(model).cloned().map(Request::Agent);
        self.asked.once(wanted).into_iter().collect()
    }

    fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        if model.sessions.is_empty() {
            return draw_welcome(area, buffer);
        }
        let wide = area.width >= WIDE;
        if self.open && !wide {
            return self.draw_agent(model, area, buffer);
        }
        let share = if area.height < MIN_HEIGHT_FOR_STREAM || self.open { 0 } else { 40 };
        let [upper, lower] = area.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Percentage(share)]));
        if wide {
            let [left, right] = upper.layout(&Layout::horizontal([Constraint::Percentage(47), Constraint::Fill(1)]));
            self.draw_tree(model, false, left, buffer);
            self.draw_agent(model, right, buffer);
        } else {
            self.draw_tree(model, true, upper, buffer);
        }
        let width = Panel::inside(lower).width.into();
        let latest = model.decisions.iter().flat_map(|view| decision::row(view, model, width));
        let more = dim("press ").styled(key_for(Command::Show(Tab::Decisions)), theme::KEY).dim(" for all");
        Panel::new(styled("Latest decisions", theme::STRONG)).aside(more).draw(latest, lower, buffer);
    }
}

/// What a console with no sessions says.
fn draw_welcome(area: Rect, buffer: &mut Buffer) {
    Panel::new(styled("Sessions", theme::STRONG)).draw([], area, buffer);
    let column = Panel::inside(area).centered_horizontally(Constraint::Max(WELCOME_WIDTH));
    let mut page = Page::new(column.width.into());
    let code = |text| styled(text, theme::ACCENT);
    page.line(styled("The gate is up, and no agent has come to it yet.", theme::STRONG));
    page.gap();
    page.line(plain("To connect one, have its adapter:"));
    let steps = [
        plain("open a WebSocket on the state folder's ")
            .then(code("remit.sock"))
            .plain(", with ")
            .then(code("agent.key"))
            .plain(" as its bearer key;"),
        plain("send ").then(code("session.open")).plain(" with a role and the user's task;"),
        plain("send ").then(code("call.authorize")).plain(" before each tool call."),
    ];
    for (number, step) in (1..).zip(steps) {
        page.hanging(dim(format!("  {number}. ")), step);
    }
    page.gap();
    page.line(
        code("docs/protocol.md").plain(" has the details. ").then(code("remit demo")).plain(" shows agents at work."),
    );
    let lines = page.into_lines();
    let height = Constraint::Max(lines.len().try_into().unwrap_or(u16::MAX));
    Phrase::draw_all(lines, column.centered_vertically(height), buffer);
}
