//! A policy knows a host's settings by their usual names, such as `~/.claude/settings.json`. Wherever they really are,
//! a path to them is given that name too.

use std::path::{Component, Path, PathBuf};

use crate::folders::Folders;
use crate::paths::{normal, real};

/// The folder that a host has in the home folder, and may have in a project.
pub struct SettingsFolder {
    /// Such as `.claude`.
    pub name: &'static str,
    /// What it holds that decides whether the hooks run, and the login. The hooks' own file is first.
    pub guarded: &'static [&'static str],
    /// Where the user's is, if a variable has moved it.
    pub moved: Option<PathBuf>,
}

#[derive(Default)]
pub struct Aliases(Vec<Alias>);

struct Alias {
    place: PathBuf,
    usual: PathBuf,
    /// Whether it also holds for what is beneath the place.
    is_deep: bool,
}

impl Aliases {
    pub fn of(folders: &Folders, folder: &SettingsFolder) -> Self {
        let (Folders { project, home, settings, .. }, SettingsFolder { name, guarded, moved }) = (folders, folder);
        let (mut aliases, usual) = (Self::default(), home.as_ref().unwrap_or(project).join(name));
        for folder in [&usual, &project.join(name)] {
            aliases.add_folder(folder, folder, guarded, project);
        }
        if let Some(moved) = moved {
            aliases.add_folder(&project.join(moved), &usual, guarded, project);
        }
        if let Some((settings, hooks)) = settings.as_ref().zip(guarded.first()) {
            aliases.add(real(settings), usual.join(hooks), true);
        }
        aliases
    }

    /// Adds a file, whose usual name then comes before any that its folder gives it.
    pub fn add_file(&mut self, place: &Path, usual: &Path) {
        let place = real(place);
        if place != usual {
            self.0.insert(0, Alias { place, usual: usual.into(), is_deep: true });
        }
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

    fn add_folder(&mut self, folder: &Path, usual: &Path, guarded: &[&str], project: &Path) {
        let folder = real(folder);
        guarded.iter().for_each(|name| self.add(real(&folder.join(name)), usual.join(name), true));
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
