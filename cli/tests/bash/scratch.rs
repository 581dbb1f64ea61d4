//! A folder in which a line can run and do no harm.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// Writes its folder, name and words, in one write since a pipeline's commands run at once.
const STAND_IN: &str = r#"#!/bin/sh
entry="$(pwd -P)@US${0##*/}"
for word; do entry="$entry@US$word"; done
printf '%s@RS' "$entry" >> '@LOG'
"#;
const REAL_PROGRAMS: [&str; 7] = ["bash", "env", "find", "nice", "sh", "timeout", "xargs"];
const FILES: [&str; 4] = ["key.txt", ".hid", "sub/key.txt", "sub/deep/note"];

pub struct Scratch(TempDir);

pub struct Effects {
    /// The words of each stand-in that ran.
    pub commands: Vec<Vec<String>>,
    /// From the project: each file that a stand-in was given, or that a redirection made.
    pub files: Vec<String>,
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::create_dir(scratch.path("bin")).unwrap();
        let log = scratch.path("log");
        let stand_in = STAND_IN.replace("@US", "\x1f").replace("@RS", "\x1e").replace("@LOG", log.to_str().unwrap());
        // Bash writes the files, since a program cannot start while another test's child holds it open for writing.
        for name in ["one", "two"] {
            let path = scratch.path("bin").join(name);
            let mut write = Command::new("bash");
            assert!(write.args(["-c", r#"printf %s "$0" > "$1""#, &stand_in]).arg(&path).status().unwrap().success());
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let folders = std::env::var_os("PATH").unwrap();
        for name in REAL_PROGRAMS {
            let real = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
            symlink(real.unwrap_or_else(|| panic!("{name} is not installed")), scratch.path("bin").join(name)).unwrap();
        }
        scratch.reset();
        scratch
    }

    pub fn project(&self) -> PathBuf {
        self.path("above/project")
    }

    pub fn run(&self, line: &str) -> Effects {
        let mut bash = Command::new(self.path("bin/sh"));
        // Each background job inherits descriptor 9, so the output ends only once they all have.
        let script = r#"exec timeout -s KILL 5 bash --norc -c -- "$0" 9>&1"#;
        bash.args(["-c", script, line]).current_dir(self.project()).env_clear();
        // A function may call itself.
        bash.env("FUNCNEST", "3");
        bash.env("PATH", self.path("bin")).env("HOME", self.project()).stdin(Stdio::null()).output().unwrap();

        let log = String::from_utf8_lossy(&fs::read(self.path("log")).unwrap()).into_owned();
        let (mut commands, mut files) = (Vec::new(), Vec::new());
        for entry in log.split_terminator('\x1e') {
            let (folder, words) = entry.split_once('\x1f').unwrap();
            let words: Vec<String> = words.split('\x1f').map(String::from).collect();
            let named = words[1..].iter().filter_map(|word| Path::new(folder).join(word).canonicalize().ok());
            files.extend(FILES.into_iter().filter(|file| named.clone().any(|path| path == self.project().join(file))));
            commands.push(words);
        }
        files.extend(["made", "sub/made"].into_iter().filter(|file| self.project().join(file).exists()));
        self.reset();
        Effects { commands, files: files.into_iter().map(String::from).collect() }
    }

    fn reset(&self) {
        _ = fs::remove_dir_all(self.path("above"));
        fs::create_dir_all(self.project().join("sub/deep")).unwrap();
        FILES.into_iter().for_each(|file| fs::write(self.project().join(file), "go\n").unwrap());
        symlink("sub/deep/note", self.project().join("link")).unwrap();
        fs::write(self.path("log"), "").unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }
}
