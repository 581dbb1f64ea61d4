//! The console's state, and how events and time change it. Keys are in `input`, and the frame in `screen`.

mod guard;
mod input;
mod replay;
mod screen;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use remit_shared::protocol::{Answer, Extent};
use remit_shared::time::Timestamp;

use self::guard::Guard;
use crate::keys::{Command, Tab, key_for};
use crate::model::Model;
use crate::source::{Action, Changes, Event, Request};
use crate::views::{ApprovalsView, DecisionsView, Dialog, ReplayView, SessionsView, View};
use crate::widgets::{Phrase, Reader, styled, theme};
use crate::workbench::Job;

const NOTICE_TIME: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_secs(1);

pub struct App {
    model: Model,
    views: Views,
    tab: Tab,
    /// It takes the place of the views.
    replay: Option<ReplayView>,
    has_daemon: bool,
    drafts: Vec<PathBuf>,
    to_edit: Option<PathBuf>,
    dialog: Option<Dialog>,
    help: Option<Reader>,
    guard: Guard,
    banner: Option<String>,
    /// With no time to go, it stays until a key is pressed.
    notice: Option<(Phrase, Option<Instant>)>,
    /// Since when the daemon has been out of reach, and why.
    offline: Option<(Instant, String)>,
    /// A reading of the daemon's clock, and when it was taken.
    clock: (Timestamp, Instant),
    now: Instant,
    /// The last frame was large enough to show a dialog.
    legible: bool,
    requests: Vec<Request>,
    arrival: bool,
    quit: bool,
}

#[derive(Default)]
struct Views {
    sessions: SessionsView,
    decisions: DecisionsView,
    approvals: ApprovalsView,
}

impl App {
    pub fn new(first: Changes, banner: Option<String>, zone: TimeZone, now: Instant) -> Self {
        let mut app = Self { banner, ..Self::blank(Model::new(&first.news, zone), now) };
        app.apply(first);
        app
    }

    fn blank(model: Model, now: Instant) -> Self {
        Self {
            clock: (model.now, now),
            model,
            views: Views::default(),
            tab: Tab::Sessions,
            replay: None,
            has_daemon: true,
            drafts: Vec::new(),
            to_edit: None,
            dialog: None,
            help: None,
            guard: Guard::default(),
            banner: None,
            notice: None,
            offline: None,
            now,
            legible: false,
            requests: Vec::new(),
            arrival: false,
            quit: false,
        }
    }

    pub fn receive(&mut self, event: Event, now: Instant) {
        self.advance(now);
        match event {
            Event::Changed(changes) => self.apply(changes),
            Event::Offline(cause) => self.offline = Some((self.offline.take().map_or(now, |(since, _)| since), cause)),
            Event::Agent(agent, detail) => self.views.sessions.described(agent, detail),
            Event::Decision(decision, detail) => self.views.decisions.described(decision, detail),
            Event::Page(query, page) => self.views.decisions.paged(&query, page),
            Event::Acted(action, Ok(())) => {
                self.views.sessions.refetch();
                self.notify(styled(format!("✓ {}", done(&action)), theme::GOOD));
                if let Action::Publish(publish) = action {
                    self.requests.push(Request::Work(Job::Published(publish.text)));
                }
            }
            Event::Acted(Action::Publish(_), Err(error)) => {
                self.warn(&format!("{error}. The draft is kept; {} starts a new one.", key_for(Command::NewDraft)));
            }
            Event::Acted(_, Err(error)) | Event::LivePolicy(Err(error)) | Event::Edited(Err(error)) => {
                self.warn(&error)
            }
            Event::Exported(sessions, export) => {
                if let Some(replay) = &mut self.replay {
                    replay.exported(&sessions, export);
                }
            }
            Event::LivePolicy(Ok(live)) => {
                self.requests.push(Request::Work(Job::Restart(live)));
                self.say_where_the_draft_is();
            }
            Event::Progress(progress) => self.progress(progress),
            Event::Edited(Ok(())) => self.requests.push(Request::Work(Job::Reread)),
        }
    }

    /// When the screen will next change by itself. An idle console has no such time.
    pub fn next_wake(&self) -> Option<Instant> {
        let Model { approvals, rate, now, .. } = &self.model;
        let ticking = self.offline.is_some() || !approvals.is_empty() || rate.per_second(*now) > 0.0;
        // Ticks fall just after a countdown changes, so that it never skips a second.
        let left = approvals.first().map(|oldest| oldest.expires.since(*now)).filter(|left| !left.is_zero());
        let tick = left.map_or(TICK, |left| Duration::from_micros(u64::from(left.subsec_micros()) + 1));
        let notice = self.notice.as_ref().and_then(|(_, until)| *until);
        let playing = self.replay.as_ref().and_then(ReplayView::next_wake);
        [self.guard.due(), notice, playing, ticking.then(|| self.now + tick)].into_iter().flatten().min()
    }

    pub fn wake(&mut self, now: Instant) {
        self.advance(now);
        self.replay.iter_mut().for_each(|replay| replay.wake(now));
        if self.guard.take_confirmation(now) {
            self.commit();
        }
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        let wanted = match &mut self.replay {
            Some(replay) => replay.take_requests(),
            None => self.views.get_mut(self.tab).requests(&self.model),
        };
        self.requests.drain(..).chain(wanted).collect()
    }

    /// Whether a call has been held since this was last asked.
    pub fn take_arrival(&mut self) -> bool {
        std::mem::take(&mut self.arrival)
    }

    pub fn has_quit(&self) -> bool {
        self.quit
    }

    fn advance(&mut self, now: Instant) {
        let (reading, taken) = self.clock;
        let elapsed = u64::try_from(now.duration_since(taken).as_micros()).unwrap_or(u64::MAX);
        (self.now, self.model.now) = (now, Timestamp(reading.0.saturating_add(elapsed)));
        self.notice.take_if(|(_, until)| until.is_some_and(|until| until <= now));
    }

    fn apply(&mut self, Changes { news, approvals }: Changes) {
        (self.clock, self.offline) = ((news.now, self.now), None);
        if news.status.hash != self.model.status.hash {
            self.notify(styled(format!("✓ A new policy is in force: {}", news.status.hash.short()), theme::GOOD));
        }
        self.views.sessions.hear(&news, &self.model);
        self.views.decisions.hear(&news);
        self.views.approvals.hear(&news, approvals.as_deref(), &self.model);

        let afresh = news.snapshot.is_some();
        self.model.apply(news);
        if let Some(approvals) = approvals {
            let known: HashSet<_> = self.model.approvals.iter().map(|held| &held.approval).collect();
            self.arrival |= approvals.iter().any(|held| !known.contains(&held.approval));
            self.model.approvals = approvals;
        }

        self.views.sessions.settle(&self.model);
        if afresh {
            self.views.decisions.resume(&self.model);
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.review(&self.model);
        }
    }

    /// It stays until a key is pressed.
    fn warn(&mut self, error: &str) {
        self.notice = Some((styled(format!("✗ {error}"), theme::BAD.bold()), None));
    }

    fn notify(&mut self, notice: Phrase) {
        self.notice = Some((notice, Some(self.now + NOTICE_TIME)));
    }
}

impl Views {
    fn get(&self, tab: Tab) -> &dyn View {
        match tab {
            Tab::Sessions => &self.sessions,
            Tab::Decisions => &self.decisions,
            Tab::Approvals => &self.approvals,
        }
    }

    fn get_mut(&mut self, tab: Tab) -> &mut dyn View {
        match tab {
            Tab::Sessions => &mut self.sessions,
            Tab::Decisions => &mut self.decisions,
            Tab::Approvals => &mut self.approvals,
        }
    }
}

fn done(action: &Action) -> String {
    let pause = |paused| if paused { "Paused" } else { "Resumed" };
    match action {
        Action::Resolve(resolve) => match (resolve.verdict, resolve.extent) {
            (Answer::Deny, _) => format!("Denied {}", resolve.approval),
            (Answer::Allow, Some(Extent::Session)) => format!("Approved {} for its session", resolve.approval),
            (Answer::Allow, _) => format!("Approved {}", resolve.approval),
        },
        Action::Revoke(revoke) => format!("Revoked {} and all below it", revoke.agent),
        Action::PauseSession(it) => format!("{} session {}", pause(it.paused), it.session),
        Action::PauseGate(it) => format!("{} every session", pause(it.paused)),
        Action::Brief(brief) => format!("Gave session {} its task", brief.session),
        Action::Publish(_) => "The draft is now the policy file".into(),
        Action::RevokeLift(_) => "Revoked the lift: such calls will be held again".into(),
    }
}
