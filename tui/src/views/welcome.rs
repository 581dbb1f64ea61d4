//! What a console with no sessions says.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};

use crate::widgets::{Page, Panel, Phrase, dim, plain, styled, theme};

const WIDTH: u16 = 70;

pub fn draw(area: Rect, buffer: &mut Buffer) {
    Panel::new(styled("Sessions", theme::STRONG)).draw([], area, buffer);
    let column = Panel::inside(area).centered_horizontally(Constraint::Max(WIDTH));
    let mut page = Page::new(column.width.into());
    let code = |text| styled(text, theme::ACCENT);
    page.line(styled("The gate is up, and no agent has come to it yet.", theme::STRONG));
    page.gap();
    page.line(plain("To connect one, have its adapter:"));
    let steps = [
        plain("open a WebSocket on the state folder's ")
            .then(code("remit.sock"))
            .plain(", with ")
            .then(code("agent.key"))
            .plain(" as its bearer key;"),
        plain("send ").then(code("session.open")).plain(" with a role and the user's task;"),
        plain("send ").then(code("call.authorize")).plain(" before each tool call."),
    ];
    for (number, step) in (1..).zip(steps) {
        page.hanging(dim(format!("  {number}. ")), step);
    }
    page.gap();
    page.line(
        code("docs/protocol.md").plain(" has the details. ").then(code("remit demo")).plain(" shows agents at work."),
    );
    let lines = page.into_lines();
    let height = Constraint::Max(lines.len().try_into().unwrap_or(u16::MAX));
    Phrase::draw_all(lines, column.centered_vertically(height), buffer);
}
