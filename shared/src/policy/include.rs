//! Gathers a policy's files, and joins them into the one tree that is compiled.

use foldhash::HashMap;

use super::error::{PolicyError, Position, Problem, Result, quoted};
use super::load::{MAX_POLICY_BYTES, POLICY_KEYS, check_version};
use super::node::{Content, Entry, Node};
use super::slips::Items;
use super::{SourceFile, yaml};
use crate::Text;

const MAX_FILES: usize = 256;

/// What an included file may hold. Each of these only forbids, or does nothing until the root file names it.
const NAMED_PARTS: &[&str] = &["sets", "tools", "roles"];
const LISTED_PARTS: &[&str] = &["budgets", "compositions", "sequences"];

/// Gives a file's text, or says why it cannot.
pub(super) type Read<'a> = &'a mut dyn FnMut(&str) -> Result<String, String>;

/// Which of a policy's files are newly written. Those from a record mean what they did, and so may hold slips.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fresh {
    All,
    Root,
    None,
}

/// The files, with the root first, and what they say together.
pub(super) fn gather(name: &str, text: &str, fresh: Fresh, read: Read) -> Result<(Vec<SourceFile>, Node), PolicyError> {
    let mut gatherer =
        Gatherer { read, fresh, files: Vec::new(), open: Vec::new(), trees: Vec::new(), bytes: 0, aliased: 0 };
    match gatherer.add(name.into(), text, Position::START).and_then(|()| gatherer.join()) {
        Ok(tree) => Ok((gatherer.files, tree)),
        Err(problem) if gatherer.files.is_empty() => Err(PolicyError::new(name, "", problem)),
        Err(problem) => Err(PolicyError::among(&gatherer.files, problem)),
    }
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
    fresh: Fresh,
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
        let is_fresh = self.fresh == Fresh::All || self.fresh == Fresh::Root && number == 0;
        let tree = yaml::parse(&yaml::clean(text), number, is_fresh, &mut self.aliased)?;
        check_version(&tree)?;
        let includes = tree.fields("a policy", POLICY_KEYS)?.get("include").cloned();
        if !is_repeat {
            if number > 0 {
                check_included(&tree)?;
            }
            self.trees.push(tree);
        }
        self.open.push(resolve("", &name));
        let paths = includes.as_ref().map_or(Ok(&[][..]), |paths| paths.checked_items(Items::Phrases))?;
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
        let mut parts: Vec<(&Entry, Vec<&Node>)> = Vec::new();
        for tree in &self.trees {
            for entry in tree.entries("a policy")?.iter().filter(|it| it.at.file == 0 || it.key != "version") {
                match parts.iter_mut().find(|(first, _)| first.key == entry.key) {
                    Some((_, values)) => values.push(&entry.value),
                    None => parts.push((entry, vec![&entry.value])),
                }
            }
        }
        let joined = parts.into_iter().map(|(first, values)| {
            let content = match first.key.as_str() {
                key if NAMED_PARTS.contains(&key) => self.join_named(key, &values)?,
                key if LISTED_PARTS.contains(&key) => {
                    let lists = values.iter().map(|value| value.items(key)).collect::<Result<Vec<_>>>()?;
                    Content::List(lists.concat().into())
                }
                _ => first.value.content.clone(),
            };
            Ok(Entry { value: Node { at: first.value.at, content }, ..first.clone() })
        });
        let at = self.trees.first().map_or(Position::START, |root| root.at);
        Ok(Node { at, content: Content::Mapping(joined.collect::<Result<_>>()?) })
    }

    fn join_named(&self, key: &str, values: &[&Node]) -> Result<Content> {
        let mut places = HashMap::default();
        let mut entries = Vec::new();
        for value in values {
            for entry in value.entries(&format!("`{key}`"))? {
                if let Some(first) = places.insert(&entry.key, entry.at) {
                    return Err(self.defined_twice(key, entry, first));
                }
                entries.push(entry.clone());
            }
        }
        Ok(Content::Mapping(entries.into()))
    }

    fn defined_twice(&self, key: &str, entry: &Entry, first: Position) -> Problem {
        entry.at.problem(
            format!("{} is under `{key}` in two files", quoted(&entry.key)),
            format!("it is also on {}; no file overrides another, so keep one", first.seen_from(entry.at, &self.files)),
        )
    }
}

fn check_included(tree: &Node) -> Result<()> {
    let advice = "move it to the root file, so that including a file cannot loosen the policy";
    for entry in tree.entries("a policy")? {
        let key = entry.key.as_str();
        if ![NAMED_PARTS, LISTED_PARTS, &["version", "include"]].iter().any(|keys| keys.contains(&key)) {
            return Err(entry.at.problem(format!("an included file cannot hold `{key}`"), advice));
        }
    }
    for role in tree.fields("a policy", POLICY_KEYS)?.entries("roles")? {
        let opens = |entry: &&Entry| entry.key == "root" && entry.value.as_boolean() == Some(true);
        if let Some(entry) = role.value.entries("a role")?.iter().find(opens) {
            return Err(entry.at.problem("an included file cannot hold a role that opens sessions", advice));
        }
    }
    Ok(())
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
