//! Tells a person's confirmation from a held key, or from a paste with control characters in it.
//!
//! Most terminals report both as ordinary presses, so only their timing gives them away: a confirmation stands alone,
//! some time after its question reached the screen.

use std::time::{Duration, Instant};

use crossterm::event::KeyEvent;

/// Nobody reads a question faster.
const MIN_ON_SCREEN: Duration = Duration::from_millis(250);
/// Pasted keys follow each other faster, and typed ones do not.
const QUIET: Duration = Duration::from_millis(40);
/// Longer than the usual wait before a held key starts to repeat.
const MIN_BETWEEN_SAME_KEYS: Duration = Duration::from_millis(750);

#[derive(Default)]
pub struct Guard {
    last: Option<(KeyEvent, Instant)>,
    /// The last key came well after the one before it.
    last_stood_apart: bool,
    on_screen_since: Option<Instant>,
    /// When the confirmation counts, if nothing else has come by then.
    due: Option<Instant>,
}

impl Guard {
    /// Notes a key, and says whether it spoiled a confirmation by following too closely.
    pub fn key(&mut self, key: KeyEvent, now: Instant) -> bool {
        let apart = |(last, at)| now.duration_since(at) >= if last == key { MIN_BETWEEN_SAME_KEYS } else { QUIET };
        self.last_stood_apart = self.last.is_none_or(apart);
        self.last = Some((key, now));
        self.due.take().is_some()
    }

    /// Notes whether the frame just drawn shows the question.
    pub fn drawn(&mut self, shows_question: bool, now: Instant) {
        self.on_screen_since = shows_question.then(|| self.on_screen_since.unwrap_or(now));
    }

    /// Starts afresh, as if the question had not yet been shown.
    pub fn reset(&mut self) {
        (self.on_screen_since, self.due) = (None, None);
    }

    /// Takes the last key for a confirmation, and says whether it may be one.
    pub fn confirm(&mut self, now: Instant) -> bool {
        let read = self.on_screen_since.is_some_and(|since| now.duration_since(since) >= MIN_ON_SCREEN);
        self.due = (read && self.last_stood_apart).then(|| now + QUIET);
        self.due.is_some()
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// Whether a confirmation has now stood alone for long enough. It says so once.
    pub fn take_confirmation(&mut self, now: Instant) -> bool {
        self.due.take_if(|due| *due <= now).is_some()
    }
}
