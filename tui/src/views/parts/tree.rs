//! The delegation trees: which rows there are, which is selected, and how one is drawn.

use std::collections::HashSet;

use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{AgentView, Ending};

use crate::keys::Motion;
use crate::model::{Model, Session, TreePosition};
use crate::views::filter::SessionFilter;
use crate::widgets::{Phrase, dim, findings, plain, styled, theme};

/// Deeper agents are drawn at this depth.
const MAX_INDENT: u32 = 10;
const STATE_WIDTH: usize = 11;
const DENIED_WIDTH: usize = 7;

#[derive(Default)]
pub struct Tree {
    pub selected: Option<AgentId>,
    pub filter: SessionFilter,
    /// To replay, pause or revoke together.
    pub marked: HashSet<SessionId>,
    /// Roots are folded unless toggled.
    all_folded: bool,
    toggled: HashSet<AgentId>,
    /// The selection's row on screen, which stays the same as others arrive.
    screen_row: usize,
    height: usize,
}

#[derive(Clone, Copy)]
enum Row<'a> {
    Heading(&'a Session),
    Agent(&'a Session, TreePosition, &'a AgentView),
}

impl Tree {
    /// The root of the session at the top.
    pub fn first<'a>(&self, model: &'a Model) -> Option<&'a AgentId> {
        Some(&self.sessions(model).next()?.view.agents.first()?.agent)
    }

    /// With nothing selected, a move starts from the top.
    pub fn step(&mut self, motion: Motion, model: &Model) {
        let rows = self.rows(model);
        let agents: Vec<_> = rows.iter().enumerate().filter_map(|(at, row)| Some((at, row.agent()?))).collect();
        let from = agents.iter().position(|(_, agent)| Some(*agent) == self.selected.as_ref());
        let to = match from {
            None if motion != Motion::Last => 0,
            _ => motion.apply(from.unwrap_or(0), agents.len(), self.height * 2 / 3),
        };
        let Some(&(row, agent)) = agents.get(to) else { return };
        let old_row = from.and_then(|from| agents.get(from)).map_or(self.screen_row, |(row, _)| *row);
        self.screen_row = (self.screen_row + row).saturating_sub(old_row);
        self.selected = Some(agent.clone());
    }

    /// Selects an agent, with as much above it in view as fits.
    pub fn show(&mut self, agent: Option<AgentId>) {
        (self.selected, self.screen_row) = (agent, usize::MAX);
    }

    /// The sessions that the filter leaves.
    pub fn listed(&self, model: &Model) -> Vec<SessionId> {
        self.sessions(model).map(|session| session.view.session.clone()).collect()
    }

    pub fn is_folded(&self, agent: &AgentId) -> bool {
        (self.all_folded && agent.number == 0) != self.toggled.contains(agent)
    }

    pub fn toggle(&mut self, agent: &AgentId) {
        if !self.toggled.remove(agent) {
            self.toggled.insert(agent.clone());
        }
    }

    pub fn toggle_all(&mut self) {
        self.all_folded = !self.all_folded;
        self.toggled.clear();
        self.selected = self.selected.take().map(|agent| agent.session.agent(0));
    }

    /// Forgets the agents that the model has dropped.
    pub fn forget_dropped(&mut self, model: &Model) {
        self.toggled.retain(|agent| model.sessions.agent(agent).is_some());
        self.marked.retain(|session| model.sessions.get(session).is_some());
        self.selected.take_if(|agent| model.sessions.agent(agent).is_none());
    }

    /// The lines in view under their column titles, and how many rows lie above and below.
    pub fn lines(&mut self, model: &Model, width: usize, height: usize) -> (Vec<Phrase>, [usize; 2]) {
        let rows = self.rows(model);
        self.height = height.saturating_sub(1);
        let selected = self.selected.as_ref().and_then(|id| rows.iter().position(|row| row.agent() == Some(id)));
        // One row is kept above the selection, for its session's heading.
        let screen_row = self.screen_row.max(1).min(self.height.saturating_sub(1));
        let top = selected.unwrap_or(0).saturating_sub(screen_row).min(rows.len().saturating_sub(self.height));
        self.screen_row = selected.unwrap_or(0).saturating_sub(top);

        let titles = columns([dim("AGENT"), dim("STATE"), dim("LAST CALL"), dim("DENIED")], width);
        let shown = rows.iter().enumerate().skip(top).take(self.height).map(|(at, row)| match *row {
            Row::Heading(session) if self.marked.contains(&session.view.session) => {
                styled(" marked ", theme::REPLAY_BAR).plain(" ").then(heading(session, width.saturating_sub(9)))
            }
            Row::Heading(session) => heading(session, width),
            Row::Agent(session, place, agent) => {
                let line = columns(self.cells(model, session, place, agent), width);
                match agent.ended {
                    _ if Some(at) == selected => line.patched(theme::SELECTED),
                    Some(_) => line.patched(theme::DIM),
                    None => line,
                }
            }
        });
        ([titles].into_iter().chain(shown).collect(), [top, rows.len().saturating_sub(top + self.height)])
    }

    fn sessions<'a>(&self, model: &'a Model) -> impl Iterator<Item = &'a Session> {
        model.sessions.iter().filter(|session| self.filter.selects(session))
    }

    fn rows<'a>(&self, model: &'a Model) -> Vec<Row<'a>> {
        let mut rows = Vec::new();
        for session in self.sessions(model) {
            rows.push(Row::Heading(session));
            let mut hidden_below = u32::MAX;
            for (place, agent) in session.outline() {
                if place.depth <= hidden_below {
                    hidden_below =
                        if place.has_children && self.is_folded(&agent.agent) { place.depth } else { u32::MAX };
                    rows.push(Row::Agent(session, place, agent));
                }
            }
        }
        rows
    }

    fn cells(&self, model: &Model, session: &Session, place: TreePosition, agent: &AgentView) -> [Phrase; 4] {
        let guides = (0..place.depth.min(MAX_INDENT)).rev().map(|up| match (up, place.followed >> up & 1) {
            (0, 0) => "└ ",
            (0, _) => "├ ",
            (_, 0) => "  ",
            _ => "│ ",
        });
        let fold = match place.has_children {
            true if self.is_folded(&agent.agent) => "▸ ",
            true => "▾ ",
            false if place.depth == 0 => "  ",
            false => "",
        };
        let role = (*agent.label() != agent.role).then(|| dim(format!(" {}", agent.role)));
        let name = dim(format!("{}{fold}", guides.collect::<String>())).plain(agent.label()).then(role);
        let last = agent.last.as_ref().map(|call| findings::sign(call.verdict).plain(&call.tool));
        let denied = (agent.denied > 0).then(|| styled(format!("{:>6}", agent.denied), theme::BAD));
        [name, state(model, session, agent), last.unwrap_or_default(), denied.unwrap_or_default()]
    }
}

impl<'a> Row<'a> {
    fn agent(&self) -> Option<&'a AgentId> {
        match self {
            Self::Heading(_) => None,
            Self::Agent(_, _, agent) => Some(&agent.agent),
        }
    }
}

pub fn state(model: &Model, session: &Session, agent: &AgentView) -> Phrase {
    match agent.ended {
        Some(ending @ Ending::Revoked) => styled(format!("✗ {ending}"), theme::BAD),
        Some(ending) => plain(format!("○ {ending}")),
        None if session.view.paused
            || model.status.paused
            || model.status.has_paused(session.view.subject.as_ref()) =>
        {
            styled("‖ paused", theme::HELD)
        }
        None if model.approvals.holds(&agent.agent) => styled("? waiting", theme::HELD.bold()),
        None if model.is_replayed => styled("● running", theme::REPLAY),
        None => styled("● live", theme::GOOD),
    }
}

fn heading(session: &Session, width: usize) -> Phrase {
    let style = if session.is_live() { theme::STRONG } else { theme::DIM };
    let task = match &session.view.task {
        Some(task) => styled(format!("“{task}”"), style),
        None => styled(format!("Session {}", session.view.session), style).dim(", with no task"),
    };
    let subject = session.view.subject.as_ref().map(|subject| dim(format!(" {subject}")).clipped(width / 4));
    let room = width.saturating_sub(subject.as_ref().map_or(0, Phrase::width));
    // A rule sets the sessions apart without costing a row.
    let rule = room.checked_sub(task.width() + 1).map(|spare| dim(format!(" {}", "─".repeat(spare))));
    task.clipped(room).then(rule).fitted(room).then(subject)
}

fn columns([name, state, last, denied]: [Phrase; 4], width: usize) -> Phrase {
    let flexible = width.saturating_sub(STATE_WIDTH + DENIED_WIDTH + 1);
    let name_width = flexible * 11 / 20;
    let last = last.fitted(flexible - name_width).plain(" ");
    name.fitted(name_width).plain(" ").then(state.fitted(STATE_WIDTH)).then(last).then(denied.fitted(DENIED_WIDTH - 1))
}
