//! The console while it shows a replay. No key reaches a live view, and publishing the draft is the only action.

use std::path::PathBuf;
use std::time::Instant;

use jiff::tz::TimeZone;
use remit_shared::ids::SessionId;

use super::App;
use crate::keys::Command;
use crate::model::Model;
use crate::source::Request;
use crate::views::ReplayView;
use crate::widgets::{Reader, styled, theme};
use crate::workbench::{Job, Progress};

impl App {
    /// A console for a recording, with no daemon behind it.
    pub fn without_daemon(zone: TimeZone, now: Instant) -> Self {
        let mut app = Self::blank(Model::empty(zone), now);
        app.has_daemon = false;
        app.begin_replay(None);
        app
    }

    /// The draft, if an editor should be opened on it.
    pub fn take_edit(&mut self) -> Option<PathBuf> {
        self.to_edit.take()
    }

    /// Every file that a draft was kept in.
    pub fn drafts(&self) -> &[PathBuf] {
        &self.drafts
    }

    pub(super) fn begin_replay(&mut self, sessions: Option<Vec<SessionId>>) {
        self.replay = Some(ReplayView::new(sessions, Model::empty(self.model.zone.clone())));
    }

    pub(super) fn progress(&mut self, progress: Progress) {
        if let Progress::Edit(file) = &progress
            && !self.drafts.contains(file)
        {
            self.drafts.push(file.clone());
        }
        let Some(replay) = &mut self.replay else { return };
        match progress {
            Progress::Drafted(draft, run) => {
                if let (true, Some(dialog)) = (replay.drafted(draft, run), &mut self.dialog) {
                    dialog.overtake("The draft was saved again. Look at it once more.");
                }
            }
            Progress::Scene(scene) => replay.staged(scene),
            Progress::Edit(file) => self.to_edit = Some(file),
            Progress::Failed(error) => replay.failed(error).into_iter().for_each(|error| self.warn(&error)),
        }
    }

    pub(super) fn replay_offers(&self, replay: &ReplayView, command: Command) -> bool {
        match command {
            Command::Help | Command::Quit => true,
            _ if self.help.is_some() => matches!(command, Command::Move(_) | Command::Back),
            Command::Back => self.has_daemon || replay.is_reading(),
            _ => replay.offers(command) && !(command.acts() && self.obstacle().is_some()),
        }
    }

    pub(super) fn run_in_replay(&mut self, command: Command) {
        let is_offered = self.offers(command);
        let Some(replay) = &mut self.replay else { return };
        match (command, &mut self.help) {
            (Command::Publish, None) if !is_offered => {
                let why = replay.why_not_publish().or(self.obstacle());
                self.notify(styled(why.unwrap_or_default(), theme::HELD));
            }
            _ if !is_offered => {}
            (Command::Move(motion), Some(help)) => help.scroll(motion),
            (_, Some(_)) => self.help = None,
            (Command::Help, None) => self.help = Some(Reader::default()),
            (Command::Back, None) if !replay.is_reading() => {
                self.replay = None;
                self.requests.push(Request::Work(Job::Close));
                self.say_where_the_draft_is();
            }
            (_, None) => {
                let question = replay.run(command, self.now);
                self.set_dialog(question);
            }
        }
    }

    pub(super) fn say_where_the_draft_is(&mut self) {
        if let Some(file) = self.drafts.last() {
            self.notify(styled(format!("The draft is kept in {}", file.display()), theme::ACCENT));
        }
    }
}
