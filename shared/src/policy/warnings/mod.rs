//! Holes in a policy that loads.

mod reach;
mod rules;
mod tools;

use serde::Serialize;

use self::reach::Reach;
use super::error::{Position, sentence};
use super::include::{self, Fresh};
use super::node::{Content, Entry, Node};
use super::{Policy, SourceFile};
use crate::Text;
use crate::protocol::Mode;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub file: Text,
    pub line: u32,
    pub column: u32,
    pub cause: String,
    pub advice: String,
}

struct Review<'a> {
    policy: &'a Policy,
    reach: Reach<'a>,
    found: Vec<(Position, String, String)>,
}

impl Policy {
    /// In the order of the files and their lines.
    pub fn warnings(&self) -> Vec<Warning> {
        // A compiled policy keeps no columns, so its files are read again.
        let gather = |root: &SourceFile| {
            include::gather(&root.name, &root.text, Fresh::None, &mut include::reader_of(&self.files))
        };
        let Some(Ok((_, tree))) = self.files.first().map(gather) else { return Vec::new() };
        let mut review = Review { policy: self, reach: Reach::of(self), found: Vec::new() };
        if let Some(node) = tree.part("mode").filter(|_| self.mode == Mode::Audit) {
            let advice = "remove it once the record shows only what you want stopped";
            review.warn(node.at, "with `mode: audit`, this policy stops nothing", advice);
        }
        self.tools.iter().zip(tree.named("tools")).for_each(|(tool, entry)| review.tool(tool, entry.at));
        tree.named("roles").iter().for_each(|entry| review.role(entry));
        self.compositions.iter().zip(tree.listed("compositions")).for_each(|(it, node)| review.composition(it, node));
        self.sequences.iter().zip(tree.listed("sequences")).for_each(|(it, node)| review.sequence(it, node));
        review.found.sort_by_key(|(at, ..)| (at.file, at.line, at.column));
        let warning = |(at, cause, advice): (Position, _, _)| Warning {
            file: at.file_name(&self.files),
            line: at.line,
            column: at.column,
            cause,
            advice,
        };
        review.found.into_iter().map(warning).collect()
    }
}

impl Review<'_> {
    fn warn(&mut self, at: Position, cause: impl Into<String>, advice: impl Into<String>) {
        self.found.push((at, sentence(cause.into()), sentence(advice.into())));
    }
}

impl Node {
    fn part(&self, key: &str) -> Option<&Node> {
        let Content::Mapping(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    fn named(&self, key: &str) -> &[Entry] {
        self.part(key).and_then(|node| node.entries(key).ok()).unwrap_or_default()
    }

    fn listed(&self, key: &str) -> &[Node] {
        self.part(key).map(Node::one_or_many).unwrap_or_default()
    }
}
