//! A suggested edit, and what it would have done.

use remit_shared::protocol::{Calls, Suggestion};

use crate::widgets::findings::write_difference;
use crate::widgets::{Page, count, dim, plain, styled, theme};

/// The calls that it was learned from matter less than the others, of which all that are known are shown.
const EXAMPLES_SHOWN: usize = 3;

pub fn write(page: &mut Page, suggestion: &Suggestion) {
    write_edit(page, suggestion);
    let Suggestion { saves, eases, .. } = suggestion;
    write_calls(page, "Saves", count_of(saves, "prompt"), saves, EXAMPLES_SHOWN);
    let still_held = format!("{}, still held for something else", count_of(eases, "call"));
    write_calls(page, "Helps", still_held, eases, EXAMPLES_SHOWN);
    write_others(page, suggestion);
}

pub fn write_edit(page: &mut Page, suggestion: &Suggestion) {
    page.line(styled(&suggestion.title, theme::STRONG));
    page.gap();
    write_difference(page, &suggestion.difference);
    page.gap();
}

pub fn write_others(page: &mut Page, Suggestion { also_allows, .. }: &Suggestion) {
    write_calls(
        page,
        "Also allows",
        format!("{} that nobody approved", count_of(also_allows, "call")),
        also_allows,
        usize::MAX,
    );
}

fn write_calls(page: &mut Page, label: &str, summary: String, calls: &Calls, most: usize) {
    if calls.count > 0 {
        page.section(label, |page| {
            page.line(plain(summary));
            calls
                .first
                .iter()
                .take(most)
                .for_each(|it| page.hanging(dim("- "), plain(&it.tool).dim(format!(" {}", it.preview))));
        });
    }
}

fn count_of(calls: &Calls, noun: &str) -> String {
    count(usize::try_from(calls.count).unwrap_or(usize::MAX), noun)
}
