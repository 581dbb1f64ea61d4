//! Whom a pause or a revocation reaches.

use remit_shared::Text;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::PausedSubject;

use crate::model::{Model, Session};
use crate::widgets::findings::quoted;
use crate::widgets::{Page, Phrase, count, dim, plain, styled, theme};

/// The rest are counted and not named.
const MAX_NAMED: usize = 12;

pub fn write_session(page: &mut Page, id: &SessionId, model: &Model) {
    let task = model.sessions.get(id).and_then(|session| session.view.task.as_ref());
    page.field("Session", plain(id).then(task.map(|task| plain(" ").then(quoted(task)))));
    page.gap();
}

/// These agents, and all below them.
pub fn write_agents(page: &mut Page, verb: &str, tops: &[AgentId], model: &Model) {
    let sessions = tops.iter().filter_map(|top| Some((model.sessions.get(&top.session)?, top)));
    let reached: Vec<_> = sessions.flat_map(|(session, top)| session.reach(top)).collect();
    let lead = plain(format!("{verb} ")).styled(count(reached.len(), "agent"), theme::STRONG);
    if let [only] = tops {
        write_session(page, &only.session, model);
        let names = reached.iter().take(MAX_NAMED).map(|agent| plain(agent.label()));
        let names = Phrase::join(names.chain((reached.len() > MAX_NAMED).then(|| dim("…"))), ", ");
        return page.line(lead.plain(": ").then(names));
    }
    page.line(lead.plain(" in ").styled(count(tops.len(), "marked session"), theme::STRONG).plain(":"));
    write_sessions(page, tops.iter().filter_map(|top| model.sessions.get(&top.session)));
}

/// The live sessions of these users.
pub fn write_subjects(page: &mut Page, verb: &str, subjects: &[Text], model: &Model) {
    let is_theirs = |session: &&Session| session.view.subject.as_ref().is_some_and(|it| subjects.contains(it));
    let sessions: Vec<_> = model.sessions.iter().filter(|session| session.is_live()).filter(is_theirs).collect();
    let names = Phrase::join(subjects.iter().map(|subject| styled(subject, theme::STRONG)), ", ");
    let reach = format!(", in {} and in any to come.", count(sessions.len(), "live session"));
    page.line(plain(format!("{verb} every agent of ")).then(names).plain(reach));
    write_sessions(page, sessions.into_iter());
}

pub fn write_paused(page: &mut Page, subjects: &[PausedSubject], model: &Model) {
    for paused in subjects {
        let since = dim(format!(" paused by {} at {}", paused.by, model.date_and_time(paused.at)));
        page.hanging(dim("- "), styled(&paused.subject, theme::STRONG).then(since));
    }
    page.gap();
}

pub fn pause_effect(paused: bool) -> Phrase {
    plain(match paused {
        true => "Their calls are denied, and told to retry, until you resume.",
        false => "Their calls are decided by the policy again, unless another pause still holds.",
    })
}

fn write_sessions<'a>(page: &mut Page, sessions: impl Iterator<Item = &'a Session>) {
    let (mut sessions, width) = (sessions.fuse(), page.width());
    for Session { view, .. } in sessions.by_ref().take(MAX_NAMED) {
        let subject = view.subject.as_ref().map(|subject| plain(format!(" {subject}")));
        let task = view.task.as_ref().map(|task| plain(" ").then(quoted(task)));
        page.line(dim(format!("- {}", view.session)).then(subject).then(task).clipped(width));
    }
    if let more @ 1.. = sessions.count() {
        page.line(dim(format!("- and {more} more")));
    }
    page.gap();
}
