//! The key table, on screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::keys::{Context, Group, TABLE, Tab};
use crate::widgets::{Page, Panel, Phrase, Reader, dim, plain, styled, theme};

const KEYS_WIDTH: usize = 16;
const COLUMN_WIDTH: usize = 56;

pub fn draw(reader: &mut Reader, tab: Tab, area: Rect, buffer: &mut Buffer) {
    let panel = Panel::new(styled("Keys", theme::STRONG)).focused(true);
    reader.draw(panel, area, buffer, |page| {
        let mut groups: Vec<&Group> = TABLE.iter().collect();
        groups.sort_by_key(|group| group.context != Context::View(tab));
        if page.width() < 2 * COLUMN_WIDTH {
            return write(page, &groups);
        }
        let half = page.width() / 2;
        let [left, right] = [groups.get(..2), groups.get(2..)].map(|groups| {
            let mut column = Page::new(half - 1);
            write(&mut column, groups.unwrap_or_default());
            column.into_lines()
        });
        let cell = |column: &[Phrase], row: usize| column.get(row).cloned().unwrap_or_default();
        for row in 0..left.len().max(right.len()) {
            page.line(cell(&left, row).fitted(half).then(cell(&right, row)));
        }
    });
}

fn write(page: &mut Page, groups: &[&Group]) {
    for group in groups {
        page.gap();
        page.line(styled(group.title, theme::STRONG));
        for binding in group.bindings {
            let keys = Phrase::join(binding.names().map(|name| styled(name, theme::KEY)), " ");
            page.hanging(dim(" ").then(keys).fitted(KEYS_WIDTH), plain(binding.help));
        }
    }
}
