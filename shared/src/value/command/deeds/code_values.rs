//! The text that an expression of another language gives, where it joins strings and paths.

use foldhash::HashMap;

use super::field::{COMPUTED, COMPUTED_TEXT, Field};
use super::tokens::Token::{self, Name, Sign, Text};

const MAX_VALUE_BYTES: usize = 4096;

/// These give the path that they are given.
const PATH_FUNCTIONS: &[&str] =
    &["Path", "abspath", "expand_path", "expanduser", "join", "new", "normpath", "realpath", "resolve", "str"];

/// The values that a program's text and its command line spell out.
pub struct Known<'t> {
    pub variables: HashMap<&'t str, String>,
    arguments: &'t [Field],
    is_file: bool,
}

impl<'t> Known<'t> {
    pub fn new(arguments: &'t [Field], is_file: bool) -> Self {
        Self { variables: HashMap::default(), arguments, is_file }
    }

    pub fn value(&self, mut rest: &[Token]) -> String {
        let mut text = String::new();
        while let Some(token) = rest.split_off_first() {
            match (token, rest) {
                // The module's function follows, with a dot before it.
                (Name("require" | "__import__"), [Sign('('), Text(_), Sign(')'), after @ ..]) => rest = after,
                (Name(name), [Sign('(' | '[' | '{'), key, Sign(')' | ']' | '}'), after @ ..])
                    if let Some(item) = self.item(name, key) =>
                {
                    text.push_str(item);
                    rest = after;
                }
                (Text(part), _) => text.push_str(part),
                (Sign(',' | '/'), _) => text.push('/'),
                (Sign('(' | ')' | '+' | '\n') | Name("mode" | "glob" | "glob.glob" | "Dir.glob" | "."), _) => {}
                (Sign('='), _) if text.is_empty() => {}
                (Name(name), _) => match self.named(name, rest.first() == Some(&Sign('('))) {
                    Some(part) => text.push_str(part),
                    None => return COMPUTED.into(),
                },
                _ => return COMPUTED.into(),
            }
            if text.len() > MAX_VALUE_BYTES {
                return COMPUTED.into();
            }
        }
        text
    }

    /// `None` for a function that may give anything.
    fn named(&self, name: &str, is_called: bool) -> Option<&str> {
        Some(match name.rsplit('.').next().unwrap_or(name) {
            _ if let Some(known) = self.variables.get(name) => known,
            "home" | "homedir" | "HOME" => "~",
            "cwd" | "getcwd" => ".",
            "glob" | "joinpath" if name.starts_with('.') => "/",
            "iterdir" if name.starts_with('.') => "/*",
            function if is_called => return PATH_FUNCTIONS.contains(&function).then_some(""),
            _ => COMPUTED_TEXT,
        })
    }

    /// The home folder from the environment, or an argument by its number.
    fn item(&self, name: &str, key: &Token) -> Option<&str> {
        let first_argument = match (name, key) {
            ("ARGV" | "$ARGV" | "Deno.args", _) => 0,
            ("sys.argv" | "$argv", _) => 1,
            ("process.argv", _) => 1 + usize::from(self.is_file),
            (_, Text(key)) if key == "HOME" => return is_environment(name).then_some("~"),
            (_, Name("HOME")) => return is_environment(name).then_some("~"),
            _ => return None,
        };
        let Name(number) = key else { return None };
        Some(&self.arguments.get(number.parse::<usize>().ok()?.checked_sub(first_argument)?)?.text)
    }
}

/// As `os.environ.get`, `getenv` and `$ENV` are.
fn is_environment(name: &str) -> bool {
    name.contains("env") || name.contains("ENV")
}
