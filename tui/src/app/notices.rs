//! The lines above the hints: the latest notice, and the banner.

use std::time::{Duration, Instant};

use ratatui::style::Style;
use remit_shared::protocol::{Answer, Extent, Need};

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

    /// Of the calls that a yes was `sent` for, some are still `waiting`, the first of them with these `needs`.
    pub fn show_partly(&mut self, sent: usize, waiting: usize, needs: &[Need], now: Instant) {
        let needs = needs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ");
        let text = match sent {
            1 => format!("✓ Your yes counts. The call still waits, with {needs}"),
            _ => format!("✓ Your yes counts for {sent} calls. Still waiting: {waiting}, with {needs}"),
        };
        self.show(&text, theme::GOOD, now);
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
        Action::PauseSubject(it) => format!("{} every agent of {}", pause(it.paused), it.subject),
        Action::Several(actions) => {
            let (verb, noun) = match actions.first() {
                Some(Action::Resolve(it)) => (if it.verdict == Answer::Deny { "Denied" } else { "Approved" }, "calls"),
                Some(Action::Revoke(_)) => ("Revoked", "sessions"),
                Some(Action::PauseSession(it)) => (pause(it.paused), "sessions"),
                Some(Action::PauseSubject(it)) => (pause(it.paused), "users"),
                _ => ("Sent", "requests"),
            };
            format!("{verb} {} {noun}", actions.len())
        }
        Action::PauseGate(it) => format!("{} every session", pause(it.paused)),
        Action::Brief(brief) => format!("Gave session {} its task", brief.session),
        Action::Publish(_) => "The draft is now the policy file".into(),
        Action::Accept(Some(answer), _) => format!("Approved {}, and wrote that into the policy", answer.approval),
        Action::Accept(None, _) => "Wrote it into the policy".into(),
        Action::Restore(restore) => format!("Restored policy {}", restore.hash.short()),
        Action::RevokeLift(_) => "Revoked the lift: such calls will be held again".into(),
    }
}
