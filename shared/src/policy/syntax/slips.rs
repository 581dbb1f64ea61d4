//! Slips: mistakes that YAML accepts. It reads a list that lacks its brackets, a dash or a comma as one value.
//!
//! That value would match nothing, and so void a prohibition. Quotes always say that one value is meant.

use super::layout::{DASHES, ScalarLayout};
use super::node::{MapEntry, Node, NodeContent};
use super::problem::{Position, Problem, Result, quoted};
use crate::Text;
use crate::value::{ArgType, Separator};

const MAX_SHOWN: usize = 8;
const WIDE_COMMAS: [char; 2] = ['，', '、'];

/// What a list holds, which decides what may stand inside one item.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Items {
    Words,
    /// They may hold spaces.
    Phrases,
    /// What they may hold depends on their type. See [`PatternSource`].
    Patterns,
}

/// How a list of patterns is written. A set's is kept, since any later use may be with another type.
#[derive(Debug, Default)]
pub(crate) struct PatternSource {
    positions: Vec<Position>,
    /// For each type, the first pattern that is a slip if it is used with that type.
    slips: Vec<(ArgType, Problem)>,
}

impl Items {
    /// The items of a list, or else this one value, unless one is a slip.
    pub fn read(self, node: &Node) -> Result<&[Node]> {
        let is_in_list = matches!(node.content, NodeContent::List(_));
        node.one_or_many().iter().try_for_each(|item| refuse_slip(item, self, is_in_list))?;
        Ok(node.one_or_many())
    }

    /// As `read`, where each item is text that is not blank.
    pub fn names(self, node: &Node) -> Result<Vec<Text>> {
        self.read(node)?.iter().map(Node::name).collect()
    }
}

impl PatternSource {
    pub fn of(patterns: &[Node]) -> Self {
        let first_slip = |arg_type| patterns.iter().find_map(|pattern| refuse_slip_as(pattern, arg_type).err());
        Self {
            positions: patterns.iter().map(|pattern| pattern.at).collect(),
            slips: ArgType::ALL.iter().filter_map(|&arg_type| Some((arg_type, first_slip(arg_type)?))).collect(),
        }
    }

    pub fn position(&self, index: usize) -> Position {
        self.positions.get(index).copied().unwrap_or_default()
    }

    pub fn slip_as(&self, arg_type: ArgType) -> Option<&Problem> {
        self.slips.iter().find(|(used_as, _)| *used_as == arg_type).map(|(_, problem)| problem)
    }
}

/// For a key that names tools. Beside a glob such as `*`, a key of two names would load and apply to neither.
pub(crate) fn refuse_several_names(entry: &MapEntry) -> Result<()> {
    let names = split(&entry.key, |separator| separator.text.contains(','));
    if entry.is_exact || names.len() == 1 {
        return Ok(());
    }
    let choice = quoted(&format!("\"{{{}}}\"", names.join(",")));
    let cause = format!("{} is the name of one tool; did you mean {choice}?", quoted(&entry.key));
    Err(entry.at.problem(cause, "write that glob, or an entry for each; if it is one name, put it in quotes"))
}

fn refuse_slip(node: &Node, items: Items, is_in_list: bool) -> Result<()> {
    let Some((text, layout)) = node.unquoted() else { return Ok(()) };
    match layout {
        ScalarLayout::Lines(lines) => return Err(meant(node, "spans lines, so it is one value", items_on(lines))),
        ScalarLayout::Block(lines) if text.is_empty() || text.contains('\n') || lines.trim().contains('\n') => {
            return Err(meant(node, "is a block of text, so it is one value, line breaks and all", items_on(lines)));
        }
        ScalarLayout::Dashed if !is_in_list => {
            return Err(meant(node, "does not start with `- `, so it is no item of a list", items_on(text)));
        }
        _ => {}
    }
    // As in `1,000` and `cn=ann,dc=shop`.
    let has_pairs = text.contains('=');
    let may_hold_comma =
        |separator: &Separator| items == Items::Patterns && is_in_list || has_pairs || groups_digits(separator);
    refuse_split(node, text, |separator| {
        items == Items::Words
            || separator.text.contains(WIDE_COMMAS)
            || separator.text.contains("; ") && !is_in_list
            || separator.text.contains(',')
                && (separator.text != "," || separator.after.is_empty() || !may_hold_comma(separator))
    })?;
    if text.contains(", ") {
        let cause = format!("in {}, the space after the comma is part of the value", quoted(text));
        let advice = format!("write {}, or put it in quotes if the space is meant", quoted(&text.replace(", ", ",")));
        return Err(node.at.problem(cause, advice));
    }
    match text.strip_suffix(']').filter(|rest| !rest.contains('[')) {
        Some(rest) => Err(meant(node, "closes a bracket that it did not open", vec![rest])),
        None => Ok(()),
    }
}

fn refuse_slip_as(pattern: &Node, arg_type: ArgType) -> Result<()> {
    let Some((text, layout)) = pattern.unquoted() else { return Ok(()) };
    if let ScalarLayout::BeforeHash(rest) = layout
        && arg_type.continues_in_comment(rest)
    {
        let cause = format!("{} is cut to {} by a comment", quoted(&format!("{text} #{rest}")), quoted(text));
        return Err(pattern.at.problem(cause, "put it all in quotes, or a space after the `#` if it is a comment"));
    }
    refuse_split(pattern, text, |separator| arg_type.ends_pattern(separator))
}

fn refuse_split(node: &Node, text: &str, splits: impl Fn(&Separator) -> bool) -> Result<()> {
    let mut pieces = split(text, splits);
    if pieces.len() == 1 {
        return Ok(());
    }
    pieces.retain(|piece| !piece.is_empty());
    Err(meant(node, if pieces.len() == 1 { "has a stray mark at its end" } else { "is one value" }, pieces))
}

/// The list is part of the cause, since a reload shows no advice.
fn meant(node: &Node, fault: &str, items: Vec<&str>) -> Problem {
    let mut shown: Vec<String> = items.iter().take(MAX_SHOWN).map(|item| in_flow_list(item)).collect();
    shown.extend((items.len() > MAX_SHOWN).then(|| "…".into()));
    let text = node.unquoted_text().unwrap_or_default().trim_end();
    node.at.problem(
        format!("{} {fault}; did you mean [{}]?", quoted(text), shown.join(", ")),
        "write that list, or start each item on its own line with `- `; if it is one value, put it in quotes",
    )
}

fn groups_digits(separator: &Separator) -> bool {
    let before = separator.before.bytes().rev().take_while(u8::is_ascii_digit).count();
    (1..=3).contains(&before) && separator.after.bytes().take_while(u8::is_ascii_digit).count() == 3
}

fn is_separator(c: char) -> bool {
    matches!(c, ',' | ';' | ' ' | '\t') || WIDE_COMMAS.contains(&c)
}

/// Cuts a text at the separators that `splits` chooses, of those outside a glob's braces and classes.
fn split(text: &str, splits: impl Fn(&Separator) -> bool) -> Vec<&str> {
    let (mut pieces, mut piece_start, mut depth, mut rest) = (Vec::new(), 0, 0, text);
    let first_word = text.split(is_separator).next().unwrap_or_default();
    while let Some(start) = rest.find(is_separator) {
        let (before, from_separator) = rest.split_at(start);
        rest = from_separator.trim_start_matches(is_separator);
        let after = rest.split(is_separator).next().unwrap_or_default();
        let separator =
            Separator { before, text: from_separator.strip_suffix(rest).unwrap_or_default(), after, first_word };
        depth += before.matches(['{', '[']).count();
        depth = depth.saturating_sub(before.matches(['}', ']']).count());
        if depth == 0 && !before.ends_with('\\') && splits(&separator) {
            pieces.extend(text.get(piece_start..text.len() - from_separator.len()));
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
        split(line.strip_prefix(DASHES).unwrap_or(line).trim_start(), |separator| separator.text.contains(','))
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
