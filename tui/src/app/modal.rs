//! The open dialog, if there is one. It takes every key, and gives a choice once a person has confirmed it.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};

use crate::keys::{Command, key_for};
use crate::views::{Choice, Dialog, Question};

const TOO_QUICK: &str = "That looked like a paste or a held key. Wait a moment, then confirm.";

/// Nobody reads a question faster.
const MIN_ON_SCREEN: Duration = Duration::from_millis(250);
/// Pasted keys follow each other faster, and typed ones do not.
const QUIET: Duration = Duration::from_millis(40);
/// Longer than the usual wait before a held key starts to repeat.
const MIN_BETWEEN_SAME_KEYS: Duration = Duration::from_millis(750);

#[derive(Default)]
pub struct Modal {
    dialog: Option<Dialog>,
    guard: Guard,
}

impl Modal {
    pub fn open(&mut self, question: Question) {
        self.dialog = Some(Dialog::new(question));
        self.guard.reset();
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        self.dialog.as_ref()
    }

    pub fn dialog_mut(&mut self) -> Option<&mut Dialog> {
        self.dialog.as_mut()
    }

    /// Must be told of every key, also while no dialog is open, since a confirmation is judged by the keys before it.
    pub fn note_key(&mut self, key: KeyEvent, now: Instant) {
        if self.guard.key(key, now)
            && let Some(dialog) = &mut self.dialog
        {
            dialog.show_error(TOO_QUICK);
        }
    }

    /// Takes a key, with the command that it is bound to. Only a filter is chosen at once: an action comes of
    /// [`Self::wake`], once its confirmation has stood alone.
    pub fn press(&mut self, key: KeyEvent, command: Option<Command>, now: Instant) -> Option<Choice> {
        let dialog = self.dialog.as_mut()?;
        match command {
            Some(Command::Back) => self.close(),
            Some(Command::ApplyFilter) => return self.take_choice(None),
            Some(Command::Confirm) => match dialog.choice() {
                Err(error) => dialog.show_error(error),
                Ok(_) if self.guard.confirm(now) => {}
                Ok(_) => dialog.show_error(TOO_QUICK),
            },
            Some(command) => dialog.navigate(command),
            None if dialog.takes_text() && key.code != KeyCode::Enter => dialog.type_key(key),
            None => {
                dialog.show_error(format!("Only {} confirms, so that stray typing cannot.", key_for(Command::Confirm)));
                // Someone who is typing words has not seen the question.
                self.guard.reset();
            }
        }
        None
    }

    /// A frame has reached the terminal. If it is not `legible`, it does not show the question.
    pub fn drawn(&mut self, legible: bool, now: Instant) {
        self.guard.drawn(legible && self.dialog.is_some(), now);
    }

    pub fn next_wake(&self) -> Option<Instant> {
        self.guard.due
    }

    /// The choice whose confirmation has now stood alone for long enough, if there is one.
    pub fn wake(&mut self, now: Instant, why_cannot_act: Option<&str>) -> Option<Choice> {
        if self.guard.take_confirmation(now) { self.take_choice(why_cannot_act) } else { None }
    }

    /// Closes the dialog and gives its choice or, if that is no longer possible, has the dialog say why.
    fn take_choice(&mut self, why_cannot_act: Option<&str>) -> Option<Choice> {
        let dialog = self.dialog.as_mut()?;
        match (dialog.choice(), why_cannot_act) {
            (Err(error), _) => dialog.show_error(error),
            (Ok(Choice::Act(_)), Some(why)) => dialog.show_error(why),
            (Ok(choice), _) => {
                self.close();
                return Some(choice);
            }
        }
        None
    }

    fn close(&mut self) {
        self.dialog = None;
        self.guard.reset();
    }
}

/// Tells a person's confirmation from a held key, or from a paste with control characters in it.
///
/// Most terminals report both as ordinary presses, so only their timing gives them away: a confirmation stands alone,
/// some time after its question reached the screen.
#[derive(Default)]
struct Guard {
    last: Option<(KeyEvent, Instant)>,
    /// The last key came well after the one before it.
    last_stood_apart: bool,
    on_screen_since: Option<Instant>,
    /// When the confirmation counts, if nothing else has come by then.
    due: Option<Instant>,
}

impl Guard {
    /// Notes a key, and says whether it spoiled a confirmation by following too closely.
    fn key(&mut self, key: KeyEvent, now: Instant) -> bool {
        let apart = |(last, at)| now.duration_since(at) >= if last == key { MIN_BETWEEN_SAME_KEYS } else { QUIET };
        self.last_stood_apart = self.last.is_none_or(apart);
        self.last = Some((key, now));
        self.due.take().is_some()
    }

    /// Notes whether the frame just drawn shows the question.
    fn drawn(&mut self, shows_question: bool, now: Instant) {
        self.on_screen_since = shows_question.then(|| self.on_screen_since.unwrap_or(now));
    }

    /// Starts afresh, as if the question had not yet been shown.
    fn reset(&mut self) {
        (self.on_screen_since, self.due) = (None, None);
    }

    /// Takes the last key for a confirmation, and says whether it may be one.
    fn confirm(&mut self, now: Instant) -> bool {
        let read = self.on_screen_since.is_some_and(|since| now.duration_since(since) >= MIN_ON_SCREEN);
        self.due = (read && self.last_stood_apart).then(|| now + QUIET);
        self.due.is_some()
    }

    /// Whether a confirmation has now stood alone for long enough. It says so once.
    fn take_confirmation(&mut self, now: Instant) -> bool {
        self.due.take_if(|due| *due <= now).is_some()
    }
}
