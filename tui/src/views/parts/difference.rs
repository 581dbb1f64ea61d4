//! The lines in which two policies differ.

use std::time::Duration;

use remit_shared::protocol::StoredPolicy;
use similar::{ChangeTag, TextDiff};

use crate::widgets::{Page, dim, styled, theme};

/// After this long the difference is still right, though perhaps not the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 1;

/// The root files first, and then each included file that differs, under its name.
pub fn write_policies(page: &mut Page, old: &StoredPolicy, new: &StoredPolicy) {
    write_lines(page, old.root_text(), new.root_text());
    let [old, new] = [old, new].map(|policy| policy.files.get(1..).unwrap_or_default());
    let dropped = old.iter().filter(|file| new.iter().all(|kept| kept.path != file.path));
    for path in new.iter().chain(dropped).map(|file| &file.path) {
        let [old, new] = [old, new].map(|files| files.iter().find(|it| it.path == *path).map_or("", |it| &it.text));
        if old != new {
            page.line(styled(path, theme::STRONG));
            write_lines(page, old, new);
        }
    }
}

pub fn write_lines(page: &mut Page, old: &str, new: &str) {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
    for group in diff.grouped_ops(CONTEXT_LINES) {
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let (sign, style) = match change.tag() {
                ChangeTag::Delete => ('-', theme::BAD),
                ChangeTag::Insert => ('+', theme::GOOD),
                ChangeTag::Equal => (' ', theme::DIM),
            };
            let number = change.new_index().or(change.old_index()).unwrap_or(0) + 1;
            let lead = dim(format!("{number:>4} ")).styled(format!("{sign} "), style);
            page.hanging(lead, styled(change.value().trim_end_matches(['\r', '\n']), style));
        }
        page.gap();
    }
}
