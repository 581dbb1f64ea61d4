//! Following links and listing folders, within limits for one call.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use glob::Pattern;
use remit_shared::value::is_same_name;

/// Looks at the disk for one call: links read, and entries of folders.
const MAX_LOOKS: usize = 50_000;
/// Linux's limit on the links in one path.
const MAX_HOPS: usize = 40;

/// How much more of the disk a call may have looked at. Its methods give `None` where they cannot tell.
pub struct Disk {
    looks_left: usize,
}

/// What a wildcard at the start of a name does with hidden files.
#[derive(Clone, Copy, PartialEq)]
pub enum Hidden {
    Matched,
    Skipped,
}

impl Default for Disk {
    fn default() -> Self {
        Self::with_limit(MAX_LOOKS)
    }
}

impl Disk {
    pub fn with_limit(looks: usize) -> Self {
        Self { looks_left: looks }
    }

    /// Each link that a path leads through and where it ends, which need not exist yet. Without links, nothing.
    pub fn follow(&mut self, path: &Path) -> Option<Vec<PathBuf>> {
        let (mut names, mut path) = (Vec::new(), path.to_owned());
        'hops: for hop in 0..=MAX_HOPS {
            let (mut real, mut rest) = (PathBuf::new(), path.components());
            // How many names at the end of `real` do not exist. There is no link beneath them.
            let mut missing = 0_usize;
            while let Some(component) = rest.next() {
                if component == Component::ParentDir {
                    real.pop();
                    missing = missing.saturating_sub(1);
                    continue;
                }
                real.push(component);
                if missing > 0 {
                    missing += 1;
                    continue;
                }
                self.look()?;
                let target = real.read_link();
                missing = usize::from(target.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
                let Ok(target) = target else { continue };
                if hop > 0 {
                    names.push(real.components().chain(rest.clone()).collect());
                }
                real.pop();
                path = real.join(target).components().chain(rest).collect();
                continue 'hops;
            }
            names.extend((hop > 0).then_some(real));
            return Some(names);
        }
        None
    }

    /// Some tools open an entry whose name differs from the one that they were given only in its Unicode form.
    pub fn other_forms(&mut self, path: &Path) -> Option<Vec<PathBuf>> {
        let mut paths = vec![PathBuf::new()];
        // The Kelvin sign is another form of `K`.
        let may_differ = |name: &&str| !name.is_ascii() || name.contains('K');
        if path.to_str().filter(may_differ).is_none() {
            return Some(Vec::new());
        }
        for component in path.components() {
            let name = component.as_os_str().to_str().filter(may_differ);
            for folder in std::mem::take(&mut paths) {
                let exact = folder.join(component);
                let Some(name) = name.filter(|_| exact.symlink_metadata().is_err()) else {
                    paths.push(exact);
                    continue;
                };
                for entry in folder.read_dir().into_iter().flatten().flatten() {
                    self.look()?;
                    paths.extend(is_same_name(&entry.file_name().to_string_lossy(), name).then(|| entry.path()));
                }
            }
        }
        paths.retain(|other| other != path);
        Some(paths)
    }

    /// The paths that exist and match `glob`, which is relative to `start`.
    pub fn expand(&mut self, start: &Path, glob: &str, hidden: Hidden) -> Option<Vec<PathBuf>> {
        let mut paths = vec![start.to_owned()];
        let mut segments = glob.split('/').filter(|segment| !segment.is_empty()).peekable();
        while let Some(segment) = segments.next() {
            if !is_glob(segment) {
                paths.iter_mut().for_each(|path| path.push(segment));
                continue;
            }
            let pattern = pattern(segment)?;
            let sees_hidden = hidden == Hidden::Matched || segment.starts_with('.');
            let mut folders = std::mem::take(&mut paths);
            if segment == "**" {
                paths.clone_from(&folders);
            }
            // Before bash 5.2, `.*/x` also names `../x`.
            if segment.starts_with('.') && pattern.matches("..") && segments.peek().is_some() {
                paths.extend(folders.iter().map(|folder| folder.join("..")));
            }
            while let Some(folder) = folders.pop() {
                self.look()?;
                for entry in folder.read_dir().into_iter().flatten().flatten() {
                    self.look()?;
                    let name = entry.file_name();
                    let name = name.to_string_lossy();
                    // The wildcards may have been in quotes.
                    if name != segment && !(pattern.matches(&name) && (sees_hidden || !name.starts_with('.'))) {
                        continue;
                    }
                    paths.push(entry.path());
                    if segment == "**" && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        folders.push(entry.path());
                    }
                }
            }
        }
        paths.retain(|path| path.symlink_metadata().is_ok());
        Some(paths)
    }

    fn look(&mut self) -> Option<()> {
        self.looks_left = self.looks_left.checked_sub(1)?;
        Some(())
    }
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// Shells and tools disagree on classes and braces, so they stand for any text.
fn pattern(segment: &str) -> Option<Pattern> {
    // The choices go on in another segment.
    if segment.matches('{').count() > segment.matches('}').count() {
        return None;
    }
    let mut wide: Vec<char> = match segment.split_once(['[', '{']) {
        Some((start, rest)) => format!("{start}*{}", rest.rsplit([']', '}', '[']).next()?).chars().collect(),
        None => segment.chars().collect(),
    };
    wide.dedup_by(|next, last| *next == '*' && *last == '*');
    Pattern::new(&String::from_iter(wide)).ok()
}
