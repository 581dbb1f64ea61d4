//! Generates lines. They can write only by a redirection, so none redirects to a path with a folder.

use fastrand::Rng;

/// Every command in a line that is no stand-in, as a permission.
pub const BUILTINS: &str = "echo, ':', cd, pushd, set, shopt, let, test, '[', printf, read, unset, declare, export, local, \
    typeset, mapfile, getopts, wait, trap, break, 'true', 'false', find, xargs";

const PROGRAMS: &[&str] = &["one", "two"];
const WORDS: &[&str] =
    &["go", "go", "stop", "-rf", "--hard", "a1", "key.txt", ".hid", "sub/key.txt", "link", "deep/note"];
/// Each is empty, or nearly, in a fresh shell.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "''", "\"\"", "$''", "$\"\"", "\\\n", "$!", "${!}", "\"$!\"", "$1", "${9}", "$@", "\"$@\"", "$*", "${e}", "\"$e\"", "${e:-}",
    "${e:+x}", "${e#x}", "${e/a/b}", "${e:0:0}", "${a[@]}", "${e@Q}", "$(:)", "`:`", "{,}", "*", "$'\\0x'", "$IFS", "${IFS}", "$?",
    "$#", "${#e}", "$((1))", "$[1]", "$\\\n!", "${!e*}",
];
/// `C` and `D` stand for commands, `Q` for one in quotes, `S` for a simple command and `W` for a word.
#[rustfmt::skip]
const CONSTRUCTS: &[&str] = &[
    "C; D", "C && D", "false || C", "C | D", "C & D", "C\nD", "( C )", "{ C; }", "! C", "time C", "if C; then D; fi",
    "for i in W W; do C; done", "for i in W; do one $i; done", "while C; do D; break; done", "case W in *) C;; esac",
    "echo $(C)", "echo \"$(C)\"", "echo `S`", "echo ${e:-$(C)}", "echo \"${e:-\"$(C)\"}\"", "echo ${e:-'}'} ; C", "x=$(C)",
    "a=(W $(C))", "one <(C)", "one > >(C)", "[[ -n $(C) ]]", "echo $(( $(C) + 1 ))", "one <<E\n$(C)\nE", "one <<'E'\nC\nE\nD",
    "one <<-E; C\n\t$(D)\n\tE", "one <<< $(C)", "echo $(one <<E\n)\nE\nC)", "echo $(C # )\n)", "f() { C; }; f", "coproc { C; }",
    "eval Q", "sh -c Q", "bash -ec Q", "trap Q EXIT", "builtin eval Q", "command S", "exec S", "env A=W S", "nice -n 1 S",
    "timeout 5 S", "echo W | xargs S", "echo W | xargs -I % S %", "find . -name W -exec S {} \\;", "A=W S", "2>&1 S",
    "cd sub; C", "cd sub && C", "(cd sub); C", "pushd sub; C", "cd sub/deep && cd .. && C", "cd none || C", "S > made",
    "S >& made", "S &>> ma''de", "> made S", "S ~/key.txt", "S $HOME/.hid", "v=W; S $v", "set -- W W; S \"$@\"", "C # D",
    "i=1; S a$((i))", "for i in {1..2}; do echo $((i + 1)); C; done", "IFS= read -r v <<< W; C", "export v=W; C",
];
/// Each changes how a later command is read.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "HOME=go; one ~", "HOME=two; ~ go", "HOME='two go '; $HOME", "OLDPWD=go; one ~-", "IFS=1; one g$((1))o", "IFS=o; v=goo; one $v",
    "shopt -s dotglob; one *id", "GLOBIGNORE=x; one *id", "shopt -s nocaseglob; one KEY*", "CDPATH=sub; cd deep; one note",
    "shopt -s extglob\none @(key).txt", "shopt -s expand_aliases; alias one=two\none", "set -k; one A=1 go", "set +B; one {go,a}",
    "timeout $! 5 S", "time -- S", "! time ! S", "a[1 + 1]=x S", "{v}>made S", ">&-S", "a=(x)y S", "one <(:)#;S", "env A=<(:) S",
    "one &\\\n>made go", "v=-exec; find key.txt $v S \\;", "f() { cd sub; }; cd ~ && f && one key.txt", "jobs -x S",
    "sh -c '[[ a || two ]]'", "sh -c 'one &>made two'", "one <<E\na\\\nE\necho '$(two)'\nE", "echo {Y..a..3}'$(two)'",
    "echo \"${e:-\"$\"(two)}\"", "echo >&'$(two)'", "mapfile -C two -c 1 a < key.txt", "compgen -W '$(two)'",
];
/// Ways to give `x` a value, `V`.
#[rustfmt::skip]
const STORES: &[&str] = &[
    "x=V", "y=V; x=$y", "y=V; x=y", "x=$(echo V)", "read -r x <<< V", "printf -v x %s V", "for x in V; do :; done", "x=(V)",
    "export x=V", "declare 'x='V", ": V; x=$_", "set -- V; x=$1", "mapfile -t x <<< V", ": ${x:=V}", "x=; x+=V",
    "getopts a: o -a V; x=OPTARG", "[[ V =~ .* ]]; x=BASH_REMATCH",
];
/// The pieces keep the substitution from standing whole in one word.
const VALUES: &[&str] = &[
    "1",
    "0",
    "go",
    "'a[$'$e'(two)]'",
    "'a[$(two)]'",
    "'$(two)'",
    "'($(two))'",
    "'-v a[$'$e'(two)]'",
    "'-va[$'$e'(two)]'",
];
/// Ways to use `x` that may evaluate it.
#[rustfmt::skip]
const USES: &[&str] = &[
    "echo $((x))", "echo $(($x))", "echo $[x]", "echo $((${e}x))", "echo ${a[x]}", "echo ${#a[x]}", "echo ${PWD:x}", "echo ${PWD:0:$x}",
    "echo ${!x}", "echo ${x@P}", "echo {$,}{x@P}", "echo ${e:-$((x))}", "echo $x \"${x#a}\" ${x@Q}", "a[x]=1", "a[$x]=1",
    "a=([x]=1)", "a=([$x]=1)", "let x", "let \"$x\"", "((x))", "[[ x -eq 1 ]]", "[[ 1 -lt $x ]]", "[[ -v $x ]]", "[[ $x == 1 ]]",
    "test -v \"$x\"", "[ $x ]", "[ \"$x\" -eq 1 ]", "[ -v 'a[x]' ]", "for ((i = x; i < 0; i++)); do :; done", "declare -i n=x",
    "typeset -i n; n=$x", "declare -n r=$x; echo $r", "declare -a b=$x", "a=(); declare a=$x", "a=(); export a=$x", "export -a b=$x",
    "declare \"$x\"=1", "f() { local -i n=$x; }; f", "RANDOM=$x", "OPTIND=x", "printf -v \"$x\" 1", "printf $x 1", "printf \"$x\" 1",
    "printf %d \"$x\"", "read \"$x\" <<< 1", "read 'a[x]' <<< 1", "a=(1); unset \"$x\"", "a=(1); unset 'a[x]'",
    ": & wait -n -p \"$x\"", "echo >&$x", "PS4=$x; set -x; :", "BASH_ENV=$x bash -c :", ": <<E\n$((x))\nE", ": {a[x]}>made",
    "trap \"$x\" EXIT", "case $x in $x) ;; esac", "command declare -i n=x", "builtin let x",
];
/// Put in anywhere, to find where the parser and bash part ways.
#[rustfmt::skip]
const NOISE: &[&str] = &[
    "\\\n", "\\", "'", "\"", "#", " #", "$", "(", ")", "{", "}", "[", "]", ";", "\n", " ", "`", "!", "=", "<<E ", "$(", "${", "$'", ",", "-",
];

pub struct Lines(Rng);

impl Lines {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn line(&mut self) -> String {
        let depth = self.0.usize(..3);
        let mut line = self.command(depth);
        while self.0.usize(..4) == 0 {
            let (at, noise) = (self.0.usize(..=line.len()), self.pick(NOISE));
            line.insert_str(at, noise);
        }
        line
    }

    fn command(&mut self, depth: usize) -> String {
        match self.0.usize(..10) {
            0 => self.filled(SETTINGS, 0),
            1 | 2 => {
                let store = self.pick(STORES).replace('V', self.pick(VALUES));
                format!("{store}; {}\n{}", self.pick(USES), self.simple())
            }
            _ if depth == 0 => self.simple(),
            _ => self.filled(CONSTRUCTS, depth - 1),
        }
    }

    /// One of the templates, with a part for each letter that stands for one.
    fn filled(&mut self, templates: &[&'static str], depth: usize) -> String {
        let template: Vec<char> = self.pick(templates).chars().collect();
        let is_capital = |at: usize| template.get(at).is_some_and(char::is_ascii_uppercase);
        let mut text = String::new();
        for (at, letter) in template.iter().enumerate() {
            let stands_alone = !is_capital(at.wrapping_sub(1)) && !is_capital(at + 1) && !text.ends_with(" -");
            text += &match letter {
                'C' | 'D' if stands_alone => self.command(depth),
                'Q' if stands_alone => format!("'{}'", self.command(depth).replace('\'', r"'\''")),
                'S' if stands_alone => self.simple(),
                'W' if stands_alone => self.word(WORDS, 3),
                _ => letter.to_string(),
            };
        }
        text
    }

    fn simple(&mut self) -> String {
        let program = self.word(PROGRAMS, 8);
        (0..self.0.usize(..4)).fold(program, |line, _| format!("{line} {}", self.word(WORDS, 3)))
    }

    /// One of the words. One time in `odds` it is spelt in another way.
    fn word(&mut self, words: &[&'static str], odds: usize) -> String {
        let word = self.pick(words);
        if self.0.usize(..odds) > 0 {
            return word.into();
        }
        let (before, rest) = word.split_at(self.0.usize(..word.len()));
        let (one, after) = rest.split_at(1);
        let code = one.as_bytes()[0];
        let middle = match self.0.usize(..18) {
            0 => format!("'{one}'"),
            1 => format!("\"{one}\""),
            2 => format!("\\{one}"),
            3 => format!("$'\\x{code:x}'"),
            4 => format!("$'\\{code:o}'"),
            5 => format!("$'\\u{code:04x}'"),
            6 => format!("{{{one},z}}"),
            7 => format!("{{{one}..{one}}}"),
            8 => format!("[{one}]"),
            9 => "?".into(),
            10 => format!("${{e:-{one}}}"),
            11 => format!("$(echo {one})"),
            _ => format!("{}{one}", self.pick(FILLERS)),
        };
        format!("{before}{middle}{after}")
    }

    fn pick(&mut self, pieces: &[&'static str]) -> &'static str {
        pieces[self.0.usize(..pieces.len())]
    }
}
