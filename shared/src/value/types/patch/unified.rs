//! Unified diffs, with git's further headers, as `git apply` and `patch` read them.

use super::change::{Change, NamedChange};
use crate::Text;

const NO_FILE: &str = "/dev/null";
const MALFORMED: &str = "must be a unified diff in which `---` and `+++` lines come before each file's hunks";
/// Outside a hunk, `patch` takes these for the start of a diff, even when they are indented.
const OTHER_STARTS: [&str; 5] = ["--- ", "+++ ", "*** ", "@@ -", "diff --git "];
/// A name of a `diff --git` line may end at each of its spaces, and all are tried.
const MAX_SPACES: usize = 64;

pub fn is_used_by(patch: &str) -> bool {
    let mut lines = patch.lines();
    while let Some(line) = lines.next() {
        if line.starts_with("diff --git ") || file_header(line, lines.clone()).is_some() {
            return true;
        }
    }
    false
}

pub fn changes(patch: &str) -> Result<Vec<NamedChange>, &'static str> {
    let (mut changes, mut hunk, mut in_git_header) = (Vec::new(), Hunk::default(), Vec::new());
    let mut lines = patch.lines();
    while let Some(line) = lines.next() {
        // Models miscount the lines of a hunk, and tools allow for that. So a header counts even inside one.
        if let Some((old, new)) = file_header(line, lines.clone()) {
            let (old, new) = (unquoted(old)?, unquoted(new)?);
            // Where the two names differ, `patch` takes whichever exists.
            let change = if new == NO_FILE { Change::Delete } else { Change::Write };
            changes.extend([old, new].iter().flat_map(|name| readings(name)).map(|name| (change, name)));
            hunk = Hunk::default();
            lines.next();
        } else if let Some(ranges) = line.strip_prefix("@@ -").filter(|_| !changes.is_empty()) {
            hunk = Hunk::of(ranges).ok_or(MALFORMED)?;
        } else if hunk.takes(line) {
            continue;
        } else if let Some(names) = line.strip_prefix("diff --git ") {
            in_git_header = git_names(names)?;
            changes.extend(in_git_header.iter().map(|name| (Change::Write, name.clone())));
        } else if line.starts_with("deleted file mode ") {
            changes.extend(in_git_header.drain(..).map(|name| (Change::Delete, name)));
        } else if let Some((does, name)) = named_by(line) {
            let name = unquoted(name)?;
            changes.extend(does.iter().map(|change| (*change, name.clone())));
        } else if OTHER_STARTS.iter().any(|start| line.trim_start_matches([' ', '\t', 'X']).starts_with(start)) {
            return Err(MALFORMED);
        }
    }
    Ok(changes)
}

/// How many lines of the old file and of the new one a hunk has yet to show.
#[derive(Default)]
struct Hunk {
    old: u32,
    new: u32,
}

impl Hunk {
    /// `ranges` is as in `1,3 +1,4 @@`.
    fn of(ranges: &str) -> Option<Self> {
        let mut lengths =
            ranges.split(' ').map(|range| range.split_once(',').map_or(Some(1), |(_, it)| it.parse().ok()));
        Some(Self { old: lengths.next()??, new: lengths.next()?? })
    }

    /// Whether the line belongs to the hunk. One that does not ends it.
    fn takes(&mut self, line: &str) -> bool {
        let shown = match line.chars().next() {
            Some('\\') => Some((0, 0)),
            Some('-') => Some((1, 0)),
            Some('+') => Some((0, 1)),
            Some(' ') | None => Some((1, 1)),
            Some(_) => None,
        };
        let left = shown.and_then(|(old, new)| self.old.checked_sub(old).zip(self.new.checked_sub(new)));
        (self.old, self.new) = left.unwrap_or_default();
        left.is_some()
    }
}

/// The old and the new name, if this line and the two after it begin a file's hunks.
fn file_header<'a>(line: &'a str, mut after: impl Iterator<Item = &'a str>) -> Option<(&'a str, &'a str)> {
    let (old, new) = (line.strip_prefix("--- ")?, after.next()?.strip_prefix("+++ ")?);
    after.next()?.starts_with("@@ -").then_some((old, new))
}

/// Other headers that name a file. Git writes no folder of its own before these names.
fn named_by(line: &str) -> Option<(&'static [Change], &str)> {
    const HEADERS: [(&str, &[Change]); 7] = [
        ("rename from ", &[Change::Read, Change::Delete]),
        ("rename old ", &[Change::Read, Change::Delete]),
        ("rename to ", &[Change::Write]),
        ("rename new ", &[Change::Write]),
        ("copy from ", &[Change::Read]),
        ("copy to ", &[Change::Write]),
        ("Index: ", &[Change::Write]),
    ];
    HEADERS.into_iter().find_map(|(start, does)| Some((does, line.strip_prefix(start)?)))
}

/// The file of a `diff --git` line, which may have no other header. If its two names differ, later headers give them.
fn git_names(names: &str) -> Result<Vec<Text>, &'static str> {
    let file = |name: &str| name.split_once('/').map_or(0, |(folder, _)| folder.len());
    let is_same = |old: &str, new: &str| old.get(file(old)..) == new.get(file(new)..);
    let mut splits = names.match_indices(' ').take(MAX_SPACES).filter_map(|(place, _)| names.split_at_checked(place));
    match splits.find(|(old, new)| is_same(old, new.trim_start())) {
        Some((_, new)) => Ok(readings(&unquoted(new)?).collect()),
        None if names.matches(' ').count() > MAX_SPACES => Err("must have fewer spaces in a file's name"),
        None => Ok(Vec::new()),
    }
}

/// A tool may drop a name's first folder. That is taken as certain for git's usual `a/` and `b/`.
fn readings(name: &str) -> impl Iterator<Item = Text> {
    let (first, rest) = name.split_once('/').unzip();
    let whole = (!matches!(first, Some("a" | "b"))).then_some(name);
    whole.into_iter().chain(rest).filter(move |_| name != NO_FILE).map(Text::from)
}

/// Without the time that may follow a tab, and without the quotes and escapes that git puts on an unusual name.
fn unquoted(name: &str) -> Result<Text, &'static str> {
    const BAD_ESCAPE: &str = "must quote a file's name as git does";
    let name = name.trim();
    let Some(quoted) = name.strip_prefix('"') else { return Ok(name.split('\t').next().unwrap_or(name).trim().into()) };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, after) = match rest {
            [b'"', ..] => return String::from_utf8(bytes).map(Text::from).map_err(|_| BAD_ESCAPE),
            [b'\\', byte @ (b'\\' | b'"'), after @ ..] => (*byte, after),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                ([high, middle, low].into_iter().fold(0, |byte, digit| byte * 8 + (digit - b'0')), after)
            }
            [] | [b'\\', ..] => return Err(BAD_ESCAPE),
            [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}
