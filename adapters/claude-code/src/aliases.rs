//! A policy knows Claude Code's settings by their usual names, such as `~/.claude/settings.json`. Wherever they really
//! are, a path to them is given that name too.

use std::path::{Component, Path, PathBuf};

/// What a settings folder holds that decides whether the hooks run, and the login.
const GUARDED: [&str; 4] = ["settings.json", "settings.local.json", "hooks", ".credentials.json"];

/// Where this Claude Code works and keeps its settings.
pub struct Folders {
    /// Where it was started, which an event's `cwd` leaves with each `cd`.
    pub project: Option<PathBuf>,
    pub home: Option<PathBuf>,
    /// `CLAUDE_CONFIG_DIR`.
    pub config: Option<PathBuf>,
    /// The file that the hooks were installed in, if it has an unusual name or place.
    pub settings: Option<PathBuf>,
}

pub(crate) struct Aliases(Vec<Alias>);

struct Alias {
    place: PathBuf,
    usual: PathBuf,
    /// Whether it also holds for what is beneath the place.
    is_deep: bool,
}

impl Aliases {
    /// `project` and `home` should hold no links.
    pub fn new(folders: &Folders, project: &Path, home: Option<&Path>) -> Self {
        let (mut aliases, usual) = (Self(Vec::new()), home.unwrap_or(project).join(".claude"));
        for folder in [&usual, &project.join(".claude")] {
            aliases.add_folder(folder, folder, project);
        }
        let account = usual.with_extension("json");
        aliases.add(real(&account), account.clone(), true);
        if let Some(config) = folders.config.as_ref().map(|config| real(&project.join(config))) {
            aliases.add(real(&config.join(".claude.json")), account, true);
            aliases.add_folder(&config, &usual, project);
        }
        if let Some(settings) = &folders.settings {
            aliases.add(real(settings), usual.join("settings.json"), true);
        }
        aliases
    }

    pub fn usual_name(&self, path: &Path) -> Option<PathBuf> {
        self.0.iter().find_map(|Alias { place, usual, is_deep }| {
            let path = normal(path);
            let mut rest = path.components();
            // Some file systems ignore case.
            let is_next = |part: Component| rest.next().is_some_and(|it| it.as_os_str().eq_ignore_ascii_case(part));
            let is_within = place.components().all(is_next);
            (is_within && (*is_deep || rest.clone().next().is_none())).then(|| usual.components().chain(rest).collect())
        })
    }

    fn add_folder(&mut self, folder: &Path, usual: &Path, project: &Path) {
        let folder = real(folder);
        GUARDED.iter().for_each(|name| self.add(real(&folder.join(name)), usual.join(name), true));
        // The project's other files must not seem to lie outside it.
        if !project.starts_with(&folder) {
            let is_deep = !folder.starts_with(project);
            self.add(folder, usual.into(), is_deep);
        }
    }

    fn add(&mut self, place: PathBuf, usual: PathBuf, is_deep: bool) {
        self.0.extend((place != usual).then_some(Alias { place, usual, is_deep }));
    }
}

/// Paths are judged after their links are resolved, so the folders that patterns start from must be too.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| normal(path))
}

fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    path.components().for_each(|part| if part == Component::ParentDir { _ = normal.pop() } else { normal.push(part) });
    normal
}
