//! The console driven by keys and events under a virtual clock, and read from its frames.

mod answers;
mod following;
mod groups;
mod pauses;
mod policies;
mod quorums;
mod replay;
mod review;
mod safety;
mod screens;
mod story;
mod suggestions;
mod typing;

use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers};
use jiff::tz::TimeZone;
use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Rect;
use remit_shared::protocol::{ApprovalView, Decisions, Update, WatchReply};

use super::App;
use crate::messages::{Action, Changes, Event, Request};
use crate::model::Model;

/// Between the keys of a person who is in no hurry.
const UNHURRIED: Duration = Duration::from_secs(1);

struct Console {
    app: App,
    now: Instant,
    size: (u16, u16),
    frame: Buffer,
    actions: Vec<Action>,
    /// Requests for data, which `serve` answers.
    requests: Vec<Request>,
}

impl Console {
    fn new() -> Self {
        Self::showing(story::first(), None)
    }

    fn showing(first: Changes, banner: Option<&str>) -> Self {
        let now = Instant::now();
        let app = App::new(first, banner.map(Into::into), TimeZone::UTC, now);
        let mut console =
            Self { app, now, size: (80, 24), frame: Buffer::default(), actions: vec![], requests: vec![] };
        console.turn();
        console
    }

    /// What the loop does after each event.
    fn turn(&mut self) {
        for request in self.app.take_requests() {
            match request {
                Request::Act(action) => self.actions.push(action),
                request => self.requests.push(request),
            }
        }
        self.frame = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
        self.app.draw(&mut self.frame);
        self.app.drawn(self.now);
    }

    fn wait(&mut self, time: Duration) -> &mut Self {
        let end = self.now + time;
        while let Some(wake) = self.app.next_wake().filter(|wake| *wake <= end) {
            self.now = wake;
            self.app.wake(wake);
            self.turn();
        }
        self.now = end;
        self
    }

    fn input(&mut self, input: Input) -> &mut Self {
        self.app.input(input, self.now);
        self.turn();
        self
    }

    /// Each key is followed by `gap`. `✔`, `⏎`, `⎋`, `→`, `⇥` and `⌫` stand for Ctrl-Y, Enter, Esc, Right, Tab and Backspace.
    fn keys(&mut self, keys: &str, gap: Duration) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '⏎' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                '→' => KeyCode::Right,
                '⇥' => KeyCode::Tab,
                '⌫' => KeyCode::Backspace,
                '✔' => KeyCode::Char('y'),
                other => KeyCode::Char(other),
            };
            let modifiers = if key == '✔' { KeyModifiers::CONTROL } else { KeyModifiers::NONE };
            self.input(Input::Key(KeyEvent::new(code, modifiers))).wait(gap);
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keys(keys, UNHURRIED)
    }

    fn paste(&mut self, text: &str) -> &mut Self {
        self.input(Input::Paste(text.into())).wait(UNHURRIED)
    }

    fn receive(&mut self, event: Event) -> &mut Self {
        self.app.receive(event, self.now);
        self.turn();
        self
    }

    fn hear(&mut self, updates: Vec<Update>, approvals: Option<Vec<ApprovalView>>) -> &mut Self {
        let Model { now, key, kind, groups, .. } = self.app.daemon.model();
        let (now, key, kind, groups) = (*now, key.clone(), *kind, groups.clone());
        let watched = WatchReply { updates, now, key, kind, groups, ..story::watched() };
        self.receive(Event::Changed(Box::new(Changes { watched, approvals: approvals.map(Into::into) })))
    }

    /// Answers the requests so far from the story.
    fn serve(&mut self) -> &mut Self {
        for request in std::mem::take(&mut self.requests) {
            self.receive(match request {
                Request::Agent(agent) => Event::Agent(agent.clone(), Ok(Box::new(story::agent_detail(&agent)))),
                Request::Decision(id) => Event::Decision(id, Ok(Box::new(story::decision_detail(id)))),
                Request::Page(query) => Event::Page(query, Ok(Decisions { decisions: vec![], next: None })),
                _ => continue,
            });
        }
        self
    }

    fn resize(&mut self, size: (u16, u16)) -> &mut Self {
        self.size = size;
        self.turn();
        self
    }

    fn screen(&self) -> String {
        let line = |row: Rect| {
            let (mut line, mut x) = (String::new(), 0);
            while let Some(cell) = self.frame.cell((x, row.y)) {
                line += cell.symbol();
                x += cell.cell_width().max(1);
            }
            line.trim_end().to_owned() + "\n"
        };
        self.frame.area.rows().map(line).collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "{text:?} is not in\n{}", self.screen());
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} is in\n{}", self.screen());
        self
    }

    #[track_caller]
    fn sent_nothing(&mut self) -> &mut Self {
        self.wait(UNHURRIED);
        assert_eq!(self.actions, [], "\n{}", self.screen());
        self
    }
}
