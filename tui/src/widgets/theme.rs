//! Styles by meaning. They use the terminal's own sixteen colours, and each stands beside a word or a sign.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use remit_shared::protocol::Verdict;

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dim();
pub const STRONG: Style = Style::new().bold();
pub const ACCENT: Style = Style::new().cyan();
pub const KEY: Style = ACCENT.bold();
pub const GOOD: Style = Style::new().green();
pub const HELD: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();
pub const AUDIT: Style = Style::new().magenta();
pub const REPLAY: Style = Style::new().blue();

pub const SELECTED: Style = Style::new().black().on_cyan().not_dim();
pub const HELD_BAR: Style = Style::new().black().on_yellow().not_dim();
pub const BAD_BAR: Style = Style::new().white().on_red().bold();
pub const AUDIT_BAR: Style = Style::new().white().on_magenta().bold();
pub const REPLAY_BAR: Style = Style::new().white().on_blue().not_dim();
/// Sets what the console wrote into a text apart from the same characters typed by its author.
pub const ESCAPE: Style = Style::new().magenta().reversed();

pub fn of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow => GOOD,
        Verdict::Ask => HELD,
        Verdict::Deny => BAD,
    }
}

/// For `NO_COLOR`. What stood out by its background is reversed instead.
pub fn remove_colour(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        if cell.bg != Color::Reset {
            cell.modifier |= Modifier::REVERSED;
        }
        (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
    }
}
