//! Remit's changes to Codex's `config.toml`. All else keeps its comments and its layout.

use std::path::Path;

use similar::{ChangeTag, TextDiff};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::error::SettingsError;

const FEATURES: &str = "features";
/// With it the model can type into a running program, such as a shell, and no hook sees what it types.
const TERMINALS: &str = "unified_exec_tty";
/// Tells Remit's line from one that the user wrote.
const COMMENT: &str = " # Remit cannot check what the model types into a terminal.";
/// Likewise for a table's header.
const HEADER_COMMENT: &str = " # Added by Remit.";
const PROFILES: &str = "permissions";
const FILESYSTEM: &str = "filesystem";
const DENIAL_COMMENT: &str = " # Remit's keys and record.";
/// How many profiles are followed through `extends`.
const MAX_PROFILES: usize = 8;

pub struct ConfigFile(DocumentMut);

impl ConfigFile {
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        // The error's own text quotes the file, which may hold keys.
        text.parse().map(Self).map_err(|cause: toml_edit::TomlError| {
            let line =
                cause.span().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count() + 1);
            let place = line.map(|line| format!(", at line {line}")).unwrap_or_default();
            SettingsError::Other(format!("it is not TOML: {}{place}", cause.message()))
        })
    }

    /// The text after the change, or `None` if that changed nothing.
    pub fn edit(
        text: &str,
        change: impl FnOnce(&mut Self) -> Result<(), SettingsError>,
    ) -> Result<Option<String>, SettingsError> {
        let mut config = Self::parse(text)?;
        let before = config.0.to_string();
        change(&mut config)?;
        let after = with_comments_of(&before, &config.0.to_string());
        Ok((after != before).then(|| with_line_ends_of(text, after)))
    }

    pub fn turns_hooks_off(&self) -> bool {
        self.feature("hooks").or_else(|| self.feature("codex_hooks")).and_then(Value::as_bool) == Some(false)
    }

    /// A user who has set the feature, either way, keeps that choice.
    pub fn turn_terminals_off(&mut self) -> Result<(), SettingsError> {
        let is_new = !self.0.contains_key(FEATURES);
        let features = self.0.entry(FEATURES).or_insert_with(|| Item::Table(Table::new()));
        // Only a table with a header can hold a comment.
        let mut table = std::mem::take(features)
            .into_table()
            .map_err(|_| SettingsError::Shape(format!("`{FEATURES}`"), "a table"))?;
        if is_new || table.is_implicit() && !table.is_dotted() {
            table.decor_mut().set_suffix(HEADER_COMMENT);
        }
        table.entry(TERMINALS).or_insert_with(|| Item::Value(Value::from(false).decorated(" ", COMMENT)));
        *features = Item::Table(table);
        Ok(())
    }

    pub fn restore_terminals(&mut self) {
        let is_ours = self.terminals_line().is_some();
        let Some(features) = self.0.get_mut(FEATURES).and_then(Item::as_table_mut) else { return };
        if is_ours {
            features.remove(TERMINALS);
        }
        if features.decor().suffix().and_then(|text| text.as_str()) == Some(HEADER_COMMENT) {
            features.decor_mut().set_suffix("");
            // The header is then written only if other settings have come under it.
            features.set_implicit(true);
        }
    }

    /// Makes these the paths that Remit denies, in each permission profile that denies one of the user's.
    ///
    /// Under a profile that denies anything, Codex lets no command leave the sandbox, even with the user's approval. So
    /// a first denial would break `git push` and the like, and is the user's to make.
    pub fn deny_in_profiles(&mut self, paths: &[&str]) {
        let profiles = self.0.get_mut(PROFILES).and_then(Item::as_table_mut).into_iter().flat_map(Table::iter_mut);
        for rules in profiles.filter_map(|(_, profile)| profile.as_table_mut()?.get_mut(FILESYSTEM)?.as_table_mut()) {
            let is_strict = rules.iter().any(|(_, rule)| denies(rule) && !has_comment(rule, DENIAL_COMMENT));
            let wanted = if is_strict { paths } else { &[] };
            rules.retain(|path, rule| wanted.contains(&path) || !has_comment(rule, DENIAL_COMMENT));
            for path in wanted {
                rules.entry(path).or_insert_with(|| Item::Value(Value::from("deny").decorated(" ", DENIAL_COMMENT)));
            }
        }
    }

    /// Whether it says which sandbox commands run in.
    pub fn chooses_sandbox(&self) -> bool {
        ["sandbox_mode", "default_permissions", PROFILES].iter().any(|key| self.0.contains_key(key))
    }

    /// Whether the default profile denies the path. With `sandbox_mode` set, Codex uses no profile.
    pub fn hides(&self, path: &Path) -> bool {
        let profile = |name: Option<&Item>| self.0.get(PROFILES)?.get(name?.as_str()?);
        let chain = std::iter::successors(profile(self.0.get("default_permissions")), |it| profile(it.get("extends")));
        let tables = chain.take(MAX_PROFILES).filter_map(|profile| profile.get(FILESYSTEM)?.as_table_like());
        let covering = tables.flat_map(|rules| rules.iter()).filter(|(folder, _)| path.starts_with(folder));
        // The rule for the longest path decides, and of equal ones that of the profile which extends the other.
        let nearest = covering.min_by_key(|(folder, _)| std::cmp::Reverse(folder.len()));
        !self.0.contains_key("sandbox_mode") && nearest.is_some_and(|(_, rule)| rule.is_str() && denies(rule))
    }

    pub fn own_lines(&self) -> String {
        let mut lines = self.terminals_line().unwrap_or_default();
        for (name, profile) in self.0.get(PROFILES).and_then(Item::as_table).into_iter().flatten() {
            let rules = profile.get(FILESYSTEM).and_then(Item::as_table).into_iter().flatten();
            let ours = rules.filter(|(_, rule)| has_comment(rule, DENIAL_COMMENT));
            lines.extend(ours.map(|(path, _)| format!("{PROFILES}.{name}.{FILESYSTEM}.{path:?} = \"deny\"\n")));
        }
        lines
    }

    fn terminals_line(&self) -> Option<String> {
        let ours = self.0.get(FEATURES)?.get(TERMINALS).filter(|item| has_comment(item, COMMENT))?;
        Some(format!("{FEATURES}.{TERMINALS} = {}\n", ours.as_bool()?))
    }

    /// Codex keeps its trust in a hook under the hook's position. `moves` has the old key of each hook that has moved,
    /// and its new one unless it is gone.
    pub fn move_trust(&mut self, moves: &[(String, Option<String>)]) {
        let hooks = self.0.as_table_mut().get_mut("hooks").and_then(Item::as_table_like_mut);
        let Some(states) = hooks.and_then(|hooks| hooks.get_mut("state")?.as_table_like_mut()) else { return };
        let taken: Vec<_> = moves.iter().filter_map(|(old, new)| states.remove(old).zip(new.as_ref())).collect();
        taken.into_iter().for_each(|(state, key)| _ = states.insert(key, state));
        if states.is_empty() && !moves.is_empty() {
            remove(self.0.as_table_mut(), &["hooks", "state"]);
        }
    }

    fn feature(&self, name: &str) -> Option<&Value> {
        self.0.get(FEATURES)?.get(name)?.as_value()
    }
}

/// The editor removes an entry with the comments above it, which are the user's.
fn with_comments_of(before: &str, after: &str) -> String {
    let difference = TextDiff::from_lines(before, after);
    let lines = difference.iter_all_changes();
    let kept = lines.filter(|line| line.tag() != ChangeTag::Delete || line.value().trim_start().starts_with('#'));
    kept.map(|line| line.value()).collect()
}

/// The editor writes each line with a line feed at its end, the last one too.
fn with_line_ends_of(before: &str, mut after: String) -> String {
    if !before.is_empty() && !before.ends_with('\n') && after.ends_with('\n') {
        after.pop();
    }
    match before.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => after,
    }
}

fn has_comment(item: &Item, comment: &str) -> bool {
    item.as_value().and_then(|value| value.decor().suffix()?.as_str()) == Some(comment)
}

/// A rule is an access, or a table of them for the paths beneath its own. `none` is the earlier word for `deny`.
fn denies(rule: &Item) -> bool {
    let is_denial = |rule: &Item| matches!(rule.as_str(), Some("deny" | "none"));
    is_denial(rule) || rule.as_table_like().is_some_and(|rules| rules.iter().any(|(_, rule)| is_denial(rule)))
}

/// Removes an entry, and the tables that this leaves empty.
fn remove(table: &mut dyn TableLike, keys: &[&str]) {
    let Some((key, rest)) = keys.split_first() else { return };
    if let Some(inner) = table.get_mut(key).and_then(Item::as_table_like_mut).filter(|_| !rest.is_empty()) {
        remove(inner, rest);
        if !inner.is_empty() {
            return;
        }
    }
    table.remove(key);
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROFILES: &str = r#"default_permissions = "child"

[permissions.open.filesystem]
"/data" = "read"

[permissions.strict.filesystem]
":workspace_roots" = { "**/*.env" = "deny" }

[permissions.child]
extends = "strict"
"#;

    fn denying(text: &str, paths: &[&str]) -> String {
        let change = |config: &mut ConfigFile| {
            config.deny_in_profiles(paths);
            Ok(())
        };
        ConfigFile::edit(text, change).unwrap().unwrap_or_else(|| text.into())
    }

    #[test]
    fn an_edit_keeps_the_line_ends_and_an_error_names_its_line() {
        for text in [PROFILES.replace('\n', "\r\n"), PROFILES.trim_end().into()] {
            let denied = denying(&text, &["/state"]);
            assert_eq!((denied.len() > text.len(), denying(&denied, &[])), (true, text));
        }
        assert!(ConfigFile::parse("a = 1\nb\n").err().unwrap().to_string().ends_with("at line 2"));
    }

    #[test]
    fn undoing_leaves_the_users_headers_and_comments() {
        let turned_off = |text: &str| ConfigFile::edit(text, ConfigFile::turn_terminals_off).unwrap().unwrap();
        let restore = |config: &mut ConfigFile| {
            config.restore_terminals();
            Ok(())
        };
        let restored = |text: &str| ConfigFile::edit(text, restore).unwrap().unwrap();
        for text in [
            "",
            "a = 1\n\n# Mine.\n[features]\n",
            "[features] # Mine.\n# hooks = true\n\n[other]\n",
            "# Mine.\nfeatures.hooks = true\n",
            "# Mine.\n[features.deeper]\na = 1\n",
        ] {
            assert_eq!(restored(&turned_off(text)), text);
        }
        let noted = turned_off("a = 1\n").replace("[features]", "# One.\n[features]").replace("unif", "# Two.\nunif");
        assert_eq!(restored(&noted), "a = 1\n# One.\n# Two.\n");
        assert_eq!(restored(&(turned_off("") + "hooks = true\n")), "[features]\nhooks = true\n");
    }

    #[test]
    fn the_state_is_denied_only_in_profiles_that_deny_something_already() {
        let hides = |text: &str| ConfigFile::parse(text).unwrap().hides(Path::new("/state/operator.key"));
        let denied = denying(&denying(PROFILES, &["/old"]), &["/state"]);
        let lines = ConfigFile::parse(&denied).unwrap().own_lines();
        assert_eq!(lines, "permissions.strict.filesystem.\"/state\" = \"deny\"\n");
        assert_eq!([&denying(&denied, &["/state"]), &denying(&denied, &[])], [&denied, PROFILES]);
        assert!(hides(&denied) && !hides(PROFILES));
        assert!(!hides(&format!("sandbox_mode = \"read-only\"\n{denied}")));
        assert!(!hides(&format!("{denied}filesystem = {{ \"/state\" = \"read\" }}\n")));
        assert_eq!(denying("", &["/state"]), "");
    }
}
