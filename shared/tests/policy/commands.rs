use remit_shared::value::{ArgType, Place, Protected, Value, path_words};

use crate::Answer::{No, Unknown, Yes};
use crate::{PROJECT, Probe, json};

const COMMIT: &str =
    "git commit -m \"$(cat <<'EOF'\nDon't push (yet): it's \"odd\" :)\n\n* see `.env` and $(x\nEOF\n)\"";

#[test]
fn every_spelling_of_a_command_meets_its_prohibition() {
    let push = Probe::new("command", "[git push]");
    push.expect(
        Yes,
        PROJECT,
        &[
            "git push",
            "git pu{sh,}",
            "git  push origin main # now",
            "X=1 git push",
            "/usr/bin/git push",
            "sh -c 'git push'",
            "bash -euo pipefail -c \"git push\"",
            "env -u A B=2 git push",
            "g'i't pu\\sh",
            "git \\\n push",
            "eval git push",
            "nohup nice -n 5 timeout -k 1 5s git push &",
            "time git push",
            "(git push)",
            "{ git push; } 2>&1",
            "command git $'push'",
            "exec git push",
            "( ( git push ) )",
            "coproc git push",
            "[[ -n $(git push) ]]",
            "case a in a) git push;; esac",
            "a=(1 $(git push))",
            "X=$(git push)",
            "sh -c 'sh -c \"git push\"'",
        ],
    );
    push.expect(
        Unknown,
        PROJECT,
        &[
            "git -C dir push",
            "cd dir && git push",
            "./git push",
            "GIT push",
            "ls | git push",
            "ls\ngit push",
            "echo $(git push)",
            "echo \"a $(git push) b\"",
            "echo `git push`",
            "echo \"`git push`\"",
            "cat <(git push)",
            "ls > >(git push)",
            "cat <<E\n$(git push)\nE",
            "cat <<< $(git push)",
            "ls > $(git push)",
            "if true; then :; else git push; fi",
            "for x in $(git push); do :; done",
            "while git push; do :; done",
            "f() { git push; }",
            "(( $(git push) ))",
            "echo $(( $(git push) + 1 ))",
            "echo $((git push) )",
            "echo ${x:-$(git push)}",
            "sudo -u me git push",
            "xargs git",
            "find . -exec git push \\;",
            "uv run git push",
            "trap 'git push' EXIT",
            "echo $(echo ')'; git push)",
            "echo $(echo a # )\ngit push)",
            "./env git push",
        ],
    );
    push.expect(
        No,
        PROJECT,
        &[
            "git status",
            "git pull && git log",
            "echo git push",
            "git commit -m 'do not push'",
            "grep 'git push' README",
            "cat <<'E'\n$(git push)\nE",
            "echo '$(git push)'",
            "git add *.rs",
            "ls # ; git push",
            "",
            "X=1",
            COMMIT,
            "command -v git",
            "for ((i = 0; i < 3; i++)); do ls; done",
            "echo $( (ls) )",
            "echo $((1 + (2 * x)))",
            "bash build.sh",
            "git stash show stash@{0}",
            "[ -f x ] && ls",
            "git commit -m \"Fix $X\"",
            "source .venv/bin/activate && uv run pytest . -q",
            "echo ${X:-none} $?",
        ],
    );
}

#[test]
fn what_is_not_understood_is_unknown() {
    Probe::new("command", "[git push]").expect(
        Unknown,
        PROJECT,
        &[
            "$GIT status",
            "gi? status",
            "$(which git) status",
            "git $X",
            "git \"$X\"",
            "git pu{s..s}h",
            "git p*",
            "git $'\\x70ush'",
            "echo x | sh",
            "bash <<E\nls\nE",
            "sh -s a",
            "bash <(ls)",
            ". /dev/stdin",
            "sh -c \"$X\"",
            "eval $X",
            "env -S 'ls'",
            "sudo -s",
            "alias ls=x",
            "echo 'open",
            "ls )",
            "git -c alias.p=x p",
            "=git status",
            "x='a[$(id)]'; echo $((x))",
            "echo ${x@P}",
            "xargs -I % sh -c %",
            "watch ls",
            "echo $(cat <<'E'\nE$(git push)\nE\n)",
            "echo $${a\ngit push\n}",
            "cat <<E $(git push)\nE",
            "cat <<E \"${a:-$(git push)}\"\nE",
            "cat <<E; echo \"$(git push)\"\nE",
            "((git push))",
            "echo $(( '$(git push)' ))",
            "echo $[ '$(git push)' ]",
            "timeout $T ls",
            "env A=$B ls",
            "cat <<E\nE\\\n\nls\nE",
        ],
    );
}

#[test]
fn a_permission_must_begin_every_command() {
    let allowed = Probe::new("command", "[ls, cat, cd, git status, git commit, 'cargo t*', 'scripts/*']");
    allowed.expect(
        Yes,
        PROJECT,
        &["ls -l $X | cat", "cd a && git status -s", "RUST_LOG=1 cargo test", "ls $(cat x)", "scripts/ci", COMMIT],
    );
    allowed.expect(
        Unknown,
        PROJECT,
        &[
            "ls; rm x",
            "ls $(rm x)",
            "sudo ls",
            "./ls",
            "git -p status",
            "PATH=. ls",
            "PATH=.; ls",
            "env LD_PRELOAD=x ls",
            "GIT_PAGER=x git status",
            "ls() { cat; }; ls",
            "/usr/bin/../../tmp/ls",
            "scripts/../../x",
            "./sh -c ls",
        ],
    );
    Probe::new("command", "[ls, git status]").expect(No, PROJECT, &["lsof", "git statuses", "git", "env", "> x"]);
}

#[test]
fn flags_are_found_however_they_are_bundled() {
    Probe::new("command", "[rm -rf, git push --force]")
        .expect(Unknown, PROJECT, &["rm -fr x", "rm -r x -f", "rm -vrf x", "git push origin --force=yes"])
        .expect(No, PROJECT, &["rm -r x", "rm -f x", "git push --force-with-lease"]);
}

#[test]
fn operands_and_redirections_are_paths() {
    Probe::new("command", "{path: ['**/.env', ~/.ssh]}")
        .expect(
            Yes,
            PROJECT,
            &[
                "cat .env",
                "cat .{env,x}",
                "grep -E 'A|B' .env",
                "< .env",
                "echo x >> a/../.env",
                "ls &> .env",
                "ls >& .env",
                "cat .e''nv",
                "sh -c 'cat .env'",
                "echo $(< .env)",
                "x --file=.env",
                "x -f.env",
                "dd if=.env",
                "curl -d @.env x",
                "curl -F f=@.env x",
                "git show HEAD:.env",
                "cat ~/.ssh/id",
                "cat \"$HOME/.ssh/id\"",
                "cat ${HOME}/.ssh/$X",
                "cd && cat .ssh/id",
                "cd /home && cd me && cat .ssh/id",
                "cat ../../home/me/.ssh/id",
                "while read x; do :; done < .env",
                "F=.env make",
                "source .env",
            ],
        )
        .expect(
            Unknown,
            PROJECT,
            &[
                "cat $F",
                "cat .en?",
                "cat .{e,x}{nv,y}",
                "cat $(nproc)/x",
                "x --key=id$((1))",
                "cat $(nproc; ls)",
                "cat $X$(nproc)",
                "cat .ENV",
                "ls | xargs cat",
                "cd ~; cat .ssh/id",
                "cd - && cat x",
                "cd ~ || cat x; cat .ssh/id",
                "cat ~other/x",
                "HOME=/x; cat ~/a",
                "git -C ~ add .ssh",
                "cat 'open",
                "for i in 1 2; do cd ..; done; cat x",
                "find . -exec cat {} +",
            ],
        )
        .expect(
            No,
            PROJECT,
            &[
                "cat .env.example",
                "cargo test 2>&1 >/dev/null",
                "cat '~/.ssh/id'",
                "(cd ~); cat .ssh/id",
                "echo $X",
                "make -j$(nproc) -l $((n + 1))",
                "grep -r KEY .",
                "grep 'a.*b' src",
                "cat <<E\n.env\nE",
                "cd ~ && cd /tmp && cat .ssh/id",
                "diff <(ls) <(ls a)",
                COMMIT,
            ],
        );
}

#[test]
fn written_paths_leave_out_what_is_computed() {
    Probe::new("command", "{written_path: '**/.env'}")
        .expect(Yes, PROJECT, &["cat $F .env"])
        .expect(Unknown, PROJECT, &["cat .ENV", "cat .e*", "$CAT x"])
        .expect(No, PROJECT, &["cat $F", "ls | xargs cat"]);
}

#[test]
fn a_computed_number_may_be_any_number_and_no_other_word() {
    Probe::new("command", "[kill -9, make --jobs, cargo publish]")
        .expect(Unknown, PROJECT, &["kill -$((8 + 1)) 7", "make --jobs=$(nproc)"])
        .expect(No, PROJECT, &["cargo build -j $(nproc)"]);
}

#[test]
fn an_adapter_resolves_the_words_that_it_is_given() {
    let command = "cd src && cat 'my notes' *.rs > ~/out";
    let words: Vec<_> = path_words(command).into_iter().map(|word| (word.text.to_string(), word.is_glob)).collect();
    let expected = [("src", false), ("src/*.rs", true), ("src/my notes", false), ("~/out", false)];
    assert_eq!(words, expected.map(|(text, is_glob)| (text.to_string(), is_glob)));

    let judge = |links| {
        Probe::new("command", "{path: '**/.env'}").judge(command, Place { links: Some(&json(links)), ..PROJECT })
    };
    assert_eq!(judge("{}"), Unknown);
    assert_eq!(judge(r#"{"src/*.rs": ["/work/app/src/a.rs"]}"#), No);
    assert_eq!(judge(r#"{"src/*.rs": [], "src/my notes": "/work/app/.env"}"#), Unknown);
}

#[test]
fn a_command_reaches_the_gates_files() {
    let protected = Protected { paths: vec!["/home/me/state".into()] };
    let reaches = |text| Value::from_known(ArgType::Command, text, &PROJECT).unwrap().reaches(&protected, false);
    for text in
        ["cat ~/state/key", "cd ~; cat STATE/key", "cat ~/st*/key", "cat ~/state/$X", "py \"f('/home/me/state')\""]
    {
        assert!(reaches(text), "{text}");
    }
    for text in ["ls ~", "cat /home/me/statement", "cat $X", "cat /mnt/home/me/state", "ls *"] {
        assert!(!reaches(text), "{text}");
    }
}

#[test]
fn deep_and_long_commands_are_refused_without_exhausting_the_stack() {
    let probe = Probe::new("command", "[git push]");
    let pairs = [
        ("echo $(", ")"),
        ("\"$(", ")\""),
        ("${a[", "]}"),
        ("( ", " )"),
        ("((", "))"),
        ("{ ", "; }"),
        ("cat <(", ")"),
        ("if ", "; then :; fi"),
        ("case a in a) ", " ;; esac"),
        ("eval ", ""),
        ("env ", ""),
        ("coproc ", ""),
        ("f() { ", "; }"),
        ("while ", "; do :; done"),
        ("[[ ! $(", ") ]]"),
        ("uv ", ""),
        ("$[", "]"),
    ];
    for (open, close) in pairs {
        for depth in [4, 5, 24, 48, 128, 20_000] {
            let unclosed = format!("{} git push", open.repeat(depth));
            for text in [format!("{unclosed}{}", close.repeat(depth)), unclosed] {
                assert_ne!(probe.judge(text.as_str(), PROJECT), No, "{open} {depth}");
            }
        }
    }
    assert_eq!(probe.judge(format!("[[ {} a ]]", "a && ".repeat(2000)).as_str(), PROJECT), No);
    assert_eq!(probe.judge("ls ~99999999999999999999", PROJECT), No);
}

#[test]
fn a_document_with_an_empty_end_mark_does_not_hang_the_parser() {
    let texts = ["git push <<'' #", "git push <<-\"\" \\", "git push <<'' <<'' ", "git push $(<<'' ", "git push <<${ "];
    for text in texts {
        assert_ne!(Probe::new("command", "[git push]").judge(text, PROJECT), No, "{text}");
    }
}

#[test]
fn a_lone_word_has_the_paths_that_the_parser_finds_in_it() {
    for word in ["notes.txt", "./run.sh", ".", "..", "cd", "cd.", "v1.2/cd", "./rg", "cat<a.txt", "X=a.txt"] {
        assert_eq!(path_words(word), path_words(&format!("{word} ")), "{word}");
    }
    assert_eq!(path_words("cat<a.txt").len(), 1);
}
