//! A call's arguments, whole, with the values that findings point at marked.

use std::collections::HashMap;

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::Explained;

use super::{Page, Phrase, dim, plain, styled, theme};

/// Values line up after names as long as this.
const MAX_ALIGNED_NAME: usize = 16;

/// A value, and which of its bytes if not all.
struct Mark<'a>(&'a Json, Option<(u32, u32)>);

pub fn write(page: &mut Page, args: &Json, findings: &[Explained]) {
    let (mut marks, mut named) = (Vec::new(), HashMap::new());
    for argument in findings.iter().filter_map(|explained| explained.finding.argument.as_ref()) {
        let values = named.entry(&argument.name).or_insert_with(|| args.values_at(&argument.name));
        let (skipped, taken) = argument.item.map_or((0, usize::MAX), |item| (item as usize, 1));
        marks.extend(values.iter().skip(skipped).take(taken).map(|value| Mark(value, argument.span)));
    }
    // Sorted by address, so that a long list with every item marked is still quick.
    marks.sort_by_key(|Mark(value, span)| (std::ptr::from_ref(*value), *span));
    match args {
        Json::Object(members) if members.is_empty() => page.line(dim("no arguments")),
        _ => write_value(page, args, &marks),
    }
}

fn write_value(page: &mut Page, value: &Json, marks: &[Mark<'_>]) {
    match value {
        Json::Object(members) if !members.is_empty() => write_members(page, members, marks),
        Json::List(items) if !items.is_empty() => {
            items.iter().for_each(|item| page.beside(dim("- "), |page| write_value(page, item, marks)));
        }
        _ => {
            let first = marks.partition_point(|Mark(marked, _)| std::ptr::from_ref(*marked) < value);
            let own = marks.iter().skip(first).take_while(|Mark(marked, _)| std::ptr::eq(*marked, value));
            page.line(scalar(value, &own.map(|Mark(_, span)| *span).collect::<Vec<_>>()));
        }
    }
}

fn write_members(page: &mut Page, members: &[(Text, Json)], marks: &[Mark<'_>]) {
    let widths = members.iter().map(|(name, _)| plain(name).width());
    let column = widths.filter(|width| *width <= MAX_ALIGNED_NAME).max().unwrap_or(0);
    for (name, value) in members {
        let name = styled(name, theme::ACCENT);
        let width = name.width().max(column) + 2;
        page.beside(name.dim(":").fitted(width), |page| write_value(page, value, marks));
    }
}

/// Quotes show where a text ends, and tell `"5"` from `5`.
fn scalar(value: &Json, spans: &[Option<(u32, u32)>]) -> Phrase {
    let style = if spans.is_empty() { theme::PLAIN } else { theme::HELD_BAR };
    let shown = match value {
        Json::Text(text) => dim("\"").then(highlighted(text, spans).unwrap_or_else(|| styled(text, style))).dim("\""),
        other => styled(other, style),
    };
    shown.then((!spans.is_empty()).then(|| styled(" ◀", theme::HELD.bold())))
}

/// Nothing if a span is the whole text, overlaps another or does not fall between characters.
fn highlighted(text: &str, spans: &[Option<(u32, u32)>]) -> Option<Phrase> {
    let (mut phrase, mut done) = (Phrase::default(), 0);
    for span in spans {
        let (start, end) = span.map(|(start, end)| (start as usize, end as usize))?;
        phrase = phrase.plain(text.get(done..start)?).styled(text.get(start..end)?, theme::HELD_BAR);
        done = end;
    }
    Some(phrase.plain(text.get(done..)?))
}
