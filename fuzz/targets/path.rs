//! Input: a pattern, a session's folder, and a path.

#![no_main]

use std::path::{Component, Path, PathBuf};

use remit_fuzz::probe::{Answer, Probe};
use remit_fuzz::{fields, globs};
use remit_shared::value::{ArgType, Place, Protected, Value};

const HOME: &str = "/home/me";
const STATE: &str = "/home/me/state";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let [pattern, cwd, path] = fields(input)?;
    let cwd = format!("/{cwd}");
    let place = Place { session_cwd: Some(&cwd), home: Some(HOME), ..Place::default() };
    let value = Value::from_known(ArgType::Path, path, &place)?;
    let probe = Probe::of_pattern("path", pattern)?;
    let answer = probe.judge(&path.into(), place).unwrap();
    if path.contains(['*', '?', '[', '{']) {
        assert_eq!(answer, Answer::Unknown, "a glob that nobody resolved");
        return None;
    }

    let file = resolve(path, &cwd)?;
    assert_eq!(value.identity(), file.to_str().unwrap());
    assert!(!file.starts_with(STATE) || value.reaches(&Protected { paths: vec![STATE.into()] }, false));

    let truth = covers(pattern, &cwd, &file)?;
    assert_eq!(answer == Answer::Yes, truth);
    // An answer given with no folders must hold in any. A leading `**` does not look above the session's.
    let blind = probe.judge(&path.into(), Place::default()).unwrap();
    if !pattern.starts_with("**") {
        blind.must_not_contradict(truth);
    }
    Some(())
}

/// By the standard library. `None` for `~name`, which could be anywhere.
fn resolve(path: &str, cwd: &str) -> Option<PathBuf> {
    let joined = match Path::new(path).strip_prefix("~") {
        Ok(rest) => Path::new(HOME).join(rest),
        Err(_) if path.starts_with('~') => return None,
        Err(_) => Path::new(cwd).join(path),
    };
    let mut resolved = PathBuf::new();
    for component in joined.components() {
        match component {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
    }
    Some(resolved)
}

fn covers(pattern: &str, cwd: &str, file: &Path) -> Option<bool> {
    let (anchor, rest) = match pattern.strip_prefix('~') {
        Some(rest) => ("~", rest),
        None if pattern.starts_with('/') || pattern.starts_with("**") => ("/", pattern),
        None => (".", pattern),
    };
    let segments = rest.split('/').filter(|segment| !["", "."].contains(segment));
    let (ups, segments): (Vec<&str>, Vec<&str>) = segments.partition(|segment| *segment == "..");
    let start = resolve(&format!("{anchor}/{}", ups.join("/")), cwd)?;
    let Ok(below) = file.strip_prefix(start) else { return Some(false) };
    let names: Vec<&str> = below.iter().map(|name| name.to_str().unwrap()).collect();

    // How many names the segments so far can have used up.
    let mut used = vec![0];
    for segment in segments {
        globs::matches(segment, "")?;
        used = match (segment, used.first()) {
            ("**", Some(fewest)) => (*fewest..=names.len()).collect(),
            _ => {
                let fits =
                    |count: &usize| names.get(*count).is_some_and(|it| globs::matches(segment, it) == Some(true));
                used.into_iter().filter(fits).map(|count| count + 1).collect()
            }
        };
    }
    Some(!used.is_empty())
}
