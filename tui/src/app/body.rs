//! What fills the middle of the screen, and takes commands while no dialog is open: help, a replay, the earlier
//! policies, the suggestions or a live view.
//!
//! During a replay no key reaches a live view, and publishing the draft is the only action.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use remit_shared::ids::SessionId;

use super::daemon::DaemonState;
use crate::keys::{Command, Context, Motion, Tab};
use crate::messages::Request;
use crate::model::Model;
use crate::views::{Effect, PoliciesView, Question, ReplayView, SuggestionsView, Tabs, View, header, help};
use crate::widgets::{Phrase, Scroller};

/// Each of these that is present covers the one before it.
#[derive(Default)]
pub struct Body {
    pub tabs: Tabs,
    pub suggestions: Option<SuggestionsView>,
    pub policies: Option<PoliciesView>,
    pub replay: Option<ReplayView>,
    help: Option<Scroller>,
}

/// What a command leaves for the rest of the console to do.
pub enum Response {
    Ask(Question),
    /// The command would have acted on the gate, and this is why it cannot.
    Refused(&'static str),
    Request(Request),
    ReplayClosed,
}

impl Body {
    /// With no `sessions` to ask the daemon for, the replayer already has a recording.
    pub fn begin_replay(&mut self, sessions: Option<Vec<SessionId>>, live: &Model) {
        self.replay = Some(ReplayView::new(sessions, Model::empty(live.zone.clone())));
    }

    pub fn context(&self) -> Context {
        match (&self.replay, &self.policies) {
            (Some(_), _) => Context::Replay,
            (None, Some(_)) => Context::Policies,
            (None, None) if self.suggestions.is_some() => Context::Suggestions,
            (None, None) => Context::View(self.tabs.shown()),
        }
    }

    /// Whether a command would do anything just now.
    pub fn offers(&self, command: Command, daemon: &DaemonState) -> bool {
        match (command, &self.replay) {
            (Command::Help | Command::Quit, _) => true,
            (Command::Show(_) | Command::NextTab | Command::PreviousTab, None) => true,
            _ if self.help.is_some() => matches!(command, Command::Move(_) | Command::Back),
            _ if daemon.why_cannot(command).is_some() => false,
            (Command::Back, Some(replay)) => !daemon.is_absent() || replay.is_reading(),
            (_, Some(replay)) => replay.offers(command),
            (Command::PauseGate, None) => true,
            (Command::Policies | Command::Suggestions, None) => true,
            (Command::ResumeSubject, None) => !daemon.model().status.paused_subjects.is_empty(),
            (_, None) => self.view().offers(command, daemon.model()),
        }
    }

    /// A better hint for a command than the key table's, in the present state.
    pub fn hint(&self, command: Command, model: &Model) -> Option<&'static str> {
        match (command, &self.replay) {
            (Command::Move(Motion::Down), _) if self.help.is_some() => Some("scroll"),
            (Command::Back, _) if self.help.is_some() => Some("back"),
            (_, Some(replay)) => replay.hint(command),
            (_, None) => self.view().hint(command, model),
        }
    }

    pub fn run(&mut self, command: Command, daemon: &DaemonState, now: Instant) -> Option<Response> {
        if !self.offers(command, daemon) {
            return self.refusal(command, daemon).map(Response::Refused);
        }
        let model = daemon.model();
        match (command, &mut self.help, &mut self.replay) {
            (Command::Show(tab), ..) => self.show(tab),
            (Command::NextTab, ..) => self.show(self.tabs.shown().next()),
            (Command::PreviousTab, ..) => self.show(self.tabs.shown().previous()),
            (Command::Move(motion), Some(help), _) => help.scroll(motion),
            (_, Some(_), _) => self.help = None,
            (Command::Help, None, _) => self.help = Some(Scroller::default()),
            (Command::Back, None, Some(replay)) if !replay.is_reading() => {
                self.replay = None;
                return Some(Response::ReplayClosed);
            }
            (_, None, Some(replay)) => replay.run(command, now),
            (Command::Policies, None, None) => self.policies = Some(PoliciesView::default()),
            (Command::Suggestions, None, None) => self.suggestions = Some(SuggestionsView::default()),
            (Command::Back, None, None) if self.suggestions.is_some() => self.suggestions = None,
            (Command::Back, None, None) if self.policies.as_ref().is_some_and(|it| !it.is_reading()) => {
                self.policies = None
            }
            (Command::PauseGate, None, None) => return Some(Response::Ask(Question::PauseGate(!model.status.paused))),
            (Command::ResumeSubject, None, None) => {
                let subjects = model.status.paused_subjects.iter().rev().cloned();
                return Some(Response::Ask(Question::ResumeSubject(subjects.collect())));
            }
            (_, None, None) => match self.view_mut().run(command, model)? {
                Effect::Ask(question) => return Some(Response::Ask(question)),
                Effect::Request(request) => return Some(Response::Request(request)),
                Effect::ShowDecisionsOf(agent) => self.tabs.show_decisions_of(agent, model),
                Effect::Mend(agent, call) => {
                    self.replay = Some(ReplayView::mending(agent, call, Model::empty(model.zone.clone())));
                }
                Effect::Replay(sessions) => self.begin_replay(Some(sessions), model),
            },
        }
        None
    }

    /// What the replay or the live view needs, and has not yet asked for.
    pub fn take_requests(&mut self, model: &Model) -> Vec<Request> {
        match &mut self.replay {
            Some(replay) => replay.take_requests(),
            None => self.view_mut().requests(model),
        }
    }

    pub fn header(&self, daemon: &DaemonState, now: Instant, width: usize) -> Vec<Phrase> {
        let (model, outage) = (daemon.model(), daemon.outage(now));
        let live = || header::in_brief(model, outage.is_some());
        match &self.replay {
            Some(replay) => replay.header((!daemon.is_absent()).then(live), width),
            None => header::lines(model, self.tabs.shown(), outage, width),
        }
    }

    pub fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let context = self.context();
        match (&mut self.help, &mut self.replay) {
            (Some(scroller), _) => help::draw(scroller, context, model, area, buffer),
            (None, Some(replay)) => replay.draw(area, buffer),
            (None, None) => self.view_mut().draw(model, area, buffer),
        }
    }

    /// What to say of a command that is not offered. Only one that would act on the gate is worth a notice.
    fn refusal(&self, command: Command, daemon: &DaemonState) -> Option<&'static str> {
        match &self.replay {
            _ if self.help.is_some() || !command.acts() => None,
            Some(replay) => replay.why_not_publish().or(daemon.why_cannot(command)),
            None if command == Command::ResumeSubject => daemon.why_cannot(command).or(Some("No user is paused.")),
            None => daemon
                .why_cannot(command)
                .or_else(|| self.view().why_not(command, daemon.model()))
                .or(Some("Nothing is selected that this key applies to.")),
        }
    }

    fn view(&self) -> &dyn View {
        match (&self.policies, &self.suggestions) {
            (Some(policies), _) => policies,
            (_, Some(suggestions)) => suggestions,
            _ => self.tabs.view(),
        }
    }

    fn view_mut(&mut self) -> &mut dyn View {
        match (&mut self.policies, &mut self.suggestions) {
            (Some(policies), _) => policies,
            (_, Some(suggestions)) => suggestions,
            _ => self.tabs.view_mut(),
        }
    }

    fn show(&mut self, tab: Tab) {
        self.help = None;
        self.tabs.show(tab);
    }
}
