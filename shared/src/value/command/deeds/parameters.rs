//! The values of variables, and what `${…}` makes of them.

use std::str::Chars;

use super::field::{BREAK, CALL_FOLDER, COMPUTED, Field, SOME_NUMBER, bytes, has_wildcard};
use super::reader::Reader;
use crate::value::command::catalogue::fits;
use crate::value::command::expansion::parameter_name;

/// A variable holds a credential if one of these is a part of its name, between underscores.
const SECRET_PARTS: &[&str] =
    &["APIKEY", "AUTH", "COOKIE", "CREDENTIAL", "CREDENTIALS", "DSN", "JWT", "KEY", "PASS", "PAT"];
const SECRET_ENDINGS: &[&str] = &["PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN"];
/// With one of these last, the name tells only where a credential is, or whose.
const PUBLIC_ENDINGS: &[&str] = &["COUNT", "DIR", "FILE", "ID", "NAME", "PATH", "SOCK", "TYPE"];
/// Addresses that have a password in them.
const SECRET_URLS: &[&str] =
    &["*DATABASE_UR?", "*DB_UR?", "*MONGO*_UR?", "*POSTGRES*_UR?", "*REDIS_UR?", "*CONNECTION_STRING"];
/// Of a value from which a start or an end is removed. The work grows with its square.
const MAX_TRIMMED_BYTES: usize = 256;

impl Reader<'_> {
    /// Each value that the parameter may have.
    pub fn parameter(&mut self, name: &str) -> Vec<Field> {
        let known = self.known_parameter(name).filter(|values| self.spend(bytes(values)));
        known.unwrap_or_else(|| vec![Field { is_secret: is_secret(name), ..Field::computed() }])
    }

    fn known_parameter(&self, name: &str) -> Option<Vec<Field>> {
        if let Some(values) = self.scope.variables.get(name) {
            return Some(values.to_vec());
        }
        let arguments = self.scope.arguments.as_deref();
        Some(vec![match name {
            _ if let Some(folder) = usual_folder(name) => Field::plain(folder),
            "PWD" => self.working_folder(),
            "_" => self.scope.last_word.as_deref()?.clone(),
            "CLAUDE_PROJECT_DIR" | "GEMINI_PROJECT_DIR" => Field::plain(CALL_FOLDER),
            // The line can choose its exit code, and `$!` is empty until a job has started.
            "?" | "!" => Field::computed(),
            "$" | "#" | "BASHPID" | "PPID" | "RANDOM" | "SECONDS" | "UID" => Field::plain(SOME_NUMBER),
            "BASH_SOURCE" => arguments?.first()?.clone(),
            "@" | "*" => Field::joined(arguments?.get(1..)?, BREAK),
            _ => arguments?.get(name.parse::<usize>().ok()?).cloned().unwrap_or_default(),
        }])
    }

    /// Reads from after a `${` to after its `}`. `read_word` reads what follows the operator.
    pub fn braced_parameter(
        &mut self,
        rest: &mut Chars,
        read_word: fn(&mut Self, &mut Chars) -> Vec<Field>,
    ) -> Vec<Field> {
        if let Some(prefix) = rest.clone().next().filter(|first| matches!(first, '#' | '!')) {
            read_word(self, rest);
            return vec![if prefix == '#' { Field::plain(SOME_NUMBER) } else { Field::computed() }];
        }
        let name = parameter_name(rest);
        let (is_known, mut values) = (self.known_parameter(name).is_some(), self.parameter(name));
        if rest.as_str().starts_with('[') && !matches!(up_to(rest, ']'), "[@" | "[*") {
            values = values.iter().flat_map(|list| list.split(|c| c == BREAK)).collect();
        }
        let operators = [":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/"];
        let operator = operators.into_iter().find(|operator| rest.as_str().starts_with(operator)).unwrap_or_default();
        *rest = rest.as_str().get(operator.len()..).unwrap_or_default().chars();
        let words = read_word(self, rest);
        let word = words.first().map_or("", |word| &word.text);
        let is_empty = values.iter().all(|value| value.text.is_empty());
        match operator.trim_start_matches(':') {
            // The environment seldom has a variable for which a line gives a default.
            "-" | "=" if is_empty || !(is_known || word.is_empty()) => {
                let is_secret = values.iter().any(|value| value.is_secret);
                let words: Vec<Field> =
                    words.into_iter().map(|word| Field { is_secret: is_secret || word.is_secret, ..word }).collect();
                if operator.ends_with('=') {
                    self.set(name, words.clone());
                }
                words
            }
            "-" | "=" | "?" => values,
            "+" if is_empty => values,
            "+" => words,
            "" if word.is_empty() => values,
            "" => vec![Field::computed()],
            _ if !self.spend(bytes(&values).saturating_mul(word.len())) => vec![Field::computed()],
            "/" | "//" => values.iter().map(|value| replaced(value, operator, word)).collect(),
            _ => values.iter().map(|value| trimmed(value, operator, word)).collect(),
        }
    }
}

/// Where a variable of the environment leads unless somebody has moved it.
pub fn usual_folder(name: &str) -> Option<&'static str> {
    Some(match name {
        "HOME" => "~",
        "TMPDIR" => "/tmp/",
        "CARGO_HOME" => "~/.cargo",
        "GOMODCACHE" => "~/go/pkg/mod",
        "GOPATH" => "~/go",
        "GOROOT" => "/usr/local/go",
        "XDG_CACHE_HOME" => "~/.cache",
        "XDG_CONFIG_HOME" => "~/.config",
        "XDG_DATA_HOME" => "~/.local/share",
        "XDG_STATE_HOME" => "~/.local/state",
        _ => return None,
    })
}

/// The value after `${NAME/OLD/NEW}`, where `OLD` is plain text.
fn replaced(value: &Field, operator: &str, change: &str) -> Field {
    let (old, new) = change.split_once('/').unwrap_or((change, ""));
    let is_plain = !old.is_empty() && !has_wildcard(old) && !old.contains(['#', '%', COMPUTED]) && !new.contains('/');
    if !is_plain {
        return Field::computed();
    }
    value.part(value.text.replacen(old, new, if operator == "/" { 1 } else { usize::MAX }))
}

/// The value less the start or end that fits the glob.
fn trimmed(value: &Field, operator: &str, glob: &str) -> Field {
    let text = &value.text;
    if text.len().max(glob.len()) > MAX_TRIMMED_BYTES {
        return Field::computed();
    }
    let is_start = operator.starts_with('#');
    let cuts = (0..=text.len()).filter_map(|at| text.split_at_checked(at));
    let kept =
        cuts.filter_map(
            |(start, end)| if is_start { fits(glob, start).then_some(end) } else { fits(glob, end).then_some(start) },
        );
    let kept = if operator.len() == 2 { kept.min_by_key(|it| it.len()) } else { kept.max_by_key(|it| it.len()) };
    match kept {
        // The computed part may have what is removed too.
        Some("") if value.is_computed() => value.clone(),
        kept => value.part(kept.unwrap_or(text)),
    }
}

/// Whether the environment's variable of this name is likely to hold a credential.
pub fn is_secret(name: &str) -> bool {
    let is_secret_part =
        |part: &str| SECRET_PARTS.contains(&part) || SECRET_ENDINGS.iter().any(|it| part.ends_with(it));
    let is_public =
        name.contains("PUBLI") || name.rsplit('_').next().is_some_and(|last| PUBLIC_ENDINGS.contains(&last));
    SECRET_URLS.iter().any(|glob| fits(glob, name)) || (name.split('_').any(is_secret_part) && !is_public)
}

/// Reads to after `end`, and gives what came before it.
pub fn up_to<'a>(rest: &mut Chars<'a>, end: char) -> &'a str {
    let (inner, after) = rest.as_str().split_once(end).unwrap_or((rest.as_str(), ""));
    *rest = after.chars();
    inner
}
