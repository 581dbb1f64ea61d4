//! Searches the text of another language for the paths, addresses and commands that it spells out.

use super::code_values::Known;
use super::field::{COMPUTED, Field, Shape, Stream};
use super::parameters::is_secret;
use super::reader::Reader;
use super::sql;
use super::tokens::{Token, tokens};
use crate::value::deed::DeedKind;

/// How many tokens of one expression are read.
const MAX_TOKENS: usize = 64;

// Functions, by the last part of their names.
const READS: &[&str] = &[
    "createReadStream",
    "dotenv_values",
    "file",
    "file_get_contents",
    "read",
    "readFile",
    "readFileSync",
    "readTextFile",
    "read_csv",
    "readlines",
];
const WRITES: &[&str] = &[
    "appendFile",
    "appendFileSync",
    "createWriteStream",
    "file_put_contents",
    "truncateSync",
    "writeFile",
    "writeFileSync",
    "writeTextFile",
];
const DELETES: &[&str] = &[
    "emptyDir",
    "emptyDirSync",
    "removeSync",
    "remove_dir",
    "remove_entry",
    "remove_entry_secure",
    "remove_tree",
    "removedirs",
    "rimraf",
    "rimrafSync",
    "rm",
    "rmSync",
    "rm_f",
    "rm_r",
    "rm_rf",
    "rmdir",
    "rmdirSync",
    "rmtree",
    "unlink",
    "unlinkSync",
];
const COPIES: &[&str] = &["copy2", "copyFile", "copyFileSync", "copyfile", "copytree", "cpSync", "renameSync"];
const RUNS: &[&str] = &[
    "Popen",
    "check_call",
    "check_output",
    "exec",
    "execFile",
    "execFileSync",
    "execSync",
    "execa",
    "execvp",
    "getoutput",
    "passthru",
    "popen",
    "shell_exec",
    "spawn",
    "spawnSync",
    "system",
];
const QUERIES: &[&str] =
    &["$executeRawUnsafe", "exec", "execute", "executescript", "prepare", "query", "raw", "run", "sql", "text"];
const PRINTS: &[&str] = &["dumps", "log", "pp", "pprint", "print", "print_r", "puts", "stringify"];
/// Parts of names that show that the code uses the network.
const NETWORK: &[&str] = &[
    "HTTP",
    "LWP",
    "WebSocket",
    "aiohttp",
    "axios",
    "curl_init",
    "fetch",
    "file_get_contents",
    "got",
    "http",
    "https",
    "httpx",
    "requests",
    "urllib",
    "urllib3",
    "urlopen",
    "urlretrieve",
];

impl Reader<'_> {
    /// `file` is the base name of the file that holds it, if one does.
    pub fn code(&mut self, file: &str, code: &Field, arguments: &[Field]) {
        if self.runs_download(code) || !self.spend(2 * code.text.len()) {
            return;
        }
        let hash_comments = ["py", "ipy", "ruby", "irb", "perl", "Rscript", "julia", "elixir", "rails", "uv"];
        let has_hash_comments = hash_comments.iter().any(|start| self.context.program.starts_with(start))
            || [".py", ".rb", ".pl"].iter().any(|extension| file.ends_with(extension))
            || code
                .text
                .lines()
                .next()
                .is_some_and(|line| line.starts_with("#!") && hash_comments.iter().any(|it| line.contains(it)));
        let tokens = tokens(&code.text, !has_hash_comments);
        // A file has parts that this run never reaches.
        self.within(
            |it| (it.in_script, it.is_guess) = (true, it.is_guess || !file.is_empty()),
            |it| it.search_code(&tokens, Known::new(arguments, !file.is_empty())),
        );
    }

    fn search_code<'t>(&mut self, tokens: &[Token<'t>], mut known: Known<'t>) {
        let mut opens_computed = false;
        for (index, token) in tokens.iter().enumerate() {
            let (before, after) = (tokens.split_at(index).0, tokens.split_at(index + 1).1);
            match (token, after) {
                (Token::Name(name), [Token::Sign('='), rest @ ..]) if rest.first() != Some(&Token::Sign('=')) => {
                    let value = known.value(arguments(rest).first().copied().unwrap_or_default());
                    self.spend(value.len());
                    known.variables.insert(name, value);
                }
                // A variable has one value here, so it takes the first item that leaves the call's folder.
                (Token::Name("for"), [Token::Name(name), Token::Name("in"), Token::Sign('[' | '('), items @ ..]) => {
                    let mut values = arguments(items).into_iter().map(|item| known.value(item));
                    let value = values.find(|it| it.starts_with(['~', '/'])).unwrap_or(COMPUTED.into());
                    self.spend(value.len());
                    known.variables.insert(name, value);
                }
                (Token::Name("for"), [Token::Name(name), Token::Name("in"), rest @ ..]) => {
                    let files = rest.iter().take(MAX_TOKENS).take_while(|it| !matches!(it, Token::Sign(':' | '\n')));
                    let value = known.value(rest.split_at(files.count()).0);
                    self.spend(value.len());
                    known.variables.insert(name, if value.contains('*') { value } else { COMPUTED.into() });
                }
                (Token::Name(name), [Token::Sign('('), rest @ ..]) => {
                    opens_computed |= self.function_call(name, before, rest, &known)
                }
                (Token::Name(name), [Token::Text(_) | Token::Name(_), ..])
                    if !name.contains('.') || name.starts_with("File") =>
                {
                    self.function_call(name, before, after, &known);
                }
                (Token::Command(line), _) => {
                    drop(self.in_subshell(|it| it.read_shell(&Field::plain(line), &Stream::unconnected())))
                }
                _ => {}
            }
        }
        let mentions =
            |wanted: fn(&str) -> bool| tokens.iter().any(|token| matches!(token, Token::Name(name) if wanted(name)));
        let lists_environment = mentions(|name| name == "os.environ.items") && mentions(|name| name == "print");
        // `node -p` prints the value of its code.
        if is_environment(tokens) || (lists_environment && !self.context.is_guess) {
            self.does(DeedKind::Reveal);
        }
        let uses_network = tokens.iter().any(|token| match token {
            Token::Name(name) => name.split('.').any(|part| NETWORK.contains(&part)),
            Token::Text(module) => matches!(module.trim_start_matches("node:"), "http" | "https"),
            _ => false,
        });
        for token in tokens {
            let text = match token {
                Token::Text(text) if !text.contains(char::is_whitespace) => text,
                _ => continue,
            };
            let is_hidden =
                text.starts_with("~/.") || text.rsplit('/').next().is_some_and(|name| name.starts_with(".env"));
            if uses_network
                && text
                    .split_once("://")
                    .is_some_and(|(it, rest)| matches!(it, "http" | "https" | "ws" | "wss") && !rest.is_empty())
            {
                self.address(DeedKind::Contact, text);
            } else if opens_computed && is_hidden {
                self.within(|it| it.is_guess = true, |it| it.path(DeedKind::Read, &Field::plain(text), false));
            }
        }
    }

    /// Tells whether it reads a file whose name is not written out.
    fn function_call(&mut self, name: &str, before: &[Token], rest: &[Token], known: &Known) -> bool {
        let (owner, function) = name.rsplit_once('.').unwrap_or(("", name));
        let given = arguments(rest);
        let nth = |index: usize| given.get(index).map_or(String::new(), |tokens| known.value(tokens));
        let receiver = || known.variables.get(owner).cloned().unwrap_or_else(|| known.value(parenthesized(before)));
        // Sequelize drops each table before it makes it again.
        let is_forced =
            rest.starts_with(&[Token::Sign('{'), Token::Name("force"), Token::Sign(':'), Token::Name("true")]);
        if (QUERIES.contains(&function) && sql::is_statement(&nth(0))) || (function == "sync" && is_forced) {
            self.does(DeedKind::DropData);
            return false;
        }
        let is_of_files = matches!(owner, "os" | "shutil" | "fs" | "File" | "FileUtils" | "Deno" | "Bun");
        let (kind, path) = match function {
            "open" if is_mode(&nth(0)) || given.is_empty() => (kind_of_mode(&nth(0)), receiver()),
            "open" | "fopen" | "openSync" if owner != "webbrowser" => (kind_of_mode(&nth(1)), nth(0)),
            "read_text" | "read_bytes" => (DeedKind::Read, receiver()),
            "write_text" | "write_bytes" => (DeedKind::Write, receiver()),
            "unlink" | "rmdir" if given.is_empty() => (DeedKind::Delete, receiver()),
            "remove" | "delete" if is_of_files => (DeedKind::Delete, nth(0)),
            "write" if is_of_files => (DeedKind::Write, nth(0)),
            _ if COPIES.contains(&function)
                || (is_of_files && matches!(function, "copy" | "cp" | "move" | "rename")) =>
            {
                self.path(DeedKind::Read, &Field::plain(nth(0)), false);
                (DeedKind::Write, nth(1))
            }
            _ if READS.contains(&function) => (DeedKind::Read, nth(0)),
            _ if WRITES.contains(&function) => (DeedKind::Write, nth(0)),
            _ if DELETES.contains(&function) => (DeedKind::Delete, nth(0)),
            _ => {
                if RUNS.contains(&function)
                    || (matches!(function, "run" | "call") && matches!(owner, "subprocess" | "sp"))
                {
                    self.spawned(&given, known);
                } else if PRINTS.contains(&function) && given.iter().any(|argument| is_environment(argument)) {
                    self.does(DeedKind::Reveal);
                }
                return false;
            }
        };
        if !path.contains("://") {
            let shape = if path.contains('*') { Shape::Glob } else { Shape::Plain };
            self.path(kind, &Field { shape, ..Field::plain(path.as_str()) }, kind == DeedKind::Delete);
        }
        kind == DeedKind::Read && path.contains(COMPUTED)
    }

    /// A command that is given as one line, or as a program and a list of words.
    fn spawned(&mut self, given: &[&[Token]], known: &Known) {
        let is_setting =
            |tokens: &[Token]| matches!(tokens, [Token::Sign('{' | '('), ..] | [Token::Name(_), Token::Sign('='), ..]);
        let words = given.iter().take_while(|tokens| !is_setting(tokens)).flat_map(|tokens| match tokens {
            [Token::Sign('['), items @ ..] => arguments(items),
            single => vec![*single],
        });
        let words: Vec<Field> = words.map(|tokens| Field::plain(known.value(tokens))).collect();
        if let Some((program, rest)) = words.split_first() {
            self.in_subshell(|reader| reader.interpreter.run_inner(reader, program, rest, &Stream::unconnected()));
        }
    }
}

/// The expressions between commas, up to the bracket that closes them or the end of the statement.
fn arguments<'s, 't>(tokens: &'s [Token<'t>]) -> Vec<&'s [Token<'t>]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    let tokens = tokens.get(..MAX_TOKENS).unwrap_or(tokens);
    for (index, token) in tokens.iter().chain([&Token::Sign(';')]).enumerate() {
        match token {
            Token::Sign('(' | '[' | '{') => depth += 1,
            Token::Sign(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Sign('\n') if index == start => start += 1,
            Token::Sign(sign @ (',' | ')' | ']' | '}' | ';' | '\n')) if depth == 0 => {
                found.extend(tokens.get(start..index).filter(|argument| !argument.is_empty()));
                start = index + 1;
                if *sign != ',' {
                    break;
                }
            }
            _ => {}
        }
    }
    found
}

/// What is in the parentheses that the tokens end with.
fn parenthesized<'s, 't>(tokens: &'s [Token<'t>]) -> &'s [Token<'t>] {
    let mut depth = 0_usize;
    let length = tokens.iter().rev().take(MAX_TOKENS).position(|token| {
        depth =
            (depth + usize::from(*token == Token::Sign(')'))).saturating_sub(usize::from(*token == Token::Sign('(')));
        depth == 0
    });
    length
        .filter(|length| *length > 0)
        .and_then(|length| tokens.get(tokens.len() - length..))
        .unwrap_or(&[Token::Name("")])
}

fn is_mode(text: &str) -> bool {
    (1..=3).contains(&text.len()) && text.chars().all(|c| "rwxabt+".contains(c)) && text.starts_with(['r', 'w'])
}

fn kind_of_mode(mode: &str) -> DeedKind {
    if mode.len() <= 3 && mode.contains(['w', 'a', 'x', '+']) { DeedKind::Write } else { DeedKind::Read }
}

/// Whether the expression is the whole environment, or a credential from it.
fn is_environment(tokens: &[Token]) -> bool {
    match tokens {
        [Token::Name("os.environ" | "process.env" | "ENV" | "ENV.to_h" | "$_ENV")] => true,
        [Token::Name("dict"), Token::Sign('('), Token::Name("os.environ"), ..] => true,
        [Token::Name(name)] => name.strip_prefix("process.env.").is_some_and(is_secret),
        [
            Token::Name("os.environ" | "os.environ.get" | "os.getenv" | "process.env" | "ENV"),
            _,
            Token::Text(name),
            _,
        ] => is_secret(name),
        _ => false,
    }
}
