//! What each dialog asks, and what a yes means.

use ratatui::style::Style;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{
    Answer, ApprovalView, Brief, Check, Extent, Lifted, ListDecisions, PauseGate, PauseSession, Resolve, Revoke,
    RevokeLift,
};

use super::filter;
use super::publication::Publication;
use crate::messages::Action;
use crate::model::Model;
use crate::views::parts::{agent, card};
use crate::widgets::findings::quoted;
use crate::widgets::{Page, Phrase, count, dim, plain, styled, theme};

/// A question names what it is about when it opens, so that nothing that happens afterwards can redirect it.
pub enum Question {
    Approve(Box<ApprovalView>, Extent),
    Deny(Box<ApprovalView>),
    Revoke(AgentId),
    PauseSession(SessionId, bool),
    PauseGate(bool),
    Brief(SessionId),
    RevokeLift(SessionId, Vec<Lifted>),
    Publish(Box<Publication>),
    FilterSessions(String),
    FilterDecisions(String),
}

pub enum Choice {
    Act(Action),
    FilterSessions(String),
    FilterDecisions(ListDecisions),
}

/// How a question is answered.
pub enum Form {
    /// By confirming one of these actions.
    Choices(Vec<String>),
    /// By writing a text under this label, and confirming that action.
    Text { label: &'static str, action: &'static str },
    /// By editing this filter.
    Filter(String),
}

impl Question {
    pub fn title(&self) -> (&'static str, Style) {
        match self {
            Self::Approve(_, Extent::Once) => ("Approve this call, once?", theme::HELD),
            Self::Approve(_, Extent::Session) => ("Approve it, and stop asking in this session?", theme::HELD),
            Self::Deny(_) => ("Deny this call", theme::BAD),
            Self::Revoke(_) => ("Revoke this agent?", theme::BAD),
            Self::PauseSession(_, true) => ("Pause this session?", theme::HELD),
            Self::PauseSession(_, false) => ("Resume this session?", theme::HELD),
            Self::PauseGate(true) => ("Pause every session?", theme::BAD),
            Self::PauseGate(false) => ("End the pause on every session?", theme::HELD),
            Self::Brief(_) => ("Give the user's task", theme::ACCENT),
            Self::RevokeLift(..) => ("Start asking again?", theme::HELD),
            Self::Publish(publication) => (publication.title(), theme::BAD),
            Self::FilterSessions(_) => ("Filter sessions", theme::ACCENT),
            Self::FilterDecisions(_) => ("Filter decisions", theme::ACCENT),
        }
    }

    pub fn form(&self) -> Form {
        let only = |label: &str| Form::Choices(vec![label.into()]);
        match self {
            Self::Approve(_, Extent::Once) => only("Approve once"),
            Self::Approve(_, Extent::Session) => only("Approve for the session"),
            Self::Publish(_) => only("Make it live"),
            Self::Revoke(_) => only("Revoke"),
            Self::PauseSession(_, true) | Self::PauseGate(true) => only("Pause"),
            Self::PauseSession(_, false) | Self::PauseGate(false) => only("Resume"),
            Self::RevokeLift(_, lifts) => {
                Form::Choices((1..=lifts.len()).map(|n| format!("Revoke lift {n}")).collect())
            }
            Self::Deny(_) => Form::Text { label: "Note", action: "Deny" },
            Self::Brief(_) => Form::Text { label: "Task", action: "Give the task" },
            Self::FilterSessions(text) | Self::FilterDecisions(text) => Form::Filter(text.clone()),
        }
    }

    /// Why it can no longer be answered, if the model has moved on.
    pub fn why_stale(&self, model: &Model) -> Option<&'static str> {
        let ended = |agent: &AgentId| model.sessions.agent(agent).is_none_or(|agent| agent.ended.is_some());
        match self {
            Self::Approve(shown, _) | Self::Deny(shown) => match model.approval(&shown.approval) {
                None => Some("This call no longer waits."),
                Some(now) if !same_question(now, shown) => Some("This call has changed. Look at it again."),
                Some(_) => None,
            },
            Self::Revoke(agent) => ended(agent).then_some("This agent has ended."),
            Self::PauseSession(session, _) | Self::Brief(session) | Self::RevokeLift(session, _) => {
                ended(&session.agent(0)).then_some("This session has ended.")
            }
            Self::Publish(publication) => (publication.replaces() != model.status.hash)
                .then_some("Another policy has come into force. Look again."),
            Self::PauseGate(_) | Self::FilterSessions(_) | Self::FilterDecisions(_) => None,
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
            Self::Revoke(agent) => Action::Revoke(Revoke { agent: agent.clone() }),
            Self::PauseSession(session, paused) => {
                Action::PauseSession(PauseSession { session: session.clone(), paused: *paused })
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
            Self::FilterSessions(_) => return Ok(Choice::FilterSessions(text.trim().into())),
            Self::FilterDecisions(_) => return filter::parse(text).map(Choice::FilterDecisions),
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
            }
            Self::Deny(held) => {
                page.line(dim("The agent receives your note, if you write one."));
                page.gap();
                card::write_caller(page, held);
                card::write_call(page, held);
            }
            Self::Revoke(agent) => {
                write_reach(page, "This ends", agent, model);
                page.line(plain("All their calls are denied from now on. It cannot be undone."));
            }
            Self::PauseSession(session, paused) => {
                write_reach(page, if *paused { "This pauses" } else { "This resumes" }, &session.agent(0), model);
                page.line(plain(pause_effect(*paused)));
            }
            Self::PauseGate(paused) => {
                let agents = model.sessions.iter().flat_map(|session| &session.view.agents);
                let agents = count(agents.filter(|agent| agent.ended.is_none()).count(), "agent");
                let reach = format!("{agents} in {}", count(model.sessions.live(), "session"));
                page.line(plain("This reaches ").styled(reach, theme::STRONG).plain(", and any that come later."));
                page.line(plain(pause_effect(*paused)));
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
            Self::FilterSessions(_) => page.line(dim("Part of a task, subject, agent's name, role or session id.")),
            Self::FilterDecisions(_) => {
                page.line(dim("Words from an agent's name, a tool, arguments or a reason, and any of:"));
                page.hanging(styled("verdict: ", theme::ACCENT), plain("allow, ask or deny"));
                page.hanging(styled("check:   ", theme::ACCENT), plain(Check::WORDS.join(", ")));
                page.line(
                    styled("tool:", theme::ACCENT)
                        .plain("NAME  ")
                        .styled("agent:", theme::ACCENT)
                        .plain("ID  ")
                        .styled("session:", theme::ACCENT)
                        .plain("ID"),
                );
            }
        }
    }
}

/// A retry takes an approval over under a new call id, and that alone changes nothing.
fn same_question(now: &ApprovalView, shown: &ApprovalView) -> bool {
    (&now.agent, &now.tool, &now.args, &now.cwd, &now.links, &now.findings)
        == (&shown.agent, &shown.tool, &shown.args, &shown.cwd, &shown.links, &shown.findings)
}

fn write_lifts(page: &mut Page, held: &ApprovalView) {
    page.line(plain("For every agent in this session, Remit will stop asking about:"));
    held.findings.iter().filter_map(card::lift).for_each(|lift| page.hanging(dim("  - "), lift));
    let staying = held.findings.iter().map(|it| &it.finding).filter(|finding| finding.lift.is_none() && !finding.audit);
    page.beside(dim("Still asks: "), |page| staying.for_each(|finding| page.line(plain(&finding.message))));
    page.gap();
}

fn write_session(page: &mut Page, id: &SessionId, model: &Model) {
    let task = model.sessions.get(id).and_then(|session| session.view.task.as_ref());
    page.field("Session", plain(id).then(task.map(|task| plain(" ").then(quoted(task)))));
    page.gap();
}

fn write_reach(page: &mut Page, verb: &str, top: &AgentId, model: &Model) {
    /// The rest are counted and not named.
    const MAX_NAMED: usize = 12;
    write_session(page, &top.session, model);
    let reached: Vec<_> = model.sessions.get(&top.session).into_iter().flat_map(|session| session.reach(top)).collect();
    let names = reached.iter().take(MAX_NAMED).map(|agent| plain(agent.label()));
    let names = Phrase::join(names.chain((reached.len() > MAX_NAMED).then(|| dim("…"))), ", ");
    page.line(plain(format!("{verb} ")).styled(count(reached.len(), "agent"), theme::STRONG).plain(": ").then(names));
}

fn pause_effect(paused: bool) -> &'static str {
    match paused {
        true => "Their calls are denied, and told to retry, until you resume.",
        false => "Their calls are decided by the policy again, unless another pause still holds.",
    }
}
