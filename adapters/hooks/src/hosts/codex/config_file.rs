//! Remit's changes to Codex's `config.toml`. All else keeps its comments and its layout.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::error::SettingsError;

const FEATURES: &str = "features";
/// With it the model can type into a running program, such as a shell, and no hook sees what it types.
const TERMINALS: &str = "unified_exec_tty";
/// Tells Remit's line from one that the user wrote.
const COMMENT: &str = " # Remit cannot check what the model types into a terminal.";

pub struct ConfigFile(DocumentMut);

impl ConfigFile {
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        // The error's own text quotes the file, which may hold keys.
        let not_toml = |cause: toml_edit::TomlError| format!("it is not TOML: {}", cause.message());
        text.parse().map(Self).map_err(|cause| SettingsError::Other(not_toml(cause)))
    }

    /// The text after the change, or `None` if that changed nothing.
    pub fn edit(
        text: &str,
        change: impl FnOnce(&mut Self) -> Result<(), SettingsError>,
    ) -> Result<Option<String>, SettingsError> {
        let mut config = Self::parse(text)?;
        let before = config.0.to_string();
        change(&mut config)?;
        Ok(Some(config.0.to_string()).filter(|after| *after != before))
    }

    pub fn turns_hooks_off(&self) -> bool {
        self.feature("hooks").or_else(|| self.feature("codex_hooks")).and_then(Value::as_bool) == Some(false)
    }

    /// A user who has set the feature, either way, keeps that choice.
    pub fn turn_terminals_off(&mut self) -> Result<(), SettingsError> {
        let features = self.0.entry(FEATURES).or_insert_with(|| Item::Table(Table::new()));
        // Only a table with a header can hold a comment.
        let mut table = std::mem::take(features)
            .into_table()
            .map_err(|_| SettingsError::Shape(format!("`{FEATURES}`"), "a table"))?;
        table.entry(TERMINALS).or_insert_with(|| Item::Value(Value::from(false).decorated(" ", COMMENT)));
        *features = Item::Table(table);
        Ok(())
    }

    pub fn restore_terminals(&mut self) {
        if self.own_line().is_some() {
            remove(self.0.as_table_mut(), &[FEATURES, TERMINALS]);
        }
    }

    pub fn own_line(&self) -> Option<String> {
        let is_ours = |value: &&Value| value.decor().suffix().and_then(|text| text.as_str()) == Some(COMMENT);
        Some(format!("{FEATURES}.{TERMINALS} = {}\n", self.feature(TERMINALS).filter(is_ours)?.as_bool()?))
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
