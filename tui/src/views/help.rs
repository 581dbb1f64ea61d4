//! The key table, on screen, without what the console's key may not do.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::keys::{Context, Group, TABLE};
use crate::model::Model;
use crate::widgets::{Page, Panel, Phrase, Scroller, dim, plain, styled, theme};

const KEYS_WIDTH: usize = 16;
const COLUMN_WIDTH: usize = 56;

pub fn draw(scroller: &mut Scroller, context: Context, model: &Model, area: Rect, buffer: &mut Buffer) {
    let panel = Panel::new(styled("Keys", theme::STRONG)).focused(true);
    scroller.draw(panel, area, buffer, |page| {
        let mut groups: Vec<&Group> = TABLE.iter().filter(|group| applies(group.context, context)).collect();
        groups.sort_by_key(|group| group.context != context);
        if page.width() < 2 * COLUMN_WIDTH {
            return write(page, &groups, model);
        }
        let split = if matches!(context, Context::Replay | Context::Policies) { 1 } else { 2 };
        let half = page.width() / 2;
        let [left, right] = [groups.get(..split), groups.get(split..)].map(|groups| {
            let mut column = Page::new(half - 1);
            write(&mut column, groups.unwrap_or_default(), model);
            column.into_lines()
        });
        let cell = |column: &[Phrase], row: usize| column.get(row).cloned().unwrap_or_default();
        for row in 0..left.len().max(right.len()) {
            page.line(cell(&left, row).fitted(half).then(cell(&right, row)));
        }
    });
}

/// A replay, the earlier policies and the live views share no keys but a confirmation's.
fn applies(group: Context, shown: Context) -> bool {
    let is_apart = |context| matches!(context, Context::Replay | Context::Policies);
    group == Context::Confirming || group == shown || !(is_apart(group) || is_apart(shown))
}

fn write(page: &mut Page, groups: &[&Group], model: &Model) {
    for group in groups {
        page.gap();
        page.line(styled(group.title, theme::STRONG));
        for binding in group.bindings.iter().filter(|binding| model.may_run(binding.command)) {
            let keys = Phrase::join(binding.names().map(|name| styled(name, theme::KEY)), " ");
            page.hanging(dim(" ").then(keys).fitted(KEYS_WIDTH), plain(binding.help));
        }
    }
}
