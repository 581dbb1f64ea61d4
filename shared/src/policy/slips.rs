//! Slips that YAML accepts: it reads a list with no brackets, or with a dash or a comma missing, as one value.
//!
//! That value would match nothing, and so void a prohibition. Quotes always say that one value is meant.

use super::error::{Problem, Result, quoted};
use super::node::{Content, Entry, Node, Spelling};
use crate::value::ArgType;

const MAX_SHOWN: usize = 8;
/// What people start an item with. A word processor turns the first into the others.
pub(super) const DASHES: [char; 4] = ['-', '–', '—', '•'];
const WIDE_COMMAS: [char; 2] = ['，', '、'];

/// What a list holds, which decides what may stand inside one item.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Items {
    Words,
    /// They may hold spaces.
    Phrases,
    /// What they may hold depends on their type. See [`by_type`].
    Patterns,
}

/// Commas, semicolons and spaces, with the words on either side.
struct Gap<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl Node {
    /// The items of a list, or this one value.
    pub fn checked_items(&self, items: Items) -> Result<&[Node]> {
        let is_in_list = matches!(self.content, Content::List(_));
        self.one_or_many().iter().try_for_each(|item| item.refuse_slip(items, is_in_list))?;
        Ok(self.one_or_many())
    }

    fn refuse_slip(&self, items: Items, is_in_list: bool) -> Result<()> {
        let Some((text, spelling)) = self.unquoted() else { return Ok(()) };
        match spelling {
            Spelling::Lines(lines) => return Err(self.meant("spans lines, so it is one value", items_on(lines))),
            Spelling::Block(lines) if text.is_empty() || text.contains('\n') || lines.trim().contains('\n') => {
                return Err(self.meant("is a block of text, so it is one value, line breaks and all", items_on(lines)));
            }
            Spelling::Dashed if !is_in_list => {
                return Err(self.meant("does not start with `- `, so it is no item of a list", items_on(text)));
            }
            _ => {}
        }
        // As in `1,000` and `cn=ann,dc=shop`.
        let has_pairs = text.contains('=');
        let may_hold_comma = |gap: &Gap| items == Items::Patterns && is_in_list || has_pairs || gap.groups_digits();
        self.refuse_split(text, |gap| {
            items == Items::Words
                || gap.text.contains(WIDE_COMMAS)
                || gap.text.contains("; ") && !is_in_list
                || gap.text.contains(',') && (gap.text != "," || gap.after.is_empty() || !may_hold_comma(gap))
        })?;
        if text.contains(", ") {
            let cause = format!("in {}, the space after the comma is part of the value", quoted(text));
            let advice =
                format!("write {}, or put it in quotes if the space is meant", quoted(&text.replace(", ", ",")));
            return Err(self.at.problem(cause, advice));
        }
        match text.strip_suffix(']').filter(|rest| !rest.contains('[')) {
            Some(rest) => Err(self.meant("closes a bracket that it did not open", vec![rest])),
            None => Ok(()),
        }
    }

    fn refuse_split(&self, text: &str, splits: impl Fn(&Gap) -> bool) -> Result<()> {
        let mut pieces = split(text, splits);
        if pieces.len() == 1 {
            return Ok(());
        }
        pieces.retain(|piece| !piece.is_empty());
        Err(self.meant(if pieces.len() == 1 { "has a stray mark at its end" } else { "is one value" }, pieces))
    }

    fn refuse_slip_as(&self, kind: ArgType) -> Result<()> {
        let Some((text, spelling)) = self.unquoted() else { return Ok(()) };
        if let Spelling::BeforeHash(rest) = spelling
            && (matches!(kind, ArgType::Text | ArgType::Any)
                || kind == ArgType::Path && rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            let cause = format!("{} is cut to {} by a comment", quoted(&format!("{text} #{rest}")), quoted(text));
            return Err(self.at.problem(cause, "put it all in quotes, or a space after the `#` if it is a comment"));
        }
        let first = text.split(is_separator).next().unwrap_or_default();
        self.refuse_split(text, |gap| match kind {
            ArgType::Email => true,
            ArgType::Url => gap.ends_url(),
            ArgType::Path => gap.ends_path(),
            ArgType::Command => gap.text == "," && (gap.before == first || gap.after == first),
            _ => false,
        })
    }

    /// The text of a scalar that may be a slip.
    pub fn unquoted_text(&self) -> Option<&str> {
        self.unquoted().map(|(text, _)| text)
    }

    fn unquoted(&self) -> Option<(&str, &Spelling)> {
        match &self.content {
            Content::Scalar { spelling: Spelling::Exact, .. } | Content::List(_) | Content::Mapping(_) => None,
            Content::Scalar { text, spelling, .. } => Some((text, spelling)),
        }
    }

    /// The list is part of the cause, since a reload shows no advice.
    fn meant(&self, fault: &str, items: Vec<&str>) -> Problem {
        let mut shown: Vec<String> = items.iter().take(MAX_SHOWN).map(|item| in_flow_list(item)).collect();
        shown.extend((items.len() > MAX_SHOWN).then(|| "…".into()));
        let text = self.unquoted_text().unwrap_or_default().trim_end();
        self.at.problem(
            format!("{} {fault}; did you mean [{}]?", quoted(text), shown.join(", ")),
            "write that list, or start each item on its own line with `- `; if it is one value, put it in quotes",
        )
    }
}

impl Entry {
    /// For a key that names tools. Beside a glob such as `*`, a key of two names would load and apply to neither.
    pub fn refuse_several_names(&self) -> Result<()> {
        let names = split(&self.key, |gap| gap.text.contains(','));
        if self.is_exact || names.len() == 1 {
            return Ok(());
        }
        let choice = quoted(&format!("\"{{{}}}\"", names.join(",")));
        let cause = format!("{} is the name of one tool; did you mean {choice}?", quoted(&self.key));
        Err(self.at.problem(cause, "write that glob, or an entry for each; if it is one name, put it in quotes"))
    }
}

/// For each type, the first pattern that is a slip if it is used with that type.
pub(super) fn by_type(patterns: &[Node]) -> Vec<(ArgType, Problem)> {
    let first = |kind: &ArgType| Some((*kind, patterns.iter().find_map(|item| item.refuse_slip_as(*kind).err())?));
    ArgType::ALL.iter().filter_map(first).collect()
}

impl Gap<'_> {
    fn groups_digits(&self) -> bool {
        let before = self.before.bytes().rev().take_while(u8::is_ascii_digit).count();
        (1..=3).contains(&before) && self.after.bytes().take_while(u8::is_ascii_digit).count() == 3
    }

    /// A URL's path may hold a comma, but not one before a host.
    fn ends_url(&self) -> bool {
        let host = self.after.split('/').next().unwrap_or_default();
        let is_name = host.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_alphabetic));
        is_name || self.after.contains("://") || self.text.contains(' ') || !self.before.contains('/')
    }

    /// A file's name may hold spaces and commas, but not ones before the start of a path.
    fn ends_path(&self) -> bool {
        let Self { before, text, after } = self;
        ["/", "~/", "./", "../", "**"].iter().any(|start| after.starts_with(start))
            || after.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic))
            || after.starts_with("*.") && before.contains("*.")
            || after.contains('/') && (text.contains(',') || before.ends_with(['*', '/']))
    }
}

fn is_separator(c: char) -> bool {
    matches!(c, ',' | ';' | ' ' | '\t') || WIDE_COMMAS.contains(&c)
}

/// Cuts a text at the gaps that `splits` chooses, of those outside a glob's braces and classes.
fn split(text: &str, splits: impl Fn(&Gap) -> bool) -> Vec<&str> {
    let (mut pieces, mut piece_start, mut depth, mut rest) = (Vec::new(), 0, 0, text);
    while let Some(gap_start) = rest.find(is_separator) {
        let (before, from_gap) = rest.split_at(gap_start);
        rest = from_gap.trim_start_matches(is_separator);
        let after = rest.split(is_separator).next().unwrap_or_default();
        let gap = Gap { before, text: from_gap.strip_suffix(rest).unwrap_or_default(), after };
        depth += before.matches(['{', '[']).count();
        depth = depth.saturating_sub(before.matches(['}', ']']).count());
        if depth == 0 && !before.ends_with('\\') && splits(&gap) {
            pieces.extend(text.get(piece_start..text.len() - from_gap.len()));
            piece_start = text.len() - rest.len();
        }
    }
    pieces.extend(text.get(piece_start..));
    pieces
}

/// The items on some lines that were meant as a list.
fn items_on(lines: &str) -> Vec<&str> {
    let items = lines.lines().flat_map(|line| {
        let line = line.trim();
        split(line.strip_prefix(DASHES).unwrap_or(line).trim_start(), |gap| gap.text.contains(','))
    });
    items.filter(|item| !item.is_empty()).collect()
}

fn in_flow_list(item: &str) -> String {
    let is_quoted = item.len() > 1 && ['"', '\''].iter().any(|mark| item.starts_with(*mark) && item.ends_with(*mark));
    let is_plain = !item.starts_with(|c| "*&!|>%@`'\"#?".contains(c))
        && !item.contains([',', '[', ']', '{', '}'])
        && !item.contains(": ");
    if is_quoted || is_plain { item.into() } else { format!("'{}'", item.replace('\'', "''")) }
}
