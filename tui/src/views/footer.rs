//! The foot of every screen: the call that waits, and the keys that work just now.

use crate::keys::{Binding, Command, Motion, key_for};
use crate::model::Model;
use crate::widgets::{Phrase, format_duration, plain, styled, theme};

/// A bar that names the oldest held call, and the key that leads to it.
pub fn waiting(model: &Model, way: Command, width: usize) -> Option<Phrase> {
    let mut calls = model.approvals.iter().filter(|call| model.deserves_attention(call));
    let oldest = calls.next()?;
    let how_many = match 1 + calls.count() {
        1 => " ? A call waits: ".into(),
        count => format!(" ? {count} calls wait: "),
    };
    let what = styled(how_many, theme::STRONG).plain(format!("{} wants {}", oldest.caller(), oldest.tool));
    let left = plain(format!("{} left · ", format_duration(oldest.expires.since(model.now))));
    let how = styled(format!("press {} ", key_for(way)), theme::STRONG);
    Some(what.against(left.then(how), width).patched(theme::HELD_BAR))
}

/// As many hints as fit. Those for help and for quitting always do.
pub fn hints(offered: impl Iterator<Item = (&'static Binding, &'static str)>, width: usize) -> Phrase {
    let hint = |(binding, words): (&Binding, &str)| {
        let key = match binding.command {
            Command::Move(Motion::Down) => "↑↓".into(),
            _ => binding.names().next().unwrap_or_default(),
        };
        styled(format!(" {key}"), theme::KEY).plain(format!(" {words} "))
    };
    let (always, mut others): (Vec<_>, Vec<_>) =
        offered.partition(|(binding, _)| matches!(binding.command, Command::Help | Command::Quit));
    let right = Phrase::join(always.into_iter().map(hint), "");
    let mut room = width.saturating_sub(right.width() + 1);
    // The way in and the way out come before a view's rarer keys.
    others.sort_by_key(|(binding, _)| match binding.command {
        Command::Approve | Command::ApproveForSession | Command::ApproveFromNowOn | Command::Deny => 0,
        Command::Confirm | Command::ApplyFilter => 0,
        Command::Edit | Command::Publish | Command::NextChange => 0,
        Command::Move(_) | Command::Open | Command::Back | Command::Play | Command::Summary => 1,
        Command::ApproveListed | Command::DenyListed => 3,
        _ => 2,
    });
    let fitting = others.into_iter().map(hint).map_while(|hint| {
        room = room.checked_sub(hint.width())?;
        Some(hint)
    });
    Phrase::join(fitting, "").against(right, width)
}
