//! What each dialog asks, and what a yes means.

use std::sync::Arc;

use ratatui::style::Style;
use remit_shared::Text;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{
    Answer, ApprovalView, Brief, Extent, Lifted, PauseGate, PauseSession, PauseSubject, PausedSubject, Resolve, Revoke,
    RevokeLift,
};

use super::acceptance::Acceptance;
use super::batch::Batch;
use super::publication::Publication;
use super::reach::{self, pause_effect, write_session};
use crate::keys::Tab;
use crate::messages::Action;
use crate::model::{HeldCall, Model};
use crate::views::filter::{self, Filter};
use crate::views::parts::{agent, card};
use crate::widgets::{Page, count, dim, plain, theme};

/// A question names what it is about when it opens, so that nothing that happens afterwards can redirect it.
pub enum Question {
    Approve(Arc<HeldCall>, Extent),
    ApproveAll(Box<Batch>),
    Deny(Arc<HeldCall>),
    DenyAll(Box<Batch>),
    /// One agent, or the roots of several sessions.
    Revoke(Vec<AgentId>),
    /// By their roots.
    PauseSessions(Vec<AgentId>, bool),
    PauseSubjects(Vec<Text>, bool),
    /// Any one of these, which are all who are paused, newest first.
    ResumeSubject(Vec<PausedSubject>),
    PauseGate(bool),
    Brief(SessionId),
    RevokeLift(SessionId, Vec<Lifted>),
    Publish(Box<Publication>),
    Accept(Box<Acceptance>),
    /// With the filter that the view has now.
    Filter(Tab, String),
}

pub enum Choice {
    Act(Action),
    Filter(Filter),
}

/// How a question is answered.
pub enum Form {
    /// By confirming one of these actions.
    Choices(Vec<String>),
    /// By writing a text under this label, and confirming that action.
    Text { label: &'static str, action: String },
    /// By editing this filter.
    Filter(String),
}

impl Question {
    pub fn title(&self) -> (&'static str, Style) {
        match self {
            Self::Approve(_, Extent::Once) => ("Approve this call, once?", theme::HELD),
            Self::Approve(_, Extent::Session) => ("Approve it, and stop asking in this session?", theme::HELD),
            Self::Deny(_) => ("Deny this call", theme::BAD),
            Self::ApproveAll(_) => ("Approve all of these calls, once each?", theme::HELD),
            Self::DenyAll(_) => ("Deny all of these calls", theme::BAD),
            Self::Revoke(agents) if agents.len() > 1 => ("Revoke these sessions?", theme::BAD),
            Self::Revoke(_) => ("Revoke this agent?", theme::BAD),
            Self::PauseSessions(roots, true) if roots.len() > 1 => ("Pause these sessions?", theme::HELD),
            Self::PauseSessions(roots, false) if roots.len() > 1 => ("Resume these sessions?", theme::HELD),
            Self::PauseSessions(_, true) => ("Pause this session?", theme::HELD),
            Self::PauseSessions(_, false) => ("Resume this session?", theme::HELD),
            Self::PauseSubjects(subjects, true) if subjects.len() > 1 => ("Pause these users?", theme::BAD),
            Self::PauseSubjects(subjects, false) if subjects.len() > 1 => ("Resume these users?", theme::HELD),
            Self::PauseSubjects(_, true) => ("Pause this user?", theme::BAD),
            Self::PauseSubjects(_, false) => ("Resume this user?", theme::HELD),
            Self::ResumeSubject(_) => ("Paused users", theme::HELD),
            Self::PauseGate(true) => ("Pause every session?", theme::BAD),
            Self::PauseGate(false) => ("End the pause on every session?", theme::HELD),
            Self::Brief(_) => ("Give the user's task", theme::ACCENT),
            Self::RevokeLift(..) => ("Start asking again?", theme::HELD),
            Self::Publish(publication) => (publication.title(), theme::BAD),
            Self::Accept(acceptance) => (acceptance.title(), theme::HELD),
            Self::Filter(Tab::Sessions, _) => ("Filter sessions", theme::ACCENT),
            Self::Filter(Tab::Approvals, _) => ("Filter held calls", theme::ACCENT),
            Self::Filter(..) => ("Filter decisions", theme::ACCENT),
        }
    }

    pub fn form(&self) -> Form {
        let only = |label: &str| Form::Choices(vec![label.into()]);
        match self {
            Self::Approve(_, Extent::Once) => only("Approve once"),
            Self::Approve(_, Extent::Session) => only("Approve for the session"),
            Self::Publish(_) => only("Make it live"),
            Self::Accept(acceptance) => only(acceptance.action_label()),
            Self::Revoke(_) => only("Revoke"),
            Self::PauseSessions(_, true) | Self::PauseSubjects(_, true) | Self::PauseGate(true) => only("Pause"),
            Self::PauseSessions(_, false) | Self::PauseSubjects(_, false) | Self::PauseGate(false) => only("Resume"),
            Self::ResumeSubject(subjects) => {
                Form::Choices(subjects.iter().map(|it| format!("Resume {}", it.subject)).collect())
            }
            Self::ApproveAll(batch) => only(&batch.label(if batch.needs_others() { "Say yes to" } else { "Approve" })),
            Self::DenyAll(batch) => Form::Text { label: "Note", action: batch.label("Deny") },
            Self::RevokeLift(_, lifts) => {
                Form::Choices((1..=lifts.len()).map(|n| format!("Revoke lift {n}")).collect())
            }
            Self::Deny(_) => Form::Text { label: "Note", action: "Deny".into() },
            Self::Brief(_) => Form::Text { label: "Task", action: "Give the task".into() },
            Self::Filter(_, text) => Form::Filter(text.clone()),
        }
    }

    /// It cannot be confirmed until every line of it has been on the screen.
    pub fn must_be_read(&self) -> bool {
        matches!(self, Self::ApproveAll(_) | Self::Accept(_))
    }

    /// It counts agents or names users, and that must stay true.
    pub fn follows_the_model(&self) -> bool {
        use Question::*;
        matches!(self, Revoke(_) | PauseSessions(..) | PauseSubjects(..) | PauseGate(_) | Brief(_))
    }

    /// Drops what the model has left behind, and says why it can no longer be answered if that was all.
    pub fn review(&mut self, model: &Model) -> Option<&'static str> {
        let ended = |agent: &AgentId| model.sessions.agent(agent).is_none_or(|agent| agent.ended.is_some());
        match self {
            Self::Approve(shown, _) | Self::Deny(shown) => why_stale(shown, model),
            Self::Accept(acceptance) => acceptance.held.as_ref().and_then(|shown| why_stale(shown, model)),
            Self::ApproveAll(batch) | Self::DenyAll(batch) => {
                batch.review(model);
                (batch.len() == 0).then_some("None of these calls still waits as it is shown.")
            }
            Self::Revoke(agents) if agents.iter().all(ended) => Some("This agent has ended."),
            Self::PauseSessions(roots, _) if roots.iter().all(ended) => Some("This session has ended."),
            Self::Revoke(agents) | Self::PauseSessions(agents, _) => {
                agents.retain(|agent| !ended(agent));
                None
            }
            Self::Brief(session) | Self::RevokeLift(session, _) => {
                ended(&session.agent(0)).then_some("This session has ended.")
            }
            Self::Publish(publication) => (publication.replaces() != model.status.hash)
                .then_some("Another policy has come into force. Look again."),
            Self::ResumeSubject(shown) => (!shown.iter().rev().eq(&model.status.paused_subjects))
                .then_some("A user has been paused or resumed. Look again."),
            Self::PauseSubjects(..) | Self::PauseGate(_) | Self::Filter(..) => None,
        }
    }

    /// What an answer comes to: the place of its choice, or its text.
    pub fn choose(&self, choice: usize, text: &str) -> Result<Choice, String> {
        let words = Some(text.trim()).filter(|words| !words.is_empty()).map(Into::into);
        let resolve = |held: &ApprovalView, verdict, note, extent| {
            Action::Resolve(Resolve { approval: held.approval.clone(), verdict, note, extent })
        };
        Ok(Choice::Act(match self {
            Self::Approve(held, extent) => resolve(held, Answer::Allow, None, Some(*extent)),
            Self::Deny(held) => resolve(held, Answer::Deny, words, None),
            Self::ApproveAll(batch) => batch.action(Answer::Allow, None),
            Self::DenyAll(batch) => batch.action(Answer::Deny, words),
            Self::Revoke(agents) => each(agents, |agent| Action::Revoke(Revoke { agent })),
            Self::PauseSessions(roots, paused) => {
                each(roots, |root| Action::PauseSession(PauseSession { session: root.session, paused: *paused }))
            }
            Self::PauseSubjects(subjects, paused) => {
                each(subjects, |subject| Action::PauseSubject(PauseSubject { subject, paused: *paused }))
            }
            Self::ResumeSubject(subjects) => {
                let subject = subjects.get(choice).ok_or("Choose a user first.")?.subject.clone();
                Action::PauseSubject(PauseSubject { subject, paused: false })
            }
            Self::PauseGate(paused) => Action::PauseGate(PauseGate { paused: *paused }),
            Self::Brief(session) => {
                Action::Brief(Brief { session: session.clone(), text: words.ok_or("Type the task first.")? })
            }
            Self::RevokeLift(session, lifts) => {
                let lift = lifts.get(choice).ok_or("Choose a lift first.")?.lift.id;
                Action::RevokeLift(RevokeLift { session: session.clone(), lift })
            }
            Self::Publish(publication) => publication.action(),
            Self::Accept(acceptance) => acceptance.action().ok_or("The edit does not fit the policy's file.")?,
            Self::Filter(view, _) => return filter::parse(*view, text).map(Choice::Filter),
        }))
    }

    pub fn write(&self, page: &mut Page, model: &Model) {
        match self {
            Self::Approve(held, extent) => {
                if *extent == Extent::Session {
                    write_lifts(page, held);
                }
                card::write_caller(page, held);
                card::write_call(page, held);
                card::write_needs(page, held, model);
            }
            Self::ApproveAll(batch) => batch.write(page, model),
            Self::DenyAll(batch) => {
                page.line(dim("Each agent receives your note, if you write one."));
                batch.write(page, model);
            }
            Self::Deny(held) => {
                page.line(dim("The agent receives your note, if you write one."));
                page.gap();
                card::write_caller(page, held);
                card::write_call(page, held);
            }
            Self::Revoke(agents) => {
                reach::write_agents(page, "This ends", agents, model);
                page.line(plain("All their calls are denied from now on. It cannot be undone."));
            }
            Self::PauseSessions(roots, paused) => {
                reach::write_agents(page, if *paused { "This pauses" } else { "This resumes" }, roots, model);
                page.line(pause_effect(*paused));
            }
            Self::PauseSubjects(subjects, paused) => {
                reach::write_subjects(page, if *paused { "This pauses" } else { "This resumes" }, subjects, model);
                page.line(pause_effect(*paused));
            }
            Self::ResumeSubject(subjects) => reach::write_paused(page, subjects, model),
            Self::PauseGate(paused) => {
                let agents = model.sessions.iter().flat_map(|session| &session.view.agents);
                let agents = count(agents.filter(|agent| agent.ended.is_none()).count(), "agent");
                let reach = format!("{agents} in {}", count(model.sessions.live(), "session"));
                page.line(plain("This reaches ").styled(reach, theme::STRONG).plain(", and any that come later."));
                page.line(pause_effect(*paused));
            }
            Self::Brief(session) => {
                write_session(page, session, model);
                page.line(plain("What you type counts as the user's own words: the actions and targets that it names will pass without a question."));
            }
            Self::RevokeLift(session, lifts) => {
                write_session(page, session, model);
                for (number, lifted) in (1..).zip(lifts) {
                    page.field(&format!("Lift {number}"), agent::lift(lifted).dim(format!(" ({})", lifted.by)));
                }
            }
            Self::Publish(publication) => publication.write(page),
            Self::Accept(acceptance) => acceptance.write(page),
            Self::Filter(view, _) => filter::write_help(page, *view),
        }
    }
}

fn why_stale(shown: &HeldCall, model: &Model) -> Option<&'static str> {
    match model.approvals.get(&shown.approval) {
        None => Some("This call no longer waits."),
        Some(now) if !now.asks_the_same(shown) => Some("This call has changed. Look at it again."),
        Some(_) => None,
    }
}

fn each<T: Clone>(objects: &[T], action: impl Fn(T) -> Action) -> Action {
    Action::several(objects.iter().cloned().map(action).collect())
}

fn write_lifts(page: &mut Page, held: &ApprovalView) {
    page.line(plain("For every agent in this session, Remit will stop asking about:"));
    held.findings.iter().filter_map(card::lift).for_each(|lift| page.hanging(dim("  - "), lift));
    let staying = held.findings.iter().map(|it| &it.finding).filter(|finding| finding.lift.is_none() && !finding.audit);
    page.beside(dim("Still asks: "), |page| staying.for_each(|finding| page.line(plain(&finding.message))));
    page.gap();
}
