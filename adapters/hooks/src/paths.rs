//! Paths as a host or its environment gives them.

use std::path::{Component, Path, PathBuf};

/// Paths are judged after their links are resolved, so the folders that patterns start from must be too.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| normal(path))
}

/// Without `.` and `..`, whatever is on the disk.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    path.components().for_each(|part| if part == Component::ParentDir { _ = normal.pop() } else { normal.push(part) });
    normal
}

/// `None` if the variable is unset or empty.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
