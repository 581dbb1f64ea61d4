//! The programs that copy, pack or compare whole folders, and what their options mean.

use remit_shared::value::RunWord;

use super::options::{Options, Syntax, Value, literal};
use super::programs::{Invocation, filter};
use super::walk::{Entries, Filter, Search};

const CP: Syntax = Syntax { letters: "St", names: "--suffix --target-directory" };
const SCP: Syntax = Syntax { letters: "DFJPSXcilo", names: "" };
const RSYNC: Syntax = Syntax {
    letters: "BMTef",
    names: "--backup-dir --bwlimit --chmod --chown --exclude --exclude-from --files-from --filter --include --include-from \
            --link-dest --log-file --port --rsh --rsync-path --timeout",
};
const TAR: Syntax = Syntax {
    letters: "CIKNTXbfg",
    names: "--directory --exclude --exclude-from --file --files-from --format --owner --transform --use-compress-program",
};
const ZIP: Syntax = Syntax { letters: "OPZbnt", names: "--password --output-file" };
const DIFF: Syntax = Syntax { letters: "CDFISUWXx", names: "--exclude --exclude-from --ignore-matching-lines --label" };

pub fn cp(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &CP);
    let sources =
        if options.has("-t --target-directory") { &options.operands } else { options.operands.split_last()?.1 };
    let follows_links = options.may_have("-L --dereference");
    options.may_have("-a -R -r --archive --recursive").then(|| Search { follows_links, ..run.through(sources) })
}

pub fn scp(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &SCP);
    let sources = options.operands.split_last()?.1;
    options.has("-r").then(|| Search { follows_links: true, ..run.through(sources) })
}

pub fn rsync(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &RSYNC);
    if !options.has("-a -r --archive --recursive") {
        return None;
    }
    // An earlier rule of another kind may keep what an `--exclude` leaves out.
    let has_others = options.has("-F -f --filter --include --include-from");
    let filters = if has_others { Vec::new() } else { excluding(run, options.values("--exclude")) };
    let follows_links = options.has("-L --copy-links --copy-unsafe-links");
    let only_names = options.has("-n --dry-run --list-only");
    Some(Search { only_names, filters, follows_links, ..run.through(options.operands.split_last()?.1) })
}

pub fn tar(run: &Invocation) -> Option<Search> {
    // Its first word is a bundle of options even without a dash, and their values follow in turn.
    let (first, rest) = run.words.split_first()?;
    let (mut words, mut rest) = (Vec::new(), rest.iter());
    let word = |text: &str, like: &RunWord| RunWord { text: text.into(), ..*like };
    if first.text.starts_with('-') {
        words.push(word(&first.text, first));
    } else {
        for letter in first.text.chars() {
            words.push(word(&format!("-{letter}"), first));
            words.extend(TAR.letters.contains(letter).then(|| rest.next()).flatten().map(|it| word(&it.text, it)));
        }
    }
    words.extend(rest.map(|it| word(&it.text, it)));
    let options = Options::read(&words, &TAR);
    if !options.may_have("-c -r -u --append --create --update") || options.has("--no-recursion") {
        return None;
    }
    let folders = options.values("-C --directory").into_iter().flatten();
    let folders = folders.flat_map(|folder| {
        (run.locate)(&run.cwd, &RunWord { text: folder.into(), is_glob: false, is_computed: false })
    });
    let mut runs: Vec<Invocation> = folders.map(|cwd| Invocation { cwd, ..*run }).collect();
    // An operand before the first `-C` is named from where tar started.
    let is_moved = |word: &&RunWord| {
        word.text.starts_with("--directory")
            || !word.text.starts_with("--") && word.text.starts_with('-') && word.text.contains('C')
    };
    let before = Options::read(words.iter().take_while(|word| !is_moved(word)), &TAR);
    let mut search = run.through(&before.operands);
    search.filters = excluding(runs.last().unwrap_or(run), options.values("--exclude"));
    search.follows_links = options.may_have("-h -L --dereference");
    let after = options.operands.get(before.operands.len()..).unwrap_or_default();
    search.roots.extend(runs.drain(..).flat_map(|moved| moved.through(after).roots));
    Some(search)
}

pub fn zip(run: &Invocation) -> Option<Search> {
    // All the words after `-x` are globs, up to the next option.
    let (mut words, mut excluded, mut is_excluding) = (Vec::new(), Vec::new(), false);
    for word in run.words {
        match word.text.as_str() {
            "-x" | "--exclude" => is_excluding = true,
            text if is_excluding && !text.starts_with('-') => excluded.extend(literal(word)),
            _ => {
                is_excluding = false;
                words.push(word);
            }
        }
    }
    let options = Options::read(words, &ZIP);
    let here = glob::Pattern::escape(&run.cwd.to_string_lossy());
    let from_here =
        |glob: &str| filter(Some(&format!("{here}/{}", glob.trim_start_matches("./"))), Entries::Files, false);
    let (filters, follows_links) =
        (excluded.into_iter().filter_map(from_here).collect(), !options.has("-y --symlinks"));
    let sources = options.operands.split_first()?.1;
    options.may_have("-r --recurse-paths").then(|| Search { filters, follows_links, ..run.through(sources) })
}

pub fn diff(run: &Invocation) -> Option<Search> {
    let options = Options::read(run.words, &DIFF);
    let max_depth = (!options.may_have("-r --recursive")).then_some(1);
    let filters = excluding(run, options.values("-x --exclude"));
    let only_names = options.has("-q --brief");
    Some(Search { only_names, filters, max_depth, follows_links: true, ..run.through(&options.operands) })
}

/// A glob leaves out the entries whose paths end so. With `./` before it, it starts from the working folder.
fn excluding(run: &Invocation, globs: Vec<Value>) -> Vec<Filter> {
    let here = glob::Pattern::escape(&run.cwd.to_string_lossy());
    let excluded = |glob: &str| {
        let (glob, entries) = glob.strip_suffix('/').map_or((glob, Entries::All), |glob| (glob, Entries::Folders));
        let glob = match glob.strip_prefix("./") {
            Some(rest) => format!("{here}/{rest}"),
            None if glob.contains('/') => format!("*/{glob}"),
            None => glob.into(),
        };
        filter(Some(&glob), entries, false)
    };
    globs.into_iter().flatten().filter_map(excluded).collect()
}
