//! The programs that search folders, and what their options mean.

use std::path::{Path, PathBuf};

use remit_shared::value::RunWord;

use super::options::{Options, Syntax, Value, literal};
use super::pattern::{Dialect, Pattern};
use super::walk::{Entries, Filter, Search};
use crate::files::read_start;
use crate::places::git_index;

const MAX_CONFIG_BYTES: usize = 64 << 10;

const GREP: Syntax = Syntax {
    letters: "ABCDdefm",
    names: "--after-context --before-context --binary-files --context --devices --directories --exclude --exclude-dir \
            --exclude-from --file --group-separator --include --label --max-count --regexp",
};
const RIPGREP: Syntax = Syntax {
    letters: "ABCEMTdefgjmrt",
    names: "--after-context --before-context --color --colors --context --context-separator --dfa-size-limit --encoding \
            --engine --field-context-separator --field-match-separator --file --glob --hyperlink-format --iglob \
            --ignore-file --max-columns --max-count --max-depth --max-filesize --maxdepth --path-separator --pre \
            --pre-glob --regex-size-limit --regexp --replace --sort --sortr --threads --type --type-add --type-clear \
            --type-not",
};
const AG: Syntax = Syntax {
    letters: "ABCGWgmp",
    names: "--depth --file-search-regex --ignore --ignore-dir --max-count --pager --path-to-ignore --width --workers",
};
const ACK: Syntax =
    Syntax { letters: "ABCTgmt", names: "--ignore-dir --ignore-file --match --max-count --output --type" };
const GIT_GREP: Syntax =
    Syntax { letters: "ABCefm", names: "--after-context --before-context --context --max-count --max-depth --threads" };
const GIT_VALUES: &[&str] = &["-C", "-c", "--config-env", "--git-dir", "--namespace", "--work-tree"];

/// One run of a program in one folder.
pub struct Invocation<'a> {
    pub program: &'a str,
    pub words: &'a [RunWord],
    pub cwd: PathBuf,
    pub is_piped_into: bool,
    /// The real paths that an operand names from a folder, of those that exist.
    pub locate: &'a dyn Fn(&Path, &RunWord) -> Vec<PathBuf>,
}

impl Invocation<'_> {
    /// Reads every file beneath these operands.
    pub fn through(&self, operands: &[&RunWord]) -> Search {
        let roots = operands.iter().flat_map(|word| (self.locate)(&self.cwd, word)).collect();
        Search { cwd: self.cwd.clone(), roots, ..Search::default() }
    }

    /// Looks for the patterns of these options, or else for the first operand, in the other operands or else here.
    fn searching(&self, options: &Options, giving: &str, dialect: Dialect, reads_pipe: bool) -> Search {
        let (pattern, operands) = pattern_and_operands(options, giving, dialect);
        let mut search = Search { pattern, ..self.through(operands) };
        search.roots.extend((operands.is_empty() && !(reads_pipe && self.is_piped_into)).then(|| self.cwd.clone()));
        search
    }
}

fn pattern_and_operands<'a>(
    options: &'a Options,
    giving: &str,
    dialect: Dialect,
) -> (Option<Pattern>, &'a [&'a RunWord]) {
    let from_file = giving.contains("-e") && options.has("-f --file");
    let (texts, operands) = match options.operands.split_first() {
        Some((first, rest)) if !options.has(giving) && !from_file => (vec![literal(first)], rest),
        _ => (options.values(giving), options.operands.as_slice()),
    };
    let shows_others = from_file || options.may_have("-v --invert-match --not --passthru --passthrough --pre");
    let texts: Option<Vec<String>> = texts.into_iter().map(|text| text.map(String::from)).collect();
    let pattern = texts.filter(|texts| !shows_others && !texts.is_empty()).map(|texts| Pattern {
        texts,
        dialect,
        ignores_case: options.may_have("-i -y -S --ignore-case --smart-case"),
        is_whole_word: options.has("-w --word-regexp"),
    });
    (pattern, operands)
}

fn posix_dialect(options: &Options, default: Dialect) -> Dialect {
    let named = [
        ("-P --perl-regexp", Dialect::Modern),
        ("-E --extended-regexp", Dialect::Extended),
        ("-F --fixed-strings", Dialect::Fixed),
        ("-G --basic-regexp", Dialect::Basic),
    ];
    named.into_iter().find(|(names, _)| options.may_have(names)).map_or(default, |(_, dialect)| dialect)
}

/// A glob that cannot be read keeps everything, or leaves nothing out.
pub fn filter(glob: Value, entries: Entries, keeps: bool) -> Option<Filter> {
    let glob = glob.and_then(|glob| glob::Pattern::new(glob).ok());
    Some(Filter { glob: glob.or_else(|| glob::Pattern::new("*").ok().filter(|_| keeps))?, entries, keeps })
}

pub fn grep(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &GREP);
    let recurses = run.program == "rgrep"
        || options.may_have("-r -R --recursive --dereference-recursive")
        || options.values("-d --directories").iter().any(|action| action.is_none_or(|it| it.starts_with("rec")));
    if !recurses {
        return None;
    }
    let default = match run.program {
        "egrep" => Dialect::Extended,
        "fgrep" => Dialect::Fixed,
        _ => Dialect::Basic,
    };
    let mut search = run.searching(&options, "-e --regexp", posix_dialect(&options, default), false);
    search.only_names = options.has("-c -L -l -q --count --files-with-matches --files-without-match --quiet --silent");
    search.follows_links = options.may_have("-R -S --dereference-recursive");
    let globs = options.named_values("--include --exclude --exclude-dir");
    // A file that no glob meets is left out only if the first of them is an `--include`.
    if globs.iter().find(|(name, _)| *name != "--exclude-dir").is_some_and(|(name, _)| *name == "--include") {
        search.filters.extend(filter(Some("*"), Entries::Files, false).filter(|_| !options.has("--exclude-from")));
    }
    for (name, glob) in globs {
        // One grep holds a glob against the name, and another against the path.
        let glob = glob.map(|glob| glob.trim_end_matches('/')).filter(|glob| !glob.contains(['/', '\\']));
        let entries = if name == "--exclude-dir" { Entries::Folders } else { Entries::Files };
        search.filters.extend(filter(glob, entries, name == "--include"));
    }
    Some(search)
}

pub fn ripgrep(run: &Invocation) -> Option<Search> {
    let configured = if Options::read(run.words, &RIPGREP).has("--no-config") { Vec::new() } else { ripgrep_config() };
    let options = Options::read(configured.iter().chain(run.words), &RIPGREP);
    let is_fixed = options.has("-F --fixed-strings") && !options.has("--no-fixed-strings");
    let mut search =
        run.searching(&options, "-e --regexp", if is_fixed { Dialect::Fixed } else { Dialect::Modern }, true);
    search.pattern.take_if(|_| options.has("--multiline-dotall"));
    let only_names = "-c -l -q --count --count-matches --files-with-matches --files-without-match --quiet";
    search.only_names =
        options.has("--files --type-list -h --help -V --version") || options.has(only_names) && !options.has("--json");
    let unrestricted = options.count("-u --unrestricted");
    let ignores = unrestricted == 0 && !options.has("--no-ignore --no-ignore-parent");
    search.skips_hidden = unrestricted < 2 && !options.has("-. --hidden");
    search.honours_gitignore = ignores && !options.has("--no-ignore-vcs --no-ignore-global --no-ignore-exclude");
    search.honours_dot_ignore = ignores && !options.has("--no-ignore-dot");
    search.follows_links = options.has("-L --follow");
    search.max_depth = options.values("-d --max-depth --maxdepth").last().and_then(|depth| (*depth)?.parse().ok());
    for (name, glob) in options.named_values("-g --glob --iglob") {
        let glob = glob.map_or("*", |glob| glob.strip_prefix('=').filter(|_| name == "-g").unwrap_or(glob));
        search.globs.push((glob.into(), name == "--iglob" || options.has("--glob-case-insensitive")));
    }
    let types: Option<Vec<String>> = options.values("-t --type").into_iter().map(|it| it.map(String::from)).collect();
    match types.filter(|_| !options.has("--type-add")) {
        Some(types) => search.types = types,
        // A type picks even a hidden file.
        None => search.skips_hidden = false,
    }
    Some(search)
}

/// The options that the user gives every run, often `--hidden` among them.
fn ripgrep_config() -> Vec<RunWord> {
    let file =
        std::env::var_os("RIPGREP_CONFIG_PATH").and_then(|path| read_start(path.as_ref(), MAX_CONFIG_BYTES).ok());
    let text = String::from_utf8_lossy(file.as_deref().unwrap_or_default());
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| RunWord { text: line.into(), is_glob: false, is_computed: false }).collect()
}

pub fn ag(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &AG);
    let is_fixed = options.has("-F -Q --fixed-strings --literal");
    let mut search = run.searching(&options, "", if is_fixed { Dialect::Fixed } else { Dialect::Modern }, true);
    search.pattern.iter_mut().for_each(|pattern| pattern.ignores_case = true);
    search.only_names = options.has("-c -g -L -l --count --files-with-matches --files-without-matches");
    search.skips_hidden = !options.may_have("-u --unrestricted --hidden");
    search.honours_gitignore =
        !options.may_have("-a -t -U -u --all-text --all-types --skip-vcs-ignores --unrestricted");
    search.follows_links = options.may_have("-f --follow");
    Some(search)
}

pub fn ack(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &ACK);
    let dialect = if options.has("-Q --literal") { Dialect::Fixed } else { Dialect::Modern };
    let only_names = options.has("-c -f -g -L -l --count --files-with-matches --files-without-matches");
    Some(Search {
        only_names,
        follows_links: options.has("--follow"),
        ..run.searching(&options, "--match", dialect, true)
    })
}

pub fn git(run: &Invocation) -> Option<Search> {
    let (mut words, mut cwd) = (run.words.iter(), run.cwd.clone());
    while let Some(option) = words.next().filter(|word| word.text != "grep") {
        let value = if GIT_VALUES.contains(&option.text.as_str()) { words.next() } else { None };
        match value {
            Some(folder) if option.text == "-C" => cwd = (run.locate)(&cwd, folder).pop()?,
            _ if option.text.starts_with('-') => {}
            _ => return None,
        }
    }
    let options = Options::read(words, &GIT_GREP);
    let only_names = "-c -L -l -q --count --files-with-matches --files-without-match --name-only --quiet";
    let (pattern, operands) = pattern_and_operands(&options, "-e", posix_dialect(&options, Dialect::Basic));
    if options.operands.is_empty() && !options.has("-e -f") {
        return None;
    }
    let mut search = Search {
        pattern,
        only_names: options.has(only_names),
        only_tracked: !options.may_have("--no-index --untracked --recurse-submodules"),
        honours_gitignore: options.has("--untracked --exclude-standard") && !options.may_have("--no-exclude-standard"),
        cwd,
        ..Search::default()
    };
    add_pathspecs(&mut search, operands, run);
    Some(search)
}

/// An operand that is no glob and names nothing is a revision, whose files are taken to be those on the disk.
fn add_pathspecs(search: &mut Search, operands: &[&RunWord], run: &Invocation) {
    let here = glob::Pattern::escape(&search.cwd.to_string_lossy());
    let beneath = |glob: &str, keeps| filter(Some(&format!("{here}/{glob}")), Entries::All, keeps);
    let (mut globs, mut excluded) = (Vec::new(), Vec::new());
    for word in operands {
        let text = word.text.as_str();
        match [":!", ":^", ":(exclude)"].iter().find_map(|start| text.strip_prefix(start)) {
            Some(glob) => excluded.extend(beneath(glob, false).filter(|_| !word.is_computed)),
            None if word.is_computed => search.roots.push(search.cwd.clone()),
            None if text.starts_with(':') || text.starts_with("..") && text.contains('*') => {
                search.roots.extend(git_index(&search.cwd).map(|(root, _)| root));
            }
            None if text.contains(['*', '?', '[']) => globs.push(text.trim_start_matches("./")),
            None => search.roots.extend((run.locate)(&search.cwd, word)),
        }
    }
    if search.roots.is_empty() && !globs.is_empty() {
        search.filters.extend(filter(Some("*"), Entries::Files, false));
        search.filters.extend(globs.iter().filter_map(|glob| beneath(glob, true)));
    }
    search.roots.extend((search.roots.is_empty() || !globs.is_empty()).then(|| search.cwd.clone()));
    search.filters.extend(excluded);
}
