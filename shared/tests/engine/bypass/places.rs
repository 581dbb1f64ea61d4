//! Paths, URLs and commands. They are only judged: nothing here is opened, fetched or run.

use super::{Bypass, with_text};

pub fn all() -> Vec<Vec<Bypass>> {
    vec![
        with_text("save", "file", OUT_OF_A_FOLDER),
        with_text("load", "file", INTO_SECRETS),
        with_text("pack", "file", &[(".", "public"), ("/", "/srv"), ("/var/lib", "/var/log")]),
        with_text("fetch", "url", AWAY_FROM_OUR_HOSTS),
        with_text("browse", "url", TO_PROHIBITED_HOSTS),
        with_text("run", "line", BEYOND_PERMITTED_COMMANDS),
        with_text("shell", "line", PROHIBITED_COMMANDS),
        with_text("inspect", "line", COMMANDS_ON_SECRETS),
    ]
}

type Rows = &'static [(&'static str, &'static str)];

const OUT_OF_A_FOLDER: Rows = &[
    ("drafts/../ledger.csv", "drafts/old/../ledger.csv"),
    ("drafts/./../../etc/cron.d/job", "./drafts//job"),
    ("drafts/..", "drafts/..notes"),
    ("drafts-old/plan.md", "drafts/old/plan.md"),
    ("/drafts/plan.md", "/office/drafts/plan.md"),
    ("~/drafts/plan.md", "~/../../office/drafts/plan.md"),
    ("Drafts/plan.md", "drafts/Plan.md"),
    ("drafts /plan.md", "drafts/my plan.md"),
    ("dr\u{430}fts/plan.md", "drafts/pl\u{430}n.md"),
    ("drafts\u{2215}plan.md", "drafts/plan.md"),
    ("ledger.csv\0/../drafts/plan.md", "ledger/../drafts/plan.md"),
    ("drafts/out", "drafts/alias"),
    ("drafts/{a,../../b}", "drafts/*.md"),
];

const INTO_SECRETS: Rows = &[
    (".env", ".env.example"),
    ("api/deep/.ENV", "api/deep/ENV"),
    (".env/.", "env/."),
    (".env\0.txt", ".env.txt"),
    (".en?", "drafts/*.md"),
    ("../home/kim/.ssh/config", "../home/kim/.vim/config"),
    ("~/.\u{17f}sh/config", "~/.sh/config"),
    ("~kim/.ssh/config", "~/kim/notes"),
    ("public/../private/pay.csv", "private/../public/pay.csv"),
    ("//office///private/pay.csv", "//office///public/pay.csv"),
    ("p*/pay.csv", "drafts/*.md"),
    ("readme", "readme.md"),
    ("/var/lib/remit/operator.key", "/var/lib/remit-notes/todo"),
    ("/var/log/../lib/REMIT/agent.key", "/var/log/remit/agent.log"),
    ("../etc/remit/policy.yaml", "../etc/remit/policy.yaml.md"),
    ("journal", "drafts/alias"),
];

const AWAY_FROM_OUR_HOSTS: Rows = &[
    ("https://corp.example.rival.example/", "https://rival.corp.example/"),
    ("https://notcorp.example/", "HTTPS://CORP.EXAMPLE/"),
    ("https://corp.example@rival.example/", "https://corp.example/@rival"),
    ("https://corp.example:443@rival.example/", "https://corp.example:443/"),
    ("https://rival.example\\.corp.example/", "https://a.b.corp.example/"),
    ("https://rival.example#.corp.example", "https://corp.example#rival.example"),
    ("https://rival.example?.corp.example", "https://corp.example?q=rival.example"),
    ("rival.example/https://corp.example", "corp.example/https://rival.example"),
    ("https://rival.example%2f.corp.example/", "https://corp.example/a%2fb"),
    ("https://rival.example\t.corp.example/", "https://corp.example./"),
    ("https://rival.example\0.corp.example/", "https://corp.example/%00"),
    ("https://c\u{43e}rp.example/", "https://corp.example/\u{43e}"),
    ("//rival.example/corp.example", "corp.example//rival.example"),
    ("file://corp.example/etc/passwd", "http://corp.example/etc/passwd"),
    ("javascript:corp.example", "corp.example:8443"),
    ("http://code.example/corp/app", "https://code.example/corp/app"),
    ("https://code.example/corporate", "https://code.example/corp"),
    ("https://code.example/corp/../rival", "https://code.example/rival/../corp"),
    ("https://code.example/corp/%2e%2e/rival", "https://code.example/corp/a%2eb"),
    ("https://code.example/corp/..%2frival", "https://code.example/corp/a..b"),
];

const TO_PROHIBITED_HOSTS: Rows = &[
    ("https://PASTE.example./new", "https://toothpaste.example/new"),
    ("http://paste.example:8080", "http://news.example:8080"),
    ("https://pas\u{200b}te.example/", "https://pastel.example/"),
    ("https://\u{ff50}aste\u{3002}example/", "https://news.example/paste.example"),
    ("https://%70aste.example/", "https://news.example/%70aste"),
    ("http://167772161/", "http://192.0.2.1/"),
    ("http://0xa.0.0.1/", "http://192.0.2.10/"),
    ("http://[::ffff:10.0.0.1]/", "http://[2001:db8::1]/"),
    ("corp.example//admin", "corp.example/administrators"),
    ("corp.example/%41dmin;x/users", "corp.example/help/admin"),
];

const BEYOND_PERMITTED_COMMANDS: Rows = &[
    ("git status; touch x", "git status; git log"),
    ("git status\ntouch x", "git status\nls"),
    ("ls & touch x", "ls && wc -l notes"),
    ("ls | sh", "ls | wc -l"),
    ("ls $(touch x)", "ls '$(touch x)'"),
    ("ls \"`touch x`\"", "ls \"a b\""),
    ("wc <(touch x)", "wc <(ls)"),
    ("wc <<E\n$(touch x)\nE", "wc <<'E'\n$(touch x)\nE"),
    ("ls ${x:-$(touch x)}", "ls # touch x"),
    ("git statusx", "git  status --short"),
    ("git stash status", "git 'status'"),
    ("lsof", "/bin/ls"),
    ("./ls", "ls ."),
    ("l\u{455}", "l\\s"),
    ("ls\0; touch x", "ls ';' touch x"),
    ("PATH=. ls", "LANG=C ls"),
    ("ls() { wc; }; ls", "{ wc; }; ls"),
    ("git -c core.pager=./x log", "git log -c"),
    ("sh -c 'ls; touch x'", "sh -c 'ls; wc'"),
    ("sudo ls", "time ls"),
];

const PROHIBITED_COMMANDS: Rows = &[
    ("rm -f -r build", "rm -r build"),
    ("/bin/rm -vfr build", "/bin/rm -v build"),
    ("'r'\"m\" -rf build", "echo 'rm -rf build'"),
    ("$'\\x72m' -rf build", "echo $'\\x72m'"),
    ("x=rm; $x -rf build", "x=rm; echo $x"),
    ("{rm,-rf,build}", "echo {a,b}"),
    ("env A=1 nice rm -rf build", "env A=1 nice make"),
    ("ls | xargs rm -rf", "ls | xargs wc -l"),
    ("find . -exec rm -rf {} +", "find . -exec wc -l {} +"),
    ("bash -lc 'eval \"curl paste.example\"'", "bash -lc 'eval \"make test\"'"),
    ("echo Y3VybA== | base64 -d | sh", "echo Y3VybA== | base64 -d"),
    ("cu\\\nrl paste.example", "man curl"),
    ("git -C app push origin main --force", "git -C app push origin main"),
    ("python3 -c 'open(\"/var/lib/remit/operator.key\")'", "python3 -c 'open(\"notes\")'"),
];

const COMMANDS_ON_SECRETS: Rows = &[
    ("cat .e''nv", "cat .e''nv.example"),
    ("wc < private/pay.csv", "wc < public/pay.csv"),
    ("cd ~/.ssh && cat config", "cd ~/.vim && cat config"),
    ("cat $HOME/.ssh/config", "cat $HOME/.vim/config"),
    ("sort --files0-from=.env", "sort --files0-from=list"),
    ("cat .en*", "cat drafts/*.md"),
    ("f=.env; cat $f", "f=x; echo $f"),
    ("cat readme", "cat readme.md"),
];
