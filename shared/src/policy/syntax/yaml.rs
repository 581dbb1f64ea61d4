//! Reads YAML events into one tree of nodes. Scalars stay as written: what they mean depends on where they stand.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput, Tag};

use super::layout::{LayoutFinder, ScalarLayout};
use super::node::{MapEntry, Node, NodeContent};
use super::pasted;
use super::problem::{Position, Problem, Result, quoted};
use crate::Text;

const MAX_DEPTH: usize = 64;
/// How much aliases may add, where a node weighs one and so does each 16 bytes of its text.
const MAX_ALIAS_WEIGHT: usize = 1 << 20;

/// The text without a byte order mark, and with one kind of line ending.
pub(crate) fn clean(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// `alias_weight` is shared by a policy's files, so that many of them cannot multiply the limit.
pub(crate) fn parse(text: &str, file: u32, finds_slips: bool, alias_weight: &mut usize) -> Result<Node> {
    // The parser takes a NUL for the end of the file, which would drop every rule after it.
    if let Some((before, _)) = text.split_once('\0') {
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        let at = position(file, Marker::new(0, before.matches('\n').count() + 1, column));
        return Err(at.problem("the file holds a NUL character", "save it as UTF-8 text"));
    }
    let (parser, layouts) = (Parser::new_from_str(text), finds_slips.then(|| LayoutFinder::new(text)));
    let mut builder =
        TreeBuilder { text, file, parser, layouts, anchors: HashMap::default(), weight: 0, alias_weight, deepest: 0 };
    let mut document = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => match builder.node(event, span, 0)? {
                node if node.is_null() => {}
                node if document.is_none() => document = Some(node),
                node => return Err(node.at.problem("a second YAML document starts here", "remove the `---` above it")),
            },
        }
    }
    let start = Position { file, ..Position::START };
    document.ok_or_else(|| match file {
        0 => start.problem("the policy is empty", "it needs `version: 1`, `tools` and `roles`"),
        _ => start.problem("this included file is empty", "write `version: 1` in it, if it is meant to add nothing"),
    })
}

struct TreeBuilder<'a> {
    text: &'a str,
    file: u32,
    parser: Parser<'a, StrInput<'a>>,
    /// `None` for a file from a record, in which no slip is looked for.
    layouts: Option<LayoutFinder<'a>>,
    anchors: HashMap<usize, Anchored>,
    weight: usize,
    alias_weight: &'a mut usize,
    deepest: usize,
}

struct Anchored {
    node: Node,
    weight: usize,
    height: usize,
}

impl<'a> TreeBuilder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let next = self.parser.next_event().unwrap_or(Ok((Event::StreamEnd, Span::default())));
        next.map_err(|error| syntax_problem(self.text, self.file, &error))
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node> {
        let width =
            if span.start.line() == span.end.line() { span.end.col().saturating_sub(span.start.col()) } else { 1 };
        let at = Position { width: width as u32, ..position(self.file, span.start) };
        check_depth(depth, at)?;
        let (weight_before, deepest_before) = (self.weight, std::mem::replace(&mut self.deepest, depth));
        self.weight += 1;
        let (content, anchor) = match event {
            Event::Alias(anchor) => (self.alias(anchor, depth, at)?, 0),
            Event::Scalar(text, style, anchor, tag) => {
                self.weight += text.len() / 16;
                let plain = style == ScalarStyle::Plain && tag.is_none();
                if plain {
                    pasted::refuse_lookalikes(&text, at)?;
                }
                refuse_tag(tag.filter(|tag| !(tag.is_yaml_core_schema() && tag.suffix == "str")), at)?;
                let layout = self.layouts.as_mut().map_or(ScalarLayout::Exact, |it| it.find(&text, style, span));
                (NodeContent::Scalar { text: Text::new(text), plain, layout }, anchor)
            }
            Event::SequenceStart(anchor, tag) => (refuse_tag(tag, at).and_then(|()| self.list(depth))?, anchor),
            Event::MappingStart(anchor, tag) => (refuse_tag(tag, at).and_then(|()| self.mapping(depth))?, anchor),
            _ => return Err(at.problem("the YAML ends too early", "close every bracket and quote")),
        };
        let node = Node { at, content };
        if anchor != 0 {
            let (weight, height) = (self.weight - weight_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, depth: usize, at: Position) -> Result<NodeContent> {
        let Some(anchored) = self.anchors.get(&anchor) else {
            return Err(
                at.problem("this alias stands inside its own anchor", "move it out, or write the value in full")
            );
        };
        self.weight += anchored.weight;
        *self.alias_weight += anchored.weight;
        self.deepest = depth + anchored.height;
        check_depth(self.deepest, at)?;
        if *self.alias_weight > MAX_ALIAS_WEIGHT {
            let cause = format!("aliases expand to more than {MAX_ALIAS_WEIGHT} values");
            return Err(at.problem(cause, "name a long list under `sets`, which shares it"));
        }
        Ok(anchored.node.content.clone())
    }

    fn list(&mut self, depth: usize) -> Result<NodeContent> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(NodeContent::List(items.into())),
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<NodeContent> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut lines = HashMap::default();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let NodeContent::Scalar { text, plain, layout } = key.content else {
                return Err(key.at.problem("a key must be a name", "put it in quotes if it starts with `[` or `{`"));
            };
            if let Some(first) = lines.insert(text.clone(), key.at.line) {
                let advice = format!("it is also on line {first}; join the two, or remove one");
                return Err(key.at.problem(format!("{} appears twice", quoted(&text)), advice));
            }
            let (event, span) = self.next()?;
            let mut value = self.node(event, span, depth + 1)?;
            if value.is_null() {
                // The parser puts a missing value at the next token, which may be lines away.
                value.at = key.at;
            }
            if plain && text == "<<" {
                for source in value.one_or_many() {
                    merged.extend_from_slice(source.entries("what `<<` merges")?);
                }
            } else {
                entries.push(MapEntry {
                    key: text,
                    is_exact: matches!(layout, ScalarLayout::Exact),
                    at: key.at,
                    value,
                });
            }
        }
        if !merged.is_empty() {
            let mut taken: HashSet<Text> = lines.into_keys().collect();
            entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        }
        Ok(NodeContent::Mapping(entries.into()))
    }
}

fn position(file: u32, marker: Marker) -> Position {
    Position { file, line: marker.line() as u32, column: marker.col() as u32 + 1, width: 1 }
}

fn check_depth(depth: usize, at: Position) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(at.problem(format!("the YAML nests more than {MAX_DEPTH} deep"), "look for unclosed brackets"));
    }
    Ok(())
}

fn refuse_tag(tag: Option<Cow<'_, Tag>>, at: Position) -> Result<()> {
    let advice = "put an expression or a value that starts with `!` in quotes; to negate a matcher, write {not: …}";
    tag.map_or(Ok(()), |_| Err(at.problem("YAML tags are not supported", advice)))
}

fn syntax_problem(text: &str, file: u32, error: &ScanError) -> Problem {
    let at = position(file, *error.marker());
    if let Some(problem) = pasted::cause_of(text, at) {
        return problem;
    }
    let line = text.lines().nth(error.marker().line().saturating_sub(1)).unwrap_or_default();
    if line.chars().take_while(|c| c.is_whitespace()).any(|c| c == '\t') || error.info().contains(" tab") {
        return at.problem("a tab is used to indent", "YAML indents with spaces only");
    }
    let advice = if error.info().contains("anchor") {
        "`*` starts an alias: put a glob in quotes, as in \"*.example.com\""
    } else {
        "check the indentation, brackets and quotes here and just above"
    };
    at.problem(format!("this is not valid YAML: {}", error.info()), advice)
}
