//! The search tools of the coding agents, and what their arguments mean. Each runs ripgrep with `--hidden`.

use std::path::PathBuf;

use remit_shared::json::Json;

use super::pattern::{Dialect, Pattern};
use super::walk::Search;
use crate::lookup::Lookup;

/// Claude Code's.
const CLAUDE: &str = "Grep";
/// Gemini CLI's, by its new and old names.
const GEMINI: &[&str] = &["grep_search", "search_file_content"];
/// Those of Copilot CLI and opencode. Codex has none that shows more than names.
const OTHERS: &[&str] = &["grep", "rg"];

pub fn is_search(tool: &str) -> bool {
    tool == CLAUDE || GEMINI.contains(&tool) || OTHERS.contains(&tool)
}

/// `None` if it shows only names or counts.
pub fn search(tool: &str, args: &Json, lookup: &Lookup) -> Option<Search> {
    let texts = |names: &[&str]| -> Vec<String> {
        names.iter().flat_map(|name| args.values_at(name)).filter_map(Json::scalar).map(|it| it.to_string()).collect()
    };
    // Some hosts take `"true"` for `true`.
    let is_set = |name| args.get(name).is_some_and(|value| !matches!(value, Json::Null | Json::Boolean(false)));
    let is_true = |name| args.get(name) == Some(&Json::Boolean(true));
    let shows_lines = match texts(&["output_mode"]).first().map(String::as_str) {
        Some(mode) => !matches!(mode, "files_with_matches" | "count"),
        None => tool != CLAUDE && !is_true("names_only"),
    };
    if !shows_lines {
        return None;
    }
    let folders = texts(&["path", "paths", "dir_path"]);
    let mut roots: Vec<PathBuf> = folders.iter().filter_map(|folder| lookup.locate(folder)).collect();
    roots.extend(folders.is_empty().then(|| lookup.cwd.to_owned()));
    let pattern = Pattern {
        texts: texts(&["pattern"]),
        dialect: if is_true("fixed_strings") { Dialect::Fixed } else { Dialect::Modern },
        ignores_case: is_set("-i") || GEMINI.contains(&tool) && !is_true("case_sensitive"),
        is_whole_word: false,
    };
    let mut globs = texts(&["glob", "include", "include_pattern"]);
    if tool == CLAUDE {
        // It takes several, with spaces or commas between.
        let split = |glob: &str| -> Vec<String> {
            if glob.contains('{') { vec![glob.into()] } else { glob.split(',').map(String::from).collect() }
        };
        globs = globs.iter().flat_map(|globs| globs.split_whitespace()).flat_map(split).collect();
    }
    Some(Search {
        cwd: lookup.cwd.to_owned(),
        roots,
        honours_gitignore: !is_set("no_ignore"),
        honours_dot_ignore: !is_set("no_ignore"),
        globs: globs.into_iter().filter(|glob| !glob.is_empty()).map(|glob| (glob, false)).collect(),
        types: texts(&["type"]),
        pattern: Some(pattern).filter(|pattern| !pattern.texts.is_empty()).map(|mut pattern| {
            // There, a dot also matches the end of a line.
            pattern.texts.iter_mut().filter(|_| is_set("multiline")).for_each(|text| text.insert_str(0, "(?s)"));
            pattern
        }),
        ..Search::default()
    })
}
