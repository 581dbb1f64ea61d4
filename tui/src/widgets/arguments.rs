//! A call's arguments, with the values that findings point at marked.

use std::collections::HashMap;

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::Explained;

use super::phrase::MAX_SHOWN_BYTES;
use super::{Page, Phrase, count, dim, styled, theme};

/// Values line up after names as long as this.
const MAX_ALIGNED_NAME: usize = 16;
/// Whatever is nested deeper is shown as JSON.
const MAX_INDENTS: usize = 6;
/// The fewest bytes of a value that are worth a line.
const MIN_SHARE: usize = 128;

/// A value, and which of its bytes if not all.
struct Highlight<'a>(&'a Json, Option<(u32, u32)>);

pub fn write(page: &mut Page, args: &Json, findings: &[Explained]) {
    let (mut highlights, mut named) = (Vec::new(), HashMap::new());
    for argument in findings.iter().filter_map(|explained| explained.finding.argument.as_ref()) {
        let values = named.entry(&argument.name).or_insert_with(|| args.values_at(&argument.name));
        let (skipped, taken) = argument.item.map_or((0, usize::MAX), |item| (item as usize, 1));
        highlights.extend(values.iter().skip(skipped).take(taken).map(|value| Highlight(value, argument.span)));
    }
    // Sorted by address, so that a long list with every item marked is still quick.
    highlights.sort_by_key(|Highlight(value, span)| (std::ptr::from_ref(*value), *span));
    let whole = weight(args) <= MAX_SHOWN_BYTES;
    if !whole {
        page.line(styled(" Too long to show whole. Each gap is marked. ", theme::BAD_BAR));
    }
    let writer =
        Writer { highlights: &highlights, allowance: if whole { usize::MAX } else { MAX_SHOWN_BYTES }, depth: 0 };
    match args {
        Json::Object(members) if members.is_empty() => page.line(dim("no arguments")),
        _ => writer.value(page, args),
    }
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    highlights: &'a [Highlight<'a>],
    /// In bytes. Siblings get equal shares, so that a long one cannot push the others out.
    allowance: usize,
    depth: usize,
}

impl Writer<'_> {
    fn value(self, page: &mut Page, value: &Json) {
        match value {
            Json::Object(members) if !members.is_empty() && self.depth < MAX_INDENTS => {
                let widths =
                    members.iter().take(self.room()).map(|(name, _)| self.share(members.len()).name(name).width());
                let column = widths.filter(|width| *width <= MAX_ALIGNED_NAME).max().unwrap_or(0);
                self.each(page, members, |page, writer, (name, value)| {
                    let name = writer.name(name);
                    let width = name.width().max(column) + 2;
                    page.beside(name.dim(":").fitted(width), |page| writer.value(page, value));
                });
            }
            Json::List(items) if !items.is_empty() && self.depth < MAX_INDENTS => {
                self.each(page, items, |page, writer, item| page.beside(dim("- "), |page| writer.value(page, item)));
            }
            _ => page.line(self.scalar(value)),
        }
    }

    fn each<T>(self, page: &mut Page, children: &[T], write: impl Fn(&mut Page, Self, &T)) {
        children.iter().take(self.room()).for_each(|child| write(page, self.share(children.len()), child));
        if let omitted @ 1.. = children.len().saturating_sub(self.room()) {
            page.line(styled(format!("[{} not shown]", count(omitted, "more value")), theme::ESCAPE));
        }
    }

    /// How many children there is room for.
    fn room(self) -> usize {
        self.allowance / MIN_SHARE
    }

    fn share(self, children: usize) -> Self {
        let allowance = if self.allowance == usize::MAX { usize::MAX } else { self.allowance / children };
        Self { allowance: allowance.max(MIN_SHARE), depth: self.depth + 1, ..self }
    }

    fn name(self, name: &Text) -> Phrase {
        Phrase::default().excerpt(name, theme::ACCENT, self.allowance)
    }

    /// Quotes show where a text ends, and tell `"5"` from `5`.
    fn scalar(self, value: &Json) -> Phrase {
        let first = self.highlights.partition_point(|Highlight(marked, _)| std::ptr::from_ref(*marked) < value);
        let own = self.highlights.iter().skip(first).take_while(|Highlight(marked, _)| std::ptr::eq(*marked, value));
        let spans: Vec<_> = own.map(|Highlight(_, span)| *span).collect();
        let style = if spans.is_empty() { theme::PLAIN } else { theme::HELD_BAR };
        let shown = match value {
            Json::Text(text) => {
                let in_parts = (text.len() <= self.allowance).then(|| highlighted(text, &spans)).flatten();
                dim("\"")
                    .then(in_parts.unwrap_or_else(|| Phrase::default().excerpt(text, style, self.allowance)))
                    .dim("\"")
            }
            other => Phrase::default().excerpt(other, style, self.allowance),
        };
        shown.then((!spans.is_empty()).then(|| styled(" ◀", theme::HELD.bold())))
    }
}

/// The bytes of its texts, and a few for each value.
fn weight(value: &Json) -> usize {
    4 + match value {
        Json::List(items) => items.iter().map(weight).sum(),
        Json::Object(members) => members.iter().map(|(name, value)| name.len() + weight(value)).sum(),
        _ => value.scalar().map_or(0, |text| text.len()),
    }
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
