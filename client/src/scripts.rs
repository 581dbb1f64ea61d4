//! The text of the local files that a command runs.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::json::{Json, lenient};
use remit_shared::limits::{MAX_ALL_SCRIPTS_BYTES, MAX_SCRIPTS};
use remit_shared::value::{Needs, needs};

use crate::disk::{Disk, Hidden};
use crate::files::read_start;
use crate::lookup::Lookup;
use crate::places::{is_too_wide, repository};
use crate::secret_files::{is_secret, may_be_secret};

const MAX_SCRIPT_BYTES: usize = 256 << 10;
/// Past these, files are only named, as not read. The rest of the gate's limits is kept for those names.
const MAX_READ: usize = MAX_SCRIPTS / 2;
const MAX_READ_BYTES: usize = MAX_ALL_SCRIPTS_BYTES / 2;
/// Linux's limit.
const MAX_PATH_BYTES: usize = 4096;
/// Where the user's programs are installed. Like a program on the `PATH`, one of these is judged by its name.
const INSTALLED: &[&str] = &[
    "/Applications",
    "/Library",
    "/System",
    "/bin",
    "/etc",
    "/lib",
    "/nix",
    "/opt",
    "/private/etc",
    "/sbin",
    "/snap",
    "/usr",
];
/// Likewise in the home folder, with the shell's own files at its top.
const INSTALLED_AT_HOME: &[&str] = &[
    ".asdf",
    ".bun",
    ".cargo",
    ".conda",
    ".config",
    ".deno",
    ".fnm",
    ".ghcup",
    ".gradle",
    ".gvm",
    ".local",
    ".m2",
    ".nvm",
    ".oh-my-zsh",
    ".opam",
    ".pyenv",
    ".rbenv",
    ".rustup",
    ".rvm",
    ".sdkman",
    ".volta",
];
/// What is read there depends on who reads it.
const DEVICES: &[&str] = &["/dev", "/proc", "/sys"];
const PACKAGE: &str = "package.json";

/// The scripts of one call.
pub struct Scripts<'a> {
    lookup: &'a Lookup<'a>,
    disk: Disk,
    /// As the call will send them.
    sent: Vec<(Text, Json)>,
    /// Those that were looked for, and are not to be sent.
    passed_over: Vec<Text>,
    bytes_left: usize,
}

impl<'a> Scripts<'a> {
    pub fn new(lookup: &'a Lookup<'a>) -> Self {
        Self { lookup, disk: Disk::default(), sent: Vec::new(), passed_over: Vec::new(), bytes_left: MAX_READ_BYTES }
    }

    /// Reads the files that a line runs, and those that they run. Gives what the line needs with all of them in it.
    pub fn read_for(&mut self, line: &str) -> Needs {
        needs(line, |wanted| {
            for written in wanted {
                self.files_of(written).iter().for_each(|file| self.add(file));
            }
            self.to_json()
        })
    }

    pub fn to_json(&self) -> Option<Json> {
        (!self.sent.is_empty()).then(|| Json::Object(self.sent.clone()))
    }

    /// The files that fit a glob, each written as the glob is. Any other name stands for itself.
    fn files_of(&mut self, written: &Text) -> Vec<Text> {
        let Some((start, glob)) = self.lookup.split(written).filter(|(_, rest)| rest.contains('*')) else {
            return vec![written.clone()];
        };
        // The gate reads these for one folder at a time.
        if glob.ends_with(PACKAGE) || glob.ends_with("Makefile") {
            return Vec::new();
        }
        let root = written.strip_suffix(glob.trim_start_matches('/')).unwrap_or_default();
        let mut files = self.disk.expand(start, glob, Hidden::Skipped).unwrap_or_default();
        files.sort_unstable();
        let as_written = |file: &PathBuf| Some(format!("{root}{}", file.strip_prefix(start).ok()?.to_str()?).into());
        files.iter().filter(|file| file.is_file()).filter_map(as_written).take(MAX_SCRIPTS).collect()
    }

    fn add(&mut self, written: &Text) {
        let is_known = self.passed_over.contains(written) || self.sent.iter().any(|(known, _)| known == written);
        if is_known || self.sent.len() == MAX_SCRIPTS || written.len() > MAX_PATH_BYTES {
            return;
        }
        match self.locate(written).and_then(|(path, ups)| self.text(&path, ups)) {
            Some(text) => {
                self.bytes_left -= text.scalar().map_or(0, Text::len);
                self.sent.push((written.clone(), text));
            }
            None if self.passed_over.len() < MAX_SCRIPTS => self.passed_over.push(written.clone()),
            None => {}
        }
    }

    /// The file that a program would take for this name. Some have other names for it, or look in the folders above.
    /// With it comes how many folders up it is.
    fn locate(&self, written: &str) -> Option<(PathBuf, usize)> {
        let path = self.lookup.locate(written)?;
        let (names, levels): (&[&str], _) = match path.file_name()?.to_str()? {
            PACKAGE => (&[PACKAGE], usize::MAX),
            "Makefile" => (&["GNUmakefile", "makefile", "Makefile"], 1),
            "justfile" => (&["justfile", "Justfile", ".justfile"], usize::MAX),
            _ => return Some((path, 0)),
        };
        let folder = path.parent()?.canonicalize().ok()?;
        let file_in = |folder: &Path| names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        folder.ancestors().take(levels).zip(0..).find_map(|(folder, ups)| Some((file_in(folder)?, ups)))
    }

    /// `null` for a script that the gate cannot be shown, and `None` for what is no script of the project's.
    fn text(&self, path: &Path, ups: usize) -> Option<Json> {
        let real = path.canonicalize().ok().filter(|real| !self.is_installed(real))?;
        let bytes = match read_start(&real, MAX_SCRIPT_BYTES + 1) {
            Ok(bytes) => bytes,
            Err(error) => return (error.kind() != ErrorKind::NotFound).then_some(Json::Null),
        };
        // A shell refuses a file whose first line holds a NUL, and drops any later one.
        if bytes.iter().take_while(|byte| **byte != b'\n').take(80).any(|byte| *byte == 0) {
            return None;
        }
        if bytes.len() > MAX_SCRIPT_BYTES {
            return Some(Json::Null);
        }
        let text = String::from_utf8_lossy(&bytes).replace('\0', "");
        if is_key(&text) || only_sets_variables(&text) {
            return None;
        }
        // A hidden script is sent if its name says that it is one, as `.release.sh` and `.justfile` do.
        let is_withheld = may_be_secret(&real) && !is_named_as_a_script(&real);
        let text = if path.ends_with(PACKAGE) { package_scripts(&text, ups) } else { Some(text) };
        let fits = |text: &String| self.sent.len() < MAX_READ && text.len() <= self.bytes_left;
        Some(text.filter(|text| !is_withheld && fits(text)).map_or(Json::Null, |text| Json::Text(text.into())))
    }

    /// Whether it belongs to the system, or to the user's tools, as `~/.nvm` and `~/.zshrc` do.
    fn is_installed(&self, real: &Path) -> bool {
        let Lookup { project, home, .. } = *self.lookup;
        let below_home = home.and_then(|home| real.strip_prefix(home).ok());
        let is_apart = match below_home {
            Some(rest) if rest.components().count() == 1 => rest.to_string_lossy().starts_with('.'),
            Some(rest) => INSTALLED_AT_HOME.iter().any(|folder| rest.starts_with(folder)),
            None => INSTALLED.iter().any(|folder| real.starts_with(folder)),
        };
        let holds_it = |folder: &PathBuf| real.starts_with(folder) && !is_too_wide(folder, home);
        DEVICES.iter().any(|folder| real.starts_with(folder) && !real.starts_with("/dev/shm"))
            || is_apart && !repository(project, home).iter().any(holds_it)
    }
}

fn is_named_as_a_script(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_code = [".cjs", ".js", ".justfile", ".mjs", ".py", ".sh", ".ts"].iter().any(|ending| name.ends_with(ending));
    is_code && !is_secret(path)
}

/// A key in its usual armour, whose lines are no commands.
fn is_key(text: &str) -> bool {
    let is_armour = |line: &str| line.starts_with("-----") && line.ends_with("-----");
    let is_base64 = |line: &str| line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    text.starts_with("-----BEGIN") && text.lines().all(|line| is_armour(line) || is_base64(line))
}

/// Whether it is like a `.env` file, which runs nothing and may hold anything.
fn only_sets_variables(text: &str) -> bool {
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let after = if rest.starts_with('#') { Some(after_line(rest)) } else { after_setting(rest) };
        let Some(after) = after else { return false };
        rest = after.trim_start();
    }
    !text.trim().is_empty()
}

/// What follows `NAME=VALUE`, if the text starts with one whose value runs no command.
fn after_setting(text: &str) -> Option<&str> {
    let (name, mut rest) = text.strip_prefix("export ").unwrap_or(text).split_once('=')?;
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return None;
    }
    let mut quote = None;
    loop {
        let mut characters = rest.chars();
        match (quote, characters.next()) {
            (None, None) => return Some(rest),
            (None, Some(space)) if space.is_ascii_whitespace() => return Some(rest),
            (Some(_), None) => return None,
            (Some(open), Some(close)) if open == close => quote = None,
            (Some('\''), _) => {}
            (_, Some('\\')) => _ = characters.next(),
            (_, Some('`')) | (None, Some('(' | ')' | '<' | '>')) => return None,
            (_, Some('$')) if characters.as_str().starts_with(['(', '\'']) => return None,
            // In an address, what follows is another setting.
            (None, Some('&' | ';' | '|')) => return Some(characters.as_str()),
            (None, Some(open @ ('\'' | '"'))) => quote = Some(open),
            _ => {}
        }
        rest = characters.as_str();
    }
}

fn after_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}

/// Only `scripts`, since the rest is long and changes with each new dependency. Of two equal keys, the last counts.
/// Scripts run in their package's folder, so those of one that is `ups` folders up begin by going there.
fn package_scripts(text: &str, ups: usize) -> Option<String> {
    let package = lenient::parse(text.trim_start_matches('\u{feff}')).ok()?;
    let scripts = package.members().iter().rfind(|(key, _)| key == "scripts").map(|(_, scripts)| scripts.members());
    let start = if ups == 0 { String::new() } else { format!("cd {} && ", "../".repeat(ups)) };
    let moved =
        |(name, line): &(Text, Json)| Some((name.clone(), Json::Text(format!("{start}{}", line.scalar()?).into())));
    let lines: BTreeMap<Text, Json> = scripts.unwrap_or_default().iter().filter_map(moved).collect();
    Some(Json::Object(vec![("scripts".into(), Json::Object(lines.into_iter().collect()))]).to_string())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::files::tests::Scratch;

    /// What is sent for these names from the folder `app/web`.
    fn sent(scratch: &Scratch, names: &[&str]) -> Option<Json> {
        let cwd = scratch.root.join("app/web");
        let lookup = Lookup::new(&cwd, Some(&scratch.root));
        let mut scripts = Scripts::new(&lookup);
        names.iter().for_each(|name| scripts.add(&Text::from(*name)));
        scripts.to_json()
    }

    #[test]
    fn a_program_finds_its_file_by_other_names_and_in_folders_above() {
        let package = r#"{"name": "app", "scripts": {"ship": "true", "ship": "npm publish"}}"#;
        let scratch =
            Scratch::new(&[("app/package.json", package), ("app/web/makefile", "all:"), ("app/Justfile", "a:")]);
        let found = sent(&scratch, &["package.json", "Makefile", "../Makefile", "justfile"]).unwrap();
        assert_eq!(found.get("package.json"), Some(&r#"{"scripts":{"ship":"cd ../ && npm publish"}}"#.into()));
        assert_eq!(["Makefile", "justfile"].map(|name| found.get(name).unwrap().to_string()), [r#""all:""#, r#""a:""#]);
        assert_eq!(found.get("../Makefile"), None);
    }

    #[test]
    fn a_secret_is_never_sent_and_is_unread_only_if_it_could_run_something() {
        let scratch = Scratch::new(&[
            ("app/web/.env", "# Keys\nA=1 # one\nexport B=\"x $A\ny\"\nURL=db://a?b=1&c=2\nC='$(d)'\n"),
            ("app/web/vars.sh", "TOKEN=abc"),
            ("app/web/id_rsa", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Blb+/=\n-----END OPENSSH PRIVATE KEY-----\n"),
            ("app/web/.env.local", "A=1\ngit push"),
            ("app/web/.release.sh", "make"),
        ]);
        symlink(".env.local", scratch.root.join("app/web/link.sh")).unwrap();
        let found = sent(&scratch, &[".env", "vars.sh", "id_rsa", ".env.local", "link.sh", ".release.sh"]).unwrap();
        assert_eq!(scratch.short(found), "{.env.local:null,link.sh:null,.release.sh:make}");
    }

    #[test]
    fn a_setting_that_runs_a_command_is_a_script() {
        for text in
            ["A=$(rm x)", "A=\"`rm x`\"", "A=1 rm x", "A=1;rm x", "A=1>x", "A='\nrm x", "A=\\'\nrm x\n'", "a=f(1)"]
        {
            assert!(!only_sets_variables(text), "{text}");
        }
    }

    #[test]
    fn binaries_and_installed_programs_are_left_out() {
        let scratch = Scratch::new(&[
            ("app/web/binary", "\x7fELF\0"),
            ("app/web/padded", "echo\ngit pu\0sh"),
            (".nvm/nvm.sh", "rm -rf x"),
            (".zshrc", "rm -rf x"),
            (".cache/t.sh", "make"),
        ]);
        let names = [
            "binary",
            "padded",
            "~/.nvm/nvm.sh",
            "~/.zshrc",
            "~/.cache/t.sh",
            "missing",
            ".",
            "/etc/passwd",
            "/proc/self/status",
        ];
        assert_eq!(scratch.short(sent(&scratch, &names).unwrap()), r"{padded:echo\ngit push,~/.cache/t.sh:make}");
    }

    #[test]
    fn what_is_past_a_limit_is_sent_as_unread() {
        let (long, scratch) = ("a".repeat(MAX_SCRIPT_BYTES), Scratch::new(&[]));
        for (name, text) in [("over", format!("{long}a")), ("a", long.clone()), ("b", long), ("c", "make".into())] {
            scratch.write(&format!("app/web/{name}"), &text);
        }
        let found = sent(&scratch, &["over", "a", "b", "c"]).unwrap();
        let is_read: Vec<bool> = found.members().iter().map(|(_, text)| *text != Json::Null).collect();
        assert_eq!(is_read, [false, true, true, false]);
    }
}
