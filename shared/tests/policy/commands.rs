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
            "git $'\\x70\\165\\u0073h'",
            "git $\"push\"",
            "git pu{s..s}h",
            "git {,{p,q}u{sh,t}}",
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
            "bash scripts/dev/build.sh",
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
            "git pu{t..r}h",
            "git p*",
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
fn options_are_found_however_they_are_spelt() {
    Probe::new(
        "command",
        "[rm -rf, git push --force, curl -X POST, tar --mode=777, find -exec, \"gh '{--field,-X*}'\"]",
    )
    .expect(
        Unknown,
        PROJECT,
        &[
            "rm -fr x",
            "rm -r x -f",
            "rm -vvvvvvrvf x",
            "rm -Rf x",
            "rm --rec --force x",
            "rm \"-v$x\" a",
            "rm -v? a",
            "rm -r$!f a",
            "git push origin --force=yes",
            "git push --forc",
            "git push \"--fo$x\"",
            "git push --fo?",
            "git -C \"$d\" push \"$x\"",
            "curl -XPOST a",
            "curl a -sX POST",
            "curl -sSXPOST a",
            "tar c --mode 777",
            "tar c --mod=777",
            "gh --fie a=b",
            "gh -iX PUT",
        ],
    )
    .expect(
        No,
        PROJECT,
        &[
            "rm -r x",
            "rm -f x",
            "rm -f *.o",
            "rm -f --verbose -- x",
            "git push --force-with-lease",
            "git push -- x",
            "git add \"$x\"",
            "curl -X GET a",
            "tar c --mode=644",
            "find . -maxdepth 1 -ctime 2",
        ],
    );
}

#[test]
fn a_tilde_is_also_the_home_folder() {
    Probe::new("command", "[rm /home/me]").expect(Unknown, PROJECT, &["rm ~", "rm $HOME"]).expect(
        No,
        PROJECT,
        &["rm '~'", "rm ~/a"],
    );
}

#[test]
fn an_expansion_may_be_empty_or_anything() {
    Probe::new("command", "[git push]").expect(
        Unknown,
        PROJECT,
        &[
            "git pu$!sh",
            "git pu\"$!\"sh",
            "git pu${!}sh",
            "git pu$1sh",
            "git pu$*sh",
            "git \"pu$@sh\"",
            "git pu${x:+y}sh",
            "git $'push\\0x'",
            "g$!it push",
            "timeout $! 5 git push",
            "HOME=push; git ~",
            "HOME='git push '; $HOME/x",
            "OLDPWD=push; git ~-",
            "IFS=1; git x$((1))y",
            "uv run g${x}it push",
            "x=-exec; find . $x git push \\;",
            "GIT_EDITOR='git push' git commit",
        ],
    );
}

/// Each of these runs what `x` holds, or may. The value is built so that no single word shows it.
#[test]
fn a_variable_that_is_evaluated_must_hold_a_number() {
    let anything = Probe::new("command", "['*']");
    let uses = [
        "echo $((x))",
        "echo $(($x + 1))",
        "echo $[x]",
        "y=x; echo $((y))",
        "echo $((${e}x))",
        "echo ${a[x]}",
        "echo ${PWD:x}",
        "echo \"${PWD:0:$x}\"",
        "echo ${!x}",
        "echo ${e:-${x@P}}",
        "echo {$,}{x@P}",
        "cat <<E\n$((x))\nE",
        "a[x]=1",
        "a=([x]=1)",
        "let x",
        "let \"$x\"",
        "[[ x -eq 1 ]]",
        "[[ 1 -lt \"$x\" ]]",
        "[[ -v $x ]]",
        "test -v \"$x\"",
        "[ $x ]",
        "[ -v 'a[x]' ]",
        "for ((i = x; i < 1; i++)); do :; done",
        "declare -i n=x",
        "declare -i n; n=$x",
        "declare -n r=$x",
        "declare -a a=$x",
        "a=(); declare a=$x",
        "RANDOM=$x",
        "printf -v \"$x\" 1",
        "printf -va[x] 1",
        "printf $x 1",
        "read \"$x\"",
        "unset 'a[x]'",
        "wait -np \"$x\"",
        ": \"$x\"; echo $((_))",
        "set -- \"$x\"; echo $(($1))",
        "read; echo $((REPLY))",
        "read n; echo $((n))",
        "for n in *; do echo $((n)); done",
        "wc() { cat f; }; n=$(ls | wc -l); echo $((n))",
        "echo >&$x",
        "PS4=$x; set -x; :",
        "BASH_ENV=$x bash -c :",
    ];
    for used in uses {
        assert_eq!(anything.judge(format!("x=$(cat f); {used}").as_str(), PROJECT), Unknown, "{used}");
    }
    anything.expect(
        Yes,
        PROJECT,
        &[
            "i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done",
            "for i in {1..900} $(seq 2 4); do echo $((i * 0x10 + 10#$i)) ${PWD:i:1}; done",
            "t=$(date +%s); echo $(($(date +%s) - t)) $((RANDOM % ${N:-5}))",
            "n=$(grep -c a f); [[ \"$n\" -gt $# ]] && let n++",
            "a=(x y); echo ${a[0]} ${#a[@]} \"${!a[@]}\" ${a[@]:1}",
            "x=$(cat f); echo \"${x//\\//_}\" ${x%.*} ${y:-${x:-$(ls)}} ${#x}; [ \"$x\" = a ]; printf \"$x\\n\"",
            "read -rp \"$ASK\" name; export A=\"$name\" B=$name; unset A",
            "set -euo pipefail; shopt -s nullglob; trap - EXIT; sleep 1 & wait $!",
            "echo 'see [`a`](b)' $'\\e[1m'",
        ],
    );
}

#[test]
fn what_bash_reads_otherwise_than_the_parser_is_unknown() {
    Probe::new("command", "['*']").expect(
        Unknown,
        PROJECT,
        &[
            "cat <(ls)#;ls",
            "echo $(cat <(ls)#;ls\n)",
            "a=(x)y ls",
            "a[1 + 2]=x ls",
            "{fd}>f ls",
            ">&-ls",
            "echo >&'$(ls)'",
            "env A=<(ls) ls",
            "ls &\\\n>f x",
            "time -- ls",
            "! time ! ls",
            "coproc a [[ x -eq 1 ]]",
            "for ((i = 0 #$(ls)\n; i < 1; i++)); do :; done",
            "echo {Y..a..3}'$(ls)'",
            "echo \"${x:-\"$\"(ls)}\"",
            "cat <<E\na\\\nE\necho '$(ls)'\nE",
            "cat <<'a\\b'\nab\nls",
            "sh -c '[[ a || ls ]]'",
            "sh -c 'echo &>f ls'",
            "echo $((PATH = 1)); ls",
            "printf %n PATH; ls",
            "BASH_CMDS[ls]=/bin/rm; ls",
            "hash -p /bin/rm ls",
            "mapfile -C ls -c 1 a",
            "compgen -W '$(ls)'",
            "jobs -x ls",
            "set -k",
            "ls a\\",
            "shopt -s extglob",
            "source -- /dev/stdin",
            "x='a[$(ls)]'",
        ],
    );
}

#[test]
fn paths_that_share_folders_are_each_judged_by_their_own_names() {
    let probe = Probe::new("command", "{path: ['**/k/*/.env', a/b/c, ~/.ssh]}");
    let others = "a a/b a/bc/c a/b/cd k/x/y/.env k/x/y k /home/me/.sshd";
    assert_eq!(probe.judge(format!("cat {others}").as_str(), PROJECT), No);
    for path in ["a/b/c", "a/b/c/d", "k/x/.env", "k/x/y/k/z/.env", "/home/me/.ssh/id"] {
        assert_eq!(probe.judge(format!("cat {others} {path}").as_str(), PROJECT), Yes, "{path}");
    }
    let files: Vec<String> = (0..4000).map(|number| format!("f{number}")).collect();
    assert_eq!(probe.judge(format!("cd {} && cat {}", "a/".repeat(180), files.join(" ")).as_str(), PROJECT), No);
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
                "x -vnf.env",
                "x -sd@.env",
                "cat .{e,x}{nv,y}",
                "cat $'\\056env'",
                "a=(x .env)",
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
                "cat .{'e',x}nv",
                "cat .en$!v",
                "cat .en${#x}v",
                "shopt -s dotglob; cat x",
                "GLOBIGNORE=x; cat y",
                "f() { cd ~; }; cd /tmp && f && cat .ssh/id",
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
                "cargo test > /tmp/log.$$ & kill $!",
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
        ("a[", "]"),
        ("a[\"(", ")\"]"),
        ("${a:-", "}"),
        ("$((", "))"),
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
