//! A question in a box over the screen, answered by confirming it or with a line of text.

mod acceptance;
mod batch;
mod publication;
mod question;
mod reach;

use crossterm::event::{Event, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

pub use self::acceptance::Acceptance;
pub use self::batch::Batch;
pub use self::publication::Publication;
use self::question::Form;
pub use self::question::{Choice, Question};
use crate::keys::{Command, Context, key_for};
use crate::model::Model;
use crate::widgets::{Page, Panel, Phrase, Scroller, count, plain, styled, theme};

const WIDTH: u16 = 80;
/// A longer note or task is refused whole.
const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_TEXT_LINES: usize = 4;

pub struct Dialog {
    question: Question,
    /// What confirming may do. A filter has none.
    actions: Vec<String>,
    chosen: usize,
    /// With its label.
    text: Option<(&'static str, Input)>,
    scroller: Scroller,
    /// Why it can no longer be answered. It stays open all the same, so that keys meant for it go nowhere else.
    why_stale: Option<&'static str>,
    error: Option<String>,
}

impl Dialog {
    pub fn new(question: Question) -> Self {
        let (actions, text) = match question.form() {
            Form::Choices(actions) => (actions, None),
            Form::Text { label, action } => (vec![action], Some((label, Input::default()))),
            Form::Filter(text) => (Vec::new(), Some(("Filter", Input::new(text)))),
        };
        Self { question, actions, chosen: 0, text, scroller: Scroller::default(), why_stale: None, error: None }
    }

    pub fn context(&self) -> Context {
        match self.text {
            None => Context::Confirming,
            Some(_) if self.actions.is_empty() => Context::Filtering,
            Some(_) => Context::Writing,
        }
    }

    pub fn takes_text(&self) -> bool {
        self.text.is_some()
    }

    pub fn offers(&self, command: Command) -> bool {
        match command {
            Command::Back => true,
            _ if self.why_stale.is_some() => false,
            Command::Confirm => !self.is_unread(),
            Command::NextChoice | Command::PreviousChoice => self.actions.len() > 1,
            _ => true,
        }
    }

    /// The model has changed.
    pub fn review(&mut self, model: &Model) {
        self.why_stale = self.why_stale.or_else(|| self.question.review(model));
        match self.question.form() {
            Form::Choices(actions) => self.actions = actions,
            Form::Text { action, .. } => self.actions = vec![action],
            Form::Filter(_) => {}
        }
        if self.why_stale.is_none() && self.question.follows_the_model() {
            self.scroller.refresh();
        }
    }

    pub fn make_stale(&mut self, why: &'static str) {
        self.why_stale.get_or_insert(why);
    }

    pub fn show_error(&mut self, error: impl Into<String>) {
        self.error = Some(error.into());
    }

    /// What confirming would come to.
    pub fn choice(&self) -> Result<Choice, String> {
        match self.why_stale {
            Some(_) => Err("Nothing was sent.".into()),
            None if self.is_unread() => Err("Read to the end first.".into()),
            None => self.question.choose(self.chosen, self.text.as_ref().map_or("", |(_, input)| input.value())),
        }
    }

    pub fn navigate(&mut self, command: Command) {
        match command {
            Command::Move(motion) => {
                self.scroller.scroll(motion);
                self.error = None;
            }
            Command::NextChoice if self.chosen + 1 < self.actions.len() => self.chosen += 1,
            Command::PreviousChoice => self.chosen = self.chosen.saturating_sub(1),
            _ => {}
        }
    }

    pub fn type_key(&mut self, key: KeyEvent) {
        self.edit(|input| _ = input.handle_event(&Event::Key(key)));
    }

    pub fn paste(&mut self, text: &str) {
        // Terminals send a pasted line break as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.edit(|input| {
            let [before, after] = around_cursor(input);
            let cursor = input.cursor() + text.chars().count();
            *input = Input::new(format!("{before}{text}{after}")).with_cursor(cursor);
        });
    }

    pub fn draw(&mut self, model: &Model, screen: Rect, buffer: &mut Buffer) {
        buffer.set_style(screen, theme::DIM);
        // Slivers of the view on either side would only be noise.
        let column =
            if screen.width < WIDTH + 12 { screen } else { screen.centered_horizontally(Constraint::Max(WIDTH)) };
        let width = Panel::inside(column).width;
        let body = self.scroller.lay_out(width, |page| self.question.write(page, model));
        let foot_rows = self.foot(width.into()).len();
        if self.question.must_be_read() {
            self.scroller.skip_nothing();
        }
        let rows = |count: usize| u16::try_from(count).unwrap_or(u16::MAX);
        let area = column.centered_vertically(Constraint::Max(rows(body + foot_rows + 2)));
        let (lines, hidden) = self.scroller.window(Panel::inside(area).height.saturating_sub(rows(foot_rows)));
        // What it says depends on what is now in view.
        let foot = self.foot(width.into());
        let (title, style) = self.question.title();
        let panel = Panel::new(styled(title, style.bold())).border(style).footer(hidden);
        panel.draw(lines.into_iter().chain(foot), area, buffer);
    }

    fn is_unread(&self) -> bool {
        self.question.must_be_read() && self.scroller.unseen() != Some(0)
    }

    fn edit(&mut self, change: impl FnOnce(&mut Input)) {
        let Some((_, input)) = &mut self.text else { return };
        let mut changed = input.clone();
        change(&mut changed);
        if changed.value().len() > MAX_TEXT_BYTES {
            return self.show_error(format!("That would be more than {MAX_TEXT_BYTES} bytes."));
        }
        (*input, self.error) = (changed, None);
    }

    /// The lines under the body, which never scroll away.
    fn foot(&self, width: usize) -> Vec<Phrase> {
        let mut page = Page::new(width);
        page.line(Phrase::default());
        match self.why_stale {
            Some(why) => page.line(styled(format!(" {why} "), theme::BAD_BAR)),
            None => {
                self.text.iter().for_each(|(label, input)| page.section(label, |page| write_input(page, input)));
                self.actions
                    .get(self.chosen)
                    .into_iter()
                    .for_each(|action| page.line(self.keys(action).clipped(width)));
            }
        }
        self.error.iter().for_each(|error| page.line(styled(error, theme::BAD)));
        page.into_lines()
    }

    fn keys(&self, action: &str) -> Phrase {
        let key = |command| styled(format!("[ {} ]", key_for(command)), theme::KEY);
        let of_several =
            (self.actions.len() > 1).then(|| plain(format!(" ({} of {}) ←→", self.chosen + 1, self.actions.len())));
        let confirm = match self.is_unread() {
            true => styled("[ Space ]", theme::KEY).styled(" Read on: every value must be seen", theme::STRONG),
            false => key(Command::Confirm).styled(format!(" {action}"), theme::STRONG).then(of_several),
        };
        confirm.plain("   ").then(key(Command::Back)).plain(" Cancel")
    }
}

/// The lines around the cursor.
fn write_input(page: &mut Page, input: &Input) {
    let [before, after] = around_cursor(input);
    let lead = plain(before).styled("▏", theme::KEY);
    let cursor_line = lead.wrapped(page.width()).len();
    let lines = lead.plain(after).wrapped(page.width());
    let skipped = cursor_line.saturating_sub(MAX_TEXT_LINES);
    let hidden = lines.len().saturating_sub(MAX_TEXT_LINES);
    lines.into_iter().skip(skipped).take(MAX_TEXT_LINES).for_each(|line| page.line(line));
    if hidden > 0 {
        page.line(styled(format!("and {} out of view", count(hidden, "line")), theme::HELD));
    }
}

fn around_cursor(input: &Input) -> [String; 2] {
    let characters = || input.value().chars();
    [characters().take(input.cursor()).collect(), characters().skip(input.cursor()).collect()]
}
