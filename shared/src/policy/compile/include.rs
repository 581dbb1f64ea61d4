//! Gathers a policy's files, and joins them into the one tree that is compiled.

use foldhash::HashMap;

use crate::Text;
use crate::policy::keys::{FILE_KEYS, Key, LISTED_PARTS, NAMED_PARTS, POLICY, ROLE};
use crate::policy::syntax::{
    Items, MapEntry, Node, NodeContent, PolicyError, Position, Problem, Result, SourceFile, quoted, yaml,
};

/// The most text in all of a policy's files together.
pub const MAX_POLICY_BYTES: usize = 4 << 20;
const MAX_FILES: usize = 256;

/// Gives a file's text, or says why it cannot.
pub(super) type Read<'a> = &'a mut dyn FnMut(&str) -> Result<String, String>;

/// Which of a policy's files are newly written. Those from a record mean what they did, and so may hold slips.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edited {
    All,
    Root,
    None,
}

impl Edited {
    /// Whether the file with this number is newly written.
    pub fn includes(self, file: u32) -> bool {
        self == Self::All || self == Self::Root && file == 0
    }
}

/// The files, with the root first, and what they say together.
pub(super) fn gather(
    name: &str,
    text: &str,
    edited: Edited,
    read: Read,
) -> Result<(Vec<SourceFile>, Node), PolicyError> {
    let mut gatherer =
        Gatherer { read, edited, files: Vec::new(), open: Vec::new(), trees: Vec::new(), bytes: 0, aliased: 0 };
    match gatherer.add(name.into(), text, Position::START).and_then(|()| gatherer.join()) {
        Ok(tree) => Ok((gatherer.files, tree)),
        Err(problem) if gatherer.files.is_empty() => Err(PolicyError::new(name, "", problem)),
        Err(problem) => Err(PolicyError::among(&gatherer.files, problem)),
    }
}

/// What the files of a policy that has loaded say together.
pub(crate) fn tree_of(files: &[SourceFile]) -> Option<Node> {
    let root = files.first()?;
    gather(&root.name, &root.text, Edited::None, &mut reader_of(files)).ok().map(|(_, tree)| tree)
}

/// Reads from files that were gathered before, and from nowhere else.
pub(super) fn reader_of(files: &[SourceFile]) -> impl FnMut(&str) -> Result<String, String> {
    |name| {
        let file = files.iter().find(|file| file.name == name);
        file.map(|file| file.text.to_string()).ok_or_else(|| format!("{name} is not among the policy's files"))
    }
}

struct Gatherer<'a> {
    read: Read<'a>,
    edited: Edited,
    files: Vec<SourceFile>,
    /// The chain of files that led to the one being read.
    open: Vec<Text>,
    trees: Vec<Node>,
    bytes: usize,
    aliased: usize,
}

impl Gatherer<'_> {
    /// `from` is where the file is included.
    fn add(&mut self, name: Text, text: &str, from: Position) -> Result<()> {
        self.bytes += text.len();
        if self.bytes > MAX_POLICY_BYTES {
            let with = if self.files.is_empty() { String::new() } else { format!("with {}, ", quoted(&name)) };
            let cause = format!("{with}the policy is larger than 4 MiB");
            return Err(from.problem(cause, "share repeated lists as `sets`"));
        }
        let number = self.files.len() as u32;
        // The same file may be reached by another name, through a link or from another folder.
        let is_repeat = self.files.iter().any(|file| file.text == text);
        self.files.push(SourceFile { name: name.clone(), text: text.into() });
        let tree = yaml::parse(&yaml::clean(text), number, self.edited.includes(number), &mut self.aliased)?;
        check_version(&tree)?;
        let includes = POLICY.read(&tree)?.get("include").cloned();
        if !is_repeat {
            if number > 0 {
                check_included(&tree)?;
            }
            self.trees.push(tree);
        }
        self.open.push(resolve("", &name));
        let paths = includes.as_ref().map_or(Ok(&[][..]), |paths| Items::Phrases.read(paths))?;
        paths.iter().try_for_each(|path| self.include(&name, path))?;
        self.open.pop();
        Ok(())
    }

    fn include(&mut self, from: &str, path: &Node) -> Result<()> {
        let name = resolve(from, &path.name()?);
        if self.open.contains(&name) {
            let cycle: Vec<&str> = self.open.iter().skip_while(|open| **open != name).map(Text::as_str).collect();
            let cause = format!("{} includes itself: {} -> {name}", quoted(&name), cycle.join(" -> "));
            return Err(path.at.problem(cause, "remove this one; every file can use what any other declares"));
        }
        if self.files.iter().any(|file| file.name == name) {
            return Ok(());
        }
        if self.files.len() >= MAX_FILES {
            return Err(path.at.problem(format!("a policy may have {MAX_FILES} files"), "join some of them"));
        }
        let advice = "name one UTF-8 file, with no glob; a relative path starts at this file's folder";
        let text = (self.read)(&name).map_err(|why| path.at.problem(why, advice))?;
        self.add(name, &text, path.at)
    }

    /// The root's entries come first, so its globs are tried first.
    fn join(&self) -> Result<Node> {
        let mut parts: Vec<(&MapEntry, Vec<&Node>)> = Vec::new();
        for tree in &self.trees {
            for entry in tree.entries(POLICY.what)?.iter().filter(|it| it.at.file == 0 || it.key != "version") {
                match parts.iter_mut().find(|(first, _)| first.key == entry.key) {
                    Some((_, values)) => values.push(&entry.value),
                    None => parts.push((entry, vec![&entry.value])),
                }
            }
        }
        let joined = parts.into_iter().map(|(first, values)| {
            let content = match first.key.as_str() {
                key if is_among(NAMED_PARTS, key) => self.join_named(key, &values)?,
                key if is_among(LISTED_PARTS, key) => {
                    let lists = values.iter().map(|value| value.items(key)).collect::<Result<Vec<_>>>()?;
                    NodeContent::List(lists.concat().into())
                }
                _ => first.value.content.clone(),
            };
            Ok(MapEntry { value: Node { at: first.value.at, content }, ..first.clone() })
        });
        let at = self.trees.first().map_or(Position::START, |root| root.at);
        Ok(Node { at, content: NodeContent::Mapping(joined.collect::<Result<_>>()?) })
    }

    fn join_named(&self, key: &str, values: &[&Node]) -> Result<NodeContent> {
        let mut positions = HashMap::default();
        let mut entries = Vec::new();
        for value in values {
            for entry in value.entries(&format!("`{key}`"))? {
                if let Some(first) = positions.insert(&entry.key, entry.at) {
                    return Err(self.defined_twice(key, entry, first));
                }
                entries.push(entry.clone());
            }
        }
        Ok(NodeContent::Mapping(entries.into()))
    }

    fn defined_twice(&self, key: &str, entry: &MapEntry, first: Position) -> Problem {
        entry.at.problem(
            format!("{} is under `{key}` in two files", quoted(&entry.key)),
            format!("it is also on {}; no file overrides another, so keep one", first.seen_from(entry.at, &self.files)),
        )
    }
}

/// Comes first, since a later version's keys would be reported as typos.
fn check_version(root: &Node) -> Result<()> {
    match root.entries(POLICY.what)?.iter().find(|entry| entry.key == "version") {
        Some(entry) if entry.value.text()? != "1" => {
            Err(entry.value.expected("version 1", "write `version: 1`, or upgrade Remit to read a newer policy"))
        }
        _ => Ok(()),
    }
}

fn check_included(tree: &Node) -> Result<()> {
    let advice = "move it to the root file, so that including a file cannot loosen the policy";
    for entry in tree.entries(POLICY.what)? {
        let key = entry.key.as_str();
        if ![FILE_KEYS, NAMED_PARTS, LISTED_PARTS].iter().any(|keys| is_among(keys, key)) {
            return Err(entry.at.problem(format!("an included file cannot hold `{key}`"), advice));
        }
    }
    for role in POLICY.read(tree)?.entries("roles")? {
        let opens = |entry: &&MapEntry| entry.key == "root" && entry.value.as_boolean() == Some(true);
        if let Some(entry) = role.value.entries(ROLE.what)?.iter().find(opens) {
            return Err(entry.at.problem("an included file cannot hold a role that opens sessions", advice));
        }
    }
    Ok(())
}

fn is_among(keys: &[Key], name: &str) -> bool {
    keys.iter().any(|key| key.name == name)
}

/// Goes by the names alone, so that the record is enough to find each file again.
fn resolve(from: &str, path: &str) -> Text {
    let joined = match from.rsplit_once('/') {
        Some((folder, _)) if !path.starts_with('/') => format!("{folder}/{path}"),
        _ => path.to_owned(),
    };
    let mut segments = Vec::new();
    for segment in joined.split('/').filter(|segment| !["", "."].contains(segment)) {
        if segment == ".." && segments.last().is_some_and(|last| *last != "..") {
            segments.pop();
        } else {
            segments.push(segment);
        }
    }
    let start = if joined.starts_with('/') { "/" } else { "" };
    if segments.is_empty() { joined.into() } else { format!("{start}{}", segments.join("/")).into() }
}
