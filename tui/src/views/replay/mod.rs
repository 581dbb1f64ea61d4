//! A replay: recorded calls with their verdicts then and under a draft, one step at a time. It acts on no session.

mod calls;
mod frame;
mod header;

use std::path::Path;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::Text;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{PolicyFile, PolicyLine};

use self::frame::{Frame, panel};
use super::dialog::{Publication, Question};
use super::parts::summary;
use crate::keys::{Command, Motion};
use crate::messages::{Fetched, Request};
use crate::model::Model;
use crate::replayer::{Comparison, DraftState, GateState, Job, Run};
use crate::widgets::{Panel, Phrase, Scroller, count, dim, plain, styled, theme};

const PLAY_PAUSE: Duration = Duration::from_millis(500);
/// Scrubbing crosses the recording in this many presses.
const SCRUB_STOPS: usize = 20;

pub struct ReplayView {
    /// The sessions whose recording the daemon has yet to send.
    awaited: Option<Vec<SessionId>>,
    /// The call whose rule is to be opened in the editor, once the recording has been replayed.
    to_mend: Option<(AgentId, Text)>,
    /// The operator has asked to publish, and has pressed no key since.
    awaits_comparison: bool,
    /// It stays under the header until the next key.
    note: Option<String>,
    /// Why there is nothing to show.
    failure: Option<String>,
    run: Option<Box<Run>>,
    draft: DraftState,
    step: usize,
    /// It stays until the next one comes, so that moving does not flicker.
    state: Option<Box<GateState>>,
    /// Holds the session of `state`, and nothing live.
    model: Model,
    /// When the next step is taken, while playing.
    playing: Option<Instant>,
    /// What is being read in place of the calls.
    page: Option<OpenPage>,
    scroller: Scroller,
    rows: usize,
    requests: Vec<Request>,
}

#[derive(Clone, Copy, PartialEq)]
enum OpenPage {
    Call,
    Summary,
}

impl ReplayView {
    /// With no `sessions` to ask the daemon for, the replayer already has a recording.
    pub fn new(sessions: Option<Vec<SessionId>>, model: Model) -> Self {
        Self {
            requests: Vec::from_iter(sessions.clone().map(Request::Export)),
            awaited: sessions,
            to_mend: None,
            awaits_comparison: false,
            note: None,
            failure: None,
            run: None,
            draft: DraftState::default(),
            step: 0,
            state: None,
            model,
            playing: None,
            page: None,
            scroller: Scroller::default(),
            rows: 0,
        }
    }

    /// Replays a call's session, goes to the call, and opens the draft at the line that stopped it.
    pub fn mending(agent: AgentId, call: Text, model: Model) -> Self {
        let view = Self::new(Some(vec![agent.session.clone()]), model);
        Self { to_mend: Some((agent, call)), ..view }
    }

    pub fn exported(&mut self, sessions: &[SessionId], export: Fetched<(String, PolicyFile)>) {
        if self.awaited.take_if(|awaited| awaited == sessions).is_none() {
            return;
        }
        let name = if let [only] = sessions { format!("session {only}") } else { count(sessions.len(), "session") };
        match export {
            Ok((recording, live)) => self.requests.push(Request::Work(Job::Open { name, recording, live })),
            Err(error) => self.failure = Some(error),
        }
    }

    /// Says whether the draft now reads differently.
    pub fn drafted(&mut self, draft: DraftState, run: Option<Box<Run>>) -> bool {
        if self.awaited.is_some() {
            return false;
        }
        self.run = run.or(self.run.take());
        self.step = self.step.min(self.steps().saturating_sub(1));
        self.scroller.refresh();
        let has_changed = std::mem::replace(&mut self.draft, draft).text != self.draft.text;
        if let Some((agent, call)) = self.to_mend.take() {
            self.mend(&agent, &call);
        }
        has_changed
    }

    /// The question whether to publish, if the operator still waits for it.
    pub fn compared(&mut self, comparison: Comparison) -> Option<Question> {
        let is_wanted = std::mem::take(&mut self.awaits_comparison) && comparison.text == self.draft.text;
        is_wanted.then(|| Question::Publish(Box::new(Publication::Draft(comparison))))
    }

    pub fn show_state(&mut self, state: Box<GateState>) {
        self.model.show_only(state.session.clone());
        self.state = Some(state);
        self.scroller.refresh();
    }

    /// Gives the error back if there is a replay on screen, which it should not replace.
    pub fn failed(&mut self, error: String) -> Option<String> {
        if self.run.is_some() {
            return Some(error);
        }
        self.failure = Some(error);
        None
    }

    pub fn next_wake(&self) -> Option<Instant> {
        self.playing
    }

    pub fn wake(&mut self, now: Instant) {
        if self.playing.is_some_and(|due| due <= now) {
            self.seek(self.step + 1);
            self.playing = (self.step + 1 < self.steps()).then(|| now + PLAY_PAUSE);
        }
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    pub fn is_reading(&self) -> bool {
        self.page.is_some()
    }

    pub fn offers(&self, command: Command) -> bool {
        let Some(run) = &self.run else { return false };
        match command {
            Command::Publish => self.why_not_publish().is_none(),
            Command::NewDraft => self.draft.base.as_ref().is_some_and(|base| base.text != self.draft.text),
            Command::NextChange | Command::PreviousChange => !run.marked.is_empty(),
            Command::Edit | Command::Summary => true,
            Command::Open | Command::Play => self.page.is_none() && self.steps() > 0,
            Command::Back => self.page.is_some(),
            _ => self.steps() > 0,
        }
    }

    pub fn why_not_publish(&self) -> Option<&'static str> {
        match &self.draft.base {
            _ if self.run.is_none() => Some("There is no draft yet."),
            None => Some("A recording has no daemon to publish to."),
            Some(_) if self.draft.problem.is_some() => Some("The draft does not load."),
            Some(base) => (base.text == self.draft.text).then_some("The draft is the same as the live policy."),
        }
    }

    pub fn hint(&self, command: Command) -> Option<&'static str> {
        match command {
            Command::Move(Motion::Down) if self.page.is_some() => Some("scroll"),
            Command::Back if self.page.is_some() => Some("back"),
            Command::Summary if self.page == Some(OpenPage::Summary) => Some("calls"),
            Command::Play if self.playing.is_some() => Some("stop"),
            _ => None,
        }
    }

    pub fn run(&mut self, command: Command, now: Instant) {
        (self.awaits_comparison, self.note) = (command == Command::Publish, None);
        let was_playing = self.playing.take().is_some();
        let marked = self.run.as_ref().map_or(&[][..], |run| &run.marked);
        let next = marked.iter().find(|at| **at > self.step).or(marked.first()).copied();
        let previous = marked.iter().rfind(|at| **at < self.step).or(marked.last()).copied();
        let stride = self.steps().div_ceil(SCRUB_STOPS);
        match command {
            Command::Move(motion) if self.page.is_some() => self.scroller.scroll(motion),
            Command::Move(motion) => self.seek(motion.apply(self.step, self.steps(), self.rows)),
            Command::ScrubBack => self.seek(self.step.saturating_sub(stride)),
            Command::ScrubOn => self.seek(self.step + stride),
            Command::NextChange => self.seek(next.unwrap_or(self.step)),
            Command::PreviousChange => self.seek(previous.unwrap_or(self.step)),
            Command::Play if !was_playing => {
                self.seek(if self.step + 1 == self.steps() { 0 } else { self.step });
                self.playing = Some(now + PLAY_PAUSE);
            }
            Command::Open => self.open(Some(OpenPage::Call)),
            Command::Summary if self.page != Some(OpenPage::Summary) => self.open(Some(OpenPage::Summary)),
            Command::Summary | Command::Back => self.open(None),
            Command::Edit => self.requests.push(Request::Work(Job::Edit(self.line_to_edit()))),
            Command::NewDraft => self.requests.push(Request::LivePolicy),
            Command::Publish => self.requests.push(Request::PolicyInForce),
            _ => {}
        }
    }

    /// `live` is what the daemon has waiting, if there is a daemon.
    pub fn header(&self, live: Option<Phrase>, width: usize) -> Vec<Phrase> {
        let note = self.note.iter().flat_map(|note| styled(note, theme::HELD).wrapped(width.saturating_sub(1)));
        let mut lines = header::lines(self.run.as_deref(), &self.draft, live, width);
        lines.extend(note.map(|line| plain(" ").then(line)));
        lines
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer) {
        let Some(run) = self.run.as_deref().filter(|run| !run.calls.is_empty()) else {
            let note = match (&self.failure, &self.run) {
                (Some(error), _) => styled(format!("Cannot replay: {error}"), theme::BAD),
                (None, Some(_)) => dim("No call was made in this recording."),
                (None, None) => dim("Reading the recording…"),
            };
            return panel("Calls").draw(note.wrapped(Panel::inside(area).width.into()), area, buffer);
        };
        let frame = Frame { run, step: self.step, state: self.state.as_deref(), model: &self.model };
        let [line, body] = area.layout(&Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]));
        frame.timeline(self.playing.is_some(), line.width.into()).draw(line, buffer);
        match self.page {
            Some(OpenPage::Call) => self.scroller.draw(panel("Call"), body, buffer, |page| frame.write_call(page)),
            Some(OpenPage::Summary) => self.scroller.draw(panel("Summary"), body, buffer, |page| {
                summary::write_totals(page, &run.report);
                page.gap();
                summary::write_causes(page, &run.report);
                page.section("Draft", |page| self.draft.file.iter().for_each(|file| page.line(plain(file.display()))));
            }),
            None => self.rows = frame.draw(body, buffer),
        }
    }

    fn mend(&mut self, agent: &AgentId, call: &str) {
        let Some(step) = self.run.as_ref().and_then(|run| run.recording.step_of(agent, call)) else { return };
        self.seek(step);
        match self.cause().filter(|line| Path::new(&line.file) != self.draft.path) {
            Some(line) => self.note = Some(format!("Its rule is at {line}, an included file, which no draft covers.")),
            None => self.requests.push(Request::Work(Job::Edit(self.line_to_edit()))),
        }
    }

    /// Where the draft does not load, or else where it stops the selected call.
    fn line_to_edit(&self) -> Option<u32> {
        match &self.draft.problem {
            Some(problem) => problem.line.as_ref().map(|(number, _)| *number),
            None => self.cause().filter(|line| Path::new(&line.file) == self.draft.path).map(|line| line.line),
        }
    }

    /// The line behind the selected call's verdict under the draft or, failing that, behind any of its findings.
    fn cause(&self) -> Option<&PolicyLine> {
        let call = self.run.as_ref()?.calls.get(self.step)?;
        let placed = call.findings.iter().map(|it| &it.finding).filter(|finding| finding.line.is_some());
        placed.min_by_key(|finding| (finding.audit, finding.verdict != call.verdict))?.line.as_ref()
    }

    fn steps(&self) -> usize {
        self.run.as_ref().map_or(0, |run| run.calls.len())
    }

    fn open(&mut self, page: Option<OpenPage>) {
        (self.page, self.scroller) = (page, Scroller::default());
    }

    fn seek(&mut self, step: usize) {
        self.step = step.min(self.steps().saturating_sub(1));
        self.open(self.page.filter(|page| *page == OpenPage::Call));
        self.requests.push(Request::Work(Job::Seek(self.step)));
    }
}
