//! The lines above the hints: the latest notice, and the banner.

use std::time::{Duration, Instant};

use ratatui::style::Style;
use remit_shared::protocol::{Answer, Extent};

use crate::messages::Action;
use crate::widgets::{Phrase, plain, styled, theme};

const NOTICE_TIME: Duration = Duration::from_secs(5);

pub struct Notices {
    latest: Option<Notice>,
    banner: Option<String>,
}

struct Notice {
    text: Phrase,
    /// Without it, the notice stays until a key is pressed.
    until: Option<Instant>,
}

impl Notices {
    pub fn new(banner: Option<String>) -> Self {
        Self { latest: None, banner }
    }

    /// It stays for a few seconds.
    pub fn show(&mut self, text: &str, style: Style, now: Instant) {
        self.latest = Some(Notice { text: styled(text, style), until: Some(now + NOTICE_TIME) });
    }

    pub fn show_done(&mut self, action: &Action, now: Instant) {
        self.show(&format!("✓ {}", done(action)), theme::GOOD, now);
    }

    /// It stays until a key is pressed.
    pub fn show_error(&mut self, error: &str) {
        self.latest = Some(Notice { text: styled(format!("✗ {error}"), theme::BAD.bold()), until: None });
    }

    pub fn note_key(&mut self) {
        self.latest.take_if(|notice| notice.until.is_none());
    }

    pub fn next_wake(&self) -> Option<Instant> {
        self.latest.as_ref()?.until
    }

    pub fn advance(&mut self, now: Instant) {
        self.latest.take_if(|notice| notice.until.is_some_and(|until| until <= now));
    }

    pub fn lines(&self, with_banner: bool, width: usize) -> Vec<Phrase> {
        let notice = self.latest.iter().map(|notice| notice.text.clone());
        let banner = self.banner.iter().filter(|_| with_banner);
        let banner = banner.flat_map(|banner| banner.lines()).map(|line| styled(line, theme::ACCENT));
        let wrapped = notice.chain(banner).flat_map(|note| note.wrapped(width.saturating_sub(1)));
        wrapped.map(|line| plain(" ").then(line)).collect()
    }
}

fn done(action: &Action) -> String {
    let pause = |paused| if paused { "Paused" } else { "Resumed" };
    match action {
        Action::Resolve(resolve) => match (resolve.verdict, resolve.extent) {
            (Answer::Deny, _) => format!("Denied {}", resolve.approval),
            (_, Some(Extent::Session)) => format!("Approved {} for its session", resolve.approval),
            _ => format!("Approved {}", resolve.approval),
        },
        Action::Revoke(revoke) => format!("Revoked {} and all below it", revoke.agent),
        Action::PauseSession(it) => format!("{} session {}", pause(it.paused), it.session),
        Action::PauseGate(it) => format!("{} every session", pause(it.paused)),
        Action::Brief(brief) => format!("Gave session {} its task", brief.session),
        Action::Publish(_) => "The draft is now the policy file".into(),
        Action::Restore(restore) => format!("Restored policy {}", restore.hash.short()),
        Action::RevokeLift(_) => "Revoked the lift: such calls will be held again".into(),
    }
}
