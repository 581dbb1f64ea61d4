//! Where Claude Code's plugins are, and which of their files a manifest names.

use std::path::{Path, PathBuf};

use remit_shared::json::Json;

use crate::install::json::{self, Syntax};
use crate::paths::path_in;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

pub struct Plugin {
    pub folder: PathBuf,
    /// Its own, and its entry in its marketplace, which may say all that a manifest does.
    pub manifests: Vec<Json>,
}

impl Plugin {
    fn at(folder: PathBuf) -> Self {
        Self { manifests: vec![json::read(&folder.join(MANIFEST), Syntax::Plain)], folder }
    }

    /// What its manifests have under a key. That is a path, a definition, or a list of either.
    pub fn values(&self, key: &str) -> impl Iterator<Item = &Json> {
        self.manifests.iter().flat_map(move |manifest| manifest.values_at(key))
    }
}

/// Those that are installed, and those that a variable names. `own` is the folder of the user's settings.
pub fn installed(own: &Path) -> Vec<Plugin> {
    let store = path_in("CLAUDE_CODE_PLUGIN_CACHE_DIR").unwrap_or_else(|| own.join("plugins"));
    let [listed, marketplaces] =
        ["installed_plugins.json", "known_marketplaces.json"].map(|name| json::read(&store.join(name), Syntax::Plain));
    let named = std::env::var_os("CLAUDE_CODE_PLUGIN_DIRS");
    let mut plugins: Vec<Plugin> = named.iter().flat_map(std::env::split_paths).map(Plugin::at).collect();
    for (id, installs) in listed.get("plugins").map(Json::members).unwrap_or_default() {
        for folder in installs.values_at("installPath").into_iter().filter_map(Json::scalar) {
            let mut plugin = Plugin::at(folder.as_str().into());
            plugin.manifests.extend(marketplace_entry(id, &marketplaces));
            plugins.push(plugin);
        }
    }
    plugins
}

/// Claude Code also loads each plugin that lies among the skills of a settings folder.
pub fn among_skills(settings: &Path) -> impl Iterator<Item = Plugin> {
    let skills = settings.join("skills").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    skills.filter(|folder| folder.join(MANIFEST).is_file()).map(Plugin::at)
}

/// `id` is `PLUGIN@MARKETPLACE`.
fn marketplace_entry(id: &str, marketplaces: &Json) -> Option<Json> {
    let (name, marketplace) = id.rsplit_once('@')?;
    let place = Path::new(json::at(marketplaces, &[marketplace, "installLocation"])?.scalar()?.as_str());
    let listing = json::read(&if place.is_dir() { place.join(MARKETPLACE) } else { place.into() }, Syntax::Plain);
    listing.values_at("plugins").into_iter().find(|entry| entry.get("name") == Some(&name.into())).cloned()
}
