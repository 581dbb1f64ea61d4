//! From keys to commands, and from a confirmed dialog to an action.

use std::time::Instant;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind};
use remit_shared::protocol::{KeyKind, ListDecisions};

use super::App;
use crate::keys::{self, Command, Context, Tab, key_for};
use crate::source::Request;
use crate::views::{Choice, Dialog, Effect, Question};
use crate::widgets::{Reader, styled, theme};

const TOO_QUICK: &str = "That looked like a paste or a held key. Wait a moment, then confirm.";

impl App {
    pub fn input(&mut self, event: Event, now: Instant) {
        self.advance(now);
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Press => {
                self.note_key(key);
                self.key(key);
            }
            Event::Paste(text) => {
                self.note_key(KeyCode::Null.into());
                match &mut self.dialog {
                    Some(dialog) if dialog.takes_text() => dialog.paste(&text),
                    _ => self.notify(styled("Pasted text is ignored here.", theme::HELD)),
                }
            }
            _ => {}
        }
    }

    pub(super) fn context(&self) -> Context {
        self.dialog.as_ref().map_or(self.place(), Dialog::context)
    }

    /// What is on screen, under any dialog.
    pub(super) fn place(&self) -> Context {
        if self.replay.is_some() { Context::Replay } else { Context::View(self.tab) }
    }

    /// Whether a command would do anything just now.
    pub(super) fn offers(&self, command: Command) -> bool {
        match command {
            _ if let Some(dialog) = &self.dialog => dialog.offers(command),
            _ if let Some(replay) = &self.replay => self.replay_offers(replay, command),
            Command::Show(_) | Command::NextTab | Command::PreviousTab | Command::Help | Command::Quit => true,
            _ if self.help.is_some() => matches!(command, Command::Move(_) | Command::Back),
            _ if command.acts() && self.obstacle().is_some() => false,
            Command::PauseGate => true,
            _ => self.views.get(self.tab).offers(command, &self.model),
        }
    }

    /// Carries out the open dialog's choice, if that is still possible.
    pub(super) fn commit(&mut self) {
        let obstacle = self.obstacle();
        let Some(dialog) = &mut self.dialog else { return };
        match (dialog.choice(), obstacle) {
            (Err(complaint), _) => return dialog.complain(complaint),
            (Ok(Choice::Act(_)), Some(obstacle)) => return dialog.complain(obstacle),
            (Ok(Choice::Act(action)), None) => self.requests.push(Request::Act(action)),
            (Ok(Choice::FilterSessions(text)), _) => self.views.sessions.filter(text),
            (Ok(Choice::FilterDecisions(filter)), _) => self.views.decisions.filter(filter, &self.model),
        }
        self.set_dialog(None);
    }

    /// Why no action can be taken.
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        match self.model.kind {
            KeyKind::Viewer | KeyKind::Agent => Some("This key can only watch."),
            KeyKind::Operator => self.offline.as_ref().map(|_| "Offline: nothing was sent, and nothing is queued."),
        }
    }

    fn note_key(&mut self, key: KeyEvent) {
        self.notice.take_if(|(_, until)| until.is_none());
        if self.guard.key(key, self.now)
            && let Some(dialog) = &mut self.dialog
        {
            dialog.complain(TOO_QUICK);
        }
    }

    fn key(&mut self, key: KeyEvent) {
        match (keys::command(self.context(), key), &mut self.dialog) {
            (Some(Command::Quit), _) => self.quit = true,
            (Some(command), Some(_)) => self.run_in_dialog(command),
            (Some(command), None) if self.replay.is_some() => self.run_in_replay(command),
            (Some(command), None) => self.run(command),
            (None, Some(dialog)) if dialog.takes_text() && key.code != KeyCode::Enter => dialog.type_key(key),
            (None, Some(dialog)) => {
                dialog.complain(format!("Only {} confirms, so that stray typing cannot.", key_for(Command::Confirm)));
                // Someone who is typing words has not seen the question.
                self.guard.reset();
            }
            (None, None) => {}
        }
    }

    fn run_in_dialog(&mut self, command: Command) {
        let Some(dialog) = &mut self.dialog else { return };
        match command {
            Command::Back => self.set_dialog(None),
            Command::ApplyFilter => self.commit(),
            Command::Confirm => match dialog.choice() {
                Err(complaint) => dialog.complain(complaint),
                Ok(_) if self.guard.confirm(self.now) => {}
                Ok(_) => dialog.complain(TOO_QUICK),
            },
            _ => dialog.steer(command),
        }
    }

    fn run(&mut self, command: Command) {
        if !self.offers(command) {
            if command.acts() && self.help.is_none() {
                let why = self.obstacle().unwrap_or("Nothing is selected that this key applies to.");
                self.notify(styled(why, theme::HELD));
            }
            return;
        }
        let (next, previous) = match self.tab {
            Tab::Sessions => (Tab::Decisions, Tab::Approvals),
            Tab::Decisions => (Tab::Approvals, Tab::Sessions),
            Tab::Approvals => (Tab::Sessions, Tab::Decisions),
        };
        match (command, &mut self.help) {
            (Command::Show(tab), _) => self.show(tab),
            (Command::NextTab, _) => self.show(next),
            (Command::PreviousTab, _) => self.show(previous),
            (Command::Move(motion), Some(help)) => help.scroll(motion),
            (_, Some(_)) => self.help = None,
            (Command::Help, None) => self.help = Some(Reader::default()),
            (Command::PauseGate, None) => self.set_dialog(Some(Question::PauseGate(!self.model.status.paused))),
            (_, None) => match self.views.get_mut(self.tab).run(command, &self.model) {
                Some(Effect::Ask(question)) => self.set_dialog(Some(question)),
                Some(Effect::ShowDecisionsOf(agent)) => {
                    self.views
                        .decisions
                        .filter(ListDecisions { agent: Some(agent), ..Default::default() }, &self.model);
                    self.show(Tab::Decisions);
                }
                Some(Effect::Replay(sessions)) => self.begin_replay(Some(sessions)),
                None => {}
            },
        }
    }

    fn show(&mut self, tab: Tab) {
        (self.tab, self.help) = (tab, None);
        if tab == Tab::Approvals {
            self.views.approvals.enter(&self.model);
        }
    }

    pub(super) fn set_dialog(&mut self, question: Option<Question>) {
        self.dialog = question.map(Dialog::new);
        self.guard.reset();
    }
}
