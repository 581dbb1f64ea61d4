//! A policy knows Claude Code's settings by their usual names, such as `~/.claude/settings.json`. Wherever they really
//! are, a path to them is given that name too.

use std::path::{Component, Path, PathBuf};

use crate::folders::{Folders, normal, real};

/// What a settings folder holds that decides whether the hooks run, and the login.
const GUARDED: [&str; 4] = ["settings.json", "settings.local.json", "hooks", ".credentials.json"];

pub struct Aliases(Vec<Alias>);

struct Alias {
    place: PathBuf,
    usual: PathBuf,
    /// Whether it also holds for what is beneath the place.
    is_deep: bool,
}

impl Aliases {
    /// `config` is where Claude Code keeps its settings, if that is not `~/.claude`.
    pub fn new(folders: &Folders, config: Option<&Path>) -> Self {
        let Folders { project, home, settings, .. } = folders;
        let (mut aliases, usual) = (Self(Vec::new()), home.as_ref().unwrap_or(project).join(".claude"));
        for folder in [&usual, &project.join(".claude")] {
            aliases.add_folder(folder, folder, project);
        }
        let account = usual.with_extension("json");
        aliases.add(real(&account), account.clone(), true);
        if let Some(config) = config.map(|config| real(&project.join(config))) {
            aliases.add(real(&config.join(".claude.json")), account, true);
            aliases.add_folder(&config, &usual, project);
        }
        if let Some(settings) = settings {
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
