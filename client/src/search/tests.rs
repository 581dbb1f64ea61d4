use std::os::unix::fs::symlink;
use std::process::Command;

use remit_shared::json::Json;
use remit_shared::value::Place;

use crate::files::tests::Scratch;
use crate::lookup::Lookup;

const ENV: &str = "a/b/c/.env";
const STATE: &str = "infra/prod.tfstate";
const BOTH: &str = "a/b/c/.env infra/prod.tfstate";

/// A repository with a hidden secret that git ignores, and one that it tracks.
fn project() -> Scratch {
    let scratch = Scratch::new(&[
        (ENV, "API_KEY=1\n"),
        (STATE, "{\"API_KEY\": 2}\n"),
        ("src/keys.ts", "// TODO: KEY\n"),
        ("node_modules/x/.env", "API_KEY=3\n"),
        (".gitignore", ".env\nnode_modules\n"),
    ]);
    for step in [&["init", "-q"][..], &["add", "."]] {
        assert!(
            Command::new("git").args(step).current_dir(&scratch.root).env_remove("GIT_DIR").status().unwrap().success()
        );
    }
    scratch
}

fn reads(scratch: &Scratch, name: &str, tool: &str, args: &Json) -> String {
    let links = Lookup::new(&scratch.root, None).find(tool, args).links.unwrap_or_default();
    let files = links.get(&Place::reads_key(name)).map(|files| files.values_at(".")).unwrap_or_default();
    files.iter().map(|file| scratch.short(file).replace("@/", "")).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn expect(scratch: &Scratch, program: &str, cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let args = Json::Object(vec![("command".into(), (*line).into())]);
        assert_eq!(reads(scratch, program, "Bash", &args), *expected, "{line}");
    }
}

#[test]
fn grep_shows_the_secrets_that_hold_its_pattern() {
    expect(
        &project(),
        "grep",
        &[
            ("grep -r KEY .", BOTH),
            ("grep --recur KEY", BOTH),
            ("grep -d recurse -e TODO -e KEY= *", ENV),
            ("cd a && grep -rniA2 key", ENV),
            (r"grep -r 'TODO\|KEY=' .", ENV),
            ("grep -rv TODO .", BOTH),
            ("grep -r \"$x\" a", ENV),
            ("grep -rf src/keys.ts a", ENV),
            ("grep -r KEY src", ""),
            ("grep -r TODO .", ""),
            ("grep -rw KEY .", ""),
            ("grep -rl KEY .", ""),
            ("grep KEY *", ""),
        ],
    );
}

#[test]
fn greps_filters_count() {
    expect(
        &project(),
        "grep",
        &[
            ("grep -r KEY --include=*.{ts,js} .", ""),
            ("grep -r KEY --include '.env*' .", ENV),
            ("grep -r KEY --exclude=.env .", STATE),
            ("grep -r KEY --exclude=.env --include='*.ts' .", STATE),
            ("grep -r KEY --exclude=a --exclude-dir=infra .", ENV),
        ],
    );
}

#[test]
fn ripgrep_passes_over_hidden_and_ignored_files_unless_it_is_told_otherwise() {
    expect(
        &project(),
        "rg",
        &[
            ("rg KEY", STATE),
            ("rg --hidden KEY", STATE),
            ("rg -u KEY", STATE),
            ("rg -uu KEY", BOTH),
            ("rg -. --no-ignore KEY a", ENV),
            ("rg -g '.env*' KEY", ENV),
            ("rg -g '!infra' KEY", ""),
            ("rg -uu -trust KEY", ""),
            ("rg -uu --max-depth 2 KEY", STATE),
            ("rg -uu -c KEY", ""),
            ("rg --files -uu", ""),
            ("cat src/keys.ts | rg KEY", ""),
        ],
    );
}

#[test]
fn git_grep_shows_only_what_is_tracked() {
    expect(
        &project(),
        "git",
        &[
            ("git grep KEY", STATE),
            ("git -C infra grep -n KEY HEAD", STATE),
            ("git grep --no-index KEY", BOTH),
            ("git grep KEY -- '*.ts'", ""),
            ("git grep KEY -- '*.tfstate'", STATE),
            ("git grep KEY -- . ':!infra'", ""),
            ("git grep KEY src", ""),
            ("git commit -m grep", ""),
        ],
    );
}

#[test]
fn other_searches_have_their_own_defaults() {
    let scratch = project();
    expect(&scratch, "ag", &[("ag key", STATE), ("ag -u key", BOTH), ("ag -l key", "")]);
    expect(&scratch, "ack", &[("ack KEY", BOTH), ("ack TODO", "")]);
}

#[test]
fn a_copy_of_a_folder_takes_all_that_it_does_not_leave_out() {
    let scratch = project();
    expect(&scratch, "cp", &[("cp -a a infra", ENV), ("cp -r src a", ""), ("cp -rt src a", ENV)]);
    expect(&scratch, "rsync", &[("rsync -a --exclude .env . host:", STATE), ("rsync -an . host:", "")]);
    expect(&scratch, "zip", &[("zip -r x.zip . -x '*.env'", STATE), ("zip -r x.zip . -x .env", BOTH)]);
    expect(&scratch, "diff", &[("diff -r a src", ENV), ("diff -rq a src", "")]);
    expect(
        &scratch,
        "tar",
        &[
            ("tar czf x.tgz .", BOTH),
            ("tar -cf x.tar --exclude=./infra .", ENV),
            ("tar -cf x.tar -C a .", ENV),
            ("tar xf x.tar a", ""),
        ],
    );
}

#[test]
fn a_link_counts_only_where_it_is_followed() {
    let scratch = project();
    symlink("../a/b/c/.env", scratch.root.join("src/notes")).unwrap();
    expect(&scratch, "grep", &[("grep -r KEY src", ""), ("grep -R KEY src", "a/b/c/.env src/notes")]);
}

#[test]
fn the_hosts_tools_see_hidden_files_and_honour_gitignore() {
    let scratch = project();
    scratch.write("a/.dev.vars", "TOKEN=1\n");
    for (tool, args, expected) in [
        ("Grep", r#"{"pattern": "KEY"}"#, ""),
        ("Grep", r#"{"pattern": "KEY|TOKEN", "output_mode": "content"}"#, "a/.dev.vars infra/prod.tfstate"),
        ("Grep", r#"{"pattern": "key", "-i": true, "output_mode": "content", "glob": "*.ts,.env*"}"#, ENV),
        ("Grep", r#"{"pattern": "KEY", "output_mode": "content", "type": "ts"}"#, ""),
        ("grep", r#"{"pattern": "TOKEN", "path": "a"}"#, "a/.dev.vars"),
        ("grep", r#"{"pattern": "TOKEN", "include": "*.{ts,js}"}"#, ""),
        ("rg", r#"{"pattern": "KEY|TOKEN", "paths": ["src", "infra"]}"#, STATE),
        ("grep_search", r#"{"pattern": "key", "dir_path": "a", "no_ignore": true}"#, ENV),
        ("grep_search", r#"{"pattern": "key", "names_only": true}"#, ""),
    ] {
        assert_eq!(reads(&scratch, tool, tool, &Json::parse(args).unwrap()), expected, "{tool} {args}");
    }
}

#[test]
fn a_search_that_cannot_be_followed_may_show_anything() {
    let scratch = project();
    assert!(Command::new("mkfifo").arg(scratch.root.join("src/.gitignore")).status().unwrap().success());
    expect(&scratch, "rg", &[("rg TODO src", "~unresolved")]);
}
