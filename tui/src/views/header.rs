//! The top of every screen: the views, the state of the gate, and anything about it that must not be missed.

use std::time::Duration;

use ratatui::style::Style;
use remit_shared::protocol::{KeyKind, Mode};

use crate::keys::{Command, Tab, key_for};
use crate::model::Model;
use crate::widgets::findings::file_name;
use crate::widgets::{Phrase, count, dim, format_duration, plain, styled, theme};

const TABS: [(Tab, &str); 4] = [
    (Tab::Sessions, "Sessions"),
    (Tab::Decisions, "Decisions"),
    (Tab::Approvals, "Approvals"),
    (Tab::Review, "Review"),
];
const MAX_ALERT_LINES: usize = 3;
const MAX_NAMED_SUBJECTS: usize = 5;

pub struct Outage<'a> {
    pub age: Duration,
    pub cause: &'a str,
}

pub fn lines(model: &Model, tab: Tab, outage: Option<Outage<'_>>, width: usize) -> Vec<Phrase> {
    let (tabs, state, waiting) = (tabs(tab), state(model, outage.is_some()), waiting(model));
    // The count's place is kept for it, so that an arrival does not move the screen.
    let mut lines = if tabs.width() + state.width() + " 100 waiting ".len() + 3 <= width {
        vec![tabs.against(state.plain("  ").then(waiting), width)]
    } else {
        vec![tabs.against(waiting, width), plain(" ").then(state)]
    };
    let mut alert = |text, style| lines.extend(alert(text, style, width));
    if let Some(Outage { age, cause }) = outage {
        alert(format!("OFFLINE · the data is {} old · reconnecting: {cause}", format_duration(age)), theme::BAD_BAR);
    }
    if model.status.mode == Mode::Audit {
        alert("AUDIT MODE · calls that break the policy are recorded, and still run".into(), theme::AUDIT_BAR);
    }
    let resumes =
        |command| if model.may_operate() { format!(" · {} resumes", key_for(command)) } else { String::new() };
    if model.status.paused {
        alert(
            format!("ALL PAUSED · every call is denied, and told to retry{}", resumes(Command::PauseGate)),
            theme::BAD_BAR,
        );
    }
    if let paused @ [_, ..] = model.status.paused_subjects.as_slice() {
        let names: Vec<&str> = paused.iter().rev().take(MAX_NAMED_SUBJECTS).map(|it| it.subject.as_str()).collect();
        let (users, more) =
            (count(paused.len(), "user").to_uppercase(), if names.len() < paused.len() { ", …" } else { "" });
        alert(
            format!("{users} PAUSED · {}{more}{}", names.join(", "), resumes(Command::ResumeSubject)),
            theme::HELD_BAR,
        );
    }
    if let changed @ [first, ..] = model.status.changed_tools.as_slice() {
        let shows = if model.may_operate() {
            format!(" · {} shows how", key_for(Command::Suggestions))
        } else {
            String::new()
        };
        let (tools, more) = (count(changed.len(), "tool").to_uppercase(), if changed.len() > 1 { ", …" } else { "" });
        alert(format!("{tools} CHANGED BY A SERVER · {first}{more}{shows}"), theme::HELD_BAR);
    }
    if let Some(error) = &model.status.error {
        let error =
            error.strip_prefix(model.status.path.trim_end_matches(file_name(&model.status.path))).unwrap_or(error);
        alert(format!("POLICY NOT LOADED, the last good one stays · {error}"), theme::BAD_BAR);
    }
    let lagging: Vec<_> =
        model.status.daemons.iter().filter_map(|daemon| Some((daemon, daemon.lag.as_ref()?))).collect();
    if let Some((daemon, lag)) = lagging.first() {
        let count = format!("{} OF {} DAEMONS BEHIND", lagging.len(), model.status.daemons.len());
        alert(format!("{count} · {} has policy {} · {lag}", daemon.name, daemon.policy.short()), theme::BAD_BAR);
    }
    lines
}

/// A bar across the screen.
pub fn alert(text: String, style: Style, width: usize) -> Vec<Phrase> {
    let mut wrapped = plain(text).wrapped(width.saturating_sub(2));
    let rest = wrapped.split_off(wrapped.len().min(MAX_ALERT_LINES - 1));
    wrapped.extend(rest.into_iter().reduce(Phrase::then));
    wrapped.into_iter().map(|line| plain(" ").then(line).fitted(width).patched(style)).collect()
}

/// All that a replay says of the live gate.
pub fn in_brief(model: &Model, offline: bool) -> Phrase {
    if offline { styled(" offline:", theme::BAD) } else { dim(" live:") }.then(waiting(model))
}

fn tabs(shown: Tab) -> Phrase {
    TABS.into_iter().fold(styled(" Remit ", theme::STRONG), |tabs, (tab, name)| {
        let label = styled(format!(" {} ", key_for(Command::Show(tab))), theme::KEY).plain(format!("{name} "));
        tabs.plain(" ").then(if tab == shown { label.patched(theme::SELECTED) } else { label })
    })
}

fn state(model: &Model, offline: bool) -> Phrase {
    let link = if offline { styled("○ offline", theme::BAD) } else { styled("● live", theme::GOOD) };
    let policy = plain(file_name(&model.status.path)).clipped(20).dim(format!(" {}", model.status.hash.short()));
    let rate = match model.rate.per_second(model.now) {
        rate @ 10.0.. => format!("{rate:>4.0}"),
        rate => format!("{rate:>4.1}"),
    };
    let key = match model.kind {
        KeyKind::Viewer => Some(dim(&model.key).clipped(16).styled(" (view only)", theme::HELD)),
        KeyKind::Approver => {
            let groups = Phrase::join(model.groups.iter().map(plain), ", ").clipped(16);
            Some(dim(&model.key).clipped(16).dim(" (").then(groups).dim(")"))
        }
        _ => (model.key != KeyKind::Operator.word()).then(|| dim(&model.key).clipped(16)),
    };
    let daemons = Some(model.status.daemons.len()).filter(|daemons| *daemons > 1);
    let daemons = daemons.map(|daemons| plain(daemons.to_string()).dim(" daemons"));
    Phrase::join([link, policy, plain(rate).dim(" calls/s")].into_iter().chain(daemons).chain(key), "  ")
}

fn waiting(model: &Model) -> Phrase {
    let count = model.approvals.len();
    styled(format!(" {count} waiting "), if count == 0 { theme::DIM } else { theme::HELD_BAR })
}
