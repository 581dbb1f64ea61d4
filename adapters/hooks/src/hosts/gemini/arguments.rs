//! Where Gemini CLI's own tools read more into their arguments than is written there.

use std::path::Path;

use percent_encoding::percent_decode_str;
use remit_shared::json::Json;

/// The tools that decode a path, or look for another file if they do not find the one named.
const FILE_TOOLS: &[&str] = &["read_file", "write_file", "replace", "grep_search", "glob", "list_directory"];

/// `web_fetch` fetches each word of its prompt that is an address. A policy finds them in the argument `urls`.
pub fn with_urls(tool: &str, args: Json) -> Json {
    if tool != "web_fetch" {
        return args;
    }
    let text = |name| args.get(name).and_then(Json::scalar).map(|text| text.as_str());
    // JavaScript's `\s` has the byte order mark, and lacks the control character for a new line.
    let is_space = |it: char| it == '\u{feff}' || it.is_whitespace() && it != '\u{85}';
    let words = text("prompt").unwrap_or_default().split(is_space).filter(|word| word.contains("://"));
    let urls = words.chain(text("url")).map(Json::from).collect();
    let others = args.members().iter().filter(|(name, _)| name != "urls").cloned();
    Json::Object(others.chain([("urls".into(), Json::List(urls))]).collect())
}

/// A path for which the tool may use another file than the one that the gate would judge.
pub fn inexact_path<'a>(tool: &str, args: &'a Json, cwd: &Path) -> Option<&'a str> {
    let is_edit = tool == "replace" && args.get("old_string") != Some(&"".into());
    let is_inexact = |path: &&str| {
        let is_missing = |path: &str| !cwd.join(path).exists();
        let first = path.split(['/', '\\']).next().unwrap_or_default();
        percent_decode_str(path).count() != path.len()
            || path.contains('\0')
            || path.starts_with('@') && is_missing(path) && (first == "@" || is_missing(first))
            || is_edit && Path::new(path).is_relative() && is_missing(path)
    };
    let paths = ["file_path", "dir_path"].into_iter().filter_map(|name| Some(args.get(name)?.scalar()?.as_str()));
    paths.filter(|_| FILE_TOOLS.contains(&tool)).find(is_inexact)
}
