//! The console's state. Keys, events and time go in; requests and frames come out.

mod body;
mod daemon;
mod modal;
mod notices;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Instant;

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyEventKind};
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Size};
use remit_shared::ids::ApprovalId;
use remit_shared::protocol::{KeyKind, Suggestions};

use self::body::{Body, Response};
use self::daemon::DaemonState;
use self::modal::Modal;
use self::notices::Notices;
use crate::editor::EditTarget;
use crate::keys::{self, Command, Context, Tab, key_for};
use crate::messages::{Action, Changes, Event, Request};
use crate::model::Model;
use crate::replayer::{Job, Progress};
use crate::views::{Acceptance, Choice, Dialog, Question, ReplayView, footer};
use crate::widgets::{Phrase, plain, theme};

const MIN_SIZE: Size = Size::new(40, 12);
/// The header's alerts and the banner give way before the body has fewer rows.
const MIN_BODY_ROWS: u16 = 8;

pub struct App {
    daemon: DaemonState,
    body: Body,
    modal: Modal,
    notices: Notices,
    now: Instant,
    /// The last frame was large enough to show a dialog.
    legible: bool,
    requests: Vec<Request>,
    drafts: Vec<PathBuf>,
    to_edit: Option<EditTarget>,
    arrival: bool,
    quit: bool,
}

/// Starting, and what the loop takes after each step.
impl App {
    pub fn new(first: Changes, banner: Option<String>, zone: TimeZone, now: Instant) -> Self {
        let mut app = Self::with(DaemonState::online(Model::new(&first.watched, zone), now), banner, now);
        app.apply(first);
        if app.daemon.model().kind == KeyKind::Approver {
            app.body.tabs.show_own_approvals(app.daemon.model());
        }
        app
    }

    /// A console for a recording.
    pub fn without_daemon(zone: TimeZone, now: Instant) -> Self {
        let mut app = Self::with(DaemonState::absent(zone, now), None, now);
        app.body.begin_replay(None, app.daemon.model());
        app
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        self.requests.drain(..).chain(self.body.take_requests(self.daemon.model())).collect()
    }

    /// Whether a call has been held since this was last asked.
    pub fn take_arrival(&mut self) -> bool {
        std::mem::take(&mut self.arrival)
    }

    /// The draft, if an editor should be opened on it.
    pub fn take_edit(&mut self) -> Option<EditTarget> {
        self.to_edit.take()
    }

    /// Every file that a draft was kept in.
    pub fn drafts(&self) -> &[PathBuf] {
        &self.drafts
    }

    pub fn has_quit(&self) -> bool {
        self.quit
    }

    fn with(daemon: DaemonState, banner: Option<String>, now: Instant) -> Self {
        Self {
            daemon,
            body: Body::default(),
            modal: Modal::default(),
            notices: Notices::new(banner),
            now,
            legible: false,
            requests: Vec::new(),
            drafts: Vec::new(),
            to_edit: None,
            arrival: false,
            quit: false,
        }
    }
}

/// Keys.
impl App {
    pub fn input(&mut self, input: Input, now: Instant) {
        self.advance(now);
        match input {
            Input::Key(key) if key.kind == KeyEventKind::Press => {
                self.note_key(key);
                self.press(key);
            }
            Input::Paste(text) => {
                self.note_key(KeyCode::Null.into());
                match self.modal.dialog_mut() {
                    Some(dialog) if dialog.takes_text() => dialog.paste(&text),
                    _ => self.notices.show("Pasted text is ignored here.", theme::HELD, now),
                }
            }
            _ => {}
        }
    }

    fn note_key(&mut self, key: KeyEvent) {
        self.notices.note_key();
        self.modal.note_key(key, self.now);
    }

    fn press(&mut self, key: KeyEvent) {
        match keys::command(self.context(), key) {
            Some(Command::Quit) => self.quit = true,
            command if self.modal.dialog().is_some() => {
                if let Some(choice) = self.modal.press(key, command, self.now) {
                    self.carry_out(choice);
                }
            }
            Some(command) => self.run(command),
            None => {}
        }
    }

    fn run(&mut self, command: Command) {
        match self.body.run(command, &self.daemon, self.now) {
            Some(Response::Ask(question)) => self.modal.open(question),
            Some(Response::Refused(why)) => self.notices.show(why, theme::HELD, self.now),
            Some(Response::Request(request)) => self.requests.push(request),
            Some(Response::ReplayClosed) => {
                self.requests.push(Request::Work(Job::Close));
                self.say_where_the_draft_is();
            }
            None => {}
        }
    }

    fn carry_out(&mut self, choice: Choice) {
        match choice {
            Choice::Act(action) => {
                self.body.tabs.acting(&action);
                self.requests.push(Request::Act(action));
            }
            Choice::Filter(filter) => self.body.tabs.filter(filter, self.daemon.model()),
        }
    }

    fn context(&self) -> Context {
        self.modal.dialog().map_or(self.body.context(), Dialog::context)
    }
}

/// Events and time.
impl App {
    pub fn receive(&mut self, event: Event, now: Instant) {
        self.advance(now);
        match event {
            Event::Changed(changes) => self.apply(*changes),
            Event::Offline(cause) => self.daemon.go_offline(cause, now),
            Event::Agent(agent, detail) => self.body.tabs.sessions.described(agent, detail),
            Event::Decision(decision, detail) => self.body.tabs.decisions.described(decision, detail),
            Event::Page(query, page) => self.body.tabs.decisions.paged(&query, page),
            Event::Stats(query, stats) => self.body.tabs.review.counted(&query, stats),
            Event::Acted(action, Ok(())) => self.acted(action),
            Event::PartlyApproved { sent, waiting, needs } => self.notices.show_partly(sent, waiting, &needs, now),
            Event::Acted(Action::Publish(_), Err(error)) => {
                let key = key_for(Command::NewDraft);
                self.notices.show_error(&format!("{error}. The draft is kept; {key} starts a new one."));
            }
            Event::Acted(_, Err(error)) | Event::LivePolicy(Err(error)) | Event::PolicyInForce(Err(error)) => {
                self.notices.show_error(&error)
            }
            Event::Exported(sessions, export) => {
                if let Some(replay) = &mut self.body.replay {
                    replay.exported(&sessions, export);
                }
            }
            Event::LivePolicy(Ok(live)) => {
                self.requests.push(Request::Work(Job::Restart(live)));
                self.say_where_the_draft_is();
            }
            Event::PolicyInForce(Ok(policy)) => self.requests.push(Request::Work(Job::Compare(policy))),
            Event::PolicyHistory(history) => {
                if let Some(policies) = &mut self.body.policies {
                    policies.listed(history);
                }
            }
            Event::Policy(hash, policy) => {
                if let Some(policies) = &mut self.body.policies {
                    policies.fetched(hash, policy);
                }
            }
            Event::Suggestions(offered) => {
                if let Some(suggestions) = &mut self.body.suggestions {
                    suggestions.listed(offered);
                }
            }
            Event::Lasting(_, Err(error)) => self.notices.show_error(&error),
            Event::Lasting(approval, Ok(suggested)) => self.offer_lasting(&approval, suggested),
            Event::Progress(progress) => self.progress(progress),
            Event::Edited(Ok(())) => self.requests.push(Request::Work(Job::Reread)),
            Event::Edited(Err(error)) => self.notices.show_error(&error.to_string()),
        }
    }

    /// When the screen will next change by itself. An idle console has no such time.
    pub fn next_wake(&self) -> Option<Instant> {
        let playing = self.body.replay.as_ref().and_then(ReplayView::next_wake);
        let tick = self.daemon.until_next_tick().map(|wait| self.now + wait);
        [self.modal.next_wake(), self.notices.next_wake(), playing, tick].into_iter().flatten().min()
    }

    pub fn wake(&mut self, now: Instant) {
        self.advance(now);
        if let Some(replay) = &mut self.body.replay {
            replay.wake(now);
        }
        if let Some(choice) = self.modal.wake(now, self.daemon.why_cannot_act()) {
            self.carry_out(choice);
        }
    }

    fn advance(&mut self, now: Instant) {
        self.now = now;
        self.daemon.advance(now);
        self.notices.advance(now);
    }

    fn apply(&mut self, changes: Changes) {
        let (policy, from_snapshot) = (changes.watched.status.hash, changes.watched.snapshot.is_some());
        if policy != self.daemon.model().status.hash {
            self.notices.show(&format!("✓ A new policy is in force: {}", policy.short()), theme::GOOD, self.now);
        }
        self.body.tabs.observe(&changes, self.daemon.model());
        self.arrival |= self.daemon.apply(changes, self.now);
        self.body.tabs.catch_up(self.daemon.model(), from_snapshot);
        if let Some(dialog) = self.modal.dialog_mut() {
            dialog.review(self.daemon.model());
        }
    }

    /// The operator may have turned to something else meanwhile, and must not find another question under their hands.
    fn offer_lasting(&mut self, approval: &ApprovalId, Suggestions { base, suggestions, notes }: Suggestions) {
        let held =
            self.daemon.model().approvals.get(approval).filter(|_| self.context() == Context::View(Tab::Approvals));
        match (held.cloned(), suggestions.into_iter().next()) {
            (None, _) => {}
            (_, None) => self.notices.show_error(&notes.join(" ")),
            (held, Some(suggestion)) => {
                self.modal.open(Question::Accept(Box::new(Acceptance { base, suggestion, held })))
            }
        }
    }

    fn acted(&mut self, action: Action) {
        self.body.tabs.sessions.refetch();
        self.notices.show_done(&action, self.now);
        if let Action::Publish(publish) = action {
            self.requests.push(Request::Work(Job::Published(publish.text)));
        }
    }

    fn progress(&mut self, progress: Progress) {
        if let Progress::Edit(EditTarget { file, .. }) = &progress
            && !self.drafts.contains(file)
        {
            self.drafts.push(file.clone());
        }
        let Some(replay) = &mut self.body.replay else { return };
        match progress {
            Progress::Drafted(draft, run) => {
                if let (true, Some(dialog)) = (replay.drafted(draft, run), self.modal.dialog_mut()) {
                    dialog.make_stale("The draft was saved again. Look at it once more.");
                }
            }
            Progress::State(state) => replay.show_state(state),
            Progress::Edit(target) => self.to_edit = Some(target),
            Progress::Compared(comparison) => {
                replay.compared(*comparison).into_iter().for_each(|it| self.modal.open(it))
            }
            Progress::Failed(error) => {
                if let Some(error) = replay.failed(error.to_string()) {
                    self.notices.show_error(&error);
                }
            }
        }
    }

    fn say_where_the_draft_is(&mut self) {
        if let Some(file) = self.drafts.last() {
            self.notices.show(&format!("The draft is kept in {}", file.display()), theme::ACCENT, self.now);
        }
    }
}

/// The frame: the header, the body with any dialog over it, the notes and the hints.
impl App {
    pub fn draw(&mut self, buffer: &mut Buffer) {
        let (area, width, model) = (buffer.area, usize::from(buffer.area.width), self.daemon.model());
        self.legible = area.width >= MIN_SIZE.width && area.height >= MIN_SIZE.height;
        if !self.legible {
            let text = format!("{} waiting. The console needs {MIN_SIZE}.", model.approvals.len());
            return Phrase::draw_all(plain(text).wrapped(width), area, buffer);
        }
        let (header, notes) = (self.body.header(&self.daemon, self.now, width), self.notes(width));
        let rows = |lines: &[Phrase], most: u16| u16::try_from(lines.len()).unwrap_or(u16::MAX).min(most);
        let spare = area.height - MIN_BODY_ROWS - 1;
        let header_rows = rows(&header, spare);
        let [header_area, body_area, notes_area, hints_area] = area.layout(&Layout::vertical([
            Constraint::Length(header_rows),
            Constraint::Fill(1),
            Constraint::Length(rows(&notes, spare - header_rows)),
            Constraint::Length(1),
        ]));

        Phrase::draw_all(header, header_area, buffer);
        self.body.draw(model, body_area, buffer);
        if let Some(dialog) = self.modal.dialog_mut() {
            dialog.draw(model, body_area, buffer);
        }
        Phrase::draw_all(notes, notes_area, buffer);
        self.hints(width).draw(hints_area, buffer);
    }

    /// The frame has reached the terminal.
    pub fn drawn(&mut self, now: Instant) {
        self.modal.drawn(self.legible, now);
    }

    fn notes(&self, width: usize) -> Vec<Phrase> {
        let waiting = match self.body.context() {
            Context::View(Tab::Approvals) => None,
            Context::Replay | Context::Policies | Context::Suggestions => {
                footer::waiting(self.daemon.model(), Command::Back, width)
            }
            _ => footer::waiting(self.daemon.model(), Command::Show(Tab::Approvals), width),
        };
        waiting.into_iter().chain(self.notices.lines(self.body.replay.is_none(), width)).collect()
    }

    fn hints(&self, width: usize) -> Phrase {
        let offered = keys::bindings(self.context()).filter_map(|binding| {
            let command = binding.command;
            let (is_offered, better) = match self.modal.dialog() {
                Some(dialog) => (dialog.offers(command), None),
                None => (self.body.offers(command, &self.daemon), self.body.hint(command, self.daemon.model())),
            };
            let hint = better.unwrap_or(binding.hint);
            (is_offered && !hint.is_empty()).then_some((binding, hint))
        });
        footer::hints(offered, width)
    }
}
